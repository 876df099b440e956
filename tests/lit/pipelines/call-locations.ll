; RUN: pyopt -passes=instsimplify %s | filecheck %s --check-prefixes=TABLE,LINE
; RUN: pyopt -passes=sccp %s | filecheck %s --check-prefixes=TABLE,LINE
; RUN: pyopt -passes=early-cse %s | filecheck %s --check-prefixes=TABLE,LINE
; RUN: pyopt -passes=specialize %s | filecheck %s --check-prefixes=TABLE,LINE
; RUN: pyopt -passes=sroa %s | filecheck %s --check-prefixes=SLOT,LINE
; RUN: pyopt -passes=mem2reg %s | filecheck %s --check-prefixes=SLOT,LINE
; RUN: pyopt -passes=simplifycfg %s | filecheck %s --check-prefixes=PHI,LINE
; RUN: pyopt -passes=inline %s | filecheck %s --check-prefixes=INLINE,LINE
; RUN: pyopt -load-pass-plugin=%S/Inputs/make_direct.py -passes=direct %s | filecheck %s --check-prefixes=TABLE,LINE
; RUN: pyopt -load-pass-plugin=%S/Inputs/make_direct.py -passes=direct-everywhere %s | filecheck %s --check-prefixes=TABLE,LINE
; RUN: pyopt -load-pass-plugin=%S/Inputs/make_direct.py -passes=direct-from-afar %s | filecheck %s --check-prefixes=TABLE,LINE

; A call that becomes direct needs a location, or LLVM discards the module's debug info.
@table = constant ptr @target

define void @target(i32 %tag) noinline !dbg !4 {
  ret void
}

define ptr @apply(ptr %f) !dbg !5 {
  call void %f(i32 0)
  ret ptr %f
}

; TABLE:  call void @target(i32 1), !dbg
; SLOT:   call void @target(i32 2), !dbg
; PHI:    call void @target(i32 3), !dbg
; INLINE: call void @target(i32 0), !dbg
; INLINE: call void @target(i32 4), !dbg
; LINE:   !DILocation(line: 0, scope:
define void @main() !dbg !6 {
entry:
  %slot = alloca ptr
  %loaded = load ptr, ptr @table
  call void %loaded(i32 1)
  store ptr @target, ptr %slot
  %spilled = load ptr, ptr %slot
  call void %spilled(i32 2)
  br label %next
next:
  %merged = phi ptr [ @target, %entry ]
  call void %merged(i32 3)
  %returned = call ptr @apply(ptr @target), !dbg !7
  call void %returned(i32 4)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "target", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "apply", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "main", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocation(line: 1, scope: !6)
