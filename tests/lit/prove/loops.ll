; Changes to loops are proved for every trip count. Each target is checked against @source.

; The loop is rotated, the load is hoisted, and the counter has become wider.
; RUN: pyopt -prove-pair=source,optimized -prove-timeout=120 -Werror %s 2>&1 | filecheck %s
; CHECK: proved: @optimized against @source

; Without the guard, the load also runs when the loop makes no trip.
; RUN: not pyopt -prove-pair=source,unguarded -prove-timeout=120 %s 2>&1 | filecheck %s --check-prefix=HOISTED
; HOISTED: refuted: @unguarded against @source
; HOISTED-SAME: target: undefined behaviour; the 'load' %step

define i32 @source(ptr noundef %steps, ptr noundef %items, i32 noundef %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %again = icmp slt i32 %i, %n
  br i1 %again, label %body, label %done
body:
  %step = load i32, ptr %steps
  %wide = sext i32 %i to i64
  %address = getelementptr inbounds i32, ptr %items, i64 %wide
  %item = load i32, ptr %address
  %term = mul i32 %item, %step
  %more = add i32 %sum, %term
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret i32 %sum
}

define i32 @optimized(ptr noundef %steps, ptr noundef %items, i32 noundef %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %before, label %done
before:
  %step = load i32, ptr %steps
  br label %body
body:
  %i = phi i64 [ 0, %before ], [ %next, %body ]
  %sum = phi i32 [ 0, %before ], [ %more, %body ]
  %address = getelementptr inbounds nuw i32, ptr %items, i64 %i
  %item = load i32, ptr %address
  %term = mul i32 %step, %item
  %more = add i32 %term, %sum
  %next = add nuw nsw i64 %i, 1
  %limit = zext nneg i32 %n to i64
  %again = icmp slt i64 %next, %limit
  br i1 %again, label %body, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %more, %body ]
  ret i32 %result
}

define i32 @unguarded(ptr noundef %steps, ptr noundef %items, i32 noundef %n) {
entry:
  %step = load i32, ptr %steps
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %again = icmp slt i32 %i, %n
  br i1 %again, label %body, label %done
body:
  %address = getelementptr inbounds i32, ptr %items, i32 %i
  %item = load i32, ptr %address
  %term = mul i32 %item, %step
  %more = add i32 %sum, %term
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret i32 %sum
}
