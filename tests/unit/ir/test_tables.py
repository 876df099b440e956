"""The tables of intrinsics, attributes and metadata kinds, held against LLVM itself."""

import re
from pathlib import Path

import pytest
import support

import pyopt
from pyopt import ir
from pyopt.ir import intrinsics
from pyopt.ir.attribute_table import KEYWORD_RULES, is_in_force, rule_for
from pyopt.ir.intrinsic_table import ROWS
from pyopt.ir.metadata_kinds import describe_kind
from pyopt.ir.signatures import overloaded_name, parse_signature

HEADERS = Path("/usr/include/llvm-22/llvm/IR")
needs_headers = pytest.mark.skipif(not HEADERS.is_dir(), reason="llvm-22-dev is not installed")
# 840 lanes divide into any number of parts up to 8.
VECTOR = ir.VectorType(ir.I32, 840)
EXAMPLES = {
    **dict.fromkeys("IJT", ir.I32),
    **dict.fromkeys("FG", ir.DOUBLE),
    **dict.fromkeys("VWX", VECTOR),
    **dict.fromkeys("PQ", ir.PTR),
    "pointers(V)": VECTOR.with_scalar(ir.PTR),
}
# LLVM 22 reads these under another name.
RENAMED = {
    *("flt.rounds", "invariant.group.barrier", "vector.splice", "experimental.stepvector"),
    *(f"experimental.vector.{name}" for name in ("reverse", "extract", "insert", "splice")),
}


def test_llvm_agrees_with_each_signature_name_and_immediate():
    """LLVM puts its own attributes on a declaration only if the name and type are right."""
    module, expected = pyopt.parse(""), {}
    for row in ROWS:
        for name in row.names.split() if row.signature else ():
            if name in RENAMED:
                continue
            signature = parse_signature(row.signature)
            overloads = [EXAMPLES[term] for term in signature.overloaded]
            type = signature.instantiate(overloads)
            assert signature.match(type) == overloads
            full_name = overloaded_name(f"llvm.{name}", overloads)
            assert module.declare_function(full_name, type).intrinsic == f"llvm.{name}"
            expected[full_name] = signature.immediates

    found = {}
    for function in pyopt.parse(support.normal_form(module), verify=False).functions:
        may_unwind = "may unwind" in intrinsics.describe(function.intrinsic).traits
        assert ("nounwind" in function.attributes) != may_unwind, function.name
        marked = [each.index for each in function.arguments if "immarg" in each.attributes]
        found[function.name] = tuple(marked)
    assert found == expected


@pytest.mark.parametrize(
    ("signature", "declaration"),
    [
        ("I (I, I)", "i32 @f(i32, i64)"),
        ("I (I, I)", "float @f(float, float)"),
        ("I (I, I)", "i32 @f(i32)"),
        ("I (I, I)", "i32 @f(i32, i32, ...)"),
        ("{I, mask(I)} (I, I)", "{ <2 x i8>, i1 } @f(<2 x i8>, <2 x i8>)"),
        ("{I, mask(I)} (I, I)", "i8 @f(i8, i8)"),
        ("V (part2(V), part2(V))", "<3 x i8> @f(<1 x i8>, <1 x i8>)"),
        ("V (pointers(V))", "<2 x i8> @f(<4 x ptr>)"),
    ],
)
def test_a_wrong_type_does_not_match(signature, declaration):
    function = pyopt.parse(f"declare {declaration}").get_function("f")
    assert parse_signature(signature).match(function.function_type) is None


@needs_headers
def test_every_intrinsic_of_llvm_is_known():
    names = re.findall(r"// (llvm\.[\w.]+)", (HEADERS / "IntrinsicEnums.inc").read_text())
    assert len(names) > 400
    rows = {name: intrinsics.describe(re.sub(r"\.i\d\d$", "", name)) for name in names}
    assert [name for name, row in rows.items() if not row.is_known] == []


@needs_headers
def test_every_attribute_of_llvm_is_known_with_its_places():
    text = (HEADERS / "Attributes.td").read_text()
    places = {"FnAttr": "function", "ParamAttr": "parameter", "RetAttr": "result"}
    keywords = re.findall(r'def \w+\s*:\s*\w+Attr<"(\w+)",\s*Intersect\w+,\s*\[(.*?)\]', text)
    assert len(keywords) > 90
    for name, listed in keywords:
        assert {places[each] for each in listed.split(", ")} <= set(KEYWORD_RULES[name].places)
    for key in re.findall(r':\s*(?:StrBool|ComplexStr)Attr<"([\w-]+)"', text):
        assert rule_for(ir.Attribute(key, is_string=True)).is_known, key


@needs_headers
def test_every_metadata_kind_of_llvm_is_known():
    kinds = re.findall(r'MD_\w+,\s*"(.+?)"', (HEADERS / "FixedMetadataKinds.def").read_text())
    assert len(kinds) > 40
    assert [kind for kind in kinds if not describe_kind(kind).is_known] == []


def test_a_family_covers_its_members_but_for_those_with_a_row():
    assert intrinsics.describe("llvm.x86.sse2.pause").allows_inlining
    assert not intrinsics.describe("llvm.x86.seh.ehregnode").allows_cloning
    assert not intrinsics.describe("llvm.memcpy.of.the.future").is_known
    assert rule_for(ir.Attribute("no-builtin-memcpy", is_string=True)).inline == "required"
    assert describe_kind("kernel_arg_type").clone == "drop"


def test_a_default_value_is_not_in_force():
    assert not is_in_force(ir.Attribute("no-nans-fp-math", "false", is_string=True))
    assert not is_in_force(ir.Attribute("denormal-fp-math", "ieee,ieee", is_string=True))
    assert is_in_force(ir.Attribute("amdgpu-ieee", "false", is_string=True))
