; Convergence tokens, and metadata that may not be lost, keep blocks and branches apart.
; RUN: pyopt -passes=simplifycfg -pass-remarks-missed=simplifycfg %s 2>%t | filecheck %s
; RUN: filecheck %s --check-prefix=REMARK < %t

declare token @llvm.experimental.convergence.anchor()
declare token @llvm.experimental.convergence.loop()
declare void @barrier() convergent

; A loop token must be the first convergent operation of its block, even once the loop is gone.
; CHECK-LABEL: @heart(
; CHECK:       body:
; CHECK-NEXT:    %inner = call token @llvm.experimental.convergence.loop()
; CHECK-NEXT:    call void @barrier()
; CHECK-NEXT:    ret void
define void @heart() {
entry:
  %outer = call token @llvm.experimental.convergence.anchor()
  br label %body
body:
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  call void @barrier() [ "convergencectrl"(token %inner) ]
  br i1 true, label %exit, label %body
exit:
  ret void
}

; CHECK-LABEL: @unknown(
; CHECK:         phi i32
; REMARK: a branch is not turned into selects, because of its 'add': it has the unknown metadata '!made.up'
define i32 @unknown(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1, !made.up !{}
  br label %join
join:
  %r = phi i32 [ %y, %then ], [ %x, %entry ]
  ret i32 %r
}

; HLSL's [branch] asks for a real branch.
; CHECK-LABEL: @hinted(
; CHECK:         phi i32
define i32 @hinted(i1 %c) {
entry:
  br i1 %c, label %then, label %join, !hlsl.controlflow.hint !{!"hlsl.controlflow.hint", i32 1}
then:
  br label %join
join:
  %r = phi i32 [ 1, %then ], [ 2, %entry ]
  ret i32 %r
}

; A sanitizer's own arithmetic stays marked as such when it moves.
; CHECK-LABEL: @kept(
; CHECK:         %y = add i32 %x, 1, !nosanitize
; CHECK-NEXT:    select
define i32 @kept(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1, !nosanitize !{}
  br label %join
join:
  %r = phi i32 [ %y, %then ], [ %x, %entry ]
  ret i32 %r
}
