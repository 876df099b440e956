; The fields of debug nodes. A fault is a warning at the node's own line.
; RUN: pyopt -split-input-file -verify-diagnostics -disable-output %s

; Each field refers to nodes of certain kinds.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIDerivedType' cannot have a tuple as its 'baseType'}}
!1 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !{})

; -----
; So does each item of a list.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubroutineType' cannot have a constant or a string among its}}
!1 = !DISubroutineType(types: !{null, !"int"})

; -----
; Some fields cannot be left out.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIGenericSubrange' needs the field 'lowerBound'}}
!1 = !DIGenericSubrange(count: 4, stride: 1)

; -----
; Each kind of node has its own tags.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIBasicType' cannot have the tag DW_TAG_pointer_type}}
!1 = !DIBasicType(tag: DW_TAG_pointer_type)

; -----
; A method is called on an lvalue or on an rvalue.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubroutineType' cannot have both DIFlagLValueReference and}}
!1 = !DISubroutineType(flags: DIFlagLValueReference | DIFlagRValueReference, types: !{})

; -----
; A declaration has no code.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DILocation' cannot be in a subprogram that is only declared}}
!1 = !DILocation(scope: !DISubprogram(name: "f", spFlags: 0))

; -----
; A column is a place in a line.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DILexicalBlock' cannot have a column without a line}}
!1 = !DILexicalBlock(scope: !3, column: 1)
!llvm.dbg.cu = !{!2}
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!3 = distinct !DISubprogram(name: "f", unit: !2)

; -----
; The groups of key instructions are switched on for each function.
define void @f() !dbg !1 {
  ; expected-warning @+1 {{a '!DILocation' with an 'atomGroup' needs a subprogram with}}
  ret void, !dbg !DILocation(scope: !1, atomGroup: 1, atomRank: 1)
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
!1 = distinct !DISubprogram(name: "f", unit: !2)
!llvm.dbg.cu = !{!2}
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))

; -----
; A line is a place in a file.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubprogram' cannot have a line without a file}}
!1 = !DISubprogram(name: "f", line: 1, spFlags: 0)

; -----
; A definition belongs to a compile unit.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubprogram' that is a definition must be distinct and have a}}
!1 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition)

; -----
; A declaration is shared between units.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubprogram' that is a declaration cannot have a unit, a}}
!1 = !DISubprogram(name: "f", spFlags: 0, unit: !2)
!llvm.dbg.cu = !{!2}
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))

; -----
; A definition refers to its declaration.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubprogram' cannot have a definition as its 'declaration'}}
!1 = distinct !DISubprogram(name: "f", unit: !2, declaration: !1)
!llvm.dbg.cu = !{!2}
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))

; -----
; This is what cloning a subprogram and sharing its variables would give.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubprogram' cannot retain a '!DILocalVariable' of another function}}
!1 = distinct !DISubprogram(name: "clone", unit: !2, retainedNodes: !{!DILocalVariable(scope: !3)})
!llvm.dbg.cu = !{!2}
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!3 = distinct !DISubprogram(name: "f", unit: !2)

; -----
; A unit is named after its source file.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!llvm.dbg.cu = !{!1}
!2 = !DIFile(filename: "a.c", directory: "")
; expected-warning @+1 {{a '!DICompileUnit' must be distinct, and have a file with a name}}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "", directory: ""))

; -----
; Its list of enumerations holds nothing else.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!llvm.dbg.cu = !{!1}
!2 = !DIFile(filename: "a.c", directory: "")
; expected-warning @+1 {{a '!DICompileUnit' can have only enumerations among its 'enums'}}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, enums: !{!3})
!3 = !DICompositeType(tag: DW_TAG_structure_type)

; -----
; It retains declarations, since definitions are found through their functions.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!llvm.dbg.cu = !{!1}
!2 = !DIFile(filename: "a.c", directory: "")
; expected-warning @+1 {{a '!DICompileUnit' cannot have a definition among its 'retainedTypes'}}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, retainedTypes: !{!3})
!3 = distinct !DISubprogram(name: "f", unit: !1)

; -----
; An MD5 sum has 128 bits.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIFile' needs a checksum of 32 hexadecimal digits}}
!1 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "abc")

; -----
; Only an address is in an address space.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIDerivedType' can have an address space only as a pointer or a}}
!1 = !DIDerivedType(tag: DW_TAG_typedef, baseType: null, dwarfAddressSpace: 1)

; -----
; A variable counts as a type's member only if it is static.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIDerivedType' can be a variable only as a static member}}
!1 = !DIDerivedType(tag: DW_TAG_variable, baseType: null)

; -----
; A pointer to a member names the class.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIDerivedType' that points to a member needs a type as its}}
!1 = !DIDerivedType(tag: DW_TAG_ptr_to_member_type, baseType: null, extraData: i32 1)

; -----
; A set has one bit for each value of its base type.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIDerivedType' that is a set needs an enumeration or an integer as}}
!1 = !DIDerivedType(tag: DW_TAG_set_type, baseType: !DIBasicType(encoding: DW_ATE_float))

; -----
; An array has elements of some type.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DICompositeType' that is an array needs a 'baseType'}}
!1 = !DICompositeType(tag: DW_TAG_array_type)

; -----
; Fortran's descriptors are for arrays.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DICompositeType' can have 'rank' only as an array}}
!1 = !DICompositeType(tag: DW_TAG_structure_type, rank: 2)

; -----
; A discriminator picks a variant.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DICompositeType' can have a 'discriminator' only as a variant part}}
!1 = !DICompositeType(tag: DW_TAG_structure_type, discriminator: !2)
!2 = !DIDerivedType(tag: DW_TAG_member, baseType: null)

; -----
; There are no gaps among the members.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DICompositeType' cannot have null among its 'elements'}}
!1 = !DICompositeType(tag: DW_TAG_structure_type, elements: !{null})

; -----
; This bit once marked the variables of Apple's blocks.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DICompositeType' cannot have DIFlagReservedBit4, whose meaning is}}
!1 = !DICompositeType(tag: DW_TAG_structure_type, flags: DIFlagReservedBit4)

; -----
; A vector has one dimension.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DICompositeType' that is a vector needs exactly one subrange}}
!1 = !DICompositeType(tag: DW_TAG_array_type, baseType: !DIBasicType(), flags: DIFlagVector)

; -----
; One of the two follows from the other.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubrange' cannot have both a 'count' and an 'upperBound'}}
!1 = !DISubrange(count: 4, upperBound: 3)

; -----
; Only -1 stands for an unknown length.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DISubrange' cannot have a count below -1}}
!1 = !DISubrange(count: -2)

; -----
; A variable that is defined here has a known type.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIGlobalVariable' that is a definition needs a 'type'}}
!1 = distinct !DIGlobalVariable(name: "g", isDefinition: true)

; -----
; A module is imported by its name.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIModule' needs a name}}
!1 = !DIModule(scope: null, name: "")

; -----
; A macro is defined or undefined.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIMacro' must define or undefine}}
!1 = !DIMacro(type: DW_MACINFO_start_file, name: "M")

; -----
; An assignment is known by its identity alone.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{a '!DIAssignID' must be distinct}}
!1 = !DIAssignID()

; -----
; Not all of DWARF's operations can be used.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{an expression cannot have the operation DW_OP_call2}}
!1 = !DIExpression(DW_OP_call2)

; -----
; An operation is followed by its arguments.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{DW_OP_plus_uconst lacks an argument}}
!1 = !DIExpression(DW_OP_plus_uconst)

; -----
; This is what appending to an expression that has a fragment would give.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{DW_OP_LLVM_fragment must come last in an expression}}
!1 = !DIExpression(DW_OP_LLVM_fragment, 0, 8, DW_OP_deref)

; -----
; Nothing is computed after the value is final.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{only a fragment can follow DW_OP_stack_value}}
!1 = !DIExpression(DW_OP_stack_value, DW_OP_deref)

; -----
; The stack starts with one value.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{DW_OP_swap needs two values}}
!1 = !DIExpression(DW_OP_swap)

; -----
; An entry value is that of one register.
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!nodes = !{!1}
; expected-warning @+1 {{DW_OP_LLVM_entry_value must come first, and cover one operation}}
!1 = !DIExpression(DW_OP_LLVM_entry_value, 2)
