; Without a data layout, the triple decides the byte order and the sizes. If the triple is not
; known either, nothing that depends on them is folded.
; RUN: sed s/TRIPLE/m68k-unknown-linux-gnu/ %s | pyopt -O2 | filecheck %s --check-prefixes=CHECK,BIG
; RUN: sed s/TRIPLE/msp430/ %s | pyopt -O2 | filecheck %s --check-prefixes=CHECK,LITTLE
; RUN: sed s/TRIPLE/novel-unknown-none/ %s | pyopt -O2 | filecheck %s --check-prefixes=CHECK,UNKNOWN

target triple = "TRIPLE"

@half_word = constant i16 u0x0102

; CHECK-LABEL: @from_constant(
; BIG-NEXT: ret i8 1
; LITTLE-NEXT: ret i8 2
; UNKNOWN-NEXT: load i8, ptr @half_word
define i8 @from_constant() {
  %byte = load i8, ptr @half_word
  ret i8 %byte
}

; CHECK-LABEL: @from_slot(
; BIG-NEXT: ret i8 1
; LITTLE-NEXT: ret i8 2
; UNKNOWN: load i8, ptr %slot
define i8 @from_slot() {
  %slot = alloca i16
  store i16 u0x0102, ptr %slot
  %byte = load i8, ptr %slot
  ret i8 %byte
}

; CHECK-LABEL: @from_lanes(
; BIG-NEXT: ret i16 258
; LITTLE-NEXT: ret i16 513
; UNKNOWN-NEXT: bitcast <2 x i8>
define i16 @from_lanes() {
  %whole = bitcast <2 x i8> <i8 1, i8 2> to i16
  ret i16 %whole
}

; What holds on every target is still done.
; CHECK-LABEL: @same_type(
; CHECK-NEXT: ret i16 7
define i16 @same_type() {
  %slot = alloca i16
  store i16 3, ptr %slot
  %three = load i16, ptr %slot
  %seven = add i16 %three, 4
  ret i16 %seven
}
