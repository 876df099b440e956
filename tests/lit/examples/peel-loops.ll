; RUN: pyopt -load-pass-plugin=%examples/peel_loops.py -passes=peel-loops %s | filecheck %s

declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @barrier() convergent

; The copy has its own debug record and its own `noalias` scope, and only the loop keeps its ID.
; CHECK-LABEL: @sum(
; CHECK:       loop:
; CHECK-NEXT:    %i = phi i32 [ %next, %loop ], [ %next.peel, %loop.peel ]
; CHECK:         scope.decl(metadata [[OLD:![0-9]+]])
; CHECK:         br i1 %more, label %loop, label %end, !llvm.loop
; CHECK:       loop.peel:
; CHECK-NEXT:    %i.peel = phi i32 [ 0, %entry ]
; CHECK-NEXT:    #dbg_value(i32 %i.peel,
; CHECK-NOT:     metadata [[OLD]])
; CHECK:         load i32, ptr %p, !alias.scope
; CHECK-NOT:     [[OLD]]
; CHECK:         br i1 %more.peel, label %loop, label %end{{$}}
; CHECK:       end:
; CHECK-NEXT:    [[NEXT:%.*]] = phi i32 [ %next, %loop ], [ %next.peel, %loop.peel ]
; A value that only a debug record uses gets no phi.
; CHECK-NEXT:    #dbg_value(i32 poison,
; CHECK-NEXT:    #dbg_value(i32 [[NEXT]],
; CHECK-NEXT:    ret i32 [[NEXT]]
define i32 @sum(ptr %p) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_value(i32 %i, !4, !DIExpression(), !5)
  call void @llvm.experimental.noalias.scope.decl(metadata !6)
  %step = load i32, ptr %p, !alias.scope !6
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %end, !llvm.loop !9
end:
    #dbg_value(i32 %i, !4, !DIExpression(), !5)
    #dbg_value(i32 %next, !4, !DIExpression(), !5)
  ret i32 %next
}

; Threads must meet at one and the same barrier.
; CHECK-LABEL: @convergent(
; CHECK-NOT:   .peel
define void @convergent() convergent {
entry:
  br label %loop
loop:
  call void @barrier()
  br label %loop
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "sum", spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "i", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !{!7}
!7 = distinct !{!7, !8}
!8 = distinct !{!8}
!9 = distinct !{!9}
