; Slots that are read and written through a phi or select of their addresses.
; RUN: pyopt -passes=sroa %s | filecheck %s
; RUN: pyopt -passes='sroa<modify-cfg>' %s | filecheck %s
; RUN: pyopt -passes='sroa<preserve-cfg>' %s | filecheck %s

; Each slot gets the stored value if it is the chosen one, and keeps its own otherwise.
; CHECK-LABEL: @store_through_select(
; CHECK-NEXT: [[NOT:%.+]] = select i1 %c, i1 false, i1 true
; CHECK-NEXT: [[A:%.+]] = select i1 %c, i32 %v, i32 1
; CHECK-NEXT: [[B:%.+]] = select i1 [[NOT]], i32 %v, i32 2
; CHECK-NEXT: sub i32 [[A]], [[B]]
define i32 @store_through_select(i1 %c, i32 %v) {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  store i32 %v, ptr %p
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %r = sub i32 %x, %y
  ret i32 %r
}

; Two halves of one array change places in each iteration. Phis of `i1` follow the pointers.
; CHECK-LABEL: @swapped_in_loop(
; CHECK-NOT: alloca
; CHECK: phi i1 [ true, %entry ]
; CHECK-NOT: {{load|store}}
; CHECK: ret i32
define i32 @swapped_in_loop(i32 %n) {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 1, ptr %pair
  store i32 0, ptr %second
  br label %loop
loop:
  %from = phi ptr [ %pair, %entry ], [ %to, %loop ]
  %to = phi ptr [ %second, %entry ], [ %from, %loop ]
  %old = load i32, ptr %from
  %new = add i32 %old, %old
  store i32 %new, ptr %to
  %more = icmp ult i32 %new, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = load i32, ptr %pair
  ret i32 %r
}

; Memory that is not a slot may not be accessed when it is not chosen.
; CHECK-LABEL: @other_memory(
; CHECK: store i32 1, ptr %p
define i32 @other_memory(i1 %c, ptr %outside) {
  %a = alloca i32
  %p = select i1 %c, ptr %a, ptr %outside
  store i32 1, ptr %p
  %r = load i32, ptr %a
  ret i32 %r
}

; Another thread may be using a slot that has escaped.
; CHECK-LABEL: @one_escapes(
; CHECK: store i32 1, ptr %p
declare void @share(ptr)
define i32 @one_escapes(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  call void @share(ptr %b)
  %p = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  %r = load i32, ptr %a
  ret i32 %r
}

; Loading all of %a and storing it back would spread a poison byte into the one that is read.
; CHECK-LABEL: @seen_in_two_ways(
; CHECK: store i16 1, ptr %p
define i8 @seen_in_two_ways(i1 %c, i8 %maybe_poison) {
  %a = alloca i16
  %b = alloca i16
  %high = getelementptr i8, ptr %a, i64 1
  store i8 5, ptr %a
  store i8 %maybe_poison, ptr %high
  %p = select i1 %c, ptr %a, ptr %b
  store i16 1, ptr %p
  %r = load i8, ptr %a
  ret i8 %r
}

; The access fits only the larger slot.
; CHECK-LABEL: @too_wide(
; CHECK: load i64, ptr %p
define i64 @too_wide(i1 %c) {
  %a = alloca i64
  %b = alloca i32
  store i64 3, ptr %a
  %p = select i1 %c, ptr %a, ptr %b
  %r = load i64, ptr %p
  ret i64 %r
}
