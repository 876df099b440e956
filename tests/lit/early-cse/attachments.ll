; Metadata that is part of an instruction's meaning, or is unknown, must be the same on both.
; RUN: pyopt -passes=early-cse -pass-remarks-missed=early-cse %s 2>%t | filecheck %s
; RUN: filecheck %s --check-prefix=REMARK < %t

declare void @use(...)
declare ptr @llvm.preserve.union.access.index.p0.p0(ptr, i32) nounwind willreturn memory(none)
declare i32 @llvm.made.up(i32) nounwind willreturn memory(none)
declare i32 @pure(i32) nounwind willreturn memory(none)

; BPF's back end relocates each access by the type in its metadata.
; CHECK-LABEL: @relocations(
; CHECK-NEXT:    %a = call {{.*}}, !llvm.preserve.access.index !0
; CHECK-NEXT:    %c = call {{.*}}, !llvm.preserve.access.index !1
; CHECK-NEXT:    @use(ptr %a, ptr %a, ptr %c)
; REMARK: an equal 'call' is not reused: they differ in the metadata '!llvm.preserve.access.index'
define void @relocations(ptr %p) {
  %a = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %p, i32 0), !llvm.preserve.access.index !0
  %b = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %p, i32 0), !llvm.preserve.access.index !0
  %c = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %p, i32 0), !llvm.preserve.access.index !1
  call void (...) @use(ptr %a, ptr %b, ptr %c)
  ret void
}

; CHECK-LABEL: @unknown(
; CHECK:         @use(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h)
; REMARK: an equal 'add' is not reused: they differ in the unknown metadata '!made.up'
; REMARK: an equal 'load' is not reused: they differ in the unknown metadata '!made.up'
; REMARK: an equal 'call' is not reused: it calls the unknown intrinsic 'llvm.made.up'
; REMARK: an equal 'call' is not reused: it has the unknown attribute 'made-up'
define void @unknown(i32 %x, ptr %p) {
  %a = add i32 %x, 1, !made.up !{}
  %b = add i32 %x, 1
  %c = load i32, ptr %p
  %d = load i32, ptr %p, !made.up !{}
  %e = call i32 @llvm.made.up(i32 %x)
  %f = call i32 @llvm.made.up(i32 %x)
  %g = call i32 @pure(i32 %x) "made-up"
  %h = call i32 @pure(i32 %x) "made-up"
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h)
  ret void
}

!0 = !DICompositeType(tag: DW_TAG_union_type, name: "u", size: 32)
!1 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !0)
