"""Models of x86's floating-point intrinsics, and of simple inline assembly, in plain IR.

The instruction stays and gives the value. Its model gives the derivative:

    %r = call @llvm.x86.sse2.max.pd(%a, %b)    =>    the same, with the derivative of
                                                     select (%a > %b), %a, %b
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from pyopt.ir import (
    Builder,
    ConstantInt,
    FloatType,
    Function,
    InlineAsm,
    Instruction,
    IntType,
    Value,
)
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.rules.barriers import fence, mark_inactive, with_value
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.rules.library import is_marked_inactive

_X86 = re.compile(r"llvm\.x86\.(?:sse\d*|avx\d*)\.([a-z0-9]+)(?:\.([ps])[sd])?")
_ASSEMBLY = re.compile(r"v?(min|max)p[sd] \$1, (\$2, )?\$0")
_LANEWISE = {
    "max": "a if a > b else b",
    "min": "a if a < b else b",
    "rcp": "1 / a",
    "rcp14": "1 / a",
    "rsqrt": "1 / sqrt(a)",
    "rsqrt14": "1 / sqrt(a)",
}
_SHIFTS = {"pslli": "shl", "psrli": "lshr", "psrai": "ashr"}
# These round, compare or convert to integers, so their derivative is 0.
_STEPWISE = re.compile(r"round|cmp|u?comi|movmsk|vtest|cvtt?\.?[ps][sd]2(dq|si)")
# The horizontal operations work within each 128 bits.
_SEGMENT_BITS = 128


def model_vector_intrinsics(function: Function) -> None:
    for call in function.find("call"):
        if is_marked_inactive(call):
            continue
        if isinstance(call.callee, InlineAsm):
            # Eigen spells these out, to fix the order of their operands. It is the reverse here.
            parts = _ASSEMBLY.fullmatch(call.callee.assembly)
            if parts is not None and [each.type for each in call.arguments] == [call.type] * 2:
                _add_model(call, parts[1], call.arguments[::-1], is_scalar=False)
        elif (parts := _X86.match(call.intrinsic)) is not None:
            if parts[1] in _SHIFTS:
                _lower_shift(call, _SHIFTS[parts[1]])
                continue
            is_scalar = parts[2] == "s" and call.type.is_vector
            if _STEPWISE.match(call.intrinsic, parts.start(1)) and not is_scalar:
                mark_inactive(call)
            else:
                _add_model(call, parts[1], call.arguments, is_scalar=is_scalar)


def _lower_shift(call: Instruction, opcode: str) -> None:
    """An optimizer would have done this, and `bit_tricks.py` knows only the instructions."""
    lanes, amount = call.arguments[:2]
    lane = lanes.type.scalar
    if isinstance(amount, ConstantInt) and isinstance(lane, IntType) and amount.value < lane.width:
        call.replace_with(Builder(call).binary(opcode, lanes, amount.value))


def _add_model(
    call: Instruction, operation: str, operands: Sequence[Value], *, is_scalar: bool
) -> None:
    """A scalar operation works on the first lane, and keeps the first operand's other lanes."""
    users, builder = call.instruction_users, builder_after(call)
    model = _model(builder, call, operation, operands) if call.type.scalar.is_float else None
    if model is None:
        return
    if is_scalar:
        model = builder.insert_element(operands[0], builder.extract_element(model, 0), 0)
    result = with_value(builder, call, model)
    mark_inactive(call)
    for user in users:
        user.replace_operand(call, result)


def _model(
    builder: Builder, call: Instruction, operation: str, operands: Sequence[Value]
) -> Value | None:
    count = call.type.element_count
    if operation in _LANEWISE and ".mask" not in call.intrinsic:
        values = dict(zip("ab", operands, strict=False))
        return Calculator(builder, call.type).build(_LANEWISE[operation], values)
    if operation not in ("blendv", "addsub", "hadd", "hsub"):
        return None
    scalar = call.type.scalar
    assert isinstance(scalar, FloatType)
    a, b = operands[:2]
    if operation == "blendv":
        mask = builder.bitcast(operands[2], call.type.with_scalar(IntType(scalar.width)))
        return builder.select(builder.icmp("slt", mask, 0), b, a)
    if operation == "addsub":
        lanes = [lane + count if lane % 2 else lane for lane in range(count)]
        return builder.shuffle_vector(builder.fsub(a, b), builder.fadd(a, b), lanes)
    width = _SEGMENT_BITS // scalar.width
    firsts = [
        side + start + lane
        for start in range(0, count, width)
        for side in (0, count)
        for lane in range(0, width, 2)
    ]
    left = builder.shuffle_vector(a, b, firsts)
    right = builder.shuffle_vector(a, b, [lane + 1 for lane in firsts])
    return builder.fadd(left, right) if operation == "hadd" else builder.fsub(left, right)


def lower_empty_assembly(call: Instruction) -> None:
    """`asm("" : "+x"(v))` only hides `v` from the optimizer, and returns it as it was."""
    assembly = call.callee
    if not isinstance(assembly, InlineAsm) or assembly.assembly.strip():
        return
    constraints = [each for each in assembly.constraints.split(",") if each and each[0] != "~"]
    outputs = [each for each in constraints if each.startswith("=")]
    if not outputs:
        call.erase()
        return
    if len(outputs) > 1 or len(constraints) != 2:
        return
    builder, value = Builder(call), call.arguments[-1]
    if constraints[1].startswith("*") and outputs[0].startswith("=*"):
        # The operand is read and written in place.
        if value is call.operand(0):
            call.erase()
    elif set(constraints[1].split("|")) == {"0"}:
        hidden = fence(builder, value) if value.type.scalar.is_float else value
        if outputs[0].startswith("=*"):
            builder.store(hidden, call.operand(0))
            call.erase()
        elif call.type is value.type:
            call.replace_with(hidden)
