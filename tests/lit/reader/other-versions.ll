; What belongs to an older or a newer LLVM is read and printed back, and never upgraded.
; RUN: grep -v '^;' %s | grep . > %t.expected
; RUN: pyopt -reprint %s | grep . | diff %t.expected -

; Constant expressions and a type that LLVM 15 had.
@a = global i8 select (i1 icmp ult (ptr @a, ptr @b), i8 zext (i1 true to i8), i8 2)
@b = global ptr getelementptr inbounds ({ i8 }, ptr @a, i32 0, inrange i32 0)
@c = global x86_mmx undef

; Attributes, kinds of node and fields that no LLVM has yet.
declare novel(1, two: 3) i8 @f(ptr shiny deep(a(b))) future
!0 = !DINovelty(kind: DW_NEW_one | DW_NEW_two, more: !0, note: "x")
