; A pass that breaks a rule is named in the error, also where the line at fault is not one that it
; edited. The plugin makes the mistake that each function is named after.
; RUN: pyopt -load-pass-plugin=%S/Inputs/faulty_passes.py -passes=fault,add-constructors \
; RUN:   -split-input-file -verify-diagnostics -disable-output %s

; A keyword that the table lacks may come from a newer LLVM, but not from a pass.
; expected-error @+1 {{pass 'fault' made invalid IR in function 'misspell_attribute': there is no attribute 'nounwnd'; did you mean 'nounwind'?}}
define void @misspell_attribute() {
  ret void
}

; -----
; A pass may copy such a keyword from the input.
declare void @source() keyword_of_the_future
define void @copy_foreign_attribute() {
  ret void
}

; -----
; This cannot be written as text.
define void @attribute_for_missing_argument(ptr %p) {
  ; expected-error @+1 {{attributes for a parameter that does not exist}}
  call void %p()
  ret void
}

; -----
; New code is reported at the line that it was built before.
define void @pass_variable_as_immarg(i32 %x, i1 %c) {
  ; expected-error @+1 {{argument 1 of llvm.ctlz is 'immarg'}}
  ret void
}

; -----
declare void @llvm.trap()
define void @store_intrinsic(ptr %p) {
  ; expected-error @+1 {{'@llvm.trap' has no address}}
  ret void
}

; -----
; expected-error @+1 {{'@llvm.trap' has no address}}
@handler = global ptr null
declare void @llvm.trap()
define void @list_intrinsic() {
  ret void
}

; -----
; This cannot be written as text either.
define void @scope_plain_load(ptr %p) {
  ; expected-error @+1 {{only an atomic access can have a 'syncscope'}}
  %v = load i8, ptr %p
  ret void
}

; -----
; An operand of the right type can still be the wrong one.
define void @index_by_variable(ptr %p, i32 %index) {
  %first = getelementptr { i8, i8 }, ptr %p, i32 0, i32 1
  ; expected-error @+1 {{a struct is indexed by an i32 constant}}
  %second = getelementptr { i8, i8 }, ptr %p, i32 0, i32 1
  ret void
}

; -----
; The first pad is edited too, and is valid.
define void @catch_variable(ptr %type) personality ptr @catch_variable {
  ret void
first:
  %a = landingpad i8 catch ptr null
  ret void
second:
  ; expected-error @+1 {{the clauses of 'landingpad' must be constants}}
  %b = landingpad i8 catch ptr null
  ret void
}

; -----
; expected-error @+1 {{an alias must stand for something}}
@alias = alias void (), ptr @empty_alias
define void @empty_alias() {
  ret void
}

; -----
; expected-error @+1 {{a global or block that was erased or is in another module}}
@pointer = global ptr null
define void @use_other_module() {
  ret void
}

; -----
; A copy keeps the type of its original.
define void @copy_with_other_types(i8 %narrow, i16 %wide) {
  ; expected-error @+1 {{this gives 'i16', not 'i8'}}
  %sum = add i8 %narrow, 1
  ret void
}

; -----
define void @copy_without_operands(ptr %p) {
  ; expected-error @+1 {{lacks operands}}
  %q = getelementptr i8, ptr %p, i32 1
  ret void
}

; -----
; The call itself has not changed.
define void @insert_after_musttail(ptr %p) {
  ; expected-error @+1 {{must be followed by 'ret'}}
  musttail call void %p(ptr %p)
  ret void
}

; -----
; Arguments of one type are not always interchangeable.
define void @move_sret(ptr %p) {
  ; expected-error @+1 {{'sret' must be on the first or second}}
  call void %p(ptr sret(i8) %p, ptr %p, ptr %p)
  ret void
}

; -----
; An edit of one function can break another global.
; expected-error @+1 {{an alias needs a definition}}
@alias = alias void (), ptr @drop_aliased_body
define void @drop_aliased_body() {
  ret void
}

; -----
; It can break the function's callers.
define void @caller(ptr %p) {
  ; expected-error @+1 {{a 'swifterror' argument must be}}
  call void @take_swifterror(ptr %p)
  ret void
}
define void @take_swifterror(ptr %error) {
  ret void
}

; -----
; A node that is edited in place is checked again wherever it is attached.
define void @narrow_range_in_place(ptr %p) {
  ; expected-error @+1 {{pass 'fault' made invalid IR: '!range' must hold pairs}}
  %v = load i8, ptr %p, !range !0
  ret void
}
!0 = !{i8 0, i8 2}

; -----
; So are the intrinsics that depend on a global.
@counter = thread_local global i32 0
define void @make_global_shared() {
  ; expected-error @+1 {{needs a thread-local global}}
  %p = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  ret void
}

; -----
; A second list would be called @llvm.global_ctors.1, and its constructors would never run.
; expected-error @+1 {{pass 'add-constructors' made invalid IR: the module has '@llvm.global_ctors' already}}
@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer

; -----
; Debug info that a pass broke is an error, not a warning.
define void @borrow_location() !dbg !2 {
  ; expected-error @+1 {{pass 'fault' made invalid IR in function 'borrow_location': this location belongs to another function, 'other'}}
  ret void
}
define void @other() !dbg !3 {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "other", unit: !1)

; -----
; If the input's debug info is broken already, LLVM drops it all, whatever a pass does.
define void @borrow_location() !dbg !2 {
  ; expected-warning @+1 {{this location belongs to another function}}
  ret void, !dbg !DILocation(scope: !3)
}
define void @other() !dbg !3 {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "other", unit: !1)

; -----
define void @other() !dbg !3 {
  ret void
}
; expected-error @+1 {{this subprogram describes '@other' too}}
define void @share_subprogram() {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "other", unit: !1)

; -----
; LLVM would follow this chain for ever.
define void @inline_at_itself() !dbg !2 {
  ; expected-error @+1 {{this location is inlined at itself}}
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; expected-error @+1 {{the compile unit is not in '!llvm.dbg.cu'}}
define void @forget_unit() !dbg !2 {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
define void @forget_version() !dbg !2 {
  ret void
}
; expected-error @+2 {{debug info needs the module flag "Debug Info Version"}}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
