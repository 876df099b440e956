"""The cloning utility, the metadata of inlined code, and the call graph."""

import ctypes

import pytest
import support

import pyopt
from pyopt.analysis.direct_calls import call_graph
from pyopt.diagnostics import IRError
from pyopt.ir import I32, PTR, ConstantInt, FunctionType
from pyopt.ir.clone import clone_function
from pyopt.transforms.inlining.splice import inline_call

SUBTRACT = "define i32 @f(i32 signext %a, i32 %b) {\n %r = sub i32 %a, %b\n ret i32 %r\n}"
ANNOTATED = """
declare void @llvm.experimental.noalias.scope.decl(metadata)
define void @g(ptr %p, i1 %c) !dbg !3 {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !20)
  br label %loop
loop:
  store i8 0, ptr %p, !dbg !5, !alias.scope !20, !DIAssignID !6, !llvm.access.group !12
  #dbg_assign(i8 0, !4, !DIExpression(), !6, ptr %p, !DIExpression(), !5)
  br i1 %c, label %loop, label %exit, !llvm.loop !10
exit:
  ret void
}
define void @f(ptr %p) !dbg !7 {
  call void @g(ptr %p, i1 false), !dbg !8
  call void @g(ptr %p, i1 false), !dbg !8
  ret void
}
define void @bare(ptr %p) {
  call void @g(ptr %p, i1 false)
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "g", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3, type: !DIBasicType(name: "char", size: 8))
!5 = !DILocation(line: 2, scope: !3)
!6 = distinct !DIAssignID()
!7 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!8 = !DILocation(line: 9, scope: !7)
!10 = distinct !{!10, !5, !11}
!11 = !{!"llvm.loop.parallel_accesses", !12}
!12 = distinct !{}
!20 = !{!21}
!21 = distinct !{!21, !22}
!22 = distinct !{!22}
"""


def identities(store):
    """The nodes that must be this copy's own, once their links are checked."""
    nodes, branch = store.metadata, store.next
    loop, (scope,) = branch.metadata["llvm.loop"], nodes["alias.scope"].elements
    assert loop.elements[:2] == (loop, store.debug_loc)
    assert loop.elements[2].elements[1] is nodes["llvm.access.group"]
    assert branch.debug_records[0].metadata["id"] is nodes["DIAssignID"]
    assert scope.elements[0] is scope
    declared = [call.arguments[0] for call in store.function.find("call") if call.intrinsic]
    assert nodes["alias.scope"] in declared
    return {loop, *scope.elements, nodes["llvm.access.group"], nodes["DIAssignID"], store.debug_loc}


def test_a_bound_parameter_is_dropped():
    module = pyopt.parse(SUBTRACT)
    bound = {0: ConstantInt(I32, 10)}
    clone_function(module.get_function("f"), "g", bound=bound, linkage="external")
    assert support.jit(module, "g", ctypes.c_int, ctypes.c_int)(3) == 7


def test_parameters_move_with_their_attributes():
    module, copies = pyopt.parse(SUBTRACT), {}
    function, type = module.get_function("f"), FunctionType(I32, (I32, PTR, I32))
    clone = clone_function(function, "g", type=type, positions=(2, 0), value_map=copies)
    assert str(clone).startswith("define internal i32 @g(i32 %b, ptr %0, i32 signext %a)")
    assert copies[function.entry.instructions[0]].operands == clone.arguments[::-2]
    with pytest.raises(IRError, match="no place"):
        clone_function(function, "h", type=type)


def test_a_taken_block_address_is_refused():
    module = pyopt.parse("define ptr @f() {\n br label %a\na:\n ret ptr blockaddress(@f, %a)\n}")
    with pytest.raises(IRError, match="address"):
        clone_function(module.get_function("f"), "g")
    assert len(module.functions) == 1


def test_a_clone_has_metadata_of_its_own():
    module = pyopt.parse(ANNOTATED)
    original = module.get_function("g")
    clone = clone_function(original, "h")
    support.llvm_module(module)
    (old,), (new,) = original.find("store"), clone.find("store")
    assert identities(old).isdisjoint(identities(new))
    variables = [store.next.debug_records[0].variable.fields for store in (old, new)]
    assert variables[1]["scope"] is clone.subprogram is not original.subprogram
    assert variables[1]["type"] is variables[0]["type"]


def test_each_inlined_copy_has_metadata_of_its_own():
    module = pyopt.parse(ANNOTATED)
    caller = module.get_function("f")
    assert all(map(inline_call, caller.find("call")))
    support.llvm_module(module)
    first, second = caller.find("store")
    assert identities(first).isdisjoint(identities(second))
    sites = [store.debug_loc.fields["inlinedAt"] for store in (first, second)]
    assert sites[0] is not sites[1]
    assert all(site.is_distinct and site.fields["line"] == 9 for site in sites)
    assert first.debug_loc.fields["scope"] is module.get_function("g").subprogram


def test_a_caller_without_debug_info_gets_none():
    module = pyopt.parse(ANNOTATED)
    caller = module.get_function("bare")
    assert inline_call(caller.find("call")[0])
    support.llvm_module(module)
    assert "dbg" not in str(caller)


def test_a_long_chain_of_scopes():
    blocks = "".join(
        f"!{n + 1} = distinct !DILexicalBlock(scope: !{n})\n" for n in range(100, 3100)
    )
    text = ANNOTATED.replace("line: 2, scope: !3", "line: 2, scope: !3100")
    module = pyopt.parse(f"{text}!100 = distinct !DILexicalBlock(scope: !3)\n{blocks}")
    clone = clone_function(module.get_function("g"), "h")
    scope = clone.find("store")[0].debug_loc
    while scope.kind != "DISubprogram":
        scope = scope.fields["scope"]
    assert scope is clone.subprogram


def calling(edges):
    return pyopt.parse(
        "".join(
            f"define void @{name}() {{\n"
            + "".join(f" call void @{callee}()\n" for callee in callees)
            + " ret void\n}\n"
            for name, callees in edges.items()
        )
    )


def test_callees_come_first():
    graph = call_graph(calling({"a": "bd", "b": "c", "c": "bd", "d": "", "e": "ea"}))
    groups = ["".join(sorted(each.name for each in group)) for group in graph.components]
    assert groups == ["d", "bc", "a", "e"]
    assert {each.name for each in graph.bottom_up if graph.is_recursive(each)} == set("bce")
    assert [each.name for each in graph.callers[graph.bottom_up[0]]] == ["a", "c"]


def test_a_constant_is_followed_down_a_long_chain():
    depth = 1200
    chain = "".join(
        f"define internal void @f{n}(ptr %p) {{\n call void @f{n + 1}(ptr %p)\n ret void\n}}\n"
        for n in range(depth)
    )
    text = f"""{chain}
        declare void @target()
        define internal void @f{depth}(ptr %p) {{\n call void %p()\n ret void\n}}
        define void @main() {{\n call void @f0(ptr @target)\n ret void\n}}"""
    assert "@main() {\n  call void @target()\n" in support.optimize(text, "specialize,inline")
