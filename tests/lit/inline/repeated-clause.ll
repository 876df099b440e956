; RUN: pyopt -passes=inline %s | filecheck %s
; Dropping the repeat and adding the outer clause leaves as many clauses as there were.

@A = external constant ptr
@B = external constant ptr
declare i32 @personality(...)
declare void @throws()

define internal void @callee() personality ptr @personality {
  invoke void @throws() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } catch ptr @A catch ptr @A
  resume { ptr, i32 } %e
}

; CHECK:      %e.i = landingpad
; CHECK-NEXT:   catch ptr @A
; CHECK-NEXT:   catch ptr @B
; CHECK-NEXT: br label
define i32 @f() personality ptr @personality {
  invoke void @callee() to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @B
  ret i32 1
}
