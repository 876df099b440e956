"""The rules of the intrinsics for arithmetic, memory and hints."""

from __future__ import annotations

from pyopt.ir import ConstantInt, GlobalValue, Instruction, MDNode, Value
from pyopt.ir.attribute_table import ARGUMENT_CLASSES, KEYWORD_RULES
from pyopt.ir.constants import TRUE
from pyopt.ir.opcodes import PREDICATES
from pyopt.ir.types import METADATA
from pyopt.verify.errors import invalid, require
from pyopt.verify.intrinsics.registry import checks, demand, number, text
from pyopt.verify.queries import (
    has_size,
    have_same_lanes,
    index_width,
    is_power_of_two,
    scalar_width,
)

_STATIC_ROUNDING = (
    *("round.tonearest", "round.tonearestaway"),
    *("round.downward", "round.upward", "round.towardzero"),
)
_EXCEPTION_MODES = ("fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict")
_ALL_FLOAT_CLASSES = 0x3FF

# Arithmetic


@checks("bswap")
def _check_bswap(call: Instruction) -> None:
    demand(call, scalar_width(call.type) % 16 == 0, "an even number of bytes")


@checks("lrint llrint lround llround")
def check_same_lanes(call: Instruction) -> None:
    is_same = have_same_lanes(call.type, call._operands[0].type)
    demand(call, is_same, "as many lanes in its result as in its argument")


@checks("scmp ucmp")
def _check_three_way_comparison(call: Instruction) -> None:
    check_same_lanes(call)
    demand(call, scalar_width(call.type) >= 2, "a result of at least two bits")


@checks("smul.fix smul.fix.sat sdiv.fix sdiv.fix.sat umul.fix umul.fix.sat udiv.fix udiv.fix.sat")
def _check_fixed_point(call: Instruction) -> None:
    width = scalar_width(call.type)
    most = width - 1 if call.intrinsic.startswith("llvm.s") else width
    demand(call, 0 <= number(call, 2) <= most, f"a scale from 0 to {most}")


@checks("is.fpclass vp.is.fpclass")
def _check_float_classes(call: Instruction) -> None:
    demand(call, 0 <= number(call, 1) <= _ALL_FLOAT_CLASSES, "a mask of at most ten bits")


@checks("fptrunc.round")
def _check_rounding(call: Instruction) -> None:
    demand(call, text(call, 1) in _STATIC_ROUNDING, "a rounding mode other than round.dynamic")


def check_predicate(call: Instruction, opcode: str) -> None:
    predicate = text(call, 2)
    is_known = predicate in PREDICATES[opcode] and predicate not in ("true", "false")
    demand(call, is_known, f"a predicate of '{opcode}'")


@checks("experimental.constrained.")
def _check_constrained(call: Instruction) -> None:
    """The last argument says what exceptions do. A rounding mode or predicate may precede it."""
    operation, arguments = call.intrinsic.rpartition(".")[2], call.arguments
    if len(arguments) < 2:
        return
    demand(call, text(call, -1) in _EXCEPTION_MODES, "an exception mode such as fpexcept.strict")
    if operation in ("fcmp", "fcmps"):
        check_predicate(call, "fcmp")
    elif arguments[-2].type is METADATA:
        is_mode = text(call, -2) in (*_STATIC_ROUNDING, "round.dynamic")
        demand(call, is_mode, "a rounding mode such as round.dynamic")
    check_same_lanes(call)
    source, result = scalar_width(arguments[0].type), scalar_width(call.type)
    if operation in ("lrint", "llrint", "lround", "llround"):
        demand(call, not call.type.is_vector, "a scalar")
    elif operation == "fptrunc":
        demand(call, result < source, "a result that is narrower than its argument")
    elif operation == "fpext":
        demand(call, result > source, "a result that is wider than its argument")


# Memory


@checks("ptrmask")
def _check_pointer_mask(call: Instruction) -> None:
    mask = call._operands[1].type
    demand(call, call.type.scalar.is_pointer, "a pointer or a vector of them")
    demand(call, have_same_lanes(call.type, mask), "one mask for each pointer")
    width = index_width(call.type, call.function.module)
    demand(call, width in (None, scalar_width(mask)), f"a mask as wide as an index, i{width}")


@checks("memcpy.element.unordered.atomic memmove.element.unordered.atomic")
@checks("memset.element.unordered.atomic")
def _check_elementwise_atomic(call: Instruction) -> None:
    size = number(call, 3)
    demand(call, is_power_of_two(size), "an element size that is a power of two")
    for index, argument in enumerate(call.arguments[:2]):
        if argument.type.is_pointer:
            align = call.argument_attributes(index).get("align")
            is_aligned = isinstance(align, int) and align >= size
            demand(call, is_aligned, "pointers with an 'align' of at least the element size")


@checks("experimental.memset.pattern")
def _check_pattern(call: Instruction) -> None:
    demand(call, has_size(call._operands[1].type), "a pattern with a size")


@checks("prefetch")
def _check_prefetch(call: Instruction) -> None:
    _check_limits(call, {"access": 1, "locality": 3, "cache": 1})


@checks("aarch64.prefetch")
def _check_arm_prefetch(call: Instruction) -> None:
    _check_limits(call, {"access": 1, "target": 3, "stream": 1, "cache": 1})


def _check_limits(call: Instruction, limits: dict[str, int]) -> None:
    """The arguments after the address are small numbers, each with a name and a greatest value."""
    for index, (name, most) in zip(range(1, len(call.arguments)), limits.items(), strict=False):
        demand(call, 0 <= number(call, index) <= most, f"its {name} to be from 0 to {most}")


@checks("invariant.start")
def _check_invariant_size(call: Instruction) -> None:
    demand(call, number(call, 0) >= -1, "a size that is -1 or not negative")


@checks("threadlocal.address")
def _check_thread_local(call: Instruction) -> None:
    variable = call._operands[0]
    is_thread_local = isinstance(variable, GlobalValue) and variable.thread_local
    demand(call, is_thread_local, "a thread-local global itself")


@checks("preserve.array.access.index preserve.struct.access.index")
@checks("arm.ldrex arm.ldaex aarch64.ldxr aarch64.ldaxr")
def _check_type_of_first_pointer(call: Instruction) -> None:
    demand(call, "elementtype" in call.argument_attributes(0), "'elementtype' on its pointer")


@checks("arm.strex arm.stlex aarch64.stxr aarch64.stlxr")
def _check_type_of_second_pointer(call: Instruction) -> None:
    demand(call, "elementtype" in call.argument_attributes(1), "'elementtype' on its pointer")


# Hints


@checks("experimental.noalias.scope.decl")
def _check_scope_declaration(call: Instruction) -> None:
    from pyopt.verify.metadata.contents import check_alias_scopes

    scopes = call._operands[0]
    if not isinstance(scopes, MDNode) or len(scopes.elements) != 1:
        raise invalid(f"{call.intrinsic} needs a list of exactly one scope")
    check_alias_scopes(scopes)


@checks("assume")
def _check_assumption(call: Instruction) -> None:
    """Each bundle states an attribute of its first operand, as in `"align"(ptr %p, i64 8)`."""
    if call._details.bundles:
        demand(call, call._operands[0] is TRUE, "the condition 'true' when it has bundles")
        for tag, operands in call.bundles:
            _check_assumed_attribute(tag, operands)


def _check_assumed_attribute(tag: str, operands: tuple[Value, ...]) -> None:
    count, subject = len(operands), f'the assumption "{tag}"'
    are_pointers = [each.type.is_pointer for each in operands]
    if tag == "separate_storage":
        require(are_pointers == [True, True], f"{subject} takes two pointers")
    elif tag in ("align", "dereferenceable", "dereferenceable_or_null"):
        is_counted = count == 2 or (count == 3 and tag == "align")
        is_typed = is_counted and are_pointers[0] and all(n.type.is_integer for n in operands[1:])
        require(is_typed, f"{subject} takes a pointer and an integer")
    elif tag == "ignore":
        return  # It marks the place of an assumption that was dropped.
    elif tag not in KEYWORD_RULES:
        raise invalid(f"{subject} does not name an attribute")
    elif int in ARGUMENT_CLASSES.get(tag, ()):
        is_typed = count == 2 and isinstance(operands[1], ConstantInt)
        require(is_typed, f"{subject} takes a value and an integer constant")
    elif "parameter" in KEYWORD_RULES[tag].places:
        require(count == 1, f"{subject} takes one operand")
    else:
        require(count == 0, f"{subject} takes no operand")
