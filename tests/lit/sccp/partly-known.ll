; One constant operand can decide a result, whatever the other operands are.
; RUN: pyopt -prove -Werror -passes=sccp %s | filecheck %s

; CHECK-LABEL: @absorbing(
; CHECK-NEXT:    ret i8 -1
define i8 @absorbing(i8 %x) {
  %none = and i8 %x, 0
  %product = mul i8 %none, %x
  %all = or i8 %x, -1
  %r = add i8 %product, %all
  ret i8 %r
}

; Zero absorbs only `and` and `mul`, and -1 only `or`.
; CHECK-LABEL: @not_absorbing(
; CHECK-NEXT:    %a = or i8 %x, 0
; CHECK-NEXT:    %b = and i8 %a, -1
define i8 @not_absorbing(i8 %x) {
  %a = or i8 %x, 0
  %b = and i8 %a, -1
  ret i8 %b
}

; The first select has a known condition, and the second the same constant on both sides.
; CHECK-LABEL: @selects(
; CHECK-NEXT:    ret i8 4
define i8 @selects(i1 %c, i8 %x) {
  %chosen = select i1 true, i8 4, i8 %x
  %r = select i1 %c, i8 %chosen, i8 4
  ret i8 %r
}
