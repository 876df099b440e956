"""Rewrites that leave a private copy with fewer kinds of instruction to differentiate.

They drop the promises that the reverse sweep would break, and spell out reductions, masked accesses
and library functions with several results in plain instructions. Each can be applied again and
again, since inlining brings in new code.
"""

from __future__ import annotations

import errno
from collections.abc import Callable

from pyopt.ir import (
    NO_ATTRIBUTES,
    PTR,
    Argument,
    Builder,
    Constant,
    ConstantInt,
    Function,
    FunctionType,
    GlobalVariable,
    InlineAsm,
    Instruction,
    Poison,
    Type,
    Value,
    stack,
    zero,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.data_layout import data_layout
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.ir.opcodes import FAST_MATH_FLAGS
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.codegen.runtime import new_slot
from pyopt.passes.loop_adjoints.enzyme.registrations import freed_pointer
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.prepare.inactive import leave_alone
from pyopt.passes.loop_adjoints.prepare.non_numeric import separate_non_numeric
from pyopt.passes.loop_adjoints.prepare.rust_vectors import lower_vector_method
from pyopt.passes.loop_adjoints.prepare.vector_intrinsics import lower_empty_assembly
from pyopt.passes.loop_adjoints.rules.barriers import release
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.rules.library import is_marked_inactive
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

# The reverse sweep reads memory after its lifetime or scope has ended.
_DROPPED_CALLS = (
    *LIFETIME_MARKERS,
    *("llvm.experimental.noalias.scope.decl", "llvm.invariant.end", "llvm.assume"),
)
_DROPPED_METADATA = ("alias.scope", "noalias", "DIAssignID", "nofpclass")
# These would license deleting the guards against 0 * inf.
_UNSAFE_FLAGS = frozenset(("fast", "nnan", "ninf"))
_REDUCTIONS = {
    "llvm.vector.reduce.fadd": "a + b",
    "llvm.vector.reduce.fmul": "a * b",
    "llvm.vector.reduce.fmin": "minnum(a, b)",
    "llvm.vector.reduce.fmax": "maxnum(a, b)",
    "llvm.vector.reduce.fminimum": "a if a < b or isnan(a) else b",
    "llvm.vector.reduce.fmaximum": "a if a >= b or isnan(a) else b",
}
# Whether each reads.
_MASKED = {
    **dict.fromkeys(("llvm.masked.load", "llvm.masked.gather"), True),
    **dict.fromkeys(("llvm.masked.store", "llvm.masked.scatter"), False),
}
_FRACTION = "copysign(0, a) if fabs(a) == inf else a - trunc(a)"
_COMPLEX = {
    "mul": ("a * c - b * d", "a * d + b * c"),
    "div": (
        "(a * (c / hypot(c, d)) + b * (d / hypot(c, d))) / hypot(c, d)",
        "(b * (c / hypot(c, d)) - a * (d / hypot(c, d))) / hypot(c, d)",
    ),
}


def copy_byval_parameters(function: Function) -> None:
    """The function makes its own copies, so that its parameters are plain pointers."""
    builder, layout = Builder(function.entry.instructions[0]), data_layout(function.module)
    for argument in function.arguments:
        type, align = argument.attributes.get("byval"), argument.attributes.get("align")
        if isinstance(type, Type):
            wanted = max(align if isinstance(align, int) else 1, layout.abi_align(type))
            copy = builder.alloca(type, align=wanted)
            argument.replace_all_uses_with(copy)
            stack.copy_memory(builder, copy, argument, layout.alloc_size(type))
            argument.attributes = NO_ATTRIBUTES


def without_varargs(copy: Function) -> Function:
    """Move the body of a function that ignores its variable arguments to one that has none."""
    type = FunctionType(copy.return_type, copy.function_type.parameters)
    fixed = copy.module.add_function(copy.name, type, "internal")
    fixed.attributes, fixed.personality = copy.attributes, copy.personality
    if copy.subprogram is not None:
        fixed.metadata["dbg"] = copy.metadata.pop("dbg")
    anchor = fixed.add_block()
    for block in list(copy.blocks):
        block.move_before(anchor)
    anchor.erase()
    for old, new in zip(copy.arguments, fixed.arguments, strict=True):
        new.attributes = old.attributes
        old.replace_all_uses_with(new)
    copy.erase()
    return fixed


def drop_extra_arguments(call: Instruction, callee: Function) -> Instruction:
    builder, arguments = Builder(call), call.arguments[: len(callee.arguments)]
    if call.opcode == "invoke":
        new = builder.invoke(callee, arguments, call.successors[0], call.successors[1])
    else:
        new = builder.call(callee, arguments)
    if call.is_used:
        call.replace_all_uses_with(new)
    call.erase()
    return new


def use_parameter_for(variable: GlobalVariable, argument: Argument, layout: ByteLayout) -> None:
    """The request passes this global, so both of its names must have the caller's shadow."""
    function = argument.parent
    builder = Builder(function.entry.instructions[0])
    for instruction in function.instructions:
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand, Constant) and operand.type is argument.type:
                base, offset = base_and_offset(operand, layout.data_layout)
                if base is variable:
                    address = builder.ptr_add(argument, offset) if offset else argument
                    instruction.set_operand(index, address)


def lower(function: Function, layout: ByteLayout) -> None:
    separate_non_numeric(function, layout)
    for instruction in function.instructions:
        for record in instruction.debug_records:
            record.erase()
        for kind in [each for each in instruction.metadata if each in _DROPPED_METADATA]:
            del instruction.metadata[kind]
        if instruction.flags & _UNSAFE_FLAGS:
            flags = frozenset(FAST_MATH_FLAGS) if "fast" in instruction.flags else instruction.flags
            instruction.flags = flags - _UNSAFE_FLAGS
        pointer = freed_pointer(instruction)
        if pointer is not None and not is_marked_inactive(instruction):
            release(Builder(instruction), pointer)
            leave_alone(instruction)
        if instruction.opcode.is_call:
            lower_vector_method(instruction, layout)
        if instruction.opcode == "call":
            _lower_call(instruction, layout)


def _lower_call(call: Instruction, layout: ByteLayout) -> None:
    call.tail = ""
    callee = call.called_function
    if isinstance(call.callee, InlineAsm):
        lower_empty_assembly(call)
        return
    if callee is None or not callee.is_declaration:
        return
    name = callee.intrinsic or callee.name
    if name in _DROPPED_CALLS:
        call.erase()
    elif name in _REDUCTIONS:
        _lower_reduction(call, _REDUCTIONS[name])
    elif name == "__dynamic_cast" and not is_marked_inactive(call):
        _lower_dynamic_cast(call, layout)
    elif name == "posix_memalign":
        _lower_posix_memalign(call)
    elif name in _MASKED:
        _lower_masked(call, is_load=_MASKED[name])
    elif name in _LOWERINGS and call.arguments and _has_parameters(call, *_LOWERINGS[name][1:]):
        _LOWERINGS[name][0](call, Builder(call))


def _has_parameters(call: Instruction, floats: int, pointers: int) -> bool:
    types = [each.type for each in call.arguments]
    are_floats = all(each is types[0] and each.scalar.is_float for each in types[:floats])
    return (
        are_floats
        and len(types) == floats + pointers
        and all(each.is_pointer for each in types[floats:])
    )


def _lower_reduction(call: Instruction, formula: str) -> None:
    *terms, vector = call.arguments
    builder = Builder(call)
    if data_layout(call.function.module).has_fixed_size(vector.type):
        terms += [
            builder.extract_element(vector, lane) for lane in range(vector.type.element_count)
        ]
        result = terms[0]
        for term in terms[1:]:
            result = Calculator(builder, call.type).build(formula, {"a": result, "b": term})
        call.replace_with(result)


def _lower_dynamic_cast(call: Instruction, layout: ByteLayout) -> None:
    """The result is null or an address in the same object, whose shadow is as far along."""
    users, given, builder = call.instruction_users, call.operand(0), builder_after(call)
    leave_alone(call)
    distance = builder.sub(*(builder.ptrtoint(each, layout.word) for each in (call, given)))
    moved = builder.ptr_add(given, distance)
    result = builder.select(builder.is_null(call), zero(call.type), moved)
    for user in users:
        user.replace_operand(call, result)


def _lower_posix_memalign(call: Instruction) -> None:
    """As `aligned_alloc`, which gives its memory the way the other allocators do."""
    types = [each.type for each in (call, *call.arguments)]
    if [each.is_integer for each in types] != [True, False, True, True] or types[1] is not PTR:
        return
    (place, align, size), builder = call.arguments, Builder(call)
    allocate = call.function.module.declare_function("aligned_alloc", FunctionType(PTR, types[2:]))
    excess = builder.binary(
        "and",
        builder.binary("sub", zero(size.type), size),
        builder.binary("sub", align, ConstantInt(align.type, 1)),
    )
    memory = builder.call(allocate, [align, builder.binary("add", size, excess)])
    builder.store(memory, place)
    has_failed = builder.icmp("eq", memory, zero(PTR))
    call.replace_with(
        builder.select(has_failed, ConstantInt(call.type, errno.ENOMEM), zero(call.type))
    )


def _lower_masked(call: Instruction, is_load: bool) -> None:
    """Lane by lane. A lane that is switched off goes to a spare slot, which saves a branch."""
    arguments, layout = call.arguments, data_layout(call.function.module)
    vector, mask = (arguments[-1], arguments[-2]) if is_load else (arguments[0], arguments[-1])
    pointers, type = arguments[0 if is_load else 1], vector.type.scalar
    if not layout.has_fixed_size(vector.type) or layout.size_in_bits(type) != 8 * layout.alloc_size(
        type
    ):
        return
    if pointers.type.scalar is not stack.stack_pointer_type(call.function.module):
        return
    spare, builder = new_slot(call.function, type, zero(type)), Builder(call)
    for lane in range(vector.type.element_count):
        is_on, own = (builder.extract_element(each, lane) for each in (mask, vector))
        if pointers.type.is_vector:
            pointer = builder.extract_element(pointers, lane)
        else:
            pointer = builder.gep(type, pointers, [lane])
        pointer = builder.select(is_on, pointer, spare)
        if is_load:
            chosen = builder.select(is_on, builder.load(type, pointer, align=1), own)
            vector = builder.insert_element(vector, chosen, lane)
        else:
            builder.store(own, pointer, align=1)
    if is_load:
        call.replace_all_uses_with(vector)
    call.erase()


def _formulas(call: Instruction, builder: Builder, *formulas: str) -> list[Value]:
    values = dict(zip("abcd", call.arguments, strict=False))
    return [Calculator(builder, values["a"].type).build(each, values) for each in formulas]


def _give_pair(call: Instruction, builder: Builder, pair: list[Value]) -> None:
    type = call.type
    if type.element_count == 2 and type.element_type(0) is pair[0].type:
        put = builder.insert_element if type.is_vector else builder.insert_value
        call.replace_with(put(put(Poison(type), pair[0], 0), pair[1], 1))


def _sincos(call: Instruction, builder: Builder) -> None:
    pair = _formulas(call, builder, "sin(a)", "cos(a)")
    if call.intrinsic:
        _give_pair(call, builder, pair)
    elif not call.is_used:
        for value, pointer in zip(pair, call.arguments[1:], strict=True):
            builder.store(value, pointer)
        call.erase()


def _modf(call: Instruction, builder: Builder) -> None:
    pair = _formulas(call, builder, _FRACTION, "trunc(a)")
    if call.intrinsic:
        _give_pair(call, builder, pair)
    elif call.type is pair[0].type:
        builder.store(pair[1], call.operand(1))
        call.replace_with(pair[0])


def _frexp(call: Instruction, builder: Builder) -> None:
    """The fraction is the number scaled by a power of two, which has no derivative itself."""
    number = call.operand(0)
    exponent = builder.extract_value(builder.insert(call.copy()), 1)
    name = overloaded_name("llvm.ldexp", [number.type, exponent.type])
    scale = call.function.module.declare_function(
        name, FunctionType(number.type, [number.type, exponent.type])
    )
    fraction = builder.call(scale, [number, builder.binary("sub", zero(exponent.type), exponent)])
    _give_pair(call, builder, [fraction, exponent])


def _complex(call: Instruction, builder: Builder) -> None:
    _give_pair(call, builder, _formulas(call, builder, *_COMPLEX[call.callee.name[2:5]]))


# What lowers each function, and how many floats and then pointers it takes.
_LOWERINGS: dict[str, tuple[Callable[[Instruction, Builder], None], int, int]] = {
    **dict.fromkeys(("sincos", "sincosf", "sincosl"), (_sincos, 1, 2)),
    **dict.fromkeys(("modf", "modff", "modfl"), (_modf, 1, 1)),
    **dict.fromkeys(("__muldc3", "__mulsc3", "__divdc3", "__divsc3"), (_complex, 4, 0)),
    "llvm.sincos": (_sincos, 1, 0),
    "llvm.modf": (_modf, 1, 0),
    "llvm.frexp": (_frexp, 1, 0),
}


def lower_variable_lanes(function: Function) -> None:
    """A lane that is chosen at run time becomes a choice between known lanes."""
    layout = data_layout(function.module)
    for instruction in function.find("extractelement", "insertelement"):
        vector, index = instruction.operand(0), instruction.operands[-1]
        if isinstance(index, ConstantInt) or not layout.has_fixed_size(vector.type):
            continue
        builder = Builder(instruction)
        result = vector if instruction.opcode == "insertelement" else zero(instruction.type)
        for lane in range(min(vector.type.element_count, 1 << layout.size_in_bits(index.type))):
            is_chosen = builder.icmp("eq", index, ConstantInt(index.type, lane))
            old = builder.extract_element(vector, lane)
            if instruction.opcode == "insertelement":
                new = builder.select(is_chosen, instruction.operand(1), old)
                result = builder.insert_element(result, new, lane)
            else:
                result = builder.select(is_chosen, old, result)
        instruction.replace_with(result)
