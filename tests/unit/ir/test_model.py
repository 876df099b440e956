import ctypes
import struct

import pytest
import support
from hypothesis import given, settings
from hypothesis import strategies as st

import pyopt
from pyopt import IRError, PyoptError
from pyopt.ir import (
    DOUBLE,
    FLOAT,
    HALF,
    I8,
    I32,
    I64,
    PTR,
    ArrayType,
    Attribute,
    Builder,
    ConstantFloat,
    ConstantInt,
    FunctionType,
    IntType,
    MDNode,
    Poison,
    erase_blocks,
)

TEXT = """
@g = global i32 0
@table = global [1 x ptr] [ptr getelementptr (i8, ptr @g, i64 1)]
declare void @first()
define i32 @f(i32 %a, i1 %c) {
entry:
  %x = add i32 %a, %a
  %y = mul i32 %x, 3
  br i1 %c, label %then, label %join
then:
  %z = load i32, ptr @g
  br label %join
join:
  %r = phi i32 [ %y, %entry ], [ %z, %then ]
  ret i32 %r
}
!named = !{!0}
!0 = !{ptr @first}
"""


@pytest.fixture
def module():
    return pyopt.parse(TEXT)


def values(module):
    function = module.get_function("f")
    return {v.name: v for v in (*function.arguments, *function.blocks, *function.instructions)}


def test_the_fixed_names(module):
    v = values(module)
    assert [function.name for function in module.functions] == ["first", "f"]
    assert [i.opcode for i in v["entry"].instructions] == ["add", "mul", "br"]
    assert [str(i.type) for i in v["join"].instructions] == ["i32", "void"]
    assert f"{v['x'].opcode}" == "add"
    assert v["r"].operands == (v["y"], v["z"])
    assert v["a"].users == [v["x"]]
    assert not v["a"].has_one_use
    assert v["x"].has_one_use


def test_types_and_constants_are_interned(module):
    assert values(module)["y"].operand(1) is ConstantInt(IntType(32), 3 + 2**32)
    assert ArrayType(PTR, 1) is module.get_global("table").value_type
    assert ConstantInt(I8, 200).signed == -56


def test_use_lists_follow_edits(module):
    v = values(module)
    v["x"].replace_all_uses_with(v["a"])
    assert (v["x"].users, v["a"].users) == ([], [v["x"], v["y"]])
    v["x"].erase()
    assert v["a"].users == [v["y"]]
    assert "%y = mul i32 %a, 3" in support.normal_form(module)


def test_a_loop_skips_what_is_erased_and_what_is_added(module):
    v, seen = values(module), []
    for instruction in v["entry"].instructions:
        seen.append(instruction.opcode)
        if instruction is v["x"]:
            Builder(v["y"]).freeze(v["a"])
            v["y"].replace_with(v["a"])
            instruction.erase()
    assert seen == ["add", "br"]
    assert [each.opcode for each in v["entry"].instructions] == ["freeze", "br"]


def test_many_uses_and_wide_phis(module):
    v = values(module)
    function, builder = v["a"].function, Builder(v["x"])
    uses = [builder.binary("xor", v["a"], v["a"]) for _ in range(100)]
    blocks = [function.add_block() for _ in uses]
    for use, block in zip(uses, blocks, strict=True):
        Builder(block).br(v["join"])
        v["r"].add_incoming(use, block)
    for index, use in enumerate(uses):
        use.replace_with(ConstantInt(I32, index))
    erase_blocks(blocks[::2])
    assert v["a"].users == [v["x"]]
    assert [v["r"].incoming_value(block).value for block in blocks[1::2]] == [*range(1, 100, 2)]
    support.llvm_module(module)


def test_misuse_fails_at_the_call(module):
    v = values(module)
    with pytest.raises(IRError, match="still used by <Instruction %y = mul"):
        v["x"].erase()
    with pytest.raises(IRError, match="'i32' by one of 'i1'"):
        v["x"].replace_all_uses_with(v["c"])
    with pytest.raises(IRError, match="needs a value of type 'i32', not 'i1'"):
        Builder(v["x"]).binary("add", v["a"], v["c"])
    with pytest.raises(IRError, match="still goes to it"):
        v["then"].erase()
    with pytest.raises(IRError, match="still used by"):
        module.get_global("g").erase()
    assert module.revision == 0


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m, v: setattr(v["x"], "flags", "exact"), "has no flag 'exact'"),
        (lambda m, v: setattr(v["x"], "align", 4), "'add' has no 'align'"),
        (lambda m, v: setattr(v["z"], "align", "4"), "power of two"),
        (lambda m, v: setattr(v["x"], "name", 3), "a name must be of class str"),
        (lambda m, v: setattr(m.functions[0], "linkage", "internl"), "did you mean 'internal'"),
        (lambda m, v: setattr(m.functions[0], "attributes", "my-key"), "is_string=True"),
        (lambda m, v: v["x"].set_operand(0, 1), r"write ConstantInt\(type, number\)"),
        (lambda m, v: setattr(v["x"], "type", PTR), "cannot change"),
        (lambda m, v: setattr(v["a"], "type", PTR), "cannot change"),
        (lambda m, v: setattr(v["x"], "opcode", "sdvi"), "did you mean 'sdiv'"),
        (lambda m, v: setattr(v["x"], "opcode", "fadd"), "needs floating-point operands"),
        (lambda m, v: setattr(v["x"], "opcode", "icmp"), "cannot become a 'icmp'"),
        (lambda m, v: v["x"].set_operand(2, v["a"]), "has no operand 2"),
        (lambda m, v: Builder(v["x"]).alloca("i32"), "types are objects"),
        (lambda m, v: Builder(None), "a builder works before"),
        (lambda m, v: m.add_function("new", I32), "of class FunctionType"),
        (lambda m, v: m.functions[1].find("lod"), "did you mean 'load'"),
        (lambda m, v: MDNode([v["a"]]), "a tuple holds"),
        (lambda m, v: v["y"].operand(1).replace_all_uses_with(v["a"]), "not tracked"),
    ],
)
def test_bad_arguments(module, misuse, message):
    with pytest.raises(IRError, match=message):
        misuse(module, values(module))
    assert module.revision == 0


def test_an_erased_instruction_cannot_come_back(module):
    v = values(module)
    v["x"].replace_with(v["a"])
    with pytest.raises(IRError, match="has been erased"):
        v["y"].set_operand(0, v["x"])
    with pytest.raises(IRError, match="has been erased"):
        v["x"].insert_before(v["y"])


def test_replacing_a_global_reaches_into_constants_and_metadata(module):
    other = module.add_variable("g", I32)
    module.get_global("g").replace_all_uses_with(other)
    module.get_global("g").erase()
    module.get_function("first").erase()
    text = support.normal_form(module)
    assert "[ptr getelementptr (i8, ptr @g.1, i64 1)]" in text
    assert "!0 = !{null}" in text


def test_names_stay_unique(module):
    v = values(module)
    made = [Builder(v["y"]).freeze(v["a"], "x") for _ in range(2)]
    assert [each.name for each in made] == ["x1", "x2"]


def test_attributes_are_seen_through_groups():
    text = 'declare void @f() #0\ndeclare void @g() #0\nattributes #0 = { cold "k"="v" }'
    module = pyopt.parse(text)
    f, g = module.functions
    assert ("cold" in f.attributes, f.attributes.get_string("k")) == (True, "v")
    f.attributes = f.attributes.without("cold").adding(Attribute("alignstack", 8))
    assert (str(f.attributes), "cold" in g.attributes) == ('"k"="v" alignstack(8)', True)
    support.llvm_module(module)


@pytest.mark.parametrize("sample", ["metadata", "older"])
def test_debug_records_outlive_their_neighbours(sample):
    module = pyopt.load(support.ROOT / f"tests/unit/text/samples/{sample}.ll")
    first, second, last = module.functions[0].entry.instructions
    records = second.debug_records
    assert len(records) > 1
    assert all(user.opcode for user in first.users)
    second.replace_with(Poison(second.type))
    first.erase()
    assert last.debug_records == records
    assert "ptr poison" in support.normal_form(module)


def test_records_keep_their_order_as_piles_merge():
    module = pyopt.load(support.ROOT / "tests/unit/text/samples/older.ll")
    _, cast, ret = module.functions[0].entry.instructions
    expected = list(cast.debug_records)
    fillers = [Builder(ret).freeze(cast) for _ in range(4)]
    for count, filler in zip((5, 1, 9, 2), fillers, strict=True):
        for _ in range(count):
            expected.append(expected[0].copy())
            expected[-1].insert_before(filler)
    for index in (1, 0, 3, 2):
        fillers[index].erase()
    assert [*cast.debug_records, *ret.debug_records] == expected
    assert {record.instruction for record in expected[2:]} == {ret}


@pytest.mark.parametrize("target", ['datalayout = "A5"', 'triple = "amdgcn-amd-amdhsa"'])
def test_a_new_slot_is_in_the_address_space_of_the_target(target):
    module = pyopt.parse(f"target {target}\ndefine void @f() {{ ret void }}")
    assert Builder(module.functions[0].entry.terminator).alloca(I8).type.address_space == 5


def test_the_builder_makes_a_working_function():
    module = pyopt.parse("")
    function = module.add_function("triangle", FunctionType(I64, [I32]))
    entry, loop, done = (function.add_block() for _ in range(3))
    builder = Builder(entry)
    limit = builder.cast("zext", function.arguments[0], I64)
    builder.br(loop)
    builder.move_to(loop)
    index, total = (builder.phi(I64, [(ConstantInt(I64, 0), entry)]) for _ in range(2))
    following = builder.binary("add", index, ConstantInt(I64, 1), flags="nuw")
    added = builder.binary("add", total, following)
    index.add_incoming(following, loop)
    total.add_incoming(added, loop)
    builder.cond_br(builder.icmp("ult", following, limit), loop, done)
    Builder(done).ret(added)
    pyopt.verify_module(module)
    assert support.jit(module, "triangle", ctypes.c_int64, ctypes.c_int)(100) == 5050


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda v: v["x"].insert_after(v["y"]), "does not dominate"),
        (lambda v: v["y"].set_operand(1, v["z"]), "does not dominate"),
        (lambda v: v["then"].terminator.erase(), "does not end in a terminator"),
        (lambda v: Builder(v["y"]).unreachable(), "must be the last instruction"),
        (lambda v: v["r"].remove_incoming(v["then"]), "lacks an entry"),
        (lambda v: v["y"].set_operand(0, v["x"].copy()), "not in this function"),
        (lambda v: v["z"].set_operand(0, pyopt.parse(TEXT).globals[0]), "another module"),
    ],
)
def test_the_verifier_sees_bad_edits(module, edit, message):
    edit(values(module))
    with pytest.raises(PyoptError, match=message):
        pyopt.verify_module(module)


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("llvm.smax.i32", "llvm.smax"),
        ("llvm.memcpy.p0.p0.i64", "llvm.memcpy"),
        ("llvm.memset.p0i8.i64", "llvm.memset"),
        ("llvm.vector.reduce.fadd.nxv2f64", "llvm.vector.reduce.fadd"),
        ("llvm.smul.fix.sat.v4i8", "llvm.smul.fix.sat"),
        ("llvm.is.fpclass.bf16", "llvm.is.fpclass"),
        ("llvm.log2.f32", "llvm.log2"),
        ("llvm.assume", "llvm.assume"),
        ("smax.i32", ""),
    ],
)
def test_intrinsic_names(name, base):
    assert pyopt.parse(f"declare void @{name}()").functions[0].intrinsic == base


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.floats(allow_nan=False) | st.floats(-1e5, 1e5) | st.floats(-1e-4, 1e-4))
def test_floats_round_as_the_hardware_does(number):
    assert ConstantFloat(DOUBLE, number).value == number
    assert ConstantFloat(FLOAT, number).value == ctypes.c_float(number).value
    if abs(number) < 65520:
        assert ConstantFloat(HALF, number).bits == int.from_bytes(struct.pack(">e", number))


def test_every_way_to_make_an_instruction_fills_every_slot():
    function = pyopt.parse("define void @f() {\n  ret void\n}").functions[0]
    read = function.entry.terminator
    slots = [name for kind in type(read).__mro__ for name in getattr(kind, "__slots__", ())]
    for made in (read, read.copy(), pyopt.clone_function(function, "g").entry.terminator):
        assert [name for name in slots if not hasattr(made, name)] == []


def test_the_addresses_of_erased_blocks_are_replaced_at_any_depth():
    def text(first, second, blocks=""):
        rows = f"{{ ptr }} {{ ptr {first} }}, {{ ptr }} {{ ptr {second} }}"
        table = f"@t = global [3 x {{ ptr }}] [{rows}, {{ ptr }} {{ ptr blockaddress(@f, %c) }}]"
        body = f"  br label %c\n{blocks}\nc:\n  ret ptr {first}\n"
        return f"{table}\n\ndefine ptr @f() {{\n{body}}}\n"

    dead = "a:\n  unreachable\nb:\n  unreachable\n"
    module = pyopt.parse(text("blockaddress(@f, %a)", "blockaddress(@f, %b)", dead))
    pyopt.ir.erase_blocks(module.functions[0].blocks[1:3])
    pyopt.verify_module(module)
    assert str(module) == text(*["inttoptr (i32 1 to ptr)"] * 2)


def test_a_plugin_may_change_an_opcode_but_not_a_type(tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text(
        "import pyopt\n"
        "@pyopt.function_pass('change')\n"
        "def change(function, type: bool = False):\n"
        "    add = function.entry.instructions[0]\n"
        "    add.opcode, add.type = 'sub', pyopt.ir.I64 if type else add.type\n"
    )
    text = "define i8 @f(i8 %a) {\n  %x = add i8 %a, 1\n  ret i8 %x\n}\n"
    done = support.run_pyopt(f"-load-pass-plugin={plugin}", "-passes=change", stdin=text)
    assert done.stdout == text.replace("add", "sub")
    done = support.run_pyopt(f"-load-pass-plugin={plugin}", "-passes=change<type>", stdin=text)
    assert "the type of <Instruction %x = sub i8 %a, 1> cannot change" in done.stderr
