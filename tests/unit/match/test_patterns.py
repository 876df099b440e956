"""Each case matches a pattern against the last instruction of a few, and names what it captures."""

import pytest
import support

import pyopt
from pyopt import match as m
from pyopt.ir import I8, VectorType, constant

UNDONE_SUM = m.sub(m.add("x", "y"), "y")
ADD = "%s = add i8 %a, %b"


def last_of(*lines):
    parameters = "i8 %a, i8 %b, <2 x i8> %v, float %f, ptr %p"
    module = pyopt.parse("\n".join([f"define void @f({parameters}) {{", *lines, "ret void", "}"]))
    return module.functions[0].entry.terminator.previous


@pytest.mark.parametrize(
    ("pattern", "lines", "captured"),
    [
        # A repeated name decides the order of a commutative operation.
        (UNDONE_SUM, [ADD, "sub i8 %s, %b"], "i8 %a"),
        (UNDONE_SUM, [ADD, "sub i8 %s, %a"], "i8 %b"),
        (UNDONE_SUM, [ADD, "sub i8 %a, %s"], None),
        (UNDONE_SUM, [ADD, "sub i8 %s, 1"], None),
        # A splat is one value however it is spelt.
        (
            UNDONE_SUM,
            ["%s = add <2 x i8> %v, <i8 3, i8 3>", "sub <2 x i8> %s, splat (i8 3)"],
            "<2 x i8> %v",
        ),
        (
            m.add("x", constant(VectorType(I8, 2), 3)),
            ["add <2 x i8> %v, splat (i8 3)"],
            "<2 x i8> %v",
        ),
        # Numbers.
        (m.not_("x"), ["xor <2 x i8> <i8 -1, i8 255>, %v"], "<2 x i8> %v"),
        (m.not_("x"), ["xor <2 x i8> %v, <i8 -1, i8 undef>"], None),
        (m.neg("x"), ["sub <2 x i8> zeroinitializer, %v"], "<2 x i8> %v"),
        (m.and_("x", 255), ["and i8 %a, -1"], "i8 %a"),
        (m.and_("x", 256), ["and i8 %a, 0"], None),
        (m.fadd("x", -0.0), ["fadd float %f, -0.0"], "float %f"),
        (m.fadd("x", -0.0), ["fadd float %f, 0.0"], None),
        (m.fmul("x", 1), ["fmul float 1.0, %f"], "float %f"),
        (m.fmul("x", 1 + 2**-40), ["fmul float %f, 1.0"], None),
        (m.icmp("eq", "x", 0), ["icmp eq ptr null, %p"], "ptr %p"),
        (m.mul(m.value(), m.power_of_two("x")), ["mul i8 -128, %a"], "i8 -128"),
        (m.mul(m.value(), m.power_of_two("x")), ["mul i8 %a, 6"], None),
        (m.shl(m.value(), m.integer("x")), ["shl i8 %a, poison"], None),
        (m.shl(m.value(), m.constant("x")), ["shl i8 %a, poison"], "i8 poison"),
        # Comparisons match their mirror images, and nothing else.
        (m.icmp("slt", "x", 5), ["icmp sgt i8 5, %a"], "i8 %a"),
        (m.icmp("slt", "x", 5), ["icmp slt i8 5, %a"], None),
        (m.icmp("slt", "x", 5), ["icmp sgt i8 %a, 5"], None),
        (m.fcmp("ord", "x", 0.0), ["fcmp ord float 0.0, %f"], "float %f"),
        (m.instruction("icmp", "x", 5), ["icmp ne i8 5, %a"], "i8 %a"),
        (m.instruction("icmp", "x", 5), ["icmp ult i8 5, %a"], None),
        # Flags.
        (m.add("x", 1, flags="nsw"), ["add nuw nsw i8 %a, 1"], "i8 %a"),
        (m.add("x", 1, flags="nuw nsw"), ["add nsw i8 %a, 1"], None),
        (m.fneg("x", flags="nsz"), ["fneg fast float %f"], "float %f"),
        # Intrinsics.
        (m.intrinsic("llvm.smax", "x", 0), ["call i8 @llvm.smax.i8(i8 0, i8 %a)"], "i8 %a"),
        (m.intrinsic("llvm.smax", "x", 0), ["call i8 @llvm.smin.i8(i8 %a, i8 0)"], None),
        (m.intrinsic("llvm.usub.sat", "x", 1), ["call i8 @llvm.usub.sat.i8(i8 1, i8 %a)"], None),
        # Combinations.
        (m.zext("x") | m.sext("x"), ["sext i8 %a to i16"], "i8 %a"),
        (m.neg(m.add("x", "y").one_use()), [ADD, "sub i8 0, %s"], "i8 %a"),
        (m.mul(m.add("x", "y").one_use(), "z"), [ADD, "mul i8 %s, %s"], None),
        (m.select("c", 1, m.value("x").where(lambda v: v.name)), ["select i1 1, i8 1, i8 2"], None),
    ],
)
def test_match(pattern, lines, captured):
    found = pattern.match(last_of(*lines))
    assert (found and str(found["x"])) == captured


def test_match_all_gives_each_distinct_way_once():
    pattern = m.add("x", "y")
    assert [way["x"].name for way in pattern.match_all(last_of(ADD))] == ["a", "b"]
    assert len(pattern.match_all(last_of("add i8 %a, %a"))) == 1


def test_numbers_of_captures():
    found = m.add("x", m.integer("c")).match(last_of("add <2 x i8> %v, splat (i8 -2)"))
    assert (found.signed("c"), found.unsigned("c")) == (-2, 254)
    with pytest.raises(pyopt.IRError, match="not an integer"):
        found.signed("x")
    with pytest.raises(pyopt.IRError, match="nothing was captured as 'y'"):
        found["y"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: m.add("x", "y", flags="nws"), "no flag 'nws'"),
        (lambda: m.icmp("lt", "x", "y"), "not a predicate of 'icmp'"),
        (lambda: m.instruction("ad", "x", "y"), "did you mean"),
        (lambda: m.instruction("add", "x"), "takes 2 operands"),
        (lambda: m.intrinsic("smax", "x", "y"), "'llvm.smax'"),
        (lambda: m.add("x", m.integer), "an operand of a pattern is"),
    ],
)
def test_a_pattern_that_could_never_match_is_refused(make, message):
    with pytest.raises(pyopt.IRError, match=message):
        make()


def test_the_page_lists_every_name():
    page = (support.ROOT / "docs/match.md").read_text()
    assert [name for name in m.__all__ if f"`{name}" not in page] == []
