; RUN: pyopt -passes='inline<threshold=3>' -pass-remarks-missed=inline %s -o %t 2>&1 | filecheck %s
; RUN: not grep -F '.i ' %t

declare i32 @setjmp(ptr) returns_twice
declare void @barrier() convergent
declare void @other()
declare i32 @one(...)
declare i32 @two(...)
declare ptr @llvm.returnaddress(i32)

define void @marked() noinline {
  ret void
}
define weak void @weak() {
  ret void
}
define void @jumps() alwaysinline {
  %r = call i32 @setjmp(ptr null)
  ret void
}
define void @tail() {
  musttail call void @other()
  ret void
}
define ptr @labels() {
  br label %taken
taken:
  ret ptr blockaddress(@labels, %taken)
}
define void @syncs() {
  call void @barrier()
  ret void
}
define void @wide() "target-features"="+avx" {
  ret void
}
define void @foreign() personality ptr @two {
  ret void
}
define ptr @looks_up() {
  %r = call ptr @llvm.returnaddress(i32 0)
  ret ptr %r
}
define i32 @large(i32 %a) {
  %b = mul i32 %a, %a
  %c = mul i32 %b, %b
  %d = mul i32 %c, %c
  ret i32 %d
}
define void @empty() {
  ret void
}

define void @f() personality ptr @one {
; CHECK: 'marked' not inlined into 'f': it is 'noinline'
  call void @marked()
; CHECK: 'empty' not inlined into 'f': it is 'noinline'
  call void @empty() noinline
; CHECK: 'weak' not inlined into 'f': the linker may replace it
  call void @weak()
; CHECK: 'jumps' not inlined into 'f': it makes a 'returns_twice' call
  call void @jumps()
; CHECK: 'tail' not inlined into 'f': it makes a 'musttail' call
  call void @tail()
; CHECK: 'labels' not inlined into 'f': the address of one of its blocks is taken
  call ptr @labels()
; CHECK: 'syncs' not inlined into 'f': it makes a 'convergent' call
  call void @syncs()
; CHECK: 'wide' not inlined into 'f': it differs from the caller in the attribute 'target-features'
  call void @wide()
; CHECK: 'foreign' not inlined into 'f': its personality differs
  call void @foreign()
; CHECK: 'looks_up' not inlined into 'f': it calls the intrinsic 'llvm.returnaddress'
  call ptr @looks_up()
; CHECK: 'large' not inlined into 'f': it has 4 instructions, and the limit is 3
  call i32 @large(i32 1)
; CHECK: 'f' not inlined into 'f'
  call void @f()
; CHECK: 'empty' not inlined into 'f': the call is a 'musttail'
  musttail call void @empty()
  ret void
}
