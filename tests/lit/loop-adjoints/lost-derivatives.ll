; RUN: pyopt -split-input-file -verify-diagnostics -passes=loop-adjoints -disable-output %s
; An active value must not go through a place that has no shadow and come back.

; Two global pointers may point to the same scratch memory.
@first = external global ptr
@second = external global ptr
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  %a = load ptr, ptr @first
  %b = load ptr, ptr @second
  ; expected-error @+1 {{may be read again as the memory that '@second' points to}}
  store double %v, ptr %a
  %r = load double, ptr %b
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; So may two constant arguments, unless the request passes different objects.
declare double @__enzyme_autodiff(...)
define double @f(double %v, ptr %a, ptr %b) {
  ; expected-error @+1 {{may be read again as the memory of parameter 2}}
  store double %v, ptr %a
  %r = load double, ptr %b
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, double 1.0, metadata !"enzyme_const", ptr %p, metadata !"enzyme_const", ptr %q)
  ret void
}

; -----
; With `noalias` they cannot, so this is accepted.
declare double @__enzyme_autodiff(...)
define double @f(double %v, ptr noalias %a, ptr %b) {
  store double %v, ptr %a
  %r = load double, ptr %b
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  call double (...) @__enzyme_autodiff(ptr @f, double 1.0, metadata !"enzyme_const", ptr %p, metadata !"enzyme_const", ptr %q)
  ret void
}

; -----
; A global has a shadow under its own name, but not as a constant argument.
@scratch = global double 0.0
declare double @__enzyme_autodiff(...)
define double @f(double %v, ptr %a) {
  ; expected-error @+1 {{'@scratch', which may also be the memory of parameter 1}}
  store double %v, ptr @scratch
  %r = load double, ptr %a
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, double 1.0, metadata !"enzyme_const", ptr @scratch)
  ret void
}

; -----
; The shadow of this global may cover only a part of it, so its name cannot share that shadow.
@weights = global [2 x double] zeroinitializer
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %v = load double, ptr %x
  ; expected-error @+1 {{it uses '@weights' by name}}
  %w = load double, ptr @weights
  %r = fmul double %v, %w
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr @weights, ptr %q)
  ret void
}

; -----
; A file has no shadow.
@file = external global ptr
declare i64 @fwrite(ptr, i64, i64, ptr)
declare i64 @fread(ptr, i64, i64, ptr)
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %back = alloca double
  %file = load ptr, ptr @file
  ; expected-error @+1 {{it writes an active value to a file}}
  call i64 @fwrite(ptr %x, i64 8, i64 1, ptr %file)
  call i64 @fread(ptr %back, i64 8, i64 1, ptr %file)
  %r = load double, ptr %back
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; Nor has text.
@format = constant [3 x i8] c"%a\00"
declare i32 @sprintf(ptr, ptr, ...)
declare double @atof(ptr)
declare double @__enzyme_autodiff(...)
define double @f(ptr %x) {
  %text = alloca [32 x i8]
  %v = load double, ptr %x
  ; expected-error @+1 {{it writes an active value to a file, stream or string}}
  call i32 (ptr, ptr, ...) @sprintf(ptr %text, ptr @format, double %v)
  %r = call double @atof(ptr %text)
  ret double %r
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, ptr %p, ptr %q)
  ret void
}

; -----
; The only output is a new buffer, for which the caller cannot have given seeds.
declare ptr @malloc(i64)
declare double @__enzyme_autodiff(...)
define void @f(double %v, ptr %out) {
  %new = call ptr @malloc(i64 8)
  store double %v, ptr %new
  ; expected-error @+1 {{seeds cannot be moved to the new one}}
  store ptr %new, ptr %out
  ret void
}
define void @request(ptr %p, ptr %q) {
  ; expected-note @+1 {{requested here}}
  call double (...) @__enzyme_autodiff(ptr @f, double 1.0, ptr %p, ptr %q)
  ret void
}
