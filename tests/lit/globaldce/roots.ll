; Every global with "dead" in its name is erased. Each of the others is kept for another reason.
; RUN: pyopt -passes=globaldce %s > %t
; RUN: filecheck %s < %t
; RUN: not grep dead %t

module asm ".globl in_assembly"

; CHECK: $group = comdat any
$group = comdat any
$dead_group = comdat any

; CHECK: @listed =
; CHECK: @in_assembly =
; CHECK: @member =
; CHECK: @partner =
; CHECK: @table =
; CHECK: @weak =
; CHECK: @alias =
@listed = internal global i32 0
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"
@in_assembly = internal global i32 0
@member = internal global i32 0, comdat($group)
@partner = internal global i32 0
@linked = global i32 0, !associated !0
@table = private constant { ptr } { ptr getelementptr (i8, ptr @through_table, i64 0) }
@weak = weak global i32 0
@dead_cycle = internal global ptr @dead_function
@dead_labels = internal constant ptr blockaddress(@dead_function, %label)
@dead_declaration = external global i32
@alias = alias void (), ptr @group
@dead_alias = internal alias void (), ptr @main

; CHECK: define linkonce_odr void @group()
define linkonce_odr void @group() comdat {
  ret void
}

; CHECK: define internal void @through_table()
define internal void @through_table() {
  ret void
}

define linkonce_odr ptr @dead_function() comdat($dead_group) {
  br label %label
label:
  call void @dead_callee()
  ret ptr @dead_cycle
}

declare void @dead_callee()

; CHECK: define void @main()
define void @main() {
  load ptr, ptr @table
  ret void
}

!mentions = !{!1}
!0 = !{ptr @partner}
!1 = !{ptr @dead_function}
