; A table need not be `constant`, if every write to it can be seen.
; RUN: pyopt -passes=specialize %s | filecheck %s

declare void @first()
declare void @second()
declare void @unknown(ptr)

@untouched = internal global ptr @first
@counting = internal global { ptr, i64 } { ptr @count, i64 0 }
@set_later = internal global ptr null
@exported = global ptr @first
@passed_out = internal global ptr @first
@written = internal global ptr @first
@holder = internal global ptr @written

define internal void @call_through(ptr %table) {
  %function = load ptr, ptr %table
  call void %function()
  ret void
}

; CHECK-LABEL: define void @never_written(
; CHECK:         call void @call_through.specialized.1()
define void @never_written() {
  call void @call_through(ptr @untouched)
  ret void
}

define internal void @count(ptr %context) {
  %field = getelementptr i8, ptr %context, i64 8
  store i64 1, ptr %field
  ret void
}

; The callback is given the variable itself, and writes another field of it.
; CHECK-LABEL: define void @other_field_written(
; CHECK:         call void @count(ptr @counting)
define void @other_field_written() {
  %function = load ptr, ptr @counting
  call void %function(ptr @counting)
  ret void
}

define void @install() {
  store ptr @second, ptr @set_later
  ret void
}

; The variable holds null or @second, and null cannot be called.
; CHECK-LABEL: define void @one_store(
; CHECK:         call void @second()
define void @one_store() {
  %function = load ptr, ptr @set_later
  call void %function()
  ret void
}

; Another module can write the first, unknown code the second, and a store by way of @holder the
; third.
; CHECK-LABEL: define void @may_be_written(
; CHECK:         call void @call_through(ptr @exported)
; CHECK:         call void @call_through(ptr @passed_out)
; CHECK:         call void @call_through(ptr @written)
define void @may_be_written(ptr %replacement) {
  call void @unknown(ptr @passed_out)
  %table = load ptr, ptr @holder
  store ptr %replacement, ptr %table
  call void @call_through(ptr @exported)
  call void @call_through(ptr @passed_out)
  call void @call_through(ptr @written)
  ret void
}

; CHECK-LABEL: define internal void @call_through.specialized.1(
; CHECK-NEXT:    call void @first()
