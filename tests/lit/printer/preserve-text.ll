; -preserve-text changes only the words that a pass changed.
; RUN: pyopt -preserve-text %s | diff %s -
; The CHECK lines are comments too, so they are taken out of the result before it is matched.
; RUN: pyopt -preserve-text -passes=sort-commutative,dce %s | grep -v CHECK | filecheck %s --strict-whitespace

; An edited statement keeps its spacing, its comments and its spellings.
; CHECK: %x   =  fadd float %a,  /* why */ 2.5   ; first
define float @edited(float %a) {
  %x   =  fadd float 2.5,  /* why */ %a   ; first
  ret float %x
}

; An erased statement leaves its comments behind, and later values are renumbered.
;      CHECK: define i32 @erased(i32 %0) {
; CHECK-NEXT:   /* a block comment */
; CHECK-NEXT:   ; a comment with a " in it
; CHECK-NEXT:   ; unused
; CHECK-NEXT:   %2 = sub  i32 %0, 1
; CHECK-NEXT:   ret i32 %2
define i32 @erased(i32 %0) {
  /* a block comment */
  ; a comment with a " in it
  %2 = mul i32 %0, %0 ; unused
  %3 = sub  i32 %0, 1
  ret i32 %3
}
