; Functions and calls that may not be specialized, each with the remark that says why.
; RUN: pyopt -passes=specialize -pass-remarks-missed=specialize %s -o %t 2>&1 | filecheck %s
; RUN: not grep specialized %t

@table = constant { ptr } { ptr @target }
declare void @target()
declare void @barrier() noduplicate

define weak void @weak(ptr %f) {
  call void %f()
  ret void
}

define void @optnone(ptr %f) noinline optnone {
  call void %f()
  ret void
}

define void @variadic(ptr %f, ...) {
  call void %f()
  ret void
}

define void @unique(ptr %f) {
  call void %f()
  call void @barrier()
  ret void
}

define ptr @labels(ptr %f) {
entry:
  call void %f()
  br label %taken
taken:
  ret ptr blockaddress(@labels, %taken)
}

define void @tail(ptr %f) {
  musttail call void %f(ptr null)
  ret void
}

define void @plain(ptr %f) {
  call void %f()
  ret void
}

define void @copied(ptr byval({ ptr }) %table) {
  store ptr null, ptr %table
  %f = load ptr, ptr %table
  call void %f()
  ret void
}

define i32 @pointless(i32 %a) {
  %r = add i32 %a, 1
  ret i32 %r
}

define void @main(ptr %unused) {
; CHECK: 'weak' not specialized: the linker may replace it
  call void @weak(ptr @target)
; CHECK: 'optnone' not specialized: it has the attribute 'optnone'
  call void @optnone(ptr @target)
; CHECK: 'variadic' not specialized: it takes a variable number of arguments
  call void (ptr, ...) @variadic(ptr @target)
; CHECK: 'unique' not specialized: it makes a 'noduplicate' call
  call void @unique(ptr @target)
; CHECK: 'labels' not specialized: the address of one of its blocks is taken
  call ptr @labels(ptr @target)
; CHECK: 'tail' not specialized: it makes a 'musttail' call
  call void @tail(ptr @target)
; CHECK: 'plain' not specialized: the call has another calling convention
  call fastcc void @plain(ptr @target)
  call i32 @plain(ptr @target)
  call void @copied(ptr byval({ ptr }) @table)
; CHECK: 'pointless' not specialized: its constant arguments decide no
  call i32 @pointless(i32 1)
; CHECK: 'plain' not specialized: the call is a 'musttail'
  musttail call void @plain(ptr @target)
  ret void
}
