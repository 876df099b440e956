@g = global i32 0, !dbg !20

define void @f(i32 %a, ptr %p) !dbg !4 {
  %slot = alloca i32, align 4, !DIAssignID !11
    #dbg_assign(i1 poison, !7, !DIExpression(), !11, ptr %slot, !DIExpression(), !9)
    #dbg_declare(ptr %p, !8, !DIExpression(DW_OP_plus_uconst, 18446744073709551615), !9)
    #dbg_value(!DIArgList(i32 %a, i32 %later), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !9)
    #dbg_value(!{}, !7, !DIExpression(), !DILocation(line: 2, scope: !4))
    #dbg_value(ptr @g, !8, !DIExpression(), !9)
    #dbg_label(!10, !9)
  %later = add i32 %a, 1, !dbg !9, !odd\20kind !{!"inline", !{ptr @g}}
  ret void, !dbg !DILocation(line: 3, column: 1, scope: !4)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!twice = !{!12}
!twice = !{!13, !30, !31, !32, !33}
!\31st = !{!DIExpression()}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "a;b !9 \22c\22", isOptimized: true, emissionKind: FullDebug, globals: !{!20})
!1 = !DIFile(filename: "a.c", directory: "C:\5Cdir", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 1, type: !5, flags: DIFlagPrototyped | DIFlagNoReturn, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null, !6})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocalVariable(name: "a", arg: 1, scope: !4, type: !6)
!8 = !DILocalVariable(name: "b", scope: !4, type: !6)
!9 = !DILocation(line: 1, column: 2, scope: !4)
!10 = !DILabel(scope: !4, name: "here", file: !1, line: 2)
!11 = distinct !DIAssignID()
!12 = !{ null , ptr @f, x86_fp80 0xK3FFF8000000000000000, { i8 } { i8 1 }, !"two
lines" }
!13 = distinct !{!13, !12}
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "g", scope: !0, type: !6, isLocal: false, isDefinition: true)
!30 = !GenericDINode(tag: DW_TAG_entry_point, header: "h\00", operands: {!6, null, !"s"})
!31 = !DISubrange(count: -1, lowerBound: !DIExpression(DW_OP_constu, 1))
!32 = !DITemplateValueParameter(name: "N", type: !6, value: ptr @g)
!33 = !DIEnumerator(name: "big", value: 340282366920938463463374607431768211455, isUnsigned: true)
