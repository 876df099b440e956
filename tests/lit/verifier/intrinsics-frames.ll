; The intrinsics about a function's frame, its exits, and garbage collection.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A lifetime marker is about one slot, so it cannot take a choice of slots.
define void @f(i1 %c) {
  %a = alloca i8
  %b = alloca i8
  %either = select i1 %c, ptr %a, ptr %b
  ; expected-error @+1 {{llvm.lifetime.start needs an alloca itself, or poison}}
  call void @llvm.lifetime.start.p0(ptr %either)
  ret void
}

; -----
; Poison is what remains of a slot that was erased.
define void @f() {
  call void @llvm.lifetime.end.p0(ptr poison)
  ret void
}

; -----
; The guard is kept in the frame.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.stackprotector needs an alloca for its guard}}
  call void @llvm.stackprotector(ptr %p, ptr %p)
  ret void
}

; -----
; This is what inlining a function with variable arguments would give.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.va_start needs a function with variable arguments}}
  call void @llvm.va_start.p0(ptr %p)
  ret void
}

; -----
; The offset is added to the stack pointer.
define void @f() {
  ; expected-error @+1 {{llvm.get.dynamic.area.offset needs a result as wide as a pointer to the}}
  %r = call i32 @llvm.get.dynamic.area.offset.i32()
  ret void
}

; -----
; The frame is laid out on entry.
define void @f() {
  br label %next
next:
  ; expected-error @+1 {{llvm.localescape needs to be in the entry block}}
  call void (...) @llvm.localescape()
  ret void
}

; -----
; A function has one list of escaped slots.
define void @f() {
  call void (...) @llvm.localescape()
  ; expected-error @+1 {{llvm.localescape needs to be the only one in its function}}
  call void (...) @llvm.localescape()
  ret void
}

; -----
; Each has a fixed offset in the frame.
define void @f(i32 %n) {
  %slot = alloca i8, i32 %n
  ; expected-error @+1 {{llvm.localescape needs allocas of a fixed size}}
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}

; -----
; The offset comes from the parent's definition.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.localrecover needs a defined function}}
  %r = call ptr @llvm.localrecover(ptr %p, ptr %p, i32 0)
  ret void
}

; -----
; This parent lets no slot escape.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.localrecover needs the index of a slot that llvm.localescape lists}}
  %r = call ptr @llvm.localrecover(ptr @f, ptr %p, i32 0)
  ret void
}

; -----
; A trampoline's code depends on the function's signature.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.init.trampoline needs a function to call}}
  call void @llvm.init.trampoline(ptr %p, ptr %p, ptr %p)
  ret void
}

; -----
; Preallocated space is used up by one call.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.call.preallocated.setup needs at most one call to use it}}
  %t = call token @llvm.call.preallocated.setup(i32 1)
  call void %p(ptr preallocated(i8) %p) [ "preallocated"(token %t) ]
  call void %p(ptr preallocated(i8) %p) [ "preallocated"(token %t) ]
  ret void
}

; -----
; The token goes in its own bundle.
define void @f(ptr %p) {
  %t = call token @llvm.call.preallocated.setup(i32 1)
  ; expected-error @+1 {{the token of llvm.call.preallocated.setup belongs in a "preallocated"}}
  call void %p() [ "other"(token %t) ]
  ret void
}

; -----
; The call passes all that was set up.
define void @f(ptr %p) {
  %t = call token @llvm.call.preallocated.setup(i32 2)
  ; expected-error @+1 {{this call must have as many 'preallocated' arguments as}}
  call void %p(ptr preallocated(i8) %p) [ "preallocated"(token %t) ]
  ret void
}

; -----
; Only space that was set up is torn down.
define void @f() {
  ; expected-error @+1 {{llvm.call.preallocated.teardown needs the token of}}
  call void @llvm.call.preallocated.teardown(token none)
  ret void
}

; -----
; The attribute gives the argument's type.
define void @f() {
  %t = call token @llvm.call.preallocated.setup(i32 1)
  ; expected-error @+1 {{llvm.call.preallocated.arg needs the attribute 'preallocated'}}
  %a = call ptr @llvm.call.preallocated.arg(token %t, i32 0)
  ret void
}

; -----
; Arguments count from zero.
define void @f() {
  %t = call token @llvm.call.preallocated.setup(i32 1)
  ; expected-error @+1 {{llvm.call.preallocated.arg needs the index of an argument that was set}}
  %a = call ptr @llvm.call.preallocated.arg(token %t, i32 1) preallocated(i8)
  ret void
}

; -----
; Only a catch has an exception at hand.
define void @f() {
  ; expected-error @+1 {{llvm.eh.exceptioncode needs the token of a catchpad}}
  %r = call i32 @llvm.eh.exceptioncode(token none)
  ret void
}

; -----
; This intrinsic fetches the outputs of an `asm goto`.
define void @f(i32 %x) {
  ; expected-error @+1 {{llvm.callbr.landingpad needs the result of a callbr}}
  %r = call i32 @llvm.callbr.landingpad.i32(i32 %x)
  ret void
}

; -----
; It does so on an indirect edge.
define void @f() {
  %out = callbr i32 asm "", "=r"() to label %next []
next:
  ; expected-error @+1 {{llvm.callbr.landingpad needs to start a block that only its callbr}}
  %r = call i32 @llvm.callbr.landingpad.i32(i32 %out)
  ret void
}

; -----
; A guard that fails needs a state to go on from.
define void @f(i1 %c) {
  ; expected-error @+1 {{llvm.experimental.guard needs a "deopt" bundle}}
  call void (i1, ...) @llvm.experimental.guard(i1 %c)
  ret void
}

; -----
; It leaves the function, so it has no unwind edge.
define void @f(i1 %c) personality ptr @f {
  ; expected-error @+1 {{llvm.experimental.guard needs a plain call}}
  invoke void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ] to label %done unwind label %pad
pad:
  %e = landingpad i8 cleanup
  ret void
done:
  ret void
}

; -----
; The interpreter finishes the function, and its result is the function's.
define i32 @f() {
  ; expected-error @+1 {{llvm.experimental.deoptimize needs a 'ret' of its result to follow it}}
  %r = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 0
}

; -----
; All those calls go to one function of the runtime.
declare void @llvm.experimental.deoptimize.isVoid(...)
declare preserve_allcc i32 @llvm.experimental.deoptimize.i32(...)
define void @f() {
  ; expected-error @+1 {{llvm.experimental.deoptimize needs one calling convention in all its}}
  call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ]
  ret void
}

; -----
; The last argument lists the parts of a coroutine that has been split.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.coro.id needs null or a constant table as its last argument}}
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr %p)
  ret void
}

; -----
; A barrier means nothing without a collector.
define void @f(ptr %p) {
  ; expected-error @+1 {{llvm.gcread needs its function to have a 'gc' strategy}}
  %r = call ptr @llvm.gcread(ptr %p, ptr %p)
  ret void
}

; -----
; A root is a slot in the frame.
define void @f(ptr %p) gc "shadow-stack" {
  ; expected-error @+1 {{llvm.gcroot needs an alloca and a constant}}
  call void @llvm.gcroot(ptr %p, ptr null)
  ret void
}

; -----
; The collector must be told what else than a pointer a root holds.
define void @f() gc "shadow-stack" {
  %slot = alloca i32
  ; expected-error @+1 {{llvm.gcroot needs to describe a root that is no pointer}}
  call void @llvm.gcroot(ptr %slot, ptr null)
  ret void
}

; -----
; `anyregcc` returns one register.
define void @f() {
  ; expected-error @+1 {{llvm.experimental.patchpoint needs a result that fits a register, with}}
  %r = call anyregcc { i8, i8 } (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint(i64 0, i32 0, ptr null, i32 0)
  ret void
}

; -----
; The thread's block lies among the globals.
define void @f() {
  ; expected-error @+1 {{llvm.thread.pointer needs a result in the address space of globals}}
  %r = call ptr addrspace(1) @llvm.thread.pointer.p1()
  ret void
}

; -----
; The collector may read and write any memory during a statepoint.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs to be free to read and write all}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 0) memory(read)
  ret void
}

; -----
; The second argument is a length.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs a number of bytes to patch that}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 -1, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; -----
; There are two flags.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs flags from 0 to 3}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 4, i32 0, i32 0)
  ret void
}

; -----
; The callee's type comes from the attribute.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs the callee's type as 'elementtype'}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr @f, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; -----
; The fourth argument counts the callee's arguments.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs as many arguments as it says}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 1, i32 0, i32 0, i32 0)
  ret void
}

; -----
; Their types are the callee's.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs the arguments that its callee}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (i8)) @f, i32 1, i32 0, i16 0, i32 0, i32 0)
  ret void
}

; -----
; The back end has no result for a callee with variable arguments.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs a callee with variable arguments}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (...)) @f, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; -----
; What the last two numbers once counted is now in bundles.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs two zeros after the callee's}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 1)
  ret void
}

; -----
; Those bundles are lists of values, so a count that is not constant is of no use either.
define void @f(i32 %n) gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.statepoint needs an integer constant as argument 5}}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 %n, i32 0)
  ret void
}

; -----
; The token only ties results to their statepoint.
define void @f() gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 0)
  ; expected-error @+1 {{only gc.result and gc.relocate can use a statepoint's token}}
  call void @f() [ "other"(token %t) ]
  ret void
}

; -----
; A result belongs to a statepoint.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.result needs the token of a statepoint}}
  %r = call i32 @llvm.experimental.gc.result.i32(token none)
  ret void
}

; -----
; It is what the callee returned.
define void @f() gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 0)
  ; expected-error @+1 {{llvm.experimental.gc.result needs the result type of the callee}}
  %r = call i32 @llvm.experimental.gc.result.i32(token %t)
  ret void
}

; -----
; Only pointers move.
define void @f() gc "statepoint-example" {
  ; expected-error @+1 {{llvm.experimental.gc.relocate needs a pointer or a vector of them as}}
  %r = call i32 @llvm.experimental.gc.relocate.i32(token poison, i32 0, i32 0)
  ret void
}

; -----
; On the unwind path, the landing pad stands for its one statepoint.
define void @f() gc "statepoint-example" personality ptr @f {
  ret void
pad:
  %t = landingpad token cleanup
  ; expected-error @+1 {{llvm.experimental.gc.relocate needs a landing pad that belongs to one}}
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret void
}

; -----
; The indices are into the list of live pointers.
define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  ; expected-error @+1 {{llvm.experimental.gc.relocate needs the indices of pointers in the}}
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  ret void
}

; -----
; An object stays in its address space.
define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @f, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  ; expected-error @+1 {{llvm.experimental.gc.relocate needs the type of the pointer that it}}
  %r = call ptr @llvm.experimental.gc.relocate.p0(token %t, i32 0, i32 0)
  ret void
}

; -----
; So does the base of a pointer.
define void @f(ptr addrspace(1) %p) {
  ; expected-error @+1 {{llvm.experimental.gc.get.pointer.base needs a result of its argument's}}
  %r = call ptr @llvm.experimental.gc.get.pointer.base.p0.p1(ptr addrspace(1) %p)
  ret void
}
