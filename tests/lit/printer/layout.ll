; The default mode lays a module out as LLVM does. It adds nothing, and drops comments.
; RUN: pyopt %s > %t.default
; RUN: filecheck %s --strict-whitespace --match-full-lines < %t.default
; Copying unedited lines must give the same text as printing everything.
; RUN: pyopt -reprint %s | diff %t.default -

; CHECK:@g = global i8 0
@g   = global i8 0 ; a comment

; A line is normalized even if an earlier one like it was copied.
;      CHECK:define i8 @spelling(i8 %a) {
; CHECK-NEXT:  %x = add nuw nsw i8 %a, 1
; CHECK-NEXT:  %y = add nuw nsw i8 1, -1
; CHECK-NEXT:  %z = add nuw nsw i8 %a, 1
define i8 @spelling(i8 %a) {
  %x = add nuw nsw i8 %a, 1
  %y = add nsw nuw i8 u0x1, 255
  %z = add  nuw nsw i8 %a,1
  ret i8 %z
}

; Gaps in the numbers of values are closed.
;      CHECK:define i8 @gaps() {
; CHECK-NEXT:  %1 = add i8 1, 2
; CHECK-NEXT:  ret i8 %1
define i8 @gaps() {
  %5 = add i8 1, 2
  ret i8 %5
}

; Nodes keep their numbers and their order. A semicolon in a string starts no comment.
;      CHECK:!name = !{!7}
;      CHECK:!0 = !{}
; CHECK-NEXT:!1 = !{!"a;b"}
; CHECK-NEXT:!7 = !{!1}
; CHECK-NEXT:!2 = !{!0}
!0 = !{} ; "one
!1 = !{!"a;b"}
!7 = !{ !1 }
!name = !{!7}
!2 = !{!0}
