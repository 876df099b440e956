; NOTE: pyopt-update-checks wrote the assertions in this file.
; A repeated expression is replaced by the one that dominates it.
; RUN: pyopt -prove -prove-timeout=1 -passes=early-cse %s | filecheck %s

; The addition that stays may promise only what both did.
; CHECK-LABEL: define i32 @flags_are_intersected(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = add nsw i32 [[X]], [[Y]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = mul i32 [[A]], [[A]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @flags_are_intersected(i32 %x, i32 %y) {
  %a = add nuw nsw i32 %x, %y
  %b = add nsw i32 %y, %x
  %r = mul i32 %a, %b
  ret i32 %r
}

; `fast` includes `ninf`, so that flag is common to both.
; CHECK-LABEL: define half @fast_is_taken_apart(
; CHECK-SAME: half [[X:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = fmul ninf half [[X]], [[X]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = fadd half [[A]], [[A]]{{$}}
; CHECK-NEXT:    ret half [[R]]{{$}}
; CHECK-NEXT:  }
define half @fast_is_taken_apart(half %x) {
  %a = fmul fast half %x, %x
  %b = fmul ninf half %x, %x
  %r = fadd half %a, %b
  ret half %r
}

; x < y is the same as y > x, but not as y < x.
; CHECK-LABEL: define i1 @mirrored(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = icmp slt i32 [[X]], [[Y]]{{$}}
; CHECK-NEXT:    [[C:%.*]] = icmp slt i32 [[Y]], [[X]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = or i1 [[A]], [[C]]{{$}}
; CHECK-NEXT:    ret i1 [[R]]{{$}}
; CHECK-NEXT:  }
define i1 @mirrored(i32 %x, i32 %y) {
  %a = icmp slt i32 %x, %y
  %b = icmp sgt i32 %y, %x
  %c = icmp slt i32 %y, %x
  %both = and i1 %a, %b
  %r = or i1 %both, %c
  ret i1 %r
}

; Neither block dominates the other.
; CHECK-LABEL: define i32 @siblings_do_not_share(
; CHECK-SAME: i1 [[C:%.*]], i32 [[X:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[LEFT:.*]], label %[[RIGHT:.*]]{{$}}
; CHECK:       {{^}}[[LEFT]]:
; CHECK-NEXT:    [[A:%.*]] = mul i32 [[X]], [[X]]{{$}}
; CHECK-NEXT:    ret i32 [[A]]{{$}}
; CHECK:       {{^}}[[RIGHT]]:
; CHECK-NEXT:    [[B:%.*]] = mul i32 [[X]], [[X]]{{$}}
; CHECK-NEXT:    ret i32 [[B]]{{$}}
; CHECK-NEXT:  }
define i32 @siblings_do_not_share(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul i32 %x, %x
  ret i32 %a
right:
  %b = mul i32 %x, %x
  ret i32 %b
}

; Below a branch, its condition and any equal comparison are known.
; CHECK-LABEL: define i1 @known_from_the_branch(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    [[SMALL:%.*]] = icmp ult i32 [[X]], 10{{$}}
; CHECK-NEXT:    br i1 [[SMALL]], label %[[YES:.*]], label %[[NO:.*]]{{$}}
; CHECK:       {{^}}[[YES]]:
; CHECK-NEXT:    ret i1 true{{$}}
; CHECK:       {{^}}[[NO]]:
; CHECK-NEXT:    ret i1 false{{$}}
; CHECK-NEXT:  }
define i1 @known_from_the_branch(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %yes, label %no
yes:
  %again = icmp ult i32 %x, 10
  ret i1 %again
no:
  ret i1 %small
}
