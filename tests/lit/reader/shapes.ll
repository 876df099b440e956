; Lines that differ only in their names are parsed once. Names that decide what a line means must
; still count. -reprint shows what was read, since it copies nothing from the source.
; RUN: pyopt -reprint %s | filecheck %s

%a = type { i8 }
%b = type { double }

@x = global i8 0
@y = global i8 0

; The name of a type, which here is also the name of a value.
; CHECK-LABEL: @types(
; CHECK: freeze i8 %1
; CHECK-NEXT: freeze double %2
define void @types(%a %a, %b %b) {
  %1 = extractvalue %a %a, 0
  %2 = extractvalue %b %b, 0
  %3 = freeze i8 %1
  %4 = freeze double %2
  ret void
}

; A global inside a constant.
; CHECK-LABEL: @constants(
; CHECK-NEXT: ptr @x, i8 1)
; CHECK-NEXT: ptr @y, i8 1)
define void @constants() {
  %1 = ptrtoint ptr getelementptr (i8, ptr @x, i8 1) to i8
  %2 = ptrtoint ptr getelementptr (i8, ptr @y, i8 1) to i8
  ret void
}

; A string, which here holds what looks like a name.
; CHECK-LABEL: @strings(
; CHECK-NEXT: asm "%one"
; CHECK-NEXT: asm "%two"
define void @strings() {
  call void asm "%one", ""()
  call void asm "%two", ""()
  ret void
}
