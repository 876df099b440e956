; The prover expands the callee in the source, and keeps both stack slots in its state.
; RUN: pyopt -prove -prove-timeout=120 -Werror -passes=inline,mem2reg -disable-output %s 2>&1 | filecheck %s
; CHECK: proved: @count after inline
; CHECK: proved: @count after mem2reg

define void @bump(ptr noundef %counter, i32 %by) {
  %copy = alloca i32
  store i32 %by, ptr %copy
  %old = load i32, ptr %counter
  %step = load i32, ptr %copy
  %new = add i32 %old, %step
  store i32 %new, ptr %counter
  ret void
}

define i32 @count(i32 noundef %n) {
entry:
  %total = alloca i32
  store i32 0, ptr %total
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @bump(ptr %total, i32 %i)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = load i32, ptr %total
  ret i32 %result
}
