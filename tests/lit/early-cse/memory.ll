; NOTE: pyopt-update-checks wrote the assertions in this file.
; A load gets the value that was last stored or loaded there, unless a write may have come between.
; RUN: pyopt -prove -prove-timeout=1 -passes=early-cse %s | filecheck %s

@a = global i32 0
@b = global i32 0

declare void @unknown()
declare void @look(ptr) memory(read)
declare void @keep(ptr)
declare void @may_throw() memory(none)
declare i32 @setjmp(ptr) returns_twice

; Two globals never overlap.
; CHECK-LABEL: define i32 @past_another_global(
; CHECK-SAME: i32 [[X:%.*]]) {
; CHECK-NEXT:    store i32 [[X]], ptr @a{{$}}
; CHECK-NEXT:    store i32 1, ptr @b{{$}}
; CHECK-NEXT:    ret i32 [[X]]{{$}}
; CHECK-NEXT:  }
define i32 @past_another_global(i32 %x) {
  store i32 %x, ptr @a
  store i32 1, ptr @b
  %r = load i32, ptr @a
  ret i32 %r
}

; %p may point to @a.
; CHECK-LABEL: define i32 @not_past_an_unknown_pointer(
; CHECK-SAME: i32 [[X:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 [[X]], ptr @a{{$}}
; CHECK-NEXT:    store i32 1, ptr [[P]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = load i32, ptr @a{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @not_past_an_unknown_pointer(i32 %x, ptr %p) {
  store i32 %x, ptr @a
  store i32 1, ptr %p
  %r = load i32, ptr @a
  ret i32 %r
}

; The second store hits the last byte of the first.
; CHECK-LABEL: define i32 @not_past_an_overlap(
; CHECK-SAME: i32 [[X:%.*]], ptr [[P:%.*]]) {
; CHECK-NEXT:    store i32 [[X]], ptr [[P]]{{$}}
; CHECK-NEXT:    [[LAST:%.*]] = getelementptr i8, ptr [[P]], i64 3{{$}}
; CHECK-NEXT:    store i8 1, ptr [[LAST]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = load i32, ptr [[P]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @not_past_an_overlap(i32 %x, ptr %p) {
  store i32 %x, ptr %p
  %last = getelementptr i8, ptr %p, i64 3
  store i8 1, ptr %last
  %r = load i32, ptr %p
  ret i32 %r
}

; Unknown code can change %lent, whose address it has been given, but not %own.
; CHECK-LABEL: define i32 @calls_reach_only_what_escaped(
; CHECK-SAME: i32 noundef [[X:%.*]]) {
; CHECK-NEXT:    [[OWN:%.*]] = alloca i32{{$}}
; CHECK-NEXT:    [[LENT:%.*]] = alloca i32{{$}}
; CHECK-NEXT:    call void @keep(ptr [[LENT]]){{$}}
; CHECK-NEXT:    store i32 [[X]], ptr [[OWN]]{{$}}
; CHECK-NEXT:    store i32 [[X]], ptr [[LENT]]{{$}}
; CHECK-NEXT:    call void @unknown(){{$}}
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[LENT]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = add i32 [[X]], [[B]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @calls_reach_only_what_escaped(i32 noundef %x) {
  %own = alloca i32
  %lent = alloca i32
  call void @keep(ptr %lent)
  store i32 %x, ptr %own
  store i32 %x, ptr %lent
  call void @unknown()
  %a = load i32, ptr %own
  %b = load i32, ptr %lent
  %r = add i32 %a, %b
  ret i32 %r
}

; Later code may have changed the slot by the time `setjmp` returns again.
; CHECK-LABEL: define i32 @second_return(
; CHECK-SAME: ptr [[BUFFER:%.*]]) {
; CHECK-NEXT:    [[OWN:%.*]] = alloca i32{{$}}
; CHECK-NEXT:    store i32 1, ptr [[OWN]]{{$}}
; CHECK-NEXT:    [[AGAIN:%.*]] = call i32 @setjmp(ptr [[BUFFER]]){{$}}
; CHECK-NEXT:    [[R:%.*]] = load i32, ptr [[OWN]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @second_return(ptr %buffer) {
  %own = alloca i32
  store i32 1, ptr %own
  %again = call i32 @setjmp(ptr %buffer)
  %r = load i32, ptr %own
  ret i32 %r
}

; A store goes if it writes what is there already, or is overwritten unseen. An exception could
; reveal the store of 2.
; CHECK-LABEL: define void @overwritten_and_idle_stores(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[OLD:%.*]] = load i32, ptr @b{{$}}
; CHECK-NEXT:    store i32 2, ptr @a{{$}}
; CHECK-NEXT:    call void @may_throw(){{$}}
; CHECK-NEXT:    store i32 3, ptr @a{{$}}
; CHECK-NEXT:    ret void{{$}}
; CHECK-NEXT:  }
define void @overwritten_and_idle_stores(ptr %p) {
  %old = load i32, ptr @b
  store i32 %old, ptr @b
  store i32 1, ptr @a
  store i32 2, ptr @a
  call void @may_throw()
  store i32 3, ptr @a
  ret void
}

; Volatile stores all stay, and an acquiring load may bring in the writes of another thread.
; CHECK-LABEL: define i32 @volatile_and_atomic(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    store volatile i32 1, ptr [[P]]{{$}}
; CHECK-NEXT:    store volatile i32 1, ptr [[P]]{{$}}
; CHECK-NEXT:    [[A:%.*]] = load i32, ptr [[P]]{{$}}
; CHECK-NEXT:    [[FLAG:%.*]] = load atomic i32, ptr @a acquire, align 4{{$}}
; CHECK-NEXT:    [[B:%.*]] = load i32, ptr [[P]]{{$}}
; CHECK-NEXT:    [[R:%.*]] = sub i32 [[A]], [[B]]{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @volatile_and_atomic(ptr %p) {
  store volatile i32 1, ptr %p
  store volatile i32 1, ptr %p
  %a = load i32, ptr %p
  %flag = load atomic i32, ptr @a acquire, align 4
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

; Only the first load promised `!nonnull`, so the one that stands for both may not.
; CHECK-LABEL: define ptr @metadata_is_intersected(
; CHECK-SAME: ptr [[P:%.*]]) {
; CHECK-NEXT:    [[A:%.*]] = load ptr, ptr [[P]]{{$}}
; CHECK-NEXT:    call void @look(ptr [[A]]){{$}}
; CHECK-NEXT:    ret ptr [[A]]{{$}}
; CHECK-NEXT:  }
define ptr @metadata_is_intersected(ptr %p) {
  %a = load ptr, ptr %p, !nonnull !0
  call void @look(ptr %a)
  %b = load ptr, ptr %p
  ret ptr %b
}

; The dominating store is not the last one on every path.
; CHECK-LABEL: define i32 @not_into_a_join(
; CHECK-SAME: i1 [[C:%.*]]) {
; CHECK-NEXT:  {{^}}[[ENTRY:.*]]:
; CHECK-NEXT:    store i32 1, ptr @a{{$}}
; CHECK-NEXT:    br i1 [[C]], label %[[THEN:.*]], label %[[JOIN:.*]]{{$}}
; CHECK:       {{^}}[[THEN]]:
; CHECK-NEXT:    store i32 2, ptr @a{{$}}
; CHECK-NEXT:    br label %[[JOIN]]{{$}}
; CHECK:       {{^}}[[JOIN]]:
; CHECK-NEXT:    [[R:%.*]] = load i32, ptr @a{{$}}
; CHECK-NEXT:    ret i32 [[R]]{{$}}
; CHECK-NEXT:  }
define i32 @not_into_a_join(i1 %c) {
entry:
  store i32 1, ptr @a
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr @a
  br label %join
join:
  %r = load i32, ptr @a
  ret i32 %r
}

!0 = !{}
