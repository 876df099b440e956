; NOTE: pyopt-update-checks wrote the assertions in this file.
; RUN: pyopt -prove -Werror -passes=sccp %s | filecheck %s

; %x is assumed to be 1, and the loop bears that out.
; CHECK-LABEL: define i32 @through_a_loop(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]{{$}}
; CHECK:       {{^}}[[LOOP]]:
; CHECK-NEXT:    br i1 [[C]], label %[[LOOP]], label %[[EXIT:.*]]{{$}}
; CHECK:       {{^}}[[EXIT]]:
; CHECK-NEXT:    ret i32 1{{$}}
; CHECK-NEXT:  }
define i32 @through_a_loop(i1 %c) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %y = mul i32 %x, %x
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %y
}

; Here the second trip proves the assumption wrong.
; CHECK-LABEL: define i32 @counter_varies(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[LOOP:.*]]{{$}}
; CHECK:       {{^}}[[LOOP]]:
; CHECK-NEXT:    [[X:%.*]] = phi i32 [ 0, %[[ENTRY]] ], [ [[Y:%.*]], %[[LOOP]] ]{{$}}
; CHECK-NEXT:    [[Y]] = add i32 [[X]], 1{{$}}
; CHECK-NEXT:    br i1 [[C]], label %[[LOOP]], label %[[EXIT:.*]]{{$}}
; CHECK:       {{^}}[[EXIT]]:
; CHECK-NEXT:    ret i32 [[Y]]{{$}}
; CHECK-NEXT:  }
define i32 @counter_varies(i1 %c) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 0, %entry ], [ %y, %loop ]
  %y = add i32 %x, 1
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %y
}

; A phi takes no value from an edge that cannot be taken.
; CHECK-LABEL: define i32 @only_edges_that_run(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    br label %[[TWO:.*]]{{$}}
; CHECK:       {{^}}[[TWO]]:
; CHECK-NEXT:    br label %[[JOIN:.*]]{{$}}
; CHECK:       {{^}}[[JOIN]]:
; CHECK-NEXT:    ret i32 20{{$}}
; CHECK-NEXT:  }
define i32 @only_edges_that_run(i32 %x) {
entry:
  %k = add i32 1, 1
  switch i32 %k, label %other [ i32 1, label %join
                                i32 2, label %two ]
two:
  br label %join
other:
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ 20, %two ], [ %x, %other ]
  ret i32 %r
}

; Poison may become any constant. Undef is not looked into.
; CHECK-LABEL: define i32 @poison_gives_way_but_undef_varies(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[THEN:.*]], label %[[JOIN:.*]]{{$}}
; CHECK:       {{^}}[[THEN]]:
; CHECK-NEXT:    br label %[[JOIN]]{{$}}
; CHECK:       {{^}}[[JOIN]]:
; CHECK-NEXT:    [[B:%.*]] = phi i32 [ undef, %[[ENTRY]] ], [ 3, %[[THEN]] ]{{$}}
; CHECK-NEXT:    [[R:%.*]] = sub i32 3, [[B]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @poison_gives_way_but_undef_varies(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %a = phi i32 [ poison, %entry ], [ 3, %then ]
  %b = phi i32 [ undef, %entry ], [ 3, %then ]
  %r = sub i32 %a, %b
  ret i32 %r
}
