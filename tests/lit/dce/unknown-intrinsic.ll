; An intrinsic that the table does not know may matter to a back end, whatever its attributes say.
; RUN: pyopt -passes=dce -pass-remarks-missed=dce %s 2>%t | filecheck %s
; RUN: filecheck %s --check-prefix=REMARK < %t

declare i32 @llvm.made.up() nounwind willreturn memory(none)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x() nounwind willreturn memory(none)

; CHECK-LABEL: define void @f(
; CHECK-NEXT:    %unknown = call
; CHECK-NEXT:    ret void
; REMARK: an unused call of the unknown intrinsic 'llvm.made.up' is not erased
define void @f() {
  %unknown = call i32 @llvm.made.up()
  %known = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret void
}
