; RUN: pyopt -passes=specialize -pass-remarks-missed=specialize %s -o %t 2>&1 \
; RUN:   | filecheck %s --check-prefix=MISSED
; RUN: filecheck %s --input-file=%t

; Each level passes a new scope that points to the last. One clone serves all the inner levels.
declare void @outermost()
declare void @inner()

define internal void @descend(ptr %0, i32 %depth) {
entry:
  %scope = alloca { ptr, ptr }
  %before = load ptr, ptr %0
  call void %before()
  %done = icmp eq i32 %depth, 0
  br i1 %done, label %exit, label %more
more:
  store ptr @inner, ptr %scope
  %parent = getelementptr i8, ptr %scope, i64 8
  store ptr %0, ptr %parent
  %less = sub i32 %depth, 1
  call void @descend(ptr %scope, i32 %less)
  %after = load ptr, ptr %0
  call void %after()
  br label %exit
exit:
  ret void
}

define void @main(i32 %depth) {
  %top = alloca { ptr, ptr }
  store ptr @outermost, ptr %top
  call void @descend(ptr %top, i32 %depth)
  ret void
}

; The parent is no longer followed, so a deeper level may have changed it.
; CHECK-LABEL: define internal void @descend.specialized.1(
; CHECK:         call void @outermost()
; CHECK:         call void @descend.specialized.2(
; CHECK:         call void %after()
; CHECK-LABEL: define internal void @descend.specialized.2(
; CHECK:         call void @inner()
; CHECK:         call void @descend.specialized.2(
; CHECK:         call void %after()
; CHECK-NOT:   define

; A clone's unnamed parameter has the number that it has in the input.
; MISSED: 'descend.specialized.1' not specialized: the target of its call through %0 is in an object
