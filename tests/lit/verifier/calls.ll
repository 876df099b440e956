; Calls: conventions, operand bundles, inline assembly, and arguments on the stack.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; Only the hardware starts a shader.
define void @f(ptr %p) {
  ; expected-error @+1 {{the convention 'amdgpu_ps' is not for calls}}
  call amdgpu_ps void %p()
  ret void
}

; -----
; Only an intrinsic takes a token or metadata.
define void @f(ptr %p) {
  ; expected-error @+1 {{only an intrinsic can be passed 'token'}}
  call void %p(token none)
  ret void
}

; -----
; Nor may anything else make a token.
define void @f(ptr %p) {
  ; expected-error @+1 {{only an intrinsic can return 'token'}}
  %t = call token %p()
  ret void
}

; -----
; A block is not a value.
define void @f(ptr %p) {
  br label %next
next:
  ; expected-error @+1 {{a call cannot pass or return 'label'}}
  call void %p(label %next)
  ret void
}

; -----
; The stack cannot be aligned for a vector of over 4 GiB.
define void @f(ptr %p) {
  ; expected-error @+1 {{a call cannot pass or return '<2147483649 x i16>'}}
  call void %p(<2147483649 x i16> poison)
  ret void
}

; -----
; `callbr` exists for `asm goto`.
define void @f() {
  ; expected-error @+1 {{'callbr' can only call inline assembly}}
  callbr void @f() to label %next []
next:
  ret void
}

; -----
; Moving a call is safe only if the function says so.
define void @f() {
  ; expected-error @+1 {{a call can be 'speculatable' only if its callee is}}
  call void @f() speculatable
  ret void
}

; -----
; A call cannot add `immarg` to an ordinary function.
define void @f(ptr %p) {
  ; expected-error @+1 {{only an intrinsic can have an 'immarg' argument}}
  call void %p(i32 immarg 0)
  ret void
}

; -----
; An ordinary callee has no use for `elementtype`.
define void @f(ptr %p) {
  ; expected-error @+1 {{'elementtype' is only for intrinsics and inline assembly}}
  call void %p(ptr elementtype(i32) %p)
  ret void
}

; -----
; Inline assembly is not a value.
define void @f(ptr %p) {
  ; expected-error @+1 {{inline assembly can only be called}}
  store ptr asm "", "", ptr %p
  ret void
}

; -----
; A call has one state to deoptimize to.
define void @f() {
  ; expected-error @+1 {{a call can have only one "deopt" bundle}}
  call void @f() [ "deopt"(), "deopt"() ]
  ret void
}

; -----
; Control Flow Guard checks one target.
define void @f(ptr %p) {
  ; expected-error @+1 {{a "cfguardtarget" bundle takes 1 operand(s)}}
  call void %p() [ "cfguardtarget"(ptr %p, ptr %p) ]
  ret void
}

; -----
; A call belongs to a funclet by naming its pad.
define void @f() {
  ; expected-error @+1 {{a "funclet" bundle must name a catchpad or a cleanuppad}}
  call void @f() [ "funclet"(token none) ]
  ret void
}

; -----
; The key is a constant, and the discriminator has 64 bits.
define void @f(ptr %p) {
  ; expected-error @+1 {{a "ptrauth" bundle takes an i32 constant and an i64}}
  call void %p() [ "ptrauth"(i32 0, i32 0) ]
  ret void
}

; -----
; A direct callee is not a signed pointer.
define void @f() {
  ; expected-error @+1 {{a direct call cannot have a "ptrauth" bundle}}
  call void @f() [ "ptrauth"(i32 0, i64 0) ]
  ret void
}

; -----
; The hash of the callee's type is known at compile time.
define void @f(ptr %p, i32 %hash) {
  ; expected-error @+1 {{a "kcfi" bundle takes an i32 constant}}
  call void %p() [ "kcfi"(i32 %hash) ]
  ret void
}

; -----
; The bundle ties the call to the space that was set up for it.
define void @f() {
  ; expected-error @+1 {{a "preallocated" bundle takes the token of llvm.call.preallocated.setup}}
  call void @f() [ "preallocated"(token none) ]
  ret void
}

; -----
; The attached function is given the call's result.
declare ptr @objc_retainAutoreleasedReturnValue(ptr)
define void @f() {
  ; expected-error @+1 {{an attached call needs a pointer result}}
  call void @f() [ "clang.arc.attachedcall"(ptr @objc_retainAutoreleasedReturnValue) ]
  ret void
}

; -----
; Only a few functions of the Objective-C runtime can be attached.
define void @f(ptr %p) {
  ; expected-error @+1 {{an attached call must retain or claim the autoreleased result}}
  %r = call ptr %p() [ "clang.arc.attachedcall"(ptr @f) ]
  ret void
}

; -----
; An attached intrinsic is the one case in which an intrinsic's address is an operand. Tags that
; LLVM does not know may repeat.
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
define void @f(ptr %p) {
  %r = call ptr %p() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void %p() [ "mine"(), "mine"(i8 1) ]
  ret void
}

; -----
; Constraints give each operand a place, so their number is fixed.
define void @f() {
  ; expected-error @+1 {{inline assembly cannot take variable arguments}}
  call void (...) asm "", ""()
  ret void
}

; -----
; A clobber names a register in braces.
define void @f() {
  ; expected-error @+1 {{'~memory' is not a constraint of inline assembly}}
  call void asm "", "~memory"()
  ret void
}

; -----
; A number ties an input to an earlier output.
define void @f() {
  ; expected-error @+1 {{the constraint '0' is tied to no output}}
  call void asm "", "0"(i32 1)
  ret void
}

; -----
; Outputs come before inputs.
define void @f() {
  ; expected-error @+1 {{the outputs of inline assembly must come first}}
  %r = call i32 asm "", "r,=r"(i32 1)
  ret void
}

; -----
; Clobbers come last.
define void @f() {
  ; expected-error @+1 {{the clobbers of inline assembly must come last}}
  call void asm "", "~{memory},r"(i32 1)
  ret void
}

; -----
; Two outputs are returned as a struct.
define void @f() {
  ; expected-error @+1 {{assembly with 2 output(s) cannot return 'i32'}}
  %r = call i32 asm "", "=r,=r"()
  ret void
}

; -----
; Each input takes an argument.
define void @f() {
  ; expected-error @+1 {{the constraints ask for 2 argument(s), not 1}}
  call void asm "", "r,r"(i32 1)
  ret void
}

; -----
; The back end must know how much memory an indirect operand covers.
define void @f(ptr %p) {
  ; expected-error @+1 {{an indirect constraint needs a pointer with 'elementtype'}}
  call void asm "", "=*m"(ptr %p)
  ret void
}

; -----
; A pointer in a register is not accessed.
define void @f(ptr %p) {
  ; expected-error @+1 {{only an indirect constraint takes 'elementtype'}}
  call void asm "", "r"(ptr elementtype(i32) %p)
  ret void
}

; -----
; A plain call has no labels.
define void @f() {
  ; expected-error @+1 {{only a 'callbr' can have a label constraint}}
  call void asm "", "!i"()
  ret void
}

; -----
; Each indirect label has its constraint.
define void @f() {
  ; expected-error @+1 {{a 'callbr' needs one label constraint for each of its indirect labels}}
  callbr void asm "", ""() to label %next [label %next]
next:
  ret void
}

; -----
; A `callbr` has no edge to unwind along.
define void @f() {
  ; expected-error @+1 {{the assembly of a 'callbr' cannot unwind}}
  callbr void asm unwind "", ""() to label %next []
next:
  ret void
}

; -----
; The output of an `asm goto` is there on every edge, also in a phi.
define i32 @f() {
entry:
  %r = callbr i32 asm "", "=r,!i,!i"() to label %next [label %direct, label %merge]
next:
  br label %merge
direct:
  ret i32 %r
merge:
  %m = phi i32 [ %r, %entry ], [ 0, %next ]
  ret i32 %m
}

; -----
; An `inalloca` argument is the outgoing part of the frame itself.
define void @f(ptr %p) {
  %slot = alloca i32
  ; expected-error @+1 {{an 'inalloca' argument needs an 'alloca inalloca'}}
  call void %p(ptr inalloca(i32) %slot)
  ret void
}

; -----
; The error register stands for one marked slot. Here the callee's declaration asks for it.
declare void @g(ptr swifterror)
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'swifterror' argument must be a 'swifterror' alloca or parameter}}
  call void @g(ptr %p)
  ret void
}

; -----
; The slot is one register wide.
define void @f() {
  ; expected-error @+1 {{a 'swifterror' alloca must hold one pointer}}
  %slot = alloca swifterror i32
  ret void
}

; -----
; The slot has no address.
define void @f(ptr swifterror %error) {
  ; expected-error @+1 {{a 'swifterror' slot can only be loaded, stored to, or passed as}}
  %next = getelementptr i8, ptr %error, i32 1
  ret void
}

; -----
; On a call as a whole, `preallocated` gives the type of the space that is handed out.
define void @f() {
  ; expected-error @+1 {{only a call of llvm.call.preallocated.arg can be 'preallocated'}}
  call void @f() preallocated(i32)
  ret void
}

; -----
; The space must have been set up, or be the caller's own.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'preallocated' argument needs either its bundle or a 'musttail' call}}
  call void %p(ptr preallocated(i32) %p)
  ret void
}
