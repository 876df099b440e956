; Metadata attachments: where each kind may stand, and what its node holds.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; Only a load or a call has a result that the optimizer cannot work out.
define void @f(i32 %x) {
  ; expected-error @+1 {{'!range' cannot be attached to 'add'}}
  %y = add i32 %x, 1, !range !{i32 0, i32 5}
  ret void
}

; -----
; Only a pointer can be null.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!nonnull' needs a pointer, not 'i32'}}
  %v = load i32, ptr %p, !nonnull !{}
  ret void
}

; -----
; `!nonnull` is a flag.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!nonnull' must be empty}}
  %v = load ptr, ptr %p, !nonnull !{i32 1}
  ret void
}

; -----
; Accuracy is for floating-point results.
define void @f(i32 %x) {
  ; expected-error @+1 {{'!fpmath' needs a floating-point result, not 'i32'}}
  %y = add i32 %x, 1, !fpmath !{float 1.0}
  ret void
}

; -----
; It is an error, in units in the last place.
define void @f(float %x) {
  ; expected-error @+1 {{'!fpmath' must hold one positive float}}
  %y = fadd float %x, %x, !fpmath !{float -1.0}
  ret void
}

; -----
; A range has two ends.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!range' must hold pairs of integers}}
  %v = load i32, ptr %p, !range !{i32 0}
  ret void
}

; -----
; This is what changing a load's type and keeping its metadata would give.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!range' must have the type 'i32', not 'i8'}}
  %v = load i32, ptr %p, !range !{i8 0, i8 5}
  ret void
}

; -----
; Equal ends say either nothing or something impossible.
define void @f(ptr %p) {
  ; expected-error @+1 {{a range of '!range' cannot be empty or full}}
  %v = load i8, ptr %p, !range !{i8 1, i8 1}
  ret void
}

; -----
; Ranges are sorted.
define void @f(ptr %p) {
  ; expected-error @+1 {{the ranges of '!range' must be in rising order}}
  %v = load i8, ptr %p, !range !{i8 4, i8 6, i8 0, i8 2}
  ret void
}

; -----
; The last range wraps around until it touches the first.
define void @f(ptr %p) {
  ; expected-error @+1 {{the ranges of '!range' cannot overlap or touch}}
  %v = load i8, ptr %p, !range !{i8 0, i8 2, i8 4, i8 0}
  ret void
}

; -----
; A size has 64 bits.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!dereferenceable' must hold one i64}}
  %v = load ptr, ptr %p, !dereferenceable !{i32 4}
  ret void
}

; -----
; An alignment is a power of two.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!align' must be a power of two, at most 2^32}}
  %v = load ptr, ptr %p, !align !{i64 3}
  ret void
}

; -----
; A store can only limit what happens to its pointer in the known ways.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!captures' must list some of address, address_is_null, provenance}}
  store ptr %p, ptr %p, !captures !{!"everything"}
  ret void
}

; -----
; A profile starts with its name.
define void @f() {
  ; expected-error @+1 {{'!prof' must start with "branch_weights", "VP" or "unknown"}}
  call void @f(), !prof !{i32 1}
  ret void
}

; -----
; A return goes one way.
define void @f() {
  ; expected-error @+1 {{'ret' cannot have branch weights}}
  ret void, !prof !{!"branch_weights", i32 1}
}

; -----
; This is what removing a case and keeping the weights would give.
define void @f(i8 %x) {
  ; expected-error @+1 {{this 'switch' needs 1 branch weight(s), not 2}}
  switch i8 %x, label %done [], !prof !{!"branch_weights", i32 1, i32 2}
done:
  ret void
}

; -----
; Weights are numbers.
define void @f(i1 %c) {
  ; expected-error @+1 {{branch weights must be integer constants}}
  %v = select i1 %c, i8 0, i8 1, !prof !{!"branch_weights", i32 1, float 1.0}
  ret void
}

; -----
; Weights may say where they came from.
define void @f(i1 %c) {
  %v = select i1 %c, i8 0, i8 1, !prof !{!"branch_weights", !"expected", i32 1, i32 2000}
  ret void
}

; -----
; A pass that cannot tell the weights signs its name.
define void @f() {
  ; expected-error @+1 {{an unknown '!prof' must name the pass that left it}}
  call void @f(), !prof !{!"unknown"}
  ret void
}

; -----
; A value profile lists values with their counts.
define void @f(ptr %p) {
  ; expected-error @+1 {{a value profile holds a kind, a total, and pairs of a value and a count}}
  call void %p(), !prof !{!"VP", i32 0, i64 10, i64 1234}
  ret void
}

; -----
; Its kind is call targets, sizes or virtual tables.
define void @f(ptr %p) {
  ; expected-error @+1 {{this is not a kind of value profile}}
  call void %p(), !prof !{!"VP", i32 7, i64 10, i64 1234, i64 10}
  ret void
}

; -----
; A load has no call targets.
define void @f(ptr %p) {
  ; expected-error @+1 {{this kind of value profile is for calls}}
  %v = load ptr, ptr %p, !prof !{!"VP", i32 0, i64 10, i64 1234, i64 10}
  ret void
}

; -----
; A list of scopes holds nodes.
define void @f(ptr %p) {
  ; expected-error @+1 {{a list of alias scopes must hold nodes}}
  store i8 0, ptr %p, !noalias !{!"scope"}
  ret void
}

; -----
; This is a scope where a list of scopes belongs, so its domain is taken for a scope.
define void @f(ptr %p) {
  ; expected-error @+1 {{an alias scope must hold a name and a domain}}
  store i8 0, ptr %p, !alias.scope !{!{!"domain"}}
  ret void
}

; -----
; A domain is named by a string, or by itself.
define void @f(ptr %p) {
  ; expected-error @+1 {{the domain of an alias scope must hold a name}}
  store i8 0, ptr %p, !alias.scope !{!{!"scope", !{i32 1}}}
  ret void
}

; -----
; An access group is known by its identity alone.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!llvm.access.group' must be an empty distinct node, or a list of them}}
  store i8 0, ptr %p, !llvm.access.group !{!{}}
  ret void
}

; -----
; An annotation says something.
define void @f() {
  ; expected-error @+1 {{'!annotation' must hold at least one string}}
  ret void, !annotation !{}
}

; -----
; It says it in words.
define void @f() {
  ; expected-error @+1 {{'!annotation' can hold only strings and tuples of them}}
  ret void, !annotation !{i32 1}
}

; -----
; A memory model's tag is a prefix and a suffix.
define void @f() {
  ; expected-error @+1 {{'!mmra' must be a pair of strings, or a list of such pairs}}
  fence seq_cst, !mmra !{!"prefix"}
  ret void
}

; -----
; Such tags are for accesses and calls.
define void @f(i32 %x) {
  ; expected-error @+1 {{'!mmra' cannot be attached to 'add', which touches no memory}}
  %y = add i32 %x, 1, !mmra !{!"prefix", !"suffix"}
  ret void
}

; -----
; A call stack is a list of hashes.
define void @f() {
  ; expected-error @+1 {{a call stack of a memory profile must hold one or more integers}}
  call void @f(), !callsite !{!"main"}
  ret void
}

; -----
; A memory profile has a record for each stack.
define void @f() {
  ; expected-error @+1 {{'!memprof' must hold at least one record}}
  call void @f(), !memprof !{}
  ret void
}

; -----
; Each record has a stack and a verdict.
define void @f() {
  ; expected-error @+1 {{a record of '!memprof' must hold a call stack and a string}}
  call void @f(), !memprof !{!{!{i64 1}}}
  ret void
}

; -----
; The verdict is a word.
define void @f() {
  ; expected-error @+1 {{a record of '!memprof' must have a string second}}
  call void @f(), !memprof !{!{!{i64 1}, i64 2}}
  ret void
}

; -----
; Sizes may follow it.
define void @f() {
  ; expected-error @+1 {{a record of '!memprof' can end only in pairs of integers}}
  call void @f(), !memprof !{!{!{i64 1}, !"cold", !"hot"}}
  ret void
}

; -----
; The possible callees are given by their type nodes.
define void @f(ptr %p) {
  ; expected-error @+1 {{'!callee_type' must list type nodes}}
  call void %p(), !callee_type !{i64 0}
  ret void
}

; -----
; An allocation is described by its type's name, and whether that holds a pointer.
define void @f() {
  ; expected-error @+1 {{'!alloc_token' must hold a string and an integer}}
  call void @f(), !alloc_token !{!"int"}
  ret void
}

; -----
; A function is entered some number of times.
; expected-error @+1 {{the '!prof' of a function must hold "function_entry_count" and a number}}
define void @f() !prof !{!"branch_weights", i32 1} {
  ret void
}

; -----
; It has one such count.
; expected-error @+1 {{a function can have only one '!prof'}}
define void @f() !prof !{!"function_entry_count", i64 1} !prof !{!"function_entry_count", i64 2} {
  ret void
}

; -----
; The count belongs to the definition.
; expected-error @+1 {{a declaration cannot have '!prof'}}
declare !prof !{!"function_entry_count", i64 1} void @f()

; -----
; The hash of a function's type has 32 bits.
; expected-error @+1 {{'!kcfi_type' must hold one i32}}
declare !kcfi_type !{i64 1} void @f()

; -----
; A section is kept for as long as another global's is.
; expected-error @+1 {{'!associated' must hold one pointer to a global}}
@g = global i8 0, !associated !{i32 1}

; -----
; It cannot depend on itself.
; expected-error @+1 {{'!associated' must name another global than its own}}
@g = global i8 0, !associated !{ptr @g}

; -----
; A declaration has no section that could refer to anything.
@other = global i8 0
; expected-error @+1 {{a declaration cannot have '!implicit.ref'}}
@g = external global i8, !implicit.ref !{ptr @other}

; -----
; The range of an absolute symbol is one of addresses.
; expected-error @+1 {{'!absolute_symbol' must have the type 'i64', not 'i32'}}
@g = external global i8, !absolute_symbol !{i32 0, i32 256}

; -----
; A producer names itself in one string.
!llvm.ident = !{!0}
; expected-error @+1 {{an entry of '!llvm.ident' must hold one string}}
!0 = !{i32 1}

; -----
; A module flag has three parts.
!llvm.module.flags = !{!0}
; expected-error @+1 {{a module flag must hold a number, a name and a value}}
!0 = !{i32 1, !"size"}

; -----
; The first says how the linker merges it.
!llvm.module.flags = !{!0}
; expected-error @+1 {{a module flag's behaviour is a number from 1 to 8}}
!0 = !{i32 9, !"size", i32 4}

; -----
; A flag has one value.
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"size", i32 4}
; expected-error @+1 {{the module flag "size" is given twice}}
!1 = !{i32 1, !"size", i32 8}

; -----
; Only numbers have a maximum.
!llvm.module.flags = !{!0}
; expected-error @+1 {{the module flag "size" must be an integer}}
!0 = !{i32 7, !"size", !"big"}

; -----
; A missing flag counts as zero for the minimum.
!llvm.module.flags = !{!0}
; expected-error @+1 {{the module flag "size" cannot be negative}}
!0 = !{i32 8, !"size", i32 -1}

; -----
; Only lists are appended.
!llvm.module.flags = !{!0}
; expected-error @+1 {{the module flag "sizes" must be a list, to be appended to}}
!0 = !{i32 5, !"sizes", i32 4}

; -----
; A requirement names another flag and its value.
!llvm.module.flags = !{!0}
; expected-error @+1 {{the module flag "needs" must hold the name and the value that it}}
!0 = !{i32 3, !"needs", i32 4}

; -----
; The requirement must hold.
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"size", i32 4}
; expected-error @+1 {{the module flag "needs" requires a value that "size" does not have}}
!1 = !{i32 3, !"needs", !{!"size", i32 8}}

; -----
; This flag became named metadata.
!llvm.module.flags = !{!0}
; expected-error @+1 {{the module flag "Linker Options" is now '!llvm.linker.options'}}
!0 = !{i32 6, !"Linker Options", !{}}

; -----
; A profile of the call graph is a list of weighted edges.
!llvm.module.flags = !{!0}
; expected-error @+1 {{the module flag "CG Profile" must list a caller, a callee and a count}}
!0 = !{i32 5, !"CG Profile", !{!{null, null}}}

; -----
; A pointer authentication ABI is a platform and a version.
; expected-error @+1 {{a module needs both or neither of the flags}}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"aarch64-elf-pauthabi-platform", i32 2}

; -----
; The list says how `errno` may be accessed.
; expected-error @+1 {{'!llvm.errno.tbaa' must list at least one tag}}
!llvm.errno.tbaa = !{}
