; The flags for the target apply once, whoever's passes follow.
; RUN: %pyopt %s -mtriple=x86_64-unknown-linux-gnu -mcpu=znver1 -mattr=+avx2 -passes=dce,gvn,dce,gvn \
; RUN:   | filecheck %s --check-prefix=TARGET
; TARGET: target datalayout = "e-m:e
; TARGET: target triple = "x86_64-unknown-linux-gnu"
; TARGET: "target-cpu"="znver1" "target-features"="+avx2" }

; RUN: %pyopt %s -strip-debug | filecheck %s --check-prefix=STRIPPED
; STRIPPED: define void @f() {
; STRIPPED-NOT: !DI

; RUN: %pyopt %s -passes=forceattrs -Xopt=-force-attribute=f:cold | filecheck %s --check-prefix=FORCED
; FORCED: attributes #0 = { cold }
; RUN: %pyopt %s -passes=dce -Xopt=-force-attribute=f:cold 2>&1 | filecheck %s --check-prefix=UNUSED
; UNUSED: warning: -Xopt is ignored

; LLVM would drop these comments, but its verifier leaves the text alone.
; RUN: not %pyopt %s -preserve-text -passes=gvn 2>&1 | filecheck %s --check-prefix=REFUSED
; REFUSED: error: 'gvn' runs in LLVM, which would drop the comments
; RUN: %pyopt %s -preserve-text '-passes=llvm(verify)' -print-after-all | diff - %s

; RUN: not %pyopt %s -passes=instcombin 2>&1 | filecheck %s --check-prefix=TYPO
; TYPO: unknown pass 'instcombin'; did you mean 'instcombine'?
; RUN: not %pyopt %s '-passes=early-cse<no-such-option>' 2>&1 | filecheck %s --check-prefix=NAMESAKE
; NAMESAKE: note: 'early-cse' is pyopt's pass; for LLVM's, write llvm(early-cse<no-such-option>)
; RUN: not %pyopt %s '-passes=gvn<nope>' 2>&1 | filecheck %s --check-prefix=OPTION
; OPTION: in pass 'gvn': invalid GVN pass parameter 'nope'

; RUN: %pyopt %s -emit-bitcode | %pyopt | filecheck %s --check-prefix=BITCODE
; BITCODE: define void @f() !dbg
; RUN: %pyopt %s -o %t.bc 2>&1 | filecheck %s --check-prefix=TEXT
; TEXT: warning: this file gets text, despite its name; for bitcode, add -emit-bitcode

define void @f() !dbg !3 {
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
