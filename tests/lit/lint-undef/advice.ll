; Each undef gets a warning that names the replacement that is sound in its place.
; RUN: pyopt -passes=lint-undef -disable-output %s 2>&1 | grep warning: | filecheck %s
; RUN: not pyopt -passes=lint-undef -Werror -disable-output %s

@g = global i8 undef
@shared = addrspace(3) global i8 undef

define i8 @f(i8 %a) noinline optnone {
  %m = and i8 %a, undef ; undef
  call void undef(i8 undef,
                  i8 noundef undef)
  ret i8 %m
}

!named = !{!0}
!0 = !{!"undef", i8 undef}

; CHECK:      advice.ll:5:16: warning: undef can be replaced by zero, but poison is unsound
; CHECK-NEXT: advice.ll:6:34: warning: undef has no sound replacement here
; CHECK-NEXT: advice.ll:9:19: warning: undef can be replaced by zero or 'freeze poison', but
; CHECK-NEXT: advice.ll:10:13: warning: undef can be replaced by poison: calling undef
; CHECK-NEXT: advice.ll:10:22: warning: undef can be replaced by zero or 'freeze poison', but
; CHECK-NEXT: advice.ll:11:30: warning: undef can be replaced by poison: undef in a noundef
; CHECK-NEXT: advice.ll:16:21: warning: undef can be replaced by zero, but
; CHECK-NOT:  warning
