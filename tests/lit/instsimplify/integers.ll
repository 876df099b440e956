; NOTE: pyopt-update-checks wrote the assertions in this file.
; RUN: pyopt -prove -Werror -passes=instsimplify %s | filecheck %s

; Each step undoes another, or changes nothing.
; CHECK-LABEL: define i32 @identities(
; CHECK-SAME: i32 [[X:%.*]], i32 [[Y:%.*]]) {
; CHECK-NEXT:    ret i32 [[X]]{{$}}
; CHECK-NEXT:  }
define i32 @identities(i32 %x, i32 %y) {
  %a = add i32 0, %x
  %b = mul i32 %a, 1
  %c = add i32 %b, %y
  %d = sub i32 %c, %y
  %e = xor i32 %d, %y
  %f = xor i32 %y, %e
  %g = or i32 %f, %y
  %h = and i32 %g, %x
  ret i32 %h
}

; `nuw` says that no bit was shifted out.
; CHECK-LABEL: define i8 @shift_undone_with_its_flag(
; CHECK-SAME: i8 [[X:%.*]], i8 [[N:%.*]]) {
; CHECK-NEXT:    ret i8 [[X]]{{$}}
; CHECK-NEXT:  }
define i8 @shift_undone_with_its_flag(i8 %x, i8 %n) {
  %up = shl nuw i8 %x, %n
  %down = lshr i8 %up, %n
  ret i8 %down
}

; `nsw` allows ones to be shifted out, which `lshr` does not bring back.
; CHECK-LABEL: define i8 @shift_kept_with_another_flag(
; CHECK-SAME: i8 [[X:%.*]], i8 [[N:%.*]]) {
; CHECK-NEXT:    [[UP:%.*]] = shl nsw i8 [[X]], [[N]]{{$}}
; CHECK-NEXT:    [[DOWN:%.*]] = lshr i8 [[UP]], [[N]]{{$}}
; CHECK-NEXT:    ret i8 [[DOWN]]{{$}}
; CHECK-NEXT:  }
define i8 @shift_kept_with_another_flag(i8 %x, i8 %n) {
  %up = shl nsw i8 %x, %n
  %down = lshr i8 %up, %n
  ret i8 %down
}

; The folder honours flags.
; CHECK-LABEL: define i8 @overflow_is_poison() {
; CHECK-NEXT:    ret i8 poison{{$}}
; CHECK-NEXT:  }
define i8 @overflow_is_poison() {
  %r = add nsw i8 127, 1
  ret i8 %r
}

; Undefined behaviour is left as it is.
; CHECK-LABEL: define i8 @division_by_zero_stays() {
; CHECK-NEXT:    [[R:%.*]] = udiv i8 1, 0{{$}}
; CHECK-NEXT:    ret i8 [[R]]{{$}}
; CHECK-NEXT:  }
define i8 @division_by_zero_stays() {
  %r = udiv i8 1, 0
  ret i8 %r
}

; C widens a truth value, and then tests it again.
; CHECK-LABEL: define i1 @truth_value(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:    ret i1 [[C]]{{$}}
; CHECK-NEXT:  }
define i1 @truth_value(i1 %c) {
  %byte = zext i1 %c to i8
  %int = sext i8 %byte to i32
  %r = icmp ne i32 %int, 0
  ret i1 %r
}

; A sign-extended byte is at most 127.
; CHECK-LABEL: define i1 @out_of_range(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    ret i1 true{{$}}
; CHECK-NEXT:  }
define i1 @out_of_range(i8 %x) {
  %wide = sext i8 %x to i32
  %r = icmp slt i32 %wide, 128
  ret i1 %r
}

; Read as unsigned, a negative one is very large.
; CHECK-LABEL: define i1 @negative_is_large(
; CHECK-SAME: i8 [[X:%.*]]) {
; CHECK-NEXT:    [[WIDE:%.*]] = sext i8 [[X]] to i32{{$}}
; CHECK-NEXT:    [[R:%.*]] = icmp ult i32 [[WIDE]], 128{{$}}
; CHECK-NEXT:    ret i1 [[R]]{{$}}
; CHECK-NEXT:  }
define i1 @negative_is_large(i8 %x) {
  %wide = sext i8 %x to i32
  %r = icmp ult i32 %wide, 128
  ret i1 %r
}

; A vector constant is neutral only if every lane is.
; CHECK-LABEL: define <2 x i8> @lanes(
; CHECK-SAME: <2 x i8> [[X:%.*]]) {
; CHECK-NEXT:    [[MIXED:%.*]] = mul <2 x i8> [[X]], <i8 1, i8 2>{{$}}
; CHECK-NEXT:    ret <2 x i8> [[MIXED]]{{$}}
; CHECK-NEXT:  }
define <2 x i8> @lanes(<2 x i8> %x) {
  %same = mul <2 x i8> %x, <i8 1, i8 1>
  %mixed = mul <2 x i8> %same, <i8 1, i8 2>
  ret <2 x i8> %mixed
}
