"""Known bits, ranges and trip counts, against the values that really occur."""

import itertools
import random
from ctypes import c_int32

import pytest
import support

import pyopt
from pyopt import analysis, transforms
from pyopt.ir import I32, ConstantInt, IntType

BINARY = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "urem", "srem"]
BINARY += [f"{opcode} {flag}" for opcode in ("add", "sub", "mul") for flag in ("nsw", "nuw")]
PREDICATES = ["eq", "ne", *(s + o for s in "su" for o in ("lt", "le", "gt", "ge"))]


def random_expression(rng):
    lines, values = ["%a = zext i2 %x to i5", "%b = sext i3 %y to i5"], ["%a", "%b"]
    for n in range(8):
        left, right = rng.choice(values), rng.choice([*values, *rng.sample(range(-16, 16), 3)])
        name = rng.choice(["smin", "smax", "umin", "umax"])
        lines += rng.choices(
            [
                [f"%v{n} = {rng.choice(BINARY)} i5 {left}, {right}"],
                [f"%v{n} = call i5 @llvm.{name}.i5(i5 {left}, i5 {right})"],
                [f"%v{n} = call i5 @llvm.abs.i5(i5 {left}, i1 false)"],
                [f"%c{n} = trunc i5 %b to i1", f"%v{n} = select i1 %c{n}, i5 {left}, i5 {right}"],
                [f"%t{n} = trunc i5 {left} to i3", f"%v{n} = sext i3 %t{n} to i5"],
            ],
            [10, 1, 1, 1, 1],
        )[0]
        values.append(f"%v{n}")
    text = "\n".join(["define void @f(i2 %x, i3 %y) {", *lines, "ret void", "}"])
    return pyopt.parse(text).get_function("f")


def evaluate(function, arguments):
    """The integer that each instruction gives, leaving out poison and what depends on it."""
    known = {a: ConstantInt(a.type, n) for a, n in zip(function.arguments, arguments, strict=True)}
    for instruction in function.entry.instructions[:-1]:
        copy = instruction.copy(known.get(each, each) for each in instruction.operands)
        copy.insert_before(instruction)
        if isinstance(result := pyopt.fold(copy), ConstantInt):
            known[instruction] = result
        copy.erase()
    return known


@pytest.mark.parametrize("seed", range(60))
def test_known_bits_and_ranges_hold_for_every_input(seed):
    function = random_expression(random.Random(seed))
    values = function.entry.instructions[:-1]
    facts = {each: (analysis.known_bits(each), analysis.constant_range(each)) for each in values}
    for arguments in itertools.product(range(4), range(8)):
        results = evaluate(function, arguments)
        for value in facts.keys() & results.keys():
            (bits, found), number = facts[value], results[value].value
            assert found.contains(number), value
            assert (number & bits.zero, ~number & bits.one) == (0, 0), value


@pytest.mark.parametrize("opcode", BINARY)
def test_an_operation_on_any_two_ranges(opcode):
    rng = random.Random(opcode)
    for _ in range(40):
        starts = rng.randrange(8), rng.randrange(8)
        inputs = [[(start + n) % 8 for n in range(rng.randint(1, 4))] for start in starts]
        x, y = (f"i3 range(i3 {each[0]}, {(each[-1] + 1) % 8})" for each in inputs)
        text = f"define void @f({x} %x, {y} %y) {{ %r = {opcode} i3 %x, %y  ret void }}"
        function = pyopt.parse(text).functions[0]
        value = function.entry.instructions[0]
        bits, found = analysis.known_bits(value), analysis.constant_range(value)
        for arguments in itertools.product(*inputs):
            if (result := evaluate(function, arguments).get(value)) is not None:
                assert found.contains(result.value), text
                assert (result.value & bits.zero, ~result.value & bits.one) == (0, 0), text


@pytest.mark.parametrize("predicate", PREDICATES)
def test_a_branch_narrows_a_range_to_the_values_that_pass(predicate):
    function = pyopt.parse(f"""define void @f(i4 %x) {{
        %c = icmp {predicate} i4 5, %x
        br i1 %c, label %yes, label %no
        yes: ret void
        no: ret void }}""").functions[0]
    x, test = function.arguments[0], function.entry.instructions[0]
    for outcome, block in ((1, function.blocks[1]), (0, function.blocks[2])):
        passing = {n for n in range(16) if evaluate(function, [n])[test].value == outcome}
        found = set(filter(analysis.constant_range(x, at=block.terminator).contains, range(16)))
        assert found == passing or (len(passing) == 15 and len(found) == 16)


def test_stated_ranges_are_used():
    function = pyopt.parse("""define void @f(i8 range(i8 -3, 4) %x, ptr %p) {
        %v = load i8, ptr %p, !range !{i8 16, i8 20, i8 24, i8 32}
        ret void }""").functions[0]
    assert analysis.constant_range(function.arguments[0]).signed == (-3, 3)
    assert str(analysis.known_bits(function.entry.instructions[0])) == "0001????"


def real_back_edges(start, step, ahead, predicate, bound, flag):
    """By running an i4 loop. None if it never ends, or if it branches on poison."""
    floor = -8 if flag == "nsw" else 0
    compare = pyopt.ir.fold.integers.ORDERS[predicate[-2:]]
    reading = "signed" if predicate[0] == "s" else "value"
    start = (start - floor) % 16 + floor
    for count in range(17):
        tested = start + (count + ahead) * (step % 16 if flag == "nuw" else step)
        if flag and not floor <= tested < floor + 16:
            return None
        if not compare(*(getattr(ConstantInt(IntType(4), n), reading) for n in (tested, bound))):
            return count
    return "endless"


@pytest.mark.parametrize("flag", ["", "nsw", "nuw"])
def test_a_computed_trip_count_is_the_real_one(flag):
    functions, cases = [], list(itertools.product([1, -1, 2, -3], [0, 1], PREDICATES))
    for number, (step, ahead, predicate) in enumerate(cases):
        functions.append(f"""define i32 @f{number}(i32 %s, i32 %b) {{
            entry: %start = trunc i32 %s to i4  %bound = trunc i32 %b to i4  br label %h
            h: %i = phi i4 [ %start, %entry ], [ %next, %h ]
            %next = add {flag} i4 %i, {step}
            %c = icmp {predicate} i4 {"%next" if ahead else "%i"}, %bound
            br i1 %c, label %h, label %end
            end: ret i32 0 }}""")
    module, known = pyopt.parse("\n".join(functions)), []
    for function, case in zip(module.functions, cases, strict=True):
        if (count := analysis.trip_count(analysis.loops(function).preorder[0])) is not None:
            value, jump = transforms.expand_backedge_taken_count(count), function.entry.terminator
            builder = pyopt.Builder(jump)
            builder.ret(builder.zext(value, I32))
            jump.erase()
            for phi in function.blocks[1].phis:
                phi.remove_incoming(function.entry)
            transforms.erase_unreachable_blocks(function)
            known.append((function, case))
    assert len(known) >= 12
    for function, (step, ahead, predicate) in known:
        run = support.jit(str(function), function.name, c_int32, c_int32, c_int32)
        for start, bound in itertools.product(range(16), repeat=2):
            expected = real_back_edges(start, step, ahead, predicate, bound, flag)
            assert expected in (None, run(start, bound)), (step, ahead, predicate, start, bound)
