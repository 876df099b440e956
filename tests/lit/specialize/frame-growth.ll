; An array whose length becomes a constant joins the frame, so the inliner's limits apply to it.
; RUN: pyopt -passes=specialize -pass-remarks-missed=specialize %s 2>%t | filecheck %s
; RUN: filecheck %s --check-prefix=REMARK < %t

declare void @use(ptr)
declare void @action()
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)

; Each level gives its array back before it goes deeper.
define internal void @descend(i32 %depth, i32 %size, ptr %then) {
entry:
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i8, i32 %size
  call void @use(ptr %array)
  call void @llvm.stackrestore.p0(ptr %saved)
  %is_last = icmp eq i32 %depth, 0
  br i1 %is_last, label %done, label %deeper
deeper:
  %next = sub i32 %depth, 1
  call void @descend(i32 %next, i32 %size, ptr %then)
  br label %done
done:
  call void %then()
  ret void
}

define internal void @huge(i32 %size) {
  %array = alloca i64, i32 %size
  call void @use(ptr %array)
  ret void
}

; The function pointer is still bound, but the size is not.
; CHECK-LABEL: define void @main(
; CHECK-NEXT:    call void @descend(i32 %depth, i32 512, ptr %then)
; CHECK-NEXT:    call void @descend.specialized.1(i32 %depth, i32 512)
; CHECK-NEXT:    call void @huge(i32 1000000)
; CHECK-LABEL: define internal void @descend.specialized.1(
; CHECK:         %array = alloca i8, i32 %size
; REMARK-DAG: 'descend' not specialized: each stack frame of a recursion would hold a variable-length
; REMARK-DAG: 'huge' not specialized: the stack frame would grow by 8000000 bytes
define void @main(i32 %depth, ptr %then) {
  call void @descend(i32 %depth, i32 512, ptr %then)
  call void @descend(i32 %depth, i32 512, ptr @action)
  call void @huge(i32 1000000)
  ret void
}
