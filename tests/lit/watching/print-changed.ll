; sort-commutative changes @f and @h, and dce changes @h.

; Each run gets a line, which says why it has no dump.
; RUN: pyopt %s -passes=sort-commutative,dce -print-changed -filter-print-funcs=f,h -disable-output 2>&1 \
; RUN:   | filecheck %s
; CHECK:      *** IR Dump At Start ***
; CHECK:      *** IR Dump After sort-commutative on f ***
; CHECK:      *** IR Dump After dce on f omitted because no change ***
; CHECK-NEXT: *** IR Dump After sort-commutative on g filtered out ***
; CHECK-NEXT: *** IR Dump After dce on g filtered out ***
; CHECK-NEXT: *** IR Dump After sort-commutative on h ***
; CHECK:      *** IR Dump After dce on h ***

; The quiet modes show nothing but changes.
; RUN: pyopt %s -passes=sort-commutative,dce -print-changed=diff-quiet -filter-print-funcs=f \
; RUN:   -disable-output 2>&1 | filecheck %s --check-prefix=DIFF
; DIFF:      *** IR Dump After sort-commutative on f ***
; DIFF-NEXT:  define i32 @f(i32 %x) {
; DIFF-NEXT: -  %y = add i32 1, %x
; DIFF-NEXT: +  %y = add i32 %x, 1
; DIFF-NEXT:    ret i32 %y
; DIFF-NOT:  ***

define i32 @f(i32 %x) {
  %y = add i32 1, %x
  ret i32 %y
}

define void @g() {
  ret void
}

define i32 @h(i32 %x) {
  %dead = mul i32 2, %x
  ret i32 %x
}
