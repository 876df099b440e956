; RUN: pyopt -passes="specialize<max-targets=0>" %s | filecheck %s

; With its first way in closed, a block of this loop is still reached from the other one, so the
; result is not known.
declare i1 @coin()
declare void @up()
declare void @down()

define internal ptr @choose(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call i1 @coin()
  br i1 %l, label %right, label %up
right:
  %r = call i1 @coin()
  br i1 %r, label %left, label %down
up:
  ret ptr @up
down:
  ret ptr @down
}

; CHECK-LABEL: define void @main(
; CHECK:         call void %f()
; CHECK:         call void %g()
define void @main() {
  %f = call ptr @choose(i1 true)
  call void %f()
  %g = call ptr @choose(i1 false)
  call void %g()
  ret void
}
