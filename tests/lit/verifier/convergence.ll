; Convergence tokens, which say which threads run a call together.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A function controls all its convergent calls or none.
declare void @barrier() convergent
define void @f() {
  %t = call token @llvm.experimental.convergence.anchor()
  ; expected-error @+1 {{this convergent call needs a token, since its function uses them}}
  call void @barrier()
  ret void
}

; -----
; Only three intrinsics make tokens.
declare void @barrier() convergent
define void @f() {
  ; expected-error @+1 {{a "convergencectrl" bundle takes the token of a convergence intrinsic}}
  call void @barrier() [ "convergencectrl"(token none) ]
  ret void
}

; -----
; A loop's token counts the iterations within an outer token.
define void @f() {
  ; expected-error @+1 {{llvm.experimental.convergence.loop needs a convergence token}}
  %t = call token @llvm.experimental.convergence.loop()
  ret void
}

; -----
; An anchor depends on nothing.
define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  ; expected-error @+1 {{llvm.experimental.convergence.anchor cannot take a convergence token}}
  %b = call token @llvm.experimental.convergence.anchor() [ "convergencectrl"(token %a) ]
  ret void
}

; -----
; This is what merging a loop's header into the block before it would give.
define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  ; expected-error @+1 {{llvm.experimental.convergence.loop must be the first convergent call of}}
  %b = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %a) ]
  ret void
}

; -----
; The entry token comes from the caller, who has one only for a convergent call.
define void @f() {
  ; expected-error @+1 {{llvm.experimental.convergence.entry needs a convergent function}}
  %t = call token @llvm.experimental.convergence.entry()
  ret void
}

; -----
; This is what inlining would give if it kept the callee's entry token.
define void @f() convergent {
  br label %next
next:
  ; expected-error @+1 {{llvm.experimental.convergence.entry must be in the entry block}}
  %t = call token @llvm.experimental.convergence.entry()
  ret void
}

; -----
; Using the outer token ends the region of the inner one.
declare void @barrier() convergent
define void @f() {
  %outer = call token @llvm.experimental.convergence.anchor()
  %inner = call token @llvm.experimental.convergence.anchor()
  call void @barrier() [ "convergencectrl"(token %outer) ]
  ; expected-error @+1 {{the regions of convergence tokens must nest, and this token's has ended}}
  call void @barrier() [ "convergencectrl"(token %inner) ]
  ret void
}

; -----
; An outer token cannot tell one iteration from the next.
declare void @barrier() convergent
define void @f() {
  %t = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  ; expected-error @+1 {{a token from outside a cycle can only be used by}}
  call void @barrier() [ "convergencectrl"(token %t) ]
  br label %loop
}

; -----
; Every iteration must pass the heart.
define void @f(i1 %c) {
  %t = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  br i1 %c, label %loop, label %latch
latch:
  ; expected-error @+1 {{the heart of a cycle must dominate all of the cycle}}
  %i = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %t) ]
  br label %loop
}

; -----
; Each of two nested loops has a heart.
declare void @barrier() convergent
define void @f(i1 %c) convergent {
  %t = call token @llvm.experimental.convergence.entry()
  br label %outer
outer:
  %i = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %t) ]
  br label %inner
inner:
  %j = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %i) ]
  call void @barrier() [ "convergencectrl"(token %j) ]
  br i1 %c, label %inner, label %outer
}
