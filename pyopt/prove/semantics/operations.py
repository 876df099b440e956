"""The meaning of constants, and of every instruction that only computes a value."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import z3

from pyopt.diagnostics import shorten
from pyopt.ir import (
    I1,
    Constant,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    ConstantZero,
    GlobalValue,
    Poison,
    Type,
    Undef,
    Value,
)
from pyopt.ir.opcodes import OPCODES
from pyopt.prove.semantics import (
    attributes,
    denormals,
    floats,
    integers,
    intrinsics,
    pointers,
    promises,
)
from pyopt.prove.semantics.floats import Float, float_type
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.snapshot import BasicBlock, Node, Operand
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    any_of,
    bit,
    choose,
    choose_lane,
    decide,
    either,
    is_negative,
    join,
    member_lanes,
    negate,
    number,
    poisoned,
    scalars,
)
from pyopt.prove.verdict import NotModelled

_FORMS = ("unary", "binary", "compare", "cast", "select", "getelementptr", "shufflevector")
_COMPUTATIONS = frozenset(
    {name for name, opcode in OPCODES.items() if opcode.form in _FORMS}
    | {"extractelement", "insertelement", "extractvalue", "insertvalue"}
)
_FLOAT_CASTS = ("fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp")
_KNOWN_FLAGS = frozenset(
    {"nuw", "nsw", "exact", "disjoint", "samesign", "nneg", "inbounds", "nusw"}
    | {"fast", "nnan", "ninf", "nsz", *floats.REWRITE_FLAGS}
)
HARMLESS_ON_INTRINSICS = attributes.ABOUT_CALLS | {"memory", "readnone", "speculatable"}


def is_computation(node: Node) -> bool:
    """Whether the node touches no memory and, unless its behaviour is undefined, goes on."""
    if node.opcode == "call":
        return node.details.tail != "musttail" and intrinsics.is_computation(node)
    return node.opcode in _COMPUTATIONS


def value_operands(node: Node) -> list[Operand]:
    """The operands that `evaluate` is given: all but a callee."""
    return node.operands[:-1] if node.is_call else node.operands


def constant(machine: Machine, value: Value) -> Lanes:
    """One use of a constant."""
    world = machine.world
    if isinstance(value, ConstantInt | ConstantFloat):
        bits = value.value if isinstance(value, ConstantInt) else value.bits
        return [Lane(number(bits, world.width(value.type)))]
    widths = world.widths(value.type)
    if isinstance(value, Undef):
        return [Lane(machine.choices.make("undef", "undef", width)) for width in widths]
    if isinstance(value, Poison | ConstantZero):
        return [Lane(number(0, w), YES if isinstance(value, Poison) else NO) for w in widths]
    if isinstance(value, GlobalValue):
        return [Lane(world.objects.pointer_to(value))]
    if isinstance(value, ConstantExpr) and value.opcode in _COMPUTATIONS:
        operands = [constant(machine, each) for each in value.operands]
        return evaluate(machine, Node.of_constant(value), operands)
    if isinstance(value, Constant) and (value.type.is_aggregate or value.type.is_vector):
        elements = [value.element(index) for index in range(value.type.element_count)]
        if all(elements):
            return [lane for each in elements if each for lane in constant(machine, each)]
    raise NotModelled(f"the constant '{shorten(value, 40)}' is not modelled")


def evaluate(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    """The result of a computation, given one use of each of its `value_operands`."""
    machine.world.deadline.check()
    if unknown := node.details.flags - _KNOWN_FLAGS:
        raise NotModelled(f"the flag '{min(unknown)}' is not modelled")
    for kind, _ in node.metadata:
        if kind not in promises.NAMES or not node.is_call:
            machine.risk(f"the metadata '!{kind}' is not modelled")
    if uses_floats(node):
        _require_known_mode(machine, node)
    if node.is_call:
        return _call(machine, node, operands)
    whole = _ON_WHOLE_VALUES.get(node.opcode)
    if whole is not None:
        return whole(machine, node, operands)
    # Only `select` and `getelementptr` mix scalars with vectors.
    count = len(scalars(node.type))
    rows = [[each[i if len(each) > 1 else 0] for each in operands] for i in range(count)]
    return [_lane(machine, node, row) for row in rows]


def uses_floats(node: Node) -> bool:
    """Whether the node does floating-point arithmetic, as opposed to moving bits."""
    if node.is_call:
        return any(each.type.scalar.is_float for each in node.arguments)
    return OPCODES[node.opcode].is_float or node.opcode in _FLOAT_CASTS


def _require_known_mode(machine: Machine, node: Node) -> None:
    written = [*machine.body.details.attributes]
    if node.name in (*denormals.FLUSHING, *denormals.NEVER_FLUSHING):
        written = [each for each in written if not each.name.startswith(denormals.ATTRIBUTE)]
    if mode := attributes.float_mode(written):
        raise NotModelled(attributes.not_modelled(mode))


def apply_flags(
    machine: Machine, node: Node, lanes: Lanes, conditions: Sequence[Lane] = ()
) -> Lanes:
    """The result of a `select` or a phi, whose fast-math flags see only the chosen value."""
    flags = node.details.flags
    if not flags:
        return lanes
    results = []
    for index, (lane, type) in enumerate(zip(lanes, scalars(node.type), strict=True)):
        # The condition is an operand too: each of its values gets its own choice of a zero.
        inputs = [(lane, type)]
        if conditions:
            inputs.append((conditions[index % len(conditions)], I1))
        results.append(floats.with_flags(machine, "copy", flags, inputs, type, lambda a: a[0]))
    return results


def edge_conditions(block: BasicBlock, value: Lanes) -> dict[int, Term]:
    """When a `br` or `switch` on the value goes to each successor."""
    if not value:
        return {block.successors[0]: YES}
    terminator, bits = block.nodes[-1], value[0].bits
    if terminator.opcode == "br":
        conditions = [bits == 1, bits == 0]
    else:
        cases = (each for each in terminator.operands[1:] if isinstance(each, ConstantInt))
        matches = [bits == number(case.value, bits.size()) for case in cases]
        conditions = [negate(any_of(matches)), *matches]
    ways: dict[int, list[Term]] = {}
    for successor, condition in zip(block.successors, conditions, strict=True):
        ways.setdefault(successor, []).append(condition)
    return {successor: any_of(each) for successor, each in ways.items()}


def _lane(machine: Machine, node: Node, row: Lanes) -> Lane:
    opcode, flags, first = node.opcode, node.details.flags, node.operands[0].type.scalar
    if opcode in integers.BINARY:
        return integers.binary(machine, opcode, flags, *row)
    if uses_floats(node):
        return _float_lane(machine, node, row)
    if opcode in ("trunc", "zext", "sext"):
        return integers.cast(opcode, flags, row[0], machine.world.width(node.type.scalar))
    if opcode == "icmp" and first.is_integer:
        return integers.compare(node.details.predicate, flags, *row)
    if opcode == "addrspacecast" or node.details.inrange is not None:
        raise NotModelled(f"this '{opcode}' is not modelled")
    pointers.require_plain(machine, node.type if opcode == "inttoptr" else first)
    if opcode == "icmp":
        return pointers.compare(machine, node.details.predicate, flags, *row)
    if opcode == "getelementptr":
        assert node.details.source_type is not None
        return pointers.element_pointer(machine, node.details.source_type, flags, row[0], row[1:])
    if opcode == "inttoptr":
        return pointers.from_integer(machine, row[0])
    if opcode == "ptrtoaddr" and machine.side != "source":
        # It gives what `ptrtoint` gives, but others may then not make a pointer of the result.
        machine.risk("which pointers 'ptrtoint' exposes, and 'ptrtoaddr' does not, is not modelled")
    return pointers.to_integer(machine, row[0], machine.world.width(node.type.scalar))


def _float_lane(machine: Machine, node: Node, row: Lanes) -> Lane:
    opcode, flags, predicate = node.opcode, node.details.flags, node.details.predicate
    given, result = node.operands[0].type.scalar, node.type.scalar
    if opcode in ("uitofp", "sitofp"):
        bits, poison = row[0]
        if flags - {"nneg"}:
            raise NotModelled(f"fast-math flags on '{opcode}' are not modelled")
        converted = floats.from_integer(bits, float_type(result), signed=opcode == "sitofp")
        return Lane(converted, either(poison, is_negative(bits) if "nneg" in flags else NO))
    type = float_type(given)
    if opcode in ("fptoui", "fptosi"):
        width, value = machine.world.width(result), Float(row[0].bits, type)
        bits, overflows = floats.to_integer(value, width, signed=opcode == "fptosi")
        return Lane(bits, either(row[0].poison, overflows))

    def compute(arguments: list[Term]) -> Term:
        numbers = [Float(bits, type) for bits in arguments]
        if opcode in denormals.FLUSHING:
            numbers = [denormals.flush_input(machine, each) for each in numbers]
        a, *rest = numbers
        if opcode == "fneg":
            return a.with_sign(negate(is_negative(a.bits)))
        if opcode == "fcmp":
            return bit(floats.compare(predicate, a, *rest))
        if rest:
            exact = Float(floats.arithmetic(machine, opcode, a, *rest), type)
            return denormals.flush_output(machine, exact).bits
        return floats.convert(machine, a, float_type(result))

    inputs, flips = [(lane, given) for lane in row], opcode != "fcmp"
    name = opcode + predicate
    return floats.with_flags(machine, name, flags, inputs, result, compute, flips_inputs=flips)


def _call(machine: Machine, call: Node, operands: list[Lanes]) -> Lanes:
    details, arguments = call.details, []
    written = [
        each for one in (details.return_attributes, *details.parameter_attributes) for each in one
    ]
    unknown = {each.name for each in attributes.meaningful(written)} - promises.NAMES
    unknown -= attributes.PASSING
    unknown |= {each.name for each in attributes.meaningful(details.attributes)}
    if unknown := unknown - HARMLESS_ON_INTRINSICS:
        raise NotModelled(attributes.not_modelled(min(unknown)))
    if details.calling_convention or (details.bundles and call.intrinsic != "llvm.assume"):
        raise NotModelled(f"this call to '{call.intrinsic}' is not modelled")
    for index, argument in enumerate(call.arguments):
        promised = promises.read_promises(promises.argument_attributes(call, index))
        arguments.append(promises.apply_promises(machine, promised, operands[index], argument.type))
    intrinsics.assume_bundles(machine, call, operands)
    result = intrinsics.evaluate(machine, call, arguments)
    if [lane.bits.size() for lane in result] != machine.world.widths(call.type):
        raise NotModelled(f"'{call.intrinsic}' is called with the wrong types")
    return promises.apply_promises(machine, promises.result_promises(call), result, call.type)


def _freeze(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    return [
        Lane(choose(poison, machine.choices.make("frozen", "freeze", bits.size()), bits))
        if poison is not NO
        else Lane(bits)
        for bits, poison in machine.choices.renew(operands[0], "frozen")
    ]


def _select(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    conditions, lanes = operands[0], []
    for index, (chosen, other) in enumerate(zip(*operands[1:], strict=True)):
        condition = conditions[index if len(conditions) > 1 else 0]
        bits, poison = choose_lane(condition.bits == 1, chosen, other)
        lanes.append(Lane(bits, either(condition.poison, poison)))
    return apply_flags(machine, node, lanes, conditions)


def _bitcast(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    types = node.type.scalar, node.operands[0].type.scalar
    if len(operands[0]) != len(scalars(node.type)) and "ppc_fp128" in map(str, types):
        raise NotModelled("the layout of 'ppc_fp128' is not modelled")
    return reinterpret(machine, operands[0], node.type)


def reinterpret(machine: Machine, lanes: Lanes, type: Type) -> Lanes:
    """The same bits as another type."""
    widths = machine.world.widths(type)
    if len(lanes) == len(widths):
        return lanes
    pointers.require_known_layout(machine)
    order = -1 if machine.world.layout.is_big_endian else 1
    lanes, old, new = lanes[::order], lanes[0].bits.size(), widths[0]
    whole, result = join([lane.bits for lane in reversed(lanes)]), []
    for low in range(0, whole.size(), new):
        overlapping = lanes[low // old : (low + new - 1) // old + 1]
        result.append(Lane(z3.Extract(low + new - 1, low, whole), poisoned(overlapping)))
    return result[::order]


def _places(index: Lane, count: int) -> tuple[list[Term], Term]:
    """For each lane whether the index picks it, and whether it picks none."""
    limit = 1 << index.bits.size()
    picks = [decide(index.bits == place) if place < limit else NO for place in range(count)]
    return picks, either(index.poison, decide(z3.UGE(index.bits, count)) if count < limit else NO)


def _extract_element(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    lanes = operands[0]
    picks, misses = _places(operands[1][0], len(lanes))
    result = lanes[0]
    for is_picked, lane in zip(picks, lanes, strict=True):
        result = choose_lane(is_picked, lane, result)
    return [Lane(result.bits, either(result.poison, misses))]


def _insert_element(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    lanes, (element,), (index,) = operands
    picks, misses = _places(index, len(lanes))
    chosen = (choose_lane(pick, element, lane) for pick, lane in zip(picks, lanes, strict=True))
    return [Lane(bits, either(poison, misses)) for bits, poison in chosen]


def _shuffle(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    lanes, mask, result = operands[0] + operands[1], node.operands[2], []
    for index in range(node.type.element_count):
        pick = mask.element(index) if isinstance(mask, Constant) else None
        if isinstance(pick, ConstantInt):
            result += machine.choices.renew([lanes[pick.value]])
        elif isinstance(pick, Undef | Poison):
            result.append(Lane(number(0, lanes[0].bits.size()), YES))
        else:
            raise NotModelled("the mask of a 'shufflevector' is not written out")
    return result


def _extract_value(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    return operands[0][member_lanes(node.operands[0].type, node.details.indices)]


def _insert_value(machine: Machine, node: Node, operands: list[Lanes]) -> Lanes:
    lanes = list(operands[0])
    lanes[member_lanes(node.type, node.details.indices)] = operands[1]
    return lanes


_ON_WHOLE_VALUES: dict[str, Callable[[Machine, Node, list[Lanes]], Lanes]] = {
    "freeze": _freeze,
    "select": _select,
    "bitcast": _bitcast,
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "shufflevector": _shuffle,
    "extractvalue": _extract_value,
    "insertvalue": _insert_value,
}
