; Fields that are stored to once get their values without phis, but only where that store is seen.
; RUN: pyopt -passes=sroa %s | filecheck %s

declare void @llvm.lifetime.start.p0(i64, ptr)

; CHECK-LABEL: @pair(
; CHECK-NEXT:    %r = sub i32 %a, %b
define i32 @pair(i32 %a, i32 %b) {
  %pair = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  %x = load i32, ptr %pair
  %y = load i32, ptr %second
  %r = sub i32 %x, %y
  ret i32 %r
}

; The load sees the store of the previous trip, which does not dominate it.
; CHECK-LABEL: @previous_trip(
; CHECK:         phi i32 [ %{{.+}}, %entry ], [ %new, %loop ]
define void @previous_trip() {
entry:
  %box = alloca { i32 }
  br label %loop
loop:
  %old = load i32, ptr %box
  %new = add i32 %old, 1
  store i32 %new, ptr %box
  br label %loop
}

; A new lifetime begins between the store and the load.
; CHECK-LABEL: @restarted(
; CHECK-NEXT:    [[UNSET:%.+]] = freeze i32 poison
; CHECK-NEXT:    ret i32 [[UNSET]]
define i32 @restarted(i32 %a) {
  %box = alloca { i32 }
  store i32 %a, ptr %box
  call void @llvm.lifetime.start.p0(i64 4, ptr %box)
  %r = load i32, ptr %box
  ret i32 %r
}
