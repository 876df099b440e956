; A callee's stack memory is held for longer once it is in the caller's frame, so that is limited.
; RUN: pyopt -passes=inline -pass-remarks=inline -pass-remarks-missed=inline %s -disable-output 2>%t
; RUN: filecheck %s < %t

declare void @use(ptr) nocallback
declare void @visit(ptr)

define void @small() {
  %a = alloca [600 x i8]
  call void @use(ptr %a)
  ret void
}

define void @large() {
  %a = alloca [40000 x i8]
  call void @use(ptr %a)
  ret void
}

define void @variable(i32 %n) {
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  ret void
}

define void @forced(i32 %n) alwaysinline {
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  ret void
}

define void @by_value(ptr byval([2000 x i8]) %a) {
  ret void
}

; The limit is on the sum.
; CHECK-DAG: 'large' inlined into 'plain'
; CHECK-DAG: 'large' not inlined into 'plain': the stack frame would grow by 80000 bytes
; CHECK-DAG: 'variable' not inlined into 'plain': it has a variable-length array
; CHECK-DAG: 'forced' inlined into 'plain'
define void @plain() {
  call void @large()
  call void @large()
  call void @variable(i32 8000000)
  call void @forced(i32 16)
  ret void
}

; CHECK-DAG: 'small' inlined into 'recursive'
; CHECK-DAG: 'small' not inlined into 'recursive': each stack frame of a recursion would hold 1200 more
; CHECK-DAG: 'by_value' not inlined into 'recursive': each stack frame of a recursion would hold 2600
; CHECK-DAG: 'forced' not inlined into 'recursive': each stack frame of a recursion would hold a variable
define void @recursive(ptr %p) {
  call void @small()
  call void @small()
  call void @by_value(ptr byval([2000 x i8]) %p)
  call void @forced(i32 16)
  call void @recursive(ptr %p)
  ret void
}

; This one recurses through code that is not at hand.
; CHECK-DAG: 'large' not inlined into 'callback': each stack frame of a recursion
define void @callback() {
  call void @large()
  call void @visit(ptr @callback)
  ret void
}

; CHECK-DAG: 'forced' not inlined into 'coroutine': a coroutine cannot hold its variable-length array
define void @coroutine(i32 %n) presplitcoroutine {
  call void @forced(i32 %n)
  ret void
}
