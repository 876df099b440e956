; NOTE: pyopt-update-checks wrote the assertions in this file.
; Identities that hold for real numbers need care with signed zeros, NaNs and rounding.
; RUN: pyopt -prove -prove-timeout=1 -passes=instsimplify %s | filecheck %s

; -0.0 + 0.0 is 0.0, so adding 0.0 can change its operand.
; CHECK-LABEL: define double @only_negative_zero_is_neutral(
; CHECK-SAME: double [[X:%.*]]) {
; CHECK-NEXT:    [[B:%.*]] = fadd double [[X]], 0.000000e+00{{$}}
; CHECK-NEXT:    ret double [[B]]{{$}}
; CHECK-NEXT:  }
define double @only_negative_zero_is_neutral(double %x) {
  %a = fadd double %x, -0.0
  %b = fadd double %a, 0.0
  ret double %b
}

; Without `nnan`, an infinity or a NaN times zero is not zero.
; CHECK-LABEL: define half @zero_product_needs_two_flags(
; CHECK-SAME: half noundef [[X:%.*]]) {
; CHECK-NEXT:    [[KEPT:%.*]] = fmul nsz half [[X]], 0xH0000{{$}}
; CHECK-NEXT:    ret half [[KEPT]]{{$}}
; CHECK-NEXT:  }
define half @zero_product_needs_two_flags(half noundef %x) {
  %kept = fmul nsz half %x, 0.0
  %gone = fmul nnan nsz half %x, 0.0
  %r = fsub half %kept, %gone
  ret half %r
}

; The sum is rounded to a float, not to a double.
; CHECK-LABEL: define float @rounded_as_float() {
; CHECK-NEXT:    ret float 0x4170000000000000{{$}}
; CHECK-NEXT:  }
define float @rounded_as_float() {
  %r = fadd float 16777216.0, 1.0
  ret float %r
}

; %x may be a NaN.
; CHECK-LABEL: define i1 @nan_differs_from_itself(
; CHECK-SAME: float [[X:%.*]]) {
; CHECK-NEXT:    [[R:%.*]] = fcmp oeq float [[X]], [[X]]{{$}}
; CHECK-NEXT:    ret i1 [[R]]{{$}}
; CHECK-NEXT:  }
define i1 @nan_differs_from_itself(float %x) {
  %r = fcmp oeq float %x, %x
  ret i1 %r
}

; Where denormals are flushed, multiplying by one can turn a tiny number into zero.
; CHECK-LABEL: define float @flushing(
; CHECK-SAME: float [[X:%.*]]) "denormal-fp-math"="preserve-sign,preserve-sign" {
; CHECK-NEXT:    [[R:%.*]] = fmul float [[X]], 1.000000e+00{{$}}
; CHECK-NEXT:    ret float [[R]]{{$}}
; CHECK-NEXT:  }
define float @flushing(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}
