; A clone leaves behind what belongs to the original symbol, and what is unknown is not cloned.
; RUN: pyopt -passes=specialize -pass-remarks-missed=specialize %s 2>%t | filecheck %s
; RUN: filecheck %s --check-prefix=REMARK < %t

declare void @action()
declare void @llvm.made.up()

define void @gateway(ptr %f) nounwind "cmse_nonsecure_entry" "wasm-export-name"="g" !type !{i64 0, !"t"} {
  call void %f()
  ret void
}

define void @handler(ptr %f) "interrupt"="IRQ" {
  call void %f()
  ret void
}

define void @odd(ptr %f) "made-up" {
  call void %f()
  ret void
}

define void @odd_body(ptr %f) {
  call void @llvm.made.up()
  call void %f()
  ret void
}

; CHECK: define internal void @gateway.specialized.1() nounwind {
; CHECK-NOT: define
; REMARK: 'handler' not specialized: it has the attribute 'interrupt'
; REMARK: 'odd' not specialized: it has the unknown attribute 'made-up'
; REMARK: 'odd_body' not specialized: it calls the unknown intrinsic 'llvm.made.up'
define void @main() {
  call void @gateway(ptr @action)
  call void @handler(ptr @action)
  call void @odd(ptr @action)
  call void @odd_body(ptr @action)
  ret void
}
