; A call branches on a function or table that is one of a known few.
; RUN: pyopt -passes=specialize %s | filecheck %s
; RUN: pyopt -passes='specialize<max-targets=2>' -pass-remarks-missed=specialize -disable-output %s \
; RUN:   2>&1 | filecheck %s --check-prefix=CAPPED

declare i32 @first()
declare i32 @second()
declare i32 @third()
declare i32 @personality(...)
declare ptr @llvm.load.relative.i64(ptr, i64)

@one = constant ptr @first
@two = constant ptr @second
@three = constant [3 x ptr] [ptr @first, ptr @second, ptr @third]
@distances = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @one to i64), i64 ptrtoint (ptr @distances to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @two to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]

define internal i32 @call_through(ptr %table) {
  %function = load ptr, ptr %table
  %result = call i32 %function()
  ret i32 %result
}

; Each table gets its own clone. The argument is frozen, since a branch on poison is undefined.
; CHECK-LABEL: define i32 @one_of_two(
; CHECK:         [[FROZEN:%.+]] = freeze ptr %table
; CHECK-NEXT:    icmp eq ptr [[FROZEN]], @one
; CHECK-DAG:     call i32 @call_through.specialized.1()
; CHECK-DAG:     call i32 @call_through.specialized.2()
; CHECK:         %result = phi i32
define i32 @one_of_two(i1 %c) {
  %table = select i1 %c, ptr @one, ptr @two
  %result = call i32 @call_through(ptr %table)
  ret i32 %result
}

; The last target needs no test. The alloca stays in the entry block.
; CHECK-LABEL: define i32 @variable_index(
; CHECK:         alloca i32
; CHECK:         br i1
; CHECK:         call i32 @first()
; CHECK:         icmp eq ptr %function, @second
; CHECK:         call i32 @second()
; CHECK-NOT:     icmp
; CHECK:         call i32 @third()
; CAPPED: remark: this call stays indirect: it has 3 targets, and max-targets=2
define i32 @variable_index(i64 %i) {
  %entry = getelementptr inbounds ptr, ptr @three, i64 %i
  %function = load ptr, ptr %entry
  %result = call i32 %function()
  %late = alloca i32
  ret i32 %result
}

; CHECK-LABEL: define i32 @relative_table(
; CHECK:         call i32 @first()
; CHECK:         call i32 @second()
define i32 @relative_table(i64 %i) {
  %offset = shl i64 %i, 2
  %table = call ptr @llvm.load.relative.i64(ptr @distances, i64 %offset)
  %function = load ptr, ptr %table
  %result = call i32 %function()
  ret i32 %result
}

; Both copies of an invoke unwind to the same pad.
; CHECK-LABEL: define i32 @invokes(
; CHECK:         invoke i32 @first()
; CHECK:         invoke i32 @second()
; CHECK:         %code = phi i32 [ 7, %{{.+}} ], [ 7, %{{.+}} ]
define i32 @invokes(i1 %c) personality ptr @personality {
entry:
  %function = select i1 %c, ptr @first, ptr @second
  %result = invoke i32 %function() to label %normal unwind label %pad
normal:
  ret i32 %result
pad:
  %code = phi i32 [ 7, %entry ]
  landingpad { ptr, i32 } cleanup
  ret i32 %code
}

; CHECK-LABEL: define i32 @open_set(
; CHECK:         call i32 %function()
define i32 @open_set(i1 %c, ptr %other) {
  %function = select i1 %c, ptr @first, ptr %other
  %result = call i32 %function()
  ret i32 %result
}

; Threads that make a convergent call together may not be sent different ways.
; CHECK-LABEL: define i32 @convergent(
; CHECK:         call i32 %function()
; CAPPED: remark: this call stays indirect: it is 'convergent'
define i32 @convergent(i1 %c) convergent {
  %function = select i1 %c, ptr @first, ptr @second
  %result = call i32 %function() convergent
  ret i32 %result
}
