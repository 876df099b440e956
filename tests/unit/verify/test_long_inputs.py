"""The metadata that a long input came with is taken on trust, but not what a pass does to it."""

import pytest

import pyopt
from pyopt.ir import MDNode
from pyopt.verify.verifier import MOST_LINES_CHECKED_IN_FULL

MODULE = """
define i32 @f(ptr %p) !dbg !2 {
  %v = load i32, ptr %p, !dbg !4, !tbaa !7
  %w = add i32 %v, 0, !dbg !4
  ret i32 %w, !dbg RETURN
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!2 = distinct !DISubprogram(name: "f", unit: !1)
!3 = distinct !DISubprogram(name: "other", unit: !1)
!4 = !DILocation(line: 1, scope: !3, inlinedAt: !8)
!5 = !DILocation(line: 2, scope: !3)
!6 = !{!"int", !{!"root"}}
!7 = !{!6, !6, i64 OFFSET}
!8 = distinct !DILocation(line: 3, column: 1, scope: !9)
!9 = distinct !DILexicalBlock(scope: !2)
"""


def long_module(location="!4", offset="0", text=MODULE):
    text = text.replace("RETURN", location).replace("OFFSET", offset)
    return pyopt.parse(text + "\n" * MOST_LINES_CHECKED_IN_FULL, "long.ll")


def built_nodes(module):
    return {node._number for node in module._source.nodes.values() if node._load is None}


def test_locations_are_followed_without_building_them():
    module = long_module()
    pyopt.run_passes(module, "instsimplify")
    assert "ret i32 %v" in str(module)
    assert built_nodes(module) == {0, 1}


def test_a_thorough_check_finds_what_the_input_came_with():
    module = long_module(location="!5")
    assert pyopt.verify_module(module) == []
    (warning,) = pyopt.verify_module(module, thorough=True)
    assert (warning.severity, warning.location.line) == ("warning", 5)
    assert "another function" in warning.message


def test_a_pass_is_not_blamed_for_a_location_that_it_inherited():
    module = long_module(location="!5")
    pyopt.run_passes(module, "instsimplify")
    assert "ret i32 %v, !dbg !5" in str(module)


def test_a_pass_is_not_blamed_for_a_tag_that_it_inherited():
    @pyopt.function_pass("realign")
    def realign(function):
        function.find("load")[0].align = 8

    with pytest.raises(pyopt.PyoptError) as caught:
        pyopt.run_passes(long_module(offset="4"), "realign")
    assert str(caught.value).startswith("long.ll:3:3: error: the offset of a '!tbaa' tag")


def test_a_location_of_the_input_cannot_be_put_in_another_function():
    module = long_module()
    module.get_function("f").entry.terminator.debug_loc = module._source.nodes.node(5)
    with pytest.raises(pyopt.PyoptError, match="belongs to another function"):
        pyopt.verify_module(module)


def test_a_new_subprogram_must_fit_the_old_locations():
    module = long_module()
    function = module.get_function("f")
    fields = function.subprogram.fields
    function.metadata["dbg"] = MDNode(kind="DISubprogram", fields=fields, distinct=True)
    with pytest.raises(pyopt.PyoptError, match="belongs to another function"):
        pyopt.verify_module(module)


def test_an_edited_scope_is_followed_again():
    module = long_module()
    nodes = module._source.nodes
    nodes.node(9).set_field("scope", nodes.node(3))
    with pytest.raises(pyopt.PyoptError, match="belongs to another function"):
        pyopt.verify_module(module)


def test_an_edited_tag_is_checked_again():
    module = long_module()
    tag = module.get_function("f").find("load")[0].metadata["tbaa"]
    tag.elements = tag.elements[:2]
    with pytest.raises(pyopt.PyoptError, match="must be an access tag"):
        pyopt.verify_module(module)


@pytest.mark.parametrize(
    "fields",
    [
        "inlinedAt: !8, line: 1, scope: !3",
        "scope: !3, line: 1, inlinedAt: !8",
        "scope:!3,inlinedAt:!8",
    ],
)
def test_the_fields_of_a_location_may_be_in_any_order(fields):
    module = long_module(text=MODULE.replace("line: 1, scope: !3, inlinedAt: !8", fields))
    pyopt.run_passes(module, "instsimplify")
    assert pyopt.verify_module(module) == []
