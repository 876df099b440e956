; What a caller's attributes become once a callee's code is part of it.
; RUN: pyopt -passes=inline %s | filecheck %s

; The callee may loop for ever and may see NaNs, so the caller loses both licences.
; CHECK: define void @licences() nounwind {
define void @licences() mustprogress nounwind "no-nans-fp-math"="true" {
  call void @strict()
  ret void
}

define internal void @strict() "no-nans-fp-math"="false" {
  ret void
}

; The callee's demands win, also over a caller that says "false".
; CHECK: define void @demands() "no-jump-tables"="true" "probe-stack"="inline-asm" sspstrong {
define void @demands() ssp "no-jump-tables"="false" {
  call void @demanding()
  ret void
}

define internal void @demanding() sspstrong "no-jump-tables"="true" "probe-stack"="inline-asm" {
  ret void
}

; The stack is probed at the smaller interval, and the wider vectors must be legal.
; CHECK: define void @numbers() "stack-probe-size"="4096" "min-legal-vector-width"="256" {
define void @numbers() "stack-probe-size"="8192" "min-legal-vector-width"="0" {
  call void @wide()
  ret void
}

; CHECK: define void @own_numbers() "stack-probe-size"="512" "min-legal-vector-width"="512" {
define void @own_numbers() "stack-probe-size"="512" "min-legal-vector-width"="512" {
  call void @wide()
  ret void
}

define internal void @wide() "stack-probe-size"="4096" "min-legal-vector-width"="256" {
  ret void
}

; A value that is the default does not count as a difference. A caller may be the stricter one.
; CHECK:      define void @defaults()
; CHECK-NEXT:   ret void
define void @defaults() "use-soft-float"="false" "no-builtins" null_pointer_is_valid {
  call void @ieee()
  ret void
}

define internal void @ieee() "denormal-fp-math"="ieee,ieee" {
  ret void
}
