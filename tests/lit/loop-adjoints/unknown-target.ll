; Differentiation needs the sizes of types, which an unknown triple does not give.
; RUN: not pyopt %s -passes=loop-adjoints 2>&1 | filecheck %s
; RUN: not pyopt %s -passes='loop-adjoints<func=square>' 2>&1 | filecheck %s

; CHECK: error: cannot differentiate 'square': {{.*}} add a 'target datalayout'
target triple = "novel-unknown-none"

define double @square(double %x) {
  %y = fmul double %x, %x
  ret double %y
}

declare double @__enzyme_autodiff(...)

define double @slope(double %x) {
  %d = call double (...) @__enzyme_autodiff(ptr @square, double %x)
  ret double %d
}
