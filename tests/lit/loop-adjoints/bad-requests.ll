; RUN: pyopt -split-input-file -verify-diagnostics -passes=loop-adjoints -disable-output %s
; A request that does not fit its function is an error at the call.

; A pointer needs a shadow, and a marker cannot stand in for one.
@enzyme_const = external global i32
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{the shadow for parameter 0 of 'f' is missing}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr @enzyme_const, double %x)
  ret void
}

; -----
; Each parameter needs a value.
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{the value for parameter 1 of 'f' is missing}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %p)
  ret void
}

; -----
; Nothing may follow the last one.
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{too many arguments}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %p, double %x, double %x)
  ret void
}

; -----
; C would not convert an integer in a variadic call.
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{has type 'i32', not 'double'}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %p, i32 1)
  ret void
}

; -----
; The gradient of memory cannot be returned.
@enzyme_out = external global i32
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{'enzyme_out' is for numbers}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr @enzyme_out, ptr %p, double %x)
  ret void
}

; -----
; A shadow that is a copy would lose the gradient.
@enzyme_dup = external global i32
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{cannot receive a gradient}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %p, ptr @enzyme_dup, double %x, double %x)
  ret void
}

; -----
; Forward mode returns only the tangent of the result.
@enzyme_out = external global i32
declare double @__enzyme_fwddiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{'enzyme_out' is for reverse mode}}
  call double (...) @__enzyme_fwddiff(ptr @f, ptr %p, ptr %p, ptr @enzyme_out, double %x)
  ret void
}

; -----
; An unknown marker is not ignored.
@enzyme_strong_zero = external global i32
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{'enzyme_strong_zero' is not supported}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %p, double %x, ptr @enzyme_strong_zero)
  ret void
}

; -----
; Nor is an unknown entry point.
declare double @__enzyme_batch(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{'__enzyme_batch' is not supported}}
  call double (...) @__enzyme_batch(ptr @f, ptr %p, ptr %p, double %x)
  ret void
}

; -----
; The function must be known.
declare double @__enzyme_autodiff(...)
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{must be a function}}
  call double (...) @__enzyme_autodiff(ptr %p, double %x)
  ret void
}

; -----
; It must have a body.
declare double @__enzyme_autodiff(...)
declare double @mystery(double)
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{'mystery' has no body}}
  call double (...) @__enzyme_autodiff(ptr @mystery, double %x)
  ret void
}

; -----
; Vector mode takes one shadow for each lane.
@enzyme_width = external global i32
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{the shadow for parameter 0 of 'f' is missing}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr @enzyme_width, i32 2, ptr %p, ptr %p)
  ret void
}

; -----
; The number of lanes must be known.
@enzyme_width = external global i32
declare double @__enzyme_autodiff(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{followed by a constant from 1 to 256}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr @enzyme_width, i32 %n, ptr %p, ptr %p, double %x)
  ret void
}

; -----
; The reverse sweep of split mode needs the tape.
declare double @__enzyme_reverse(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{the last argument must be the tape}}
  call double (...) @__enzyme_reverse(ptr @f, ptr %p, ptr %p, double %x, double 1.0)
  ret void
}

; -----
; It takes one seed for each float in the result.
declare double @__enzyme_reverse(...)
define double @f(ptr %p, double %x) {
  ret double %x
}
define void @request(ptr %p, double %x, i32 %n) {
  ; expected-error @+1 {{the adjoint of the result has 1 numbers, not 2}}
  call double (...) @__enzyme_reverse(ptr @f, ptr %p, ptr %p, double %x, double 1.0, double 2.0, ptr %p)
  ret void
}

; -----
; A derivative cannot contain itself.
declare double @__enzyme_autodiff(...)
define double @f(double %x) {
  ; expected-error @+2 {{leads back to this call}}
  ; expected-note @+1 {{requested here}}
  %d = call double (...) @__enzyme_autodiff(ptr @f, double %x)
  ret double %d
}

; -----
; A registration must list what its kind needs.
declare double @f(double)
; expected-error @+1 {{needs a function as its item 2}}
@__enzyme_register_gradient_f = global [2 x ptr] [ptr @f, ptr @f]
