; Slots that must stay as they are. Each is named for the reason.
; RUN: pyopt -passes=sroa %s > %t.after
; RUN: pyopt %s > %t.before
; RUN: diff %t.before %t.after

declare void @use(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @f(i32 %i, ptr %q) {
  %escapes = alloca [2 x i32]
  call void @use(ptr %escapes)
  %volatile = alloca [2 x i32]
  store volatile i32 1, ptr %volatile
  %atomic = alloca [2 x i32]
  store atomic i32 1, ptr %atomic seq_cst, align 4
  %volatile_copy = alloca [2 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %volatile_copy, ptr %q, i64 8, i1 true)
  %indexed = alloca [2 x i32]
  %element = getelementptr i32, ptr %indexed, i32 %i
  store i32 1, ptr %element
  %overrun = alloca i16
  store i32 1, ptr %overrun
  %odd = alloca i8
  store i1 true, ptr %odd
  %byte = load i8, ptr %odd
  %pointer = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %pointer, ptr %q, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %pointer, i64 8, i1 false)
  %huge = alloca [1000000000000 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %huge, i64 1000000000000, i1 false)
  ret void
}
