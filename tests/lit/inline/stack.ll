; RUN: pyopt -passes=inline %s | filecheck %s
; RUN: pyopt -passes=inline -preserve-text %s | pyopt | filecheck %s

declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)

define internal void @by_value(ptr byval({ i32, i32 }) align 16 %p) {
  store i32 1, ptr %p
  ret void
}

define internal void @fixed() {
  %a = alloca i32
  call void @use(ptr %a)
  ret void
}

define internal void @dynamic(i32 %n) alwaysinline {
  %v = alloca i8, i32 %n
  call void @use(ptr %v)
  ret void
}

define internal void @forward(ptr %p) {
  tail call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: define void @f(
; CHECK-NEXT:  entry:
; CHECK-DAG:     %p.i = alloca { i32, i32 }, align 16
; CHECK-DAG:     %a.i = alloca i32
; CHECK:       loop:
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr %p.i)
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 16 %p.i, ptr align 16 %q, i64 8, i1 false)
; CHECK-NEXT:    store i32 1, ptr %p.i
; CHECK-NEXT:    call void @llvm.lifetime.end.p0(ptr %p.i)
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr %a.i)
; CHECK-NEXT:    call void @use(ptr %a.i)
; CHECK-NEXT:    call void @llvm.lifetime.end.p0(ptr %a.i)
; CHECK-NEXT:    %stack = call ptr @llvm.stacksave()
; CHECK-NEXT:    %v.i = alloca i8, i32 %n
; CHECK-NEXT:    call void @use(ptr %v.i)
; CHECK-NEXT:    call void @llvm.stackrestore(ptr %stack)
; CHECK-NEXT:  {{^}}  call void @use(ptr %own)
; CHECK-NEXT:    tail call void @use(ptr %q)
define void @f(ptr %q, i32 %n) {
entry:
  %own = alloca i32
  br label %loop
loop:
  call void @by_value(ptr byval({ i32, i32 }) align 16 %q)
  call void @fixed()
  call void @dynamic(i32 %n)
  call void @forward(ptr %own)
  tail call void @forward(ptr %q)
  br label %loop
}
