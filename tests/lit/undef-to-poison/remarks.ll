; Each undef gets a remark that says why it was replaced or kept.
; RUN: pyopt -passes=undef-to-poison -pass-remarks=undef-to-poison -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=PASSED
; RUN: pyopt -passes=undef-to-poison -pass-remarks-missed=undef -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=MISSED
; RUN: pyopt -passes='undef-to-poison<rest=poison>' -pass-remarks=. -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=BLIND
; RUN: pyopt -passes=undef-to-poison -pass-remarks=mem2reg -disable-output %s 2>&1 \
; RUN:   | filecheck %s --check-prefix=QUIET --allow-empty

define <2 x i8> @f(i8 %a) {
  %v = insertelement <2 x i8> <i8 undef, i8 undef>, i8 %a, i32 0
  ret <2 x i8> %v
}

; PASSED:     remarks.ll:12:35: remark: replaced undef by poison: every lane of it is overwritten
; PASSED-NOT: remark:
; MISSED-NOT: replaced
; MISSED:     remarks.ll:12:45: remark: kept undef: a lane of it may be observed
; BLIND:      remarks.ll:12:45: remark: replaced undef by poison, which can change the meaning
; QUIET-NOT:  remark:
