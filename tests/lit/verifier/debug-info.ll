; The links between code and its debug info. In the input a fault is a warning, since LLVM only
; drops the debug info. edits.ll has such faults made by a pass.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; A location leads to its function through the calls that it was inlined at.
define void @f() !dbg !2 {
  ret void, !dbg !DILocation(scope: !3, inlinedAt: !DILocation(scope: !2))
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "g", unit: !1)

; -----
; LLVM reads only the current format of debug info.
; expected-warning @+1 {{debug info needs the module flag "Debug Info Version" with the value 3}}
define void @f() !dbg !0 {
  ret void
}
!0 = distinct !DISubprogram(name: "f")

; -----
; This is what moving code to another function would give.
define void @f() !dbg !2 {
  ; expected-warning @+1 {{this location belongs to another function, 'g'}}
  ret void, !dbg !DILocation(scope: !3)
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "g", unit: !1)

; -----
; The locations that delimit a loop belong to the function too.
define void @f() !dbg !2 {
  br label %loop
loop:
  ; expected-warning @+1 {{this location belongs to another function, 'g'}}
  br label %loop, !llvm.loop !4
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "g", unit: !1)
!4 = distinct !{!4, !DILocation(scope: !3)}

; -----
; An instruction is described by a location.
define void @f() !dbg !2 {
  ; expected-warning @+1 {{a location must be a '!DILocation', not a '!DISubprogram'}}
  ret void, !dbg !2
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; A location is in a function, not merely in a file.
define void @f() !dbg !2 {
  ; expected-warning @+1 {{the scope here is not a subprogram, or a block in one}}
  ret void, !dbg !DILocation(scope: !1)
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; The inliner needs a location for the code that it brings in.
define void @f() !dbg !2 {
  ; expected-warning @+1 {{a call between two functions with debug info needs a '!dbg' location}}
  call void @f()
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; A function is described by a subprogram.
; expected-warning @+1 {{this '!dbg' must be a '!DISubprogram', not a '!DICompileUnit'}}
define void @f() !dbg !1 {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; The subprogram of a definition is its own.
; expected-warning @+1 {{a definition must have one distinct subprogram}}
define void @f() !dbg !DISubprogram(name: "f", spFlags: 0) {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; This is what cloning a function and sharing its metadata would give.
define void @f() !dbg !2 {
  ret void
}
; expected-warning @+1 {{this subprogram describes '@f' too}}
define void @clone() !dbg !2 {
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; This is what dropping a body and keeping its subprogram would give.
; expected-warning @+1 {{a declaration cannot have a distinct subprogram}}
declare !dbg !2 void @f()
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; A variable is described together with an expression.
; expected-warning @+1 {{this '!dbg' must be a '!DIGlobalVariableExpression', not a}}
@g = global i8 0, !dbg !2
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; The back end finds the units through their list.
define void @f() !dbg !2 {
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
; expected-warning @+1 {{a '!DICompileUnit' must be listed in '!llvm.dbg.cu'}}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; The list holds nothing else.
!llvm.module.flags = !{!0}
; expected-warning @+1 {{'!llvm.dbg.cu' can only list compile units}}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!llvm.dbg.cu = !{!2}

; -----
; The lists of old formats are gone.
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
; expected-warning @+1 {{LLVM does not know the debug list '!llvm.dbg.sp'}}
!llvm.dbg.sp = !{!2}

; -----
; A record is about a variable.
define void @f(i32 %x) !dbg !2 {
  ; expected-warning @+1 {{the variable of '#dbg_value' cannot be a '!DISubprogram'}}
  #dbg_value(i32 %x, !2, !DIExpression(), !5)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; The phis of a block happen at once, so there is no place between them.
define void @f() !dbg !2 {
entry:
  br label %next
next:
  ; expected-warning @+1 {{a debug record cannot come before a phi}}
  #dbg_value(i32 0, !4, !DIExpression(), !5)
  %x = phi i32 [ 0, %entry ]
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; A variable is only visible in its own function.
define void @f(i32 %x) !dbg !2 {
  ; expected-warning @+1 {{the variable and the location of this record are in different functions}}
  #dbg_value(i32 %x, !4, !DIExpression(), !DILocation(scope: !3))
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "g", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; A call in the older form needs its location too.
define void @f(i32 %x) !dbg !2 {
  ; expected-warning @+1 {{a call of llvm.dbg.value needs a '!dbg' location}}
  call void @llvm.dbg.value(metadata i32 %x, metadata !4, metadata !DIExpression())
  ret void
}
declare void @llvm.dbg.value(metadata, metadata, metadata)
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; This is what promoting a slot and keeping its record would give.
define void @f(float %x) !dbg !2 {
  ; expected-warning @+1 {{'#dbg_declare' needs an address}}
  #dbg_declare(float %x, !4, !DIExpression(), !5)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; A parameter has one name.
define void @f(i32 %x) !dbg !2 {
  #dbg_value(i32 %x, !4, !DIExpression(), !5)
  ; expected-warning @+1 {{two variables describe parameter 1}}
  #dbg_value(i32 %x, !DILocalVariable(name: "y", arg: 1, scope: !2), !DIExpression(), !5)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; Entry values are for the back end, which knows the registers.
define void @f(i32 %x) !dbg !2 {
  ; expected-warning @+1 {{only a 'swiftasync' parameter can have an entry value}}
  #dbg_value(i32 %x, !4, !DIExpression(DW_OP_LLVM_entry_value, 1), !5)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; A fragment lies inside its variable.
define void @f(i32 %x) !dbg !2 {
  ; expected-warning @+1 {{this fragment goes beyond its variable, which has 32 bits}}
  #dbg_value(i32 %x, !4, !DIExpression(DW_OP_LLVM_fragment, 16, 32), !5)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; It is a proper part of it.
define void @f(i32 %x) !dbg !2 {
  ; expected-warning @+1 {{a fragment cannot be the whole of its variable}}
  #dbg_value(i32 %x, !4, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !5)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; An assignment is a store.
define void @f(ptr %p) !dbg !2 {
  ; expected-warning @+1 {{'!DIAssignID' cannot be attached to 'load'}}
  %v = load i8, ptr %p, !DIAssignID !3
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DIAssignID()

; -----
; This is what copying a store and sharing its ID would give.
define void @f(ptr %p) !dbg !2 {
  store i32 0, ptr %p, !DIAssignID !3
  #dbg_assign(i32 0, !4, !DIExpression(), !3, ptr %p, !DIExpression(), !5)
  ret void
}
define void @copy(ptr %p) {
  ; expected-warning @+1 {{this '!DIAssignID' is used in another function too}}
  store i32 0, ptr %p, !DIAssignID !3
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DIAssignID()
!4 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !DIBasicType(size: 32))
!5 = !DILocation(scope: !2)

; -----
; A location in other metadata would not be updated by the inliner.
define void @f() !dbg !2 {
  ; expected-warning @+1 {{'!mine' cannot hold a location}}
  ret void, !mine !{!DILocation(scope: !2)}
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
