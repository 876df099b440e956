; LLVM's remarks are picked and written as pyopt's are.
; RUN: %pyopt %s '-passes=llvm(inline)' -pass-remarks-missed=inl -pass-remarks-output=%t.yaml \
; RUN:   -disable-output 2>&1 | filecheck %s
; RUN: filecheck %s --check-prefix=YAML < %t.yaml

; CHECK-NOT: small
; CHECK: remark: 'it's never' not inlined into 'caller'

; YAML:      --- !Passed
; YAML-NEXT: Pass: 'inline'
; YAML-NEXT: Name: Inlined
; YAML:      --- !Missed

define void @small() {
  ret void
}

define void @"it's never"() noinline {
  ret void
}

define void @caller() {
  call void @small()
  call void @"it's never"()
  ret void
}
