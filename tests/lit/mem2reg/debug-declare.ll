; A declared variable gets a value record at each store and each new phi.
; RUN: pyopt -passes=mem2reg -Werror %s | filecheck %s

; CHECK:      entry:
; CHECK-NEXT:   #dbg_value(i32 1, !4, !DIExpression(), !5)
; CHECK-NEXT:   #dbg_value(ptr %p, !6, !DIExpression(DW_OP_plus_uconst, 8, DW_OP_deref), !5)
; CHECK-NEXT:   #dbg_value(i32 poison, !7, !DIExpression(), !5)
; CHECK-NEXT:   br i1
; CHECK:      then:
; CHECK-NEXT:   #dbg_value(i32 2, !4,
; CHECK:        %x.0 = phi
; CHECK-NEXT:   #dbg_value(i32 %x.0, !4,
; CHECK-NEXT:   #dbg_value(i32 3, !4,
; CHECK-NEXT:   ret i32 %x.0
define i32 @f(i1 %c, ptr %p) !dbg !3 {
entry:
  %x = alloca i32
  %frame = alloca ptr
  %array = alloca i32, i32 4
  #dbg_declare(ptr %x, !4, !DIExpression(), !5)
  #dbg_declare(ptr %frame, !6, !DIExpression(DW_OP_deref, DW_OP_plus_uconst, 8), !5)
  #dbg_declare(ptr %array, !7, !DIExpression(), !5)
  store i32 1, ptr %x
  store ptr %p, ptr %frame
  store i32 0, ptr %array
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  store i32 3, ptr %x
  ret i32 %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "f", unit: !0, file: !2, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocalVariable(name: "in_frame", scope: !3)
!7 = !DILocalVariable(name: "array", scope: !3)
