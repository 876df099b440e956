; A function is cloned for what is known of the object that an argument points to.
; RUN: pyopt -passes=specialize -split-input-file %s | filecheck %s

; A virtual call in a loop. The method writes a field, but not the pointer to the table.
; CHECK-LABEL: define void @on_stack_and_heap(
; CHECK:         call void @repeat.specialized.1(ptr %stack)
; CHECK:         call void @repeat.specialized.1(ptr %heap)
; CHECK-LABEL: define internal void @repeat.specialized.1(ptr %object)
; CHECK:         call i1 @step(ptr %object)
@table = constant [1 x ptr] [ptr @step]
declare noalias ptr @malloc(i64)
declare i1 @coin()

define i1 @step(ptr %this) {
  %count = getelementptr i8, ptr %this, i64 8
  store i64 1, ptr %count
  %again = call i1 @coin()
  ret i1 %again
}

define void @construct(ptr %this) {
  store ptr @table, ptr %this
  ret void
}

define internal void @repeat(ptr %object) {
entry:
  br label %loop
loop:
  %table = load ptr, ptr %object
  %method = load ptr, ptr %table
  %again = call i1 %method(ptr %object)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @on_stack_and_heap() {
  %stack = alloca [2 x ptr]
  call void @construct(ptr %stack)
  call void @repeat(ptr %stack)
  %heap = call ptr @malloc(i64 16)
  call void @construct(ptr %heap)
  call void @repeat(ptr %heap)
  ret void
}

; -----

; A `byval` callee changes only its copy, so the second call knows as much as the first.
; CHECK-LABEL: define void @by_value(
; CHECK-COUNT-2: call void @consume.specialized.1(ptr byval([3 x ptr]) %any)
; CHECK-LABEL: define internal void @consume.specialized.1(
; CHECK:         call void @first()
@initial = constant [3 x ptr] [ptr null, ptr @first, ptr null]
declare void @first()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal void @consume(ptr byval([3 x ptr]) %copy) {
  %field = getelementptr ptr, ptr %copy, i64 1
  %function = load ptr, ptr %field
  store ptr null, ptr %field
  call void %function()
  ret void
}

define void @by_value() {
  %any = alloca [3 x ptr]
  call void @llvm.memcpy.p0.p0.i64(ptr %any, ptr @initial, i64 24, i1 false)
  call void @consume(ptr byval([3 x ptr]) %any)
  call void @consume(ptr byval([3 x ptr]) %any)
  ret void
}

; -----

; A factory that gives up when memory runs out. On that path there is no object to know about.
; CHECK-LABEL: define void @from_factory(
; CHECK:         call void @first()
declare void @first()
declare noalias ptr @malloc(i64)

define ptr @make() {
entry:
  %object = call ptr @malloc(i64 8)
  %failed = icmp eq ptr %object, null
  br i1 %failed, label %exit, label %fill
fill:
  store ptr @first, ptr %object
  br label %exit
exit:
  ret ptr %object
}

define void @from_factory() {
  %object = call ptr @make()
  %function = load ptr, ptr %object
  call void %function()
  ret void
}

; -----

; A recursion that hands the object on, with a counter, stays within one clone.
; CHECK-LABEL: define internal void @descend.specialized.1(ptr %visitor, i32 %depth)
; CHECK:         call void @descend.specialized.1(ptr %visitor, i32 %next)
; CHECK-NEXT:    call void @first()
declare void @first()
declare i1 @coin()

define internal void @descend(ptr %visitor, i32 %depth) {
entry:
  %deeper = call i1 @coin()
  br i1 %deeper, label %recurse, label %exit
recurse:
  %next = add i32 %depth, 1
  call void @descend(ptr %visitor, i32 %next)
  %function = load ptr, ptr %visitor
  call void %function()
  br label %exit
exit:
  ret void
}

define void @recursion() {
  %visitor = alloca ptr
  store ptr @first, ptr %visitor
  call void @descend(ptr %visitor, i32 0)
  ret void
}

; -----

; Stores at a variable index leave the function alone if they go upwards from a later field, or if
; their type cannot alias a pointer.
; CHECK-LABEL: define void @array_in_object(
; CHECK:         call void @first()
; CHECK:         call void @first()
; CHECK:         call void %untyped()
declare void @first()

define void @array_in_object(i64 %i) {
  %object = alloca [100 x ptr]
  store ptr @first, ptr %object
  %array = getelementptr inbounds i8, ptr %object, i64 8
  %upwards = getelementptr inbounds nuw i32, ptr %array, i64 %i
  store i32 0, ptr %upwards
  %one = load ptr, ptr %object
  call void %one()
  %anywhere = getelementptr inbounds i32, ptr %array, i64 %i
  store i32 0, ptr %anywhere, !tbaa !4
  %typed = load ptr, ptr %object, !tbaa !5
  call void %typed()
  %untyped = load ptr, ptr %object
  call void %untyped()
  ret void
}

!0 = !{!"types"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"pointer", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}

; -----

; An atomic update of a reference count leaves the other fields known. One of the function does not.
; CHECK-LABEL: define void @atomics(
; CHECK:         call void @first()
; CHECK:         call void %exchanged()
declare void @first()

define void @atomics(ptr %other) {
  %object = alloca [2 x ptr]
  store ptr @first, ptr %object
  %count = getelementptr i8, ptr %object, i64 8
  atomicrmw add ptr %count, i32 1 acq_rel
  %function = load ptr, ptr %object
  call void %function()
  cmpxchg ptr %object, ptr @first, ptr %other seq_cst seq_cst
  %exchanged = load ptr, ptr %object
  call void %exchanged()
  ret void
}
