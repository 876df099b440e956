; RUN: pyopt -split-input-file -verify-diagnostics -passes=loop-adjoints -disable-output %s
; An active instruction without a derivative is an error, never a silent zero.

; Nothing is known about this function.
declare double @mystery(double)
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  ; expected-error @+1 {{'mystery' has no body and no derivative rule}}
  %r = call double @mystery(double %v)
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; Being pure does not give it a derivative.
declare double @pure(double) memory(none)
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  ; expected-error @+1 {{its result is active}}
  %r = call double @pure(double %v)
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; It takes no argument, but it can read a global that is visible to other modules.
@shared = global double 0.0
declare double @peek()
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  store double %v, ptr @shared
  ; expected-error @+1 {{can reach '@shared'}}
  %r = call double @peek()
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; No function in this module fits the pointer.
@hook = external global ptr
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  %target = load ptr, ptr @hook
  ; expected-error @+1 {{the function that it calls is not known}}
  %r = call double %target(double %v)
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; Only empty assembly is known to return its operand.
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  ; expected-error @+1 {{inline assembly has no derivative}}
  %r = call double asm "nop", "=x,0"(double %v)
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; An atomic update has no reverse.
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  ; expected-error @+1 {{atomic updates of active memory}}
  %r = atomicrmw fadd ptr %x, double %v monotonic
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; The bits of a float grow with it, though no rule says how.
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  %bits = bitcast double %v to i64
  ; expected-error @+1 {{manipulates the bits}}
  %r = sitofp i64 %bits to double
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}
