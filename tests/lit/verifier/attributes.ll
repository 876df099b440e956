; Attributes against their place, their type and each other.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; Some attributes describe a whole function.
; expected-error @+1 {{'nounwind' is not an attribute of a parameter}}
declare void @f(i32 nounwind)

; -----
; Others describe a parameter, and make no sense on a result.
; expected-error @+1 {{'nocapture' is not an attribute of a result}}
declare nocapture ptr @f()

; -----
; A pointer attribute cannot stand on an integer.
; expected-error @+1 {{the attribute 'nonnull' needs a pointer, not 'i32'}}
declare void @f(i32 nonnull)

; -----
; The same holds at a call, whatever the callee says.
define void @f(ptr %p) {
  ; expected-error @+1 {{the attribute 'zeroext' needs an integer, not 'ptr'}}
  call void %p(ptr zeroext %p)
  ret void
}

; -----
; The variable arguments of a call have types too.
define void @f(ptr %p) {
  ; expected-error @+1 {{the attribute 'nonnull' needs a pointer, not 'float'}}
  call void (...) %p(float nonnull 0.0)
  ret void
}

; -----
; `align` allows a vector of pointers, but no other vector.
; expected-error @+1 {{the attribute 'align' needs a pointer or a vector of them, not '<2 x}}
declare void @f(<2 x i32> align 4)

; -----
; `nofpclass` needs something to classify.
; expected-error @+1 {{the attribute 'nofpclass' needs a floating-point type, not 'i32'}}
declare void @f(i32 nofpclass(nan))

; -----
; A function without a result has nothing that could be undefined.
; expected-error @+1 {{the attribute 'noundef' needs a value, not 'void'}}
declare noundef void @f()

; -----
; `dereferenceable` says how many bytes.
; expected-error @+1 {{the attribute 'dereferenceable' needs an argument}}
declare void @f(ptr dereferenceable)

; -----
; A flag takes no argument.
; expected-error @+1 {{the attribute 'nonnull' cannot have this argument}}
declare void @f(ptr nonnull(4))

; -----
; A function cannot be both inlined always and never.
; expected-error @+1 {{the attributes 'alwaysinline' and 'noinline' exclude each other}}
declare void @f() noinline alwaysinline

; -----
; An argument is passed in one way.
; expected-error @+1 {{the attributes 'byval' and 'nest' exclude each other}}
declare void @f(ptr byval(i32) nest)

; -----
; Arm's ZA state is either new or shared.
; expected-error @+1 {{the attributes 'aarch64_in_za' and 'aarch64_new_za' exclude each other}}
declare void @f() "aarch64_new_za" "aarch64_in_za"

; -----
; Inlining would optimize the body of an `optnone` function.
; expected-error @+1 {{the attribute 'optnone' needs 'noinline' too}}
declare void @f() optnone

; -----
; `immarg` is about the literal, so promises about a value are out of place.
define void @f() {
  ; expected-error @+1 {{the attribute 'immarg' goes with no other attribute but 'range'}}
  call void @llvm.ubsantrap(i8 immarg noundef 1)
  ret void
}

; -----
; A word that is not in the table may come from a newer LLVM, but these are all known. The old
; memory attributes of a function may be combined, and `sret` may be `inreg`.
declare void @f(ptr sret(i32) inreg, <2 x ptr> align 4, [2 x float] nofpclass(nan)) readnone readonly

; -----
; A word that is nearly an attribute is probably a slip.
; expected-warning @+1 {{there is no attribute 'noinlin'; did you mean 'noinline'?}}
declare void @f() noinlin

; -----
; An alignment is a power of two.
; expected-error @+1 {{the attribute 'align' needs a power of two, at most 2^32}}
declare void @f(ptr align 3)

; -----
; No bytes at all is no promise.
; expected-error @+1 {{the attribute 'dereferenceable' needs at least one byte}}
declare void @f(ptr dereferenceable(0))

; -----
; The caller must know how many bytes to copy.
%opaque = type opaque
; expected-error @+1 {{the attribute 'byval' needs a type with a size, not '%opaque'}}
declare void @f(ptr byval(%opaque))

; -----
; The size of a copy must fit in 32 bits.
; expected-error @+1 {{a 'byval' argument must be under 4 GiB}}
declare void @f(ptr byval([4294967296 x i8]))

; -----
; A range has the type of its value.
; expected-error @+1 {{the attribute 'range' must have the type i32, as its value does}}
declare void @f(i32 range(i8 0, 5))

; -----
; Equal ends could mean all values or none.
; expected-error @+1 {{the attribute 'range' cannot have equal ends}}
declare void @f(i8 range(i8 5, 5))

; -----
; The initialized ranges are sorted, with gaps between them.
; expected-error @+1 {{the attribute 'initializes' needs separate ranges in rising order}}
declare void @f(ptr initializes((4, 8), (0, 2)))

; -----
; There are ten classes of floats.
; expected-error @+1 {{the attribute 'nofpclass' has no such classes}}
declare void @f(float nofpclass(1024))

; -----
; The words of `allockind` are fixed.
; expected-error @+1 {{the attribute 'allockind' has no kind 'dirty'}}
declare ptr @f() allockind("alloc,dirty")

; -----
; An allocator has one role.
; expected-error @+1 {{the attribute 'allockind' needs one of alloc, realloc and free}}
declare ptr @f() allockind("alloc,free")

; -----
; Freeing gives no memory that could be described.
; expected-error @+1 {{an 'allockind' of free can say nothing more}}
declare void @f() allockind("free,zeroed")

; -----
; New memory cannot be both.
; expected-error @+1 {{an 'allockind' cannot be both zeroed and uninitialized}}
declare ptr @f() allockind("alloc,zeroed,uninitialized")

; -----
; `vscale_range` has a minimum and a maximum.
; expected-error @+1 {{the attribute 'vscale_range' needs one or two numbers}}
declare void @f() vscale_range(1,2,4)

; -----
; `vscale` is a power of two.
; expected-error @+1 {{the bounds of 'vscale_range' must be powers of two}}
declare void @f() vscale_range(3,4)

; -----
; The minimum comes first.
; expected-error @+1 {{the minimum of 'vscale_range' is above its maximum}}
declare void @f() vscale_range(8,4)

; -----
; Some strings have a few possible values.
; expected-error @+1 {{the attribute "frame-pointer" must be "all" or "non-leaf" or}}
declare void @f() "frame-pointer"="sometimes"

; -----
; Some hold a number.
; expected-error @+1 {{the attribute "warn-stack-size" must be an unsigned 32-bit number, not}}
declare void @f() "warn-stack-size"="-1"

; -----
; Some hold a name.
; expected-error @+1 {{the attribute "patchable-function-entry-section" must be a name, not ""}}
declare void @f() "patchable-function-entry-section"=""

; -----
; A denormal mode is one for outputs and one for inputs.
; expected-error @+1 {{the attribute "denormal-fp-math" must be one or two of ieee}}
declare void @f() "denormal-fp-math"="ieee,flush"

; -----
; Each feature is switched on or off.
; expected-error @+1 {{the attribute "target-features" must be a list of features that each}}
declare void @f() "target-features"="+sse,avx"

; -----
; A key is only of use to a function that signs.
; expected-error @+1 {{the attribute "sign-return-address-key" needs "sign-return-address" too}}
declare void @f() "sign-return-address-key"="a_key"

; -----
; There is one register for the static chain.
; expected-error @+1 {{only one parameter can be 'nest'}}
declare void @f(ptr nest, ptr nest)

; -----
; The result's address comes first, or second after `this`.
; expected-error @+1 {{'sret' must be on the first or second of the fixed parameters}}
declare void @f(i32, i32, ptr sret(i32))

; -----
; The block of `inalloca` arguments lies after the others.
; expected-error @+1 {{'inalloca' must be on the last parameter}}
declare void @f(ptr inalloca(i32), i32)

; -----
; A returned parameter has the type of the result.
; expected-error @+1 {{a parameter of type 'ptr' cannot be 'returned' as 'i32'}}
declare i32 @f(ptr returned)

; -----
; `writable` lets the optimizer add stores.
; expected-error @+1 {{a 'writable' parameter needs a function that may write its arguments}}
declare void @f(ptr writable) memory(argmem: read)

; -----
; A size is an integer.
; expected-error @+1 {{'allocsize' needs parameter 0 to be an integer}}
declare ptr @f(ptr) allocsize(0)

; -----
; `builtin` overrides `nobuiltin` for one call.
; expected-error @+1 {{the attribute 'builtin' can only be on a call}}
declare void @f() builtin

; -----
; Only an intrinsic can ask for a literal.
; expected-error @+1 {{only an intrinsic can have an 'immarg' parameter}}
declare void @f(i32 immarg)

; -----
; The result goes through the pointer.
; expected-error @+1 {{a function with 'sret' must return 'void'}}
declare i32 @f(ptr sret(i32))

; -----
; The function's address becomes that of a table entry.
; expected-error @+1 {{'jumptable' needs 'unnamed_addr' too}}
declare void @f() jumptable

; -----
; A naked function has no prologue that would fetch its arguments.
define void @f(ptr %p) naked {
  ; expected-error @+1 {{a 'naked' function cannot use '%p'}}
  store i8 0, ptr %p
  ret void
}
