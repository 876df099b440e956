; RUN: pyopt -prove-pair=src,tgt %s 2>&1 | filecheck %s --check-prefix=PROVED
; PROVED: proved: @tgt against @src (-prove-pair)
; PROVED-NOT: define

; RUN: not pyopt -prove-pair=src,traps %s 2>&1 | filecheck %s --check-prefix=REFUTED
; REFUTED: refuted: @traps against @src (-prove-pair): inputs: %x = i8 0;
; REFUTED-SAME: source: returns i8 0; target: undefined behaviour

; RUN: pyopt -prove-pair=src,calls %s 2>&1 | filecheck %s --check-prefix=UNKNOWN
; RUN: not pyopt -prove-pair=src,calls -Werror %s 2>&1 | filecheck %s --check-prefix=UNKNOWN
; UNKNOWN: unknown: @calls against @src (-prove-pair): the answer may depend on what '@replaceable' does

; RUN: not pyopt -prove-pair=src,tgtt %s 2>&1 | filecheck %s --check-prefix=MISSING
; MISSING: pair.ll:1:1: error: -prove-pair: no function '@tgtt' is defined; did you mean '@tgt'?

; RUN: not pyopt -prove-pair=src %s 2>&1 | filecheck %s --check-prefix=USAGE
; USAGE: error: -prove-pair needs the names of two functions

define i8 @src(i8 %x) {
  %r = mul i8 %x, 4
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = shl i8 %x, 2
  ret i8 %r
}

define i8 @traps(i8 %x) {
  %unused = udiv i8 1, %x
  %r = shl i8 %x, 2
  ret i8 %r
}

define i8 @calls(i8 %x) {
  %r = call i8 @replaceable(i8 %x)
  ret i8 %r
}

; The linker may pick another body.
define weak i8 @replaceable(i8 %x) {
  %r = shl i8 %x, 2
  ret i8 %r
}
