; RUN: pyopt -passes=inline %s | filecheck %s
; RUN: pyopt -passes=inline -preserve-text %s | pyopt | filecheck %s

@inner_type = external constant ptr
@outer_type = external constant ptr
declare i32 @personality(...)
declare i32 @throws()
declare void @quiet() nounwind

define internal i32 @callee() personality ptr @personality {
entry:
  call void @quiet()
  %a = call i32 @throws()
  %b = invoke i32 @throws() to label %ok unwind label %pad
ok:
  ret i32 %b
pad:
  %e = landingpad { ptr, i32 } catch ptr @inner_type
  resume { ptr, i32 } %e
}

; CHECK-LABEL: define i32 @f(
; CHECK:         call void @quiet()
; CHECK-NEXT:    %a.i = invoke i32 @throws()
; CHECK-NEXT:      to label %a.i.noexc unwind label %catch
; CHECK:         %e.i = landingpad
; CHECK-NEXT:      cleanup
; CHECK-NEXT:      catch ptr @inner_type
; CHECK-NEXT:      catch ptr @outer_type
; CHECK-NEXT:    br label %catch.body
; CHECK:         %r2 = phi i32 [ %b.i, %ok.i ]
; CHECK:       catch:
; CHECK-NEXT:    %where = phi i32 [ 7, %entry ]
; CHECK:       catch.body:
; CHECK-NEXT:    %where.body = phi i32 [ %where, %catch ], [ 7, %pad.i ]
; CHECK-NEXT:    %x.body = phi { ptr, i32 } [ %x, %catch ], [ %e.i, %pad.i ]
; CHECK-NEXT:    extractvalue { ptr, i32 } %x.body, 1
; CHECK-NEXT:    ret i32 %where.body
define i32 @f() personality ptr @personality {
entry:
  %r = invoke i32 @callee() to label %done unwind label %catch
done:
  %r2 = phi i32 [ %r, %entry ]
  ret i32 %r2
catch:
  %where = phi i32 [ 7, %entry ]
  %x = landingpad { ptr, i32 } cleanup catch ptr @outer_type
  %selector = extractvalue { ptr, i32 } %x, 1
  ret i32 %where
}
