; What the tables do not know, or know to be unsafe, is left alone with a remark.
; RUN: pyopt -passes=inline -pass-remarks-missed=inline %s -o %t 2>&1 | filecheck %s
; RUN: grep -c 'call void @callee' %t | grep -x 8

declare void @llvm.made.up()

define void @callee.attribute() "made-up" { ret void }
define void @callee.parameter(i32 "made-up" %x) { ret void }
define void @callee.metadata() !made.up !{} { ret void }
define void @callee.plain() { ret void }
define void @callee.intrinsic() {
  call void @llvm.made.up()
  ret void
}

define void @f() {
  ; CHECK: 'callee.attribute' not inlined into 'f': it has the unknown attribute 'made-up'
  call void @callee.attribute()
  ; CHECK: 'callee.parameter' not inlined into 'f': it has the unknown attribute 'made-up'
  call void @callee.parameter(i32 0)
  ; CHECK: 'callee.metadata' not inlined into 'f': it has the unknown metadata '!made.up'
  call void @callee.metadata()
  ; CHECK: 'callee.intrinsic' not inlined into 'f': it calls the unknown intrinsic 'llvm.made.up'
  call void @callee.intrinsic()
  ; CHECK: 'callee.plain' not inlined into 'f': the call has the unknown attribute 'made-up'
  call void @callee.plain() "made-up"
  ; CHECK: 'callee.plain' not inlined into 'f': the call has the unknown metadata '!made.up'
  call void @callee.plain(), !made.up !{}
  ret void
}

; CHECK: 'callee.plain' not inlined into 'odd': the caller has the unknown attribute 'made-up'
define void @odd() "made-up" {
  call void @callee.plain()
  ret void
}

; Equal attributes do not make it safe: each of the two owns a ZT0 register of its own.
define void @callee.zt0() "aarch64_new_zt0" { ret void }

; CHECK: 'callee.zt0' not inlined into 'zt0': it has the attribute 'aarch64_new_zt0'
define void @zt0() "aarch64_new_zt0" {
  call void @callee.zt0()
  ret void
}
