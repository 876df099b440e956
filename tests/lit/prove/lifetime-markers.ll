; clang puts `nounwind` on its calls of the lifetime markers. That does not stop a proof of a loop.
; RUN: pyopt -passes=simplifycfg -prove -prove-timeout=120 -Werror -disable-output %s 2>&1 | filecheck %s
; CHECK: proved: @count after simplifycfg

define void @count(i32 noundef %n) {
entry:
  %i = alloca i32
  call void @llvm.lifetime.start.p0(ptr %i) nounwind
  store i32 0, ptr %i
  br label %test
test:
  %old = load i32, ptr %i
  %again = icmp slt i32 %old, %n
  br i1 %again, label %body, label %done
body:
  call void @visit(i32 %old)
  br label %step
step:
  %new = add nsw i32 %old, 1
  store i32 %new, ptr %i
  br label %test
done:
  call void @llvm.lifetime.end.p0(ptr %i) nounwind
  ret void
}

declare void @visit(i32)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
