; A call stays indirect if the callee, or anything that it calls, may overwrite the field or replace
; the object. The remarks say what was not known.
; RUN: pyopt -passes=specialize %s -o %t
; RUN: filecheck %s < %t
; RUN: not grep specialized %t
; RUN: pyopt -passes=specialize -pass-remarks-missed=specialize -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=REMARK

declare void @first()
declare void @unknown(ptr)
declare void @may_throw()
declare i1 @coin()
declare ptr @next_function()
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)
declare noalias ptr @malloc(i64)

define void @overwrite(ptr %object) {
  %other = call ptr @next_function()
  store ptr %other, ptr %object
  ret void
}

; The first trip of the loop would know the target, but the second would not.
; CHECK-LABEL: define internal void @overwrites_in_loop(
; CHECK:         call void %function()
define internal void @overwrites_in_loop(ptr %object) {
entry:
  br label %loop
loop:
  %function = load ptr, ptr %object
  call void %function()
  call void @overwrite(ptr %object)
  %again = call i1 @coin()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: define internal void @calls_other_code(
; CHECK:         call void %function()
define internal void @calls_other_code(ptr %object) {
  call void @may_throw()
  %function = load ptr, ptr %object
  call void %function()
  ret void
}

; CHECK-LABEL: define internal void @writes_through_other(
; CHECK:         call void %function()
define internal void @writes_through_other(ptr %object, ptr %other) {
  store i8 0, ptr %other
  %function = load ptr, ptr %object
  call void %function()
  ret void
}

; The call at the bottom of the recursion overwrites the field for all the levels above.
; CHECK-LABEL: define internal void @overwrites_at_bottom(
; CHECK:         call void %function()
define internal void @overwrites_at_bottom(ptr %object) {
entry:
  %deeper = call i1 @coin()
  br i1 %deeper, label %recurse, label %bottom
recurse:
  call void @overwrites_at_bottom(ptr %object)
  %function = load ptr, ptr %object
  call void %function()
  ret void
bottom:
  call void @overwrite(ptr %object)
  ret void
}

; REMARK-DAG: remark: 'overwrites_in_loop' not specialized: the target of its call through %object is in a field that may be overwritten
; REMARK-DAG: remark: 'calls_other_code' not specialized: the target of its call through %object is in an object that may be changed after the call of 'unknown' on line
; REMARK-DAG: remark: this call stays indirect: its target depends on the parameter %object of 'calls_other_code'
define void @main() {
  %a = alloca ptr
  store ptr @first, ptr %a
  call void @overwrites_in_loop(ptr %a)
  %b = alloca ptr
  call void @unknown(ptr %b)
  store ptr @first, ptr %b
  call void @calls_other_code(ptr %b)
  %c = alloca ptr
  store ptr @first, ptr %c
  %inside = getelementptr i8, ptr %c, i64 3
  call void @writes_through_other(ptr %c, ptr %inside)
  %d = alloca ptr
  store ptr @first, ptr %d
  call void @overwrites_at_bottom(ptr %d)
  ret void
}

; The field is put back before a normal return, but not before an exception.
define void @restores(ptr %object) {
  call void @overwrite(ptr %object)
  call void @may_throw()
  store ptr @first, ptr %object
  ret void
}

; CHECK-LABEL: define void @after_exception(
; CHECK:         call void @first()
; CHECK:         call void %thrown()
define void @after_exception() personality ptr @personality {
  %object = alloca ptr
  store ptr @first, ptr %object
  invoke void @restores(ptr %object) to label %normal unwind label %pad
normal:
  %returned = load ptr, ptr %object
  call void %returned()
  ret void
pad:
  landingpad { ptr, i32 } cleanup
  %thrown = load ptr, ptr %object
  call void %thrown()
  ret void
}

; The first callee may write the object without keeping its address. The second only reads it, but
; may write through the pointer that it finds there.
declare void @fill(ptr nocapture)
declare void @follow(ptr nocapture readonly)

; CHECK-LABEL: define void @by_attributes(
; CHECK:         call void %filled()
; CHECK:         call void @first()
; CHECK:         call void %followed()
define void @by_attributes() {
  %inner = alloca ptr
  %outer = alloca ptr
  store ptr @first, ptr %inner
  call void @fill(ptr %inner)
  %filled = load ptr, ptr %inner
  call void %filled()
  store ptr @first, ptr %inner
  call void @follow(ptr %inner)
  %only_read = load ptr, ptr %inner
  call void %only_read()
  store ptr %inner, ptr %outer
  call void @follow(ptr %outer)
  %followed = load ptr, ptr %inner
  call void %followed()
  ret void
}

; The linker may put a body that writes in place of this one.
define weak void @replaceable(ptr %object) {
  ret void
}

; CHECK-LABEL: define void @after_weak_call(
; CHECK:         call void %function()
define void @after_weak_call() {
  %object = alloca ptr
  store ptr @first, ptr %object
  call void @replaceable(ptr %object)
  %function = load ptr, ptr %object
  call void %function()
  ret void
}

; The second return of `setjmp` comes after the overwriting.
; CHECK-LABEL: define void @after_setjmp(
; CHECK:         call void %function()
define void @after_setjmp(ptr %buffer) {
  %object = alloca ptr
  store ptr @first, ptr %object
  call i32 @setjmp(ptr %buffer)
  %function = load ptr, ptr %object
  call void %function()
  call void @overwrite(ptr %object)
  call void @may_throw()
  ret void
}

; The object of the previous trip comes from the same allocation as that of this trip.
; CHECK-LABEL: define void @previous_trip(
; CHECK:         call void %function()
define void @previous_trip() {
entry:
  %start = call ptr @malloc(i64 8)
  store ptr @first, ptr %start
  br label %loop
loop:
  %old = phi ptr [ %start, %entry ], [ %new, %loop ]
  %new = call ptr @malloc(i64 8)
  store ptr @first, ptr %new
  %function = load ptr, ptr %old
  call void %function()
  call void @overwrite(ptr %new)
  br label %loop
}

; CHECK-LABEL: define void @volatile_field(
; CHECK:         call void %function()
; REMARK-DAG: remark: this call stays indirect: its target is read by the 'load' on line {{[0-9]+}}, which is volatile or atomic
define void @volatile_field() {
  %object = alloca ptr
  store ptr @first, ptr %object
  %function = load volatile ptr, ptr %object
  call void %function()
  ret void
}
