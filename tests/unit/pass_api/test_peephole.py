"""The driver and the decorator that users' peepholes share with the built-in ones."""

import pytest
import support

import pyopt
from pyopt.diagnostics import PyoptError
from pyopt.ir import I32, Builder, ConstantInt, Instruction
from pyopt.pass_api.definition import DEFINED
from pyopt.pass_api.peephole import peephole

SOURCE = """
define i32 @f(i32 %x) {
  %unused = sub i32 %x, 1
  %negated = xor i32 %x, -1
  %y = mul i32 %negated, 8
  ret i32 %y
}
"""


@pytest.fixture(autouse=True)
def forget_the_pass():
    yield
    DEFINED.pop("mine", None)


def body(pipeline="mine", source=SOURCE):
    module = pyopt.parse(support.optimize(source, pipeline))
    return [str(each).strip() for each in module.get_function("f").instructions]


def halve(inst):
    x, factor = inst.operands
    if factor.value == 1:
        return x
    half = Builder(inst).binary("mul", x, ConstantInt(I32, factor.value // 2))
    return Builder(inst).binary("add", half, half)


def test_new_instructions_are_rewritten_in_turn_and_keep_the_name():
    peephole("mine", "mul")(halve)
    lines = body()
    assert [line.split()[2] for line in lines[2:-1]] == ["add"] * 3
    assert lines[-1] == "ret i32 %y"


def test_only_what_a_rewrite_orphans_is_erased():
    peephole("mine", "mul")(lambda inst: inst.function.arguments[0])
    assert body() == ["%unused = sub i32 %x, 1", "ret i32 %x"]


def test_an_instruction_in_no_block_is_placed():
    peephole("mine", "mul")(lambda inst: Instruction("shl", [inst.operand(0), ConstantInt(I32, 3)]))
    assert "%y = shl i32 %negated, 3" in body()


def test_users_are_revisited_after_an_edit_in_place():
    seen = []

    @peephole("mine", "phi")
    def watch(inst):
        seen.append(inst.operand(1).flags)

    @peephole("mine", "add")
    def relax(inst):
        inst.flags = frozenset()
        return inst

    loop = """define void @f() {
        br label %l
        l: %i = phi i8 [0, %0], [%n, %l]
        %n = add nsw i8 %i, 1
        br label %l }"""
    assert "%n = add i8 %i, 1" in body(source=loop)
    assert seen == [{"nsw"}, set()]


def test_what_a_rule_built_before_giving_up_is_erased():
    @peephole("mine", "mul")
    def hesitate(inst):
        Builder(inst).binary("add", *inst.operands)

    assert body() == body("verify")


def test_rules_see_only_their_roots_and_only_reachable_code():
    seen = []
    peephole("mine", "llvm.smax", "add")(lambda inst: seen.append(inst.name))
    body(
        source="""define i8 @f(i8 %x) {
        %max = call i8 @llvm.smax.i8(i8 %x, i8 1)
        %min = call i8 @llvm.smin.i8(i8 %max, i8 2)
        %sum = add i8 %min, 1
        ret i8 %sum
        dead: %own = add i8 %own, 1
        br label %dead }"""
    )
    assert seen == ["max", "sum"]


def test_each_rule_gets_its_own_options_and_gives_its_help():
    @peephole("mine", "mul")
    def product(inst, *, value: int = 1):
        """Replace products."""
        return ConstantInt(I32, value)

    @peephole("mine", "sub")
    def difference(inst, drop: bool = False):
        """Drop differences."""
        return inst.operand(0) if drop else None

    assert body("mine<value=7;drop>") == ["ret i32 7"]
    assert body() == ["%unused = sub i32 %x, 1", "ret i32 1"]
    assert DEFINED["mine"].help == "Replace products.\n\nDrop differences."


def test_the_cap_names_the_rules_that_undo_each_other():
    @peephole("mine", "mul")
    def to_shift(inst):
        return Builder(inst).binary("shl", *inst.operands)

    @peephole("mine", "shl")
    def to_product(inst):
        return Builder(inst).binary("mul", *inst.operands)

    with pytest.raises(PyoptError, match="'to_product' and 'to_shift' still fired") as caught:
        body()
    assert caught.value.diagnostic.location.line == 5


def test_the_cap_stops_a_rule_that_doubles_its_work():
    @peephole("mine", "mul")
    def split(inst):
        build = Builder(inst)
        return build.binary("add", *(build.binary("mul", *inst.operands) for _ in range(2)))

    with pytest.raises(PyoptError, match="'split' still fired"):
        body()


def test_a_replacement_may_use_what_it_replaces():
    @peephole("mine", "mul")
    def guard(inst):
        if inst.instruction_users[0].opcode != "freeze":
            return Builder(inst.next).freeze(inst, "safe")
        return None

    assert body()[-3:] == ["%y = mul i32 %negated, 8", "%safe = freeze i32 %y", "ret i32 %safe"]


@pytest.mark.parametrize(
    ("result", "message"),
    [(0, "must return an IR value or None, not 0"), (pyopt.ir.TRUE, "'i32' by one of 'i1'")],
)
def test_a_bad_result_names_the_rule(result, message):
    @peephole("mine", "mul")
    def careless(inst):
        return result

    with pytest.raises(PyoptError, match=f"the rule 'careless' .*{message}"):
        body()


def test_misuse_fails_at_the_decorator():
    with pytest.raises(pyopt.IRError, match="unknown opcode 'mull'"):
        peephole("mine", "mull")(halve)
    with pytest.raises(TypeError, match="needs a name"):
        peephole("mul")
    with pytest.raises(TypeError, match="must take the instruction"):
        peephole("mine", "mul")(lambda: None)


def test_a_rule_that_applies_once_leaves_its_own_output_alone():
    peephole("mine", "mul", once=True)(halve)
    assert [line.split()[2] for line in body()[2:-1]] == ["mul", "add"]


def test_an_edit_in_place_is_made_once():
    def double(inst):
        inst.set_operand(1, ConstantInt(I32, inst.operand(1).value * 2))
        return inst

    peephole("mine", "mul", once=True)(double)
    peephole("mine", "xor")(lambda inst: inst.operand(0))
    assert "%y = mul i32 %x, 16" in body()


@pytest.mark.parametrize("rule", [lambda inst: 1 // 0, lambda inst: 3, lambda inst: inst.callee])
def test_an_exception_is_placed_at_the_instruction(rule):
    peephole("mine", "mul")(rule)
    with pytest.raises(PyoptError) as raised:
        body()
    assert raised.value.diagnostic.location.source_line.strip() == "%y = mul i32 %negated, 8"
