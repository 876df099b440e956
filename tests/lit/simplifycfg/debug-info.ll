; An instruction that now runs on both sides of a branch loses its line. What its side said about a
; variable held on that side only, so the variable becomes unknown.
; RUN: pyopt -passes=simplifycfg %s | filecheck %s

; CHECK:      #dbg_value(i32 poison,
; CHECK-NEXT: %more = add i32 %x, 1{{$}}
; CHECK-NEXT: %r = select i1 %c, i32 %more, i32 %x
define i32 @f(i1 %c, i32 %x) !dbg !3 {
entry:
  br i1 %c, label %then, label %join
then:
  %more = add i32 %x, 1, !dbg !6
    #dbg_value(i32 %more, !5, !DIExpression(), !6)
  br label %join
join:
  %r = phi i32 [ %more, %then ], [ %x, %entry ]
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3)
!6 = !DILocation(line: 2, scope: !3)
