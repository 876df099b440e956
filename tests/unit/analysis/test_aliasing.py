"""Objects and escapes, in the cases that the comparison with `opt` does not reach."""

import pytest

import pyopt
from pyopt import analysis
from pyopt.analysis import AliasResult, MemoryLocation, ModRef

GLOBALS = """
@g = global i32 0
@fixed = constant i32 0
@weak = weak global i32 0
@alias = alias i32, ptr @g
@shared = external addrspace(3) global [0 x i32]
@shared2 = external addrspace(3) global [0 x i32]
declare void @call(ptr)
"""


def parse(body):
    text = (
        f"{GLOBALS}define void @f(ptr %p, i32 %i, i1 %c) {{\n%a = alloca i32\n{body}\nret void\n}}"
    )
    module = pyopt.parse(text)
    function = module.get_function("f")
    return function, {v.name: v for v in (*module.globals, *function.instructions)}


@pytest.mark.parametrize(
    ("use", "escapes"),
    [
        ("%v = load i32, ptr %a", False),
        ("%v = icmp eq ptr %a, %p", False),
        ("call void @call(ptr captures(address) %a)", False),
        ("call void @call(ptr nocapture %a)", False),
        ("call void @call(ptr captures(ret: address, provenance) %a)", True),
        ('call void @call(ptr null) [ "state"(ptr %a) ]', True),
        ("%v = load volatile i32, ptr %a", True),
        ("%v = ptrtoint ptr %a to i64", True),
        ("%v = select i1 %c, ptr %a, ptr %p\nstore ptr %v, ptr %p", True),
        ("%v = getelementptr i8, ptr %a, <2 x i64> zeroinitializer", True),
    ],
)
def test_which_uses_let_a_pointer_escape(use, escapes):
    assert analysis.may_escape(parse(use)[1]["a"]) is escapes


@pytest.mark.parametrize(
    ("flag", "result"), [("nsw", AliasResult.NO_ALIAS), ("", AliasResult.MAY_ALIAS)]
)
def test_a_narrow_index_must_not_wrap(flag, result):
    function, named = parse(f"""%j = add {flag} i32 %i, 1
        %x = getelementptr i32, ptr %p, i32 %i
        %y = getelementptr i32, ptr %p, i32 %j""")
    places = MemoryLocation(named["x"], 4), MemoryLocation(named["y"], 4)
    assert analysis.alias_analysis(function).alias(*places) is result


@pytest.mark.parametrize(("first", "second"), [("g", "alias"), ("shared", "shared2")])
def test_two_names_may_be_one_object(first, second):
    function, named = parse("")
    places = MemoryLocation(named[first], 4), MemoryLocation(named[second], 4)
    assert analysis.alias_analysis(function).alias(*places)


def test_a_fence_reaches_only_what_other_threads_can_write():
    function, named = parse("fence seq_cst")
    aliases, (fence,) = analysis.alias_analysis(function), function.find("fence")
    answers = [aliases.mod_ref(fence, MemoryLocation(named[n])) for n in ("g", "fixed", "a")]
    assert answers == [ModRef.MOD_REF, ModRef.REF, ModRef.NO_MOD_REF]


def test_a_view_notices_a_new_escape():
    function, named = parse("call void @call(ptr %p)")
    aliases, (call,) = analysis.alias_analysis(function), function.find("call")
    assert not aliases.mod_ref(call, MemoryLocation(named["a"]))
    pyopt.Builder(call).store(named["a"], function.arguments[0])
    assert aliases.mod_ref(call, MemoryLocation(named["a"])).writes


def test_only_a_final_definition_has_a_size():
    named = parse("")[1]
    assert [analysis.object_size(named[n]) for n in ("a", "g", "weak")] == [4, 4, None]


def test_a_pointer_computed_from_itself_ends_the_walk():
    function, named = parse("ret void\ndead:\n%x = getelementptr i8, ptr %x, i64 1")
    assert analysis.underlying_object(named["x"]) is named["x"]
    places = MemoryLocation(named["x"]), MemoryLocation(named["g"])
    assert analysis.alias_analysis(function).alias(*places)


def test_a_pointer_is_not_taken_for_a_location():
    function, named = parse("")
    with pytest.raises(pyopt.IRError, match="give a load, a store or MemoryLocation"):
        analysis.alias_analysis(function).alias(named["a"], named["g"])
