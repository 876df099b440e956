; Proofs can be limited to named passes or functions. Either flag implies -prove.

; RUN: pyopt -passes=mem2reg,instsimplify -prove-passes=instsimplify -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=PASS
; PASS-NOT: mem2reg
; PASS: proved: @first after instsimplify
; PASS-NEXT: proved: @second after instsimplify

; RUN: pyopt -passes=mem2reg,instsimplify -prove-functions=second,secnod -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=FUNCTION
; FUNCTION-NOT: @first
; FUNCTION: proved: @second after mem2reg
; FUNCTION-NEXT: proved: @second after instsimplify
; FUNCTION-NEXT: warning: -prove-functions: no function '@secnod' is defined; did you mean '@second'?

; RUN: not pyopt -passes=mem2reg -prove-passes=mem2re %s 2>&1 | filecheck %s --check-prefix=TYPO
; TYPO: error: -prove-passes: the pipeline has no pass 'mem2re'; did you mean 'mem2reg'?

define i8 @first(i8 %x) {
  %slot = alloca i8
  store i8 %x, ptr %slot
  %value = load i8, ptr %slot
  %r = add i8 %value, 0
  ret i8 %r
}

define i8 @second(i8 %x) {
  %slot = alloca i8
  store i8 %x, ptr %slot
  %value = load i8, ptr %slot
  %r = mul i8 %value, 1
  ret i8 %r
}
