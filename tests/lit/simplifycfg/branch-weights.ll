; A case that goes where the default does is dropped, and its weight is added to the default's.
; RUN: pyopt -passes=simplifycfg %s | filecheck %s

; CHECK: br i1 %{{.+}}, label %two, label %rest, !prof [[WEIGHTS:![0-9]+]]
; CHECK: [[WEIGHTS]] = !{!"branch_weights", i32 100, i32 11}
define i32 @f(i32 %x) {
  switch i32 %x, label %rest [ i32 1, label %rest
                               i32 2, label %two ], !prof !0
rest:
  ret i32 0
two:
  ret i32 2
}

!0 = !{!"branch_weights", i32 1, i32 10, i32 100}
