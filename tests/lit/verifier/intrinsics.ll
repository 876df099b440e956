; Intrinsics: signatures, `immarg` operands, and the rules for arithmetic, memory and hints. As in
; LLVM, an intrinsic may be called without a declaration.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; The table gives each intrinsic a signature.
declare i32 @llvm.smax.i32(i32)
define void @f(i32 %x) {
  ; expected-error @+1 {{llvm.smax cannot have the type 'i32 (i32)'}}
  %r = call i32 @llvm.smax.i32(i32 %x)
  ret void
}

; -----
; A call must agree with the declaration.
declare void @llvm.assume(i1)
define void @f() {
  ; expected-error @+1 {{'@llvm.assume' must be called as it is declared, as 'void (i1)'}}
  call void @llvm.assume(i32 1)
  ret void
}

; -----
; The back end picks an instruction by an `immarg` operand.
define void @f(i32 %x, i1 %c) {
  ; expected-error @+1 {{argument 1 of llvm.ctlz is 'immarg', so it must be a number}}
  %r = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)
  ret void
}

; -----
; For a target's own intrinsic, the declaration says which operands those are.
declare i32 @llvm.x86.tbm.bextri.u32(i32, i32 immarg)
define void @f(i32 %x) {
  ; expected-error @+1 {{argument 1 of llvm.x86.tbm.bextri.u32 is 'immarg', so it must be a}}
  %r = call i32 @llvm.x86.tbm.bextri.u32(i32 %x, i32 %x)
  ret void
}

; -----
; An intrinsic becomes instructions, not a symbol.
declare void @llvm.trap()
; expected-error @+1 {{the intrinsic '@llvm.trap' has no address, so it can only be called}}
@handler = global ptr @llvm.trap

; -----
; So it cannot be passed either.
declare void @llvm.trap()
define void @f(ptr %p) {
  ; expected-error @+1 {{the intrinsic '@llvm.trap' has no address, so it can only be called}}
  call void %p(ptr @llvm.trap)
  ret void
}

; -----
; Most intrinsics never unwind.
define void @f() personality ptr @f {
  ; expected-error @+1 {{llvm.trap cannot be invoked}}
  invoke void @llvm.trap() to label %done unwind label %pad
pad:
  %e = landingpad i8 cleanup
  ret void
done:
  ret void
}

; -----
; A tile must be loaded from somewhere.
declare void @llvm.x86.tilestored64.internal(i16, i16, ptr, i64, x86_amx)
define void @f(ptr %p) {
  ; expected-error @+1 {{an 'x86_amx' argument cannot be a constant}}
  call void @llvm.x86.tilestored64.internal(i16 1, i16 1, ptr %p, i64 1, x86_amx undef)
  ret void
}

; -----
; LLVM still reads the signatures of its earlier releases. A declaration that nothing calls may
; have any type.
declare i32 @llvm.ctlz.i32(i32)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
declare void @llvm.smax.i32()
define void @f(i32 %x, ptr %p, <2 x i1> %mask) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %x)
  call void @llvm.lifetime.start.p0(i64 4, ptr %p)
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 1, <2 x i1> %mask, <2 x i8> poison)
  ret void
}

; -----
; Bytes are swapped in pairs.
define void @f(i8 %x) {
  ; expected-error @+1 {{llvm.bswap needs an even number of bytes}}
  %r = call i8 @llvm.bswap.i8(i8 %x)
  ret void
}

; -----
; Rounding works lane by lane.
define void @f(<2 x float> %x) {
  ; expected-error @+1 {{llvm.lround needs as many lanes in its result as in its argument}}
  %r = call i32 @llvm.lround.i32.v2f32(<2 x float> %x)
  ret void
}

; -----
; A three-way comparison gives -1, 0 or 1.
define void @f(i8 %x) {
  ; expected-error @+1 {{llvm.scmp needs a result of at least two bits}}
  %r = call i1 @llvm.scmp.i1.i8(i8 %x, i8 %x)
  ret void
}

; -----
; A signed fixed-point number keeps one bit for its sign.
define void @f(i8 %x) {
  ; expected-error @+1 {{llvm.smul.fix needs a scale from 0 to 7}}
  %r = call i8 @llvm.smul.fix.i8(i8 %x, i8 %x, i32 8)
  ret void
}

; -----
; There are ten classes of floats.
define void @f(float %x) {
  ; expected-error @+1 {{llvm.is.fpclass needs a mask of at most ten bits}}
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 1024)
  ret void
}

; -----
; This intrinsic exists to name the mode.
define void @f(double %x) {
  ; expected-error @+1 {{llvm.fptrunc.round needs a rounding mode other than round.dynamic}}
  %r = call float @llvm.fptrunc.round.f32.f64(double %x, metadata !"round.dynamic")
  ret void
}

; -----
; A constrained operation says what becomes of its exceptions.
define void @f(float %x) {
  ; expected-error @+1 {{llvm.experimental.constrained.ceil needs an exception mode such as}}
  %r = call float @llvm.experimental.constrained.ceil.f32(float %x, metadata !"fpexcept.some")
  ret void
}

; -----
; Most also say how they round.
define void @f(float %x) {
  ; expected-error @+1 {{llvm.experimental.constrained.sqrt needs a rounding mode such as}}
  %r = call float @llvm.experimental.constrained.sqrt.f32(float %x, metadata !"round.up", metadata !"fpexcept.strict")
  ret void
}

; -----
; A comparison has a predicate in that place.
define void @f(float %x) {
  ; expected-error @+1 {{llvm.experimental.constrained.fcmp needs a predicate of 'fcmp'}}
  %r = call i1 @llvm.experimental.constrained.fcmp.f32(float %x, float %x, metadata !"slt", metadata !"fpexcept.strict")
  ret void
}

; -----
; The constrained roundings to an integer have no vector form.
define void @f(<2 x float> %x) {
  ; expected-error @+1 {{llvm.experimental.constrained.lround needs a scalar}}
  %r = call <2 x i32> @llvm.experimental.constrained.lround.v2i32.v2f32(<2 x float> %x, metadata !"fpexcept.strict")
  ret void
}

; -----
; A truncation narrows.
define void @f(float %x) {
  ; expected-error @+1 {{llvm.experimental.constrained.fptrunc needs a result that is narrower}}
  %r = call double @llvm.experimental.constrained.fptrunc.f64.f32(float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret void
}

; -----
; An extension widens.
define void @f(double %x) {
  ; expected-error @+1 {{llvm.experimental.constrained.fpext needs a result that is wider than}}
  %r = call float @llvm.experimental.constrained.fpext.f32.f64(double %x, metadata !"fpexcept.strict")
  ret void
}

; -----
; `ptrmask` is for pointers.
define void @f(i64 %x) {
  ; expected-error @+1 {{llvm.ptrmask needs a pointer or a vector of them}}
  %r = call i64 @llvm.ptrmask.i64.i64(i64 %x, i64 %x)
  ret void
}

; -----
; It has no broadcast.
define void @f(<2 x ptr> %p) {
  ; expected-error @+1 {{llvm.ptrmask needs one mask for each pointer}}
  %r = call <2 x ptr> @llvm.ptrmask.v2p0.i64(<2 x ptr> %p, i64 1)
  ret void
}

; -----
; The mask covers the bits of the address.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.ptrmask needs a mask as wide as an index, i64}}
  %r = call ptr @llvm.ptrmask.p0.i32(ptr %p, i32 1)
  ret void
}

; -----
; Each element is one atomic access.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.memset.element.unordered.atomic needs an element size that is a}}
  call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 %p, i8 0, i64 6, i32 3)
  ret void
}

; -----
; So each must be aligned.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.memcpy.element.unordered.atomic needs pointers with an 'align' of}}
  call void @llvm.memcpy.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr %p, i64 8, i32 4)
  ret void
}

; -----
; A pattern is stored.
define void @f(ptr %p, target("mine") %v) {
  ; expected-error @+1 {{llvm.experimental.memset.pattern needs a pattern with a size}}
  call void @llvm.experimental.memset.pattern(ptr %p, target("mine") %v, i64 1, i1 false)
  ret void
}

; -----
; There are four degrees of locality.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.prefetch needs its locality to be from 0 to 3}}
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 4, i32 1)
  ret void
}

; -----
; Arm's prefetch has limits of its own.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.aarch64.prefetch needs its stream to be from 0 to 1}}
  call void @llvm.aarch64.prefetch(ptr %p, i32 0, i32 0, i32 2, i32 0)
  ret void
}

; -----
; Only -1 stands for an unknown size.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.invariant.start needs a size that is -1 or not negative}}
  %r = call ptr @llvm.invariant.start.p0(i64 -2, ptr %p)
  ret void
}

; -----
; The back end needs the symbol, so a pass cannot put a select or a phi in its place.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.threadlocal.address needs a thread-local global itself}}
  %r = call ptr @llvm.threadlocal.address.p0(ptr %p)
  ret void
}

; -----
; The type to index comes from the attribute.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.preserve.array.access.index needs 'elementtype' on its pointer}}
  %r = call ptr @llvm.preserve.array.access.index.p0.p0(ptr %p, i32 0, i32 0)
  ret void
}

; -----
; So does the width of an exclusive store.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.arm.strex needs 'elementtype' on its pointer}}
  %r = call i32 @llvm.arm.strex.p0(i32 0, ptr %p)
  ret void
}

; -----
; Each scope is declared by a call of its own.
define void @f() {
  ; expected-error @+1 {{llvm.experimental.noalias.scope.decl needs a list of exactly one scope}}
  call void @llvm.experimental.noalias.scope.decl(metadata !{})
  ret void
}

; -----
; An assumption is either a condition or a list of attributes.
define void @f(ptr %p, i1 %c) {
  ; expected-error @+1 {{llvm.assume needs the condition 'true' when it has bundles}}
  call void @llvm.assume(i1 %c) [ "nonnull"(ptr %p) ]
  ret void
}

; -----
; Two objects are separate.
define void @f(ptr %p) {
  ; expected-error @+1 {{the assumption "separate_storage" takes two pointers}}
  call void @llvm.assume(i1 true) [ "separate_storage"(ptr %p) ]
  ret void
}

; -----
; An alignment is a number.
define void @f(ptr %p) {
  ; expected-error @+1 {{the assumption "align" takes a pointer and an integer}}
  call void @llvm.assume(i1 true) [ "align"(ptr %p, ptr %p) ]
  ret void
}

; -----
; Any other tag is the name of an attribute.
define void @f(ptr %p) {
  ; expected-error @+1 {{the assumption "shiny" does not name an attribute}}
  call void @llvm.assume(i1 true) [ "shiny"(ptr %p) ]
  ret void
}

; -----
; An attribute with an argument takes it as a constant.
define void @f(ptr %p, i64 %n) {
  ; expected-error @+1 {{the assumption "alignstack" takes a value and an integer constant}}
  call void @llvm.assume(i1 true) [ "alignstack"(ptr %p, i64 %n) ]
  ret void
}

; -----
; An attribute of a value takes that value.
define void @f() {
  ; expected-error @+1 {{the assumption "nonnull" takes one operand}}
  call void @llvm.assume(i1 true) [ "nonnull"() ]
  ret void
}

; -----
; An attribute of a function takes nothing.
define void @f(ptr %p) {
  ; expected-error @+1 {{the assumption "cold" takes no operand}}
  call void @llvm.assume(i1 true) [ "cold"(ptr %p) ]
  ret void
}
