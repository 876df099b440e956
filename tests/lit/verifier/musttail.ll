; A `musttail` call takes over its caller's frame.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; Nothing may be left to do after it.
define void @f() {
  ; expected-error @+1 {{a 'musttail' call must be followed by 'ret'}}
  musttail call void @f()
  call void @f()
  ret void
}

; -----
; Its result is the caller's result.
define i32 @f() {
  ; expected-error @+1 {{the result of a 'musttail' call must be what is returned}}
  %r = musttail call i32 @f()
  ret i32 0
}

; -----
; There is no function to jump to.
define void @f() {
  ; expected-error @+1 {{inline assembly cannot be 'musttail'}}
  musttail call void asm "", ""()
  ret void
}

; -----
; Both take variable arguments, or neither does.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'musttail' call must have the same variable arguments as its function}}
  musttail call void (ptr, ...) %p(ptr %p)
  ret void
}

; -----
; The result is returned in the same place.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'musttail' call must have the same result type as its function}}
  %r = musttail call i32 %p(ptr %p)
  ret void
}

; -----
; Both use one convention.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'musttail' call must have the same convention as its function}}
  musttail call fastcc void %p(ptr %p)
  ret void
}

; -----
; The callee's arguments take the place of the caller's.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'musttail' call must have the same parameter types as its function}}
  musttail call void %p(i32 0)
  ret void
}

; -----
; They are also passed in the same way.
define void @f(ptr %p) {
  ; expected-error @+1 {{a 'musttail' call must have the same way of passing parameter 0 as its}}
  musttail call void %p(ptr inreg %p)
  ret void
}

; -----
; The alignment of a copy decides the layout of the frame.
define void @f(ptr byval(i32) align 4 %p) {
  ; expected-error @+1 {{a 'musttail' call must have the same way of passing parameter 0 as its}}
  musttail call void @f(ptr byval(i32) align 8 %p)
  ret void
}

; -----
; With `tailcc` the callee pops its own arguments, so the signatures may differ. Elsewhere,
; attributes that do not affect passing may.
define tailcc void @f(ptr %p) {
  musttail call tailcc void %p(i32 0, i64 1)
  ret void
}
define void @g(ptr nonnull align 4 %p) {
  musttail call void @g(ptr %p)
  ret void
}

; -----
; It cannot pop what it cannot count.
define tailcc void @f(...) {
  ; expected-error @+1 {{a 'musttail' call with 'tailcc' cannot have variable arguments}}
  musttail call tailcc void (...) @f(...)
  ret void
}

; -----
; Nor does that convention have every way of passing.
define swifttailcc void @f(ptr inreg %p) {
  ; expected-error @+1 {{neither a 'musttail' call with 'swifttailcc' nor its function can use}}
  musttail call swifttailcc void %p()
  ret void
}
