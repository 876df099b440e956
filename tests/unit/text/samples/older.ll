; Typed pointers, and debug intrinsics in place of records.
%node = type { %node*, i32 (i8*, ...)*, void ()* (i1)* }

@head = global %node zeroinitializer
@bytes = global i8* bitcast (%node* @head to i8*)
@far = global i32 addrspace(1)** null

define i8* @f(%node* %n) !dbg !3 {
  %next = getelementptr %node, %node* %n, i64 0, i32 0
  call void @llvm.dbg.value(metadata %node** %next, metadata !5, metadata !DIExpression()), !dbg !6
  tail call void @llvm.dbg.declare(metadata !{}, metadata !5, metadata !DIExpression()) #0, !dbg !6
  %cast = bitcast %node** %next to i8*
  ret i8* %cast
}

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)

attributes #0 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "n", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
