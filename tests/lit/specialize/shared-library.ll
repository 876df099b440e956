; In a shared library, a virtual table may be another library's copy, which holds that library's
; copies of hidden methods. Comparing with ours would not recognize them, so the call stays.
; RUN: pyopt -passes=specialize -pass-remarks-missed=specialize %s -o %t 2>&1 \
; RUN:   | filecheck %s --check-prefix=REMARK
; RUN: filecheck %s < %t

@first.table = linkonce_odr constant ptr @first
@second.table = linkonce_odr constant ptr @second

define linkonce_odr hidden void @first() {
  ret void
}

define linkonce_odr hidden void @second() {
  ret void
}

; REMARK: remark: this call stays indirect: another library may have its own copy of one of its targets
; CHECK-LABEL: define void @either(
; CHECK:         call void %method()
define void @either(i1 %c) {
  %table = select i1 %c, ptr @first.table, ptr @second.table
  %method = load ptr, ptr %table
  call void %method()
  ret void
}

; With one target there is nothing to compare, and any copy of it will do.
; CHECK-LABEL: define void @only(
; CHECK:         call void @first()
define void @only() {
  %method = load ptr, ptr @first.table
  call void %method()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
