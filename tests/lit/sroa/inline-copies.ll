; llvm.memcpy.inline and llvm.memset.inline are split like the plain forms.
; RUN: pyopt -passes=sroa %s | filecheck %s

declare void @llvm.memcpy.inline.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.inline.p0.i64(ptr, i8, i64, i1)

; CHECK-LABEL: @filled(
; CHECK-NEXT:    ret i32 16843009
define i32 @filled() {
  %slot = alloca { i32, i32 }
  call void @llvm.memset.inline.p0.i64(ptr %slot, i8 1, i64 8, i1 false)
  %x = load i32, ptr %slot
  ret i32 %x
}

; What stays in memory is still copied without a call of the C library.
; CHECK-LABEL: @passed_through(
; CHECK-NOT:     @llvm.memcpy.p0
; CHECK:         call void @llvm.memcpy.inline.p0.p0.i64({{.*}}, i64 400, i1 false)
; CHECK-NOT:     @llvm.memcpy.p0
define i32 @passed_through(ptr %from, ptr %to) {
  %slot = alloca { i32, [100 x i32] }
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %slot, ptr %from, i64 404, i1 false)
  %x = load i32, ptr %slot
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %to, ptr %slot, i64 404, i1 false)
  ret i32 %x
}
