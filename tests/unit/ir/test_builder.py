"""The rarer instructions and edits, judged by LLVM."""

import pytest
import support

import pyopt
from pyopt.ir import (
    FLOAT,
    I8,
    I32,
    PTR,
    VOID,
    ArrayType,
    Builder,
    ConstantExpr,
    ConstantInt,
    FloatType,
    FunctionType,
    InlineAsm,
    Poison,
    StructType,
    VectorType,
    constant,
    zero,
)


def start(count):
    module = pyopt.parse("declare void @may_throw()")
    function = module.add_function("f", FunctionType(VOID, [PTR, I32]))
    function.personality = module.functions[0]
    function.arguments[0].name, function.arguments[1].name = "p", "n"
    return function, [function.add_block(f"b{index}") for index in range(count)]


def as_llvm_prints(function):
    pyopt.verify_module(function.module)
    text = support.normal_form(function.module)
    return [line.strip() for line in text[text.index("define") :].splitlines()[1:-1] if line]


def test_atomics():
    function, (entry,) = start(1)
    (p, n), builder = function.arguments, Builder(entry)
    builder.fence("acquire")
    builder.cmpxchg(p, n, n, "a", success="acq_rel", failure="monotonic", align=8)
    builder.atomicrmw("umax", p, n, "b", ordering="release")
    builder.store(builder.va_arg(p, I8, "c"), p, align=1, volatile=True, ordering="release")
    builder.unreachable()
    assert as_llvm_prints(function)[1:] == [
        "fence acquire",
        "%a = cmpxchg ptr %p, i32 %n, i32 %n acq_rel monotonic, align 8",
        "%b = atomicrmw umax ptr %p, i32 %n release, align 4",
        "%c = va_arg ptr %p, i8",
        "store atomic volatile i8 %c, ptr %p release, align 1",
        "unreachable",
    ]


def test_jumps_and_the_order_of_blocks():
    function, (b0, b1, b2, b3) = start(4)
    Builder(b0).switch(function.arguments[1], b1).add_case(ConstantInt(I32, 7), b2)
    Builder(b1).indirectbr(ConstantExpr("blockaddress", [function, b3]), [b3])
    Builder(b2).callbr(InlineAsm("", "!i"), [], [b1, b3], type=FunctionType(VOID, []))
    Builder(b3).ret()
    b1.move_after(b3)
    function.comdat = function.module.add_comdat("f", "largest")
    assert as_llvm_prints(function) == [
        *("b0:", "switch i32 %n, label %b1 [", "i32 7, label %b2", "]"),
        *("b2:", 'callbr void asm "", "!i"()', "to label %b1 [label %b3]"),
        *("b3:", "ret void"),
        *("b1:", "indirectbr ptr blockaddress(@f, %b3), [label %b3]"),
    ]
    assert function.module.comdats["f"].selection == "largest"


def test_landing_pads():
    function, (b0, b1, b2) = start(3)
    Builder(b0).invoke(function.personality, [], b1, b2, bundles=[("deopt", function.arguments)])
    Builder(b1).ret()
    builder, clauses = Builder(b2), [zero(PTR), zero(ArrayType(PTR, 0))]
    builder.resume(builder.landingpad(I8, clauses, "e", cleanup=True))
    lines = as_llvm_prints(function)
    assert lines[1] == 'invoke void @may_throw() [ "deopt"(ptr %p, i32 %n) ]'
    assert lines[-4:-1] == ["cleanup", "catch ptr null", "filter [0 x ptr] zeroinitializer"]


def test_funclets():
    function, (b0, b1, b2, b3, b4) = start(5)
    Builder(b0).invoke(function.personality, [], b4, b1)
    switch = Builder(b1).catchswitch(None, [b2], b3, "s")
    Builder(b2).catchret(Builder(b2).catchpad(switch, [zero(PTR)], "c"), b4)
    Builder(b3).cleanupret(Builder(b3).cleanuppad(None, name="u"), None)
    Builder(b4).ret()
    assert as_llvm_prints(function)[4:-2] == [
        "%s = catchswitch within none [label %b2] unwind label %b3",
        *("b2:", "%c = catchpad within %s [ptr null]", "catchret from %c to label %b4"),
        *("b3:", "%u = cleanuppad within none []", "cleanupret from %u unwind to caller"),
    ]


def test_python_numbers_take_the_type_that_their_place_needs():
    function, (entry, done) = start(2)
    (p, n), b = function.arguments, Builder(entry)
    b.sub(7, b.add(n, 1, "a", flags="nsw"), "b")
    b.select(b.is_null(p, "c"), n, 0xFFFFFFFF, "d")
    lanes = b.vector_splat(VectorType(FLOAT, 2), b.sitofp(n, FLOAT, "e"), "f")
    b.fcmp("olt", b.fmul(lanes, 0.5, "g"), 3, "h")
    b.insert_value(Poison(StructType([I8, FLOAT])), 2, 1, "i")
    b.not_(b.zext_or_trunc(b.sext_or_trunc(n, I32), I8, "j"), "k")
    b.ptr_add(p, 1 << 31, "l")
    b.call(function, [0, True])
    b.switch(n, done, [(-1, done)])
    Builder(done).ret()
    assert as_llvm_prints(function)[1:-3] == [
        "%a = add nsw i32 %n, 1",
        "%b = sub i32 7, %a",
        "%c = icmp eq ptr %p, null",
        "%d = select i1 %c, i32 %n, i32 -1",
        "%e = sitofp i32 %n to float",
        "%0 = insertelement <2 x float> poison, float %e, i32 0",
        "%f = shufflevector <2 x float> %0, <2 x float> poison, <2 x i32> zeroinitializer",
        "%g = fmul <2 x float> %f, splat (float 5.000000e-01)",
        "%h = fcmp olt <2 x float> %g, splat (float 3.000000e+00)",
        "%i = insertvalue { i8, float } poison, float 2.000000e+00, 1",
        "%j = trunc i32 %n to i8",
        "%k = xor i8 %j, -1",
        "%l = getelementptr i8, ptr %p, i64 2147483648",
        "call void @f(ptr null, i32 1)",
        "switch i32 %n, label %b1 [",
        "i32 -1, label %b1",
    ]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b, p, n: b.add(n, 1 << 32), "0x100000000 does not fit in 'i32'"),
        (lambda b, p, n: b.add(n, -(1 << 31) - 1), "does not fit"),
        (lambda b, p, n: b.mul(n, 0.5), "0.5 cannot be a constant of type 'i32'"),
        (lambda b, p, n: b.icmp("eq", p, 1), "1 cannot be a constant of type 'ptr'"),
        (lambda b, p, n: b.add(1, 2), r"write constant\(type, 1\)"),
        (lambda b, p, n: b.ret(0), "of type 'void'"),
    ],
)
def test_a_number_that_does_not_fit_is_refused(build, message):
    function, (entry,) = start(1)
    with pytest.raises(pyopt.IRError, match=message):
        build(Builder(entry), *function.arguments)


@pytest.mark.parametrize(
    ("type", "number", "text"),
    [
        ("half", 65519, "0xH7BFF"),
        ("half", 65520, "0xH7C00"),
        ("float", (1 << 60) + (1 << 36) + 1, "0x43B0000020000000"),  # Not by way of a double.
        ("x86_fp80", -1.5, "0xKBFFFC000000000000000"),
        ("fp128", 0.1, "0xLA0000000000000003FFB999999999999"),
        ("ppc_fp128", (1 << 80) - 1, "0xM44F0000000000000BFF0000000000000"),
    ],
)
def test_numbers_are_rounded_once(type, number, text):
    assert str(constant(FloatType(type), number)) == f"{type} {text}"
