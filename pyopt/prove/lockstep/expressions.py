"""Values as expressions that both bodies share. Equal expressions are one object."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from pyopt.ir import Constant, GlobalValue, Undef, Value, ValueAsMetadata
from pyopt.ir.details import attributes_at
from pyopt.prove.lockstep.pairing import Mismatch
from pyopt.prove.semantics import attributes, float_intrinsics, floats, operations, promises
from pyopt.prove.semantics.promises import Promises
from pyopt.prove.snapshot import Node, Operand, Snapshot

# The prover has its own table, so that a mistake in the one that passes use is caught.
_COMMUTATIVE = frozenset(
    {"add", "mul", "and", "or", "xor", "fadd", "fmul", "llvm.fma", "llvm.fmuladd"}
    | {f"llvm.{name}" for name in float_intrinsics.EXTREMES}
    | {
        f"llvm.{sign}{name}"
        for sign in "su"
        for name in ("min", "max", "add.sat", "add.with.overflow", "mul.with.overflow")
    }
)
_MIRRORED = {"gt": "lt", "lt": "gt", "ge": "le", "le": "ge"}
_DETERMINED = frozenset(
    {"fneg", "fcmp", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {f"llvm.{name}" for name in float_intrinsics.EXACT}
)


class Expression:
    """A constant, a computation, or an *atom*: an argument, a phi or the result of an effect."""

    __slots__ = ("has_choice", "may_vary", "number", "operands", "promises", "value")

    def __init__(
        self, value: Operand, operands: tuple[Expression, ...] | None, number: int
    ) -> None:
        self.value, self.number = value, number
        # None for an atom.
        self.operands = operands
        # Whether two uses may see different values, and whether two runs may give different ones.
        self.may_vary = self.has_choice = False
        self.promises = Promises()


class Expressions:
    def __init__(self, body: Snapshot) -> None:
        self._body, self._count = body, 0
        self._has_float_mode = bool(attributes.float_mode(body.details.attributes))
        self._table: dict[Hashable, Expression] = {}
        # A computation with a choice equals only itself. These are the target's, by key and block.
        self._with_choice: dict[Hashable, dict[int, Expression]] = defaultdict(dict)
        self.of: dict[Operand, Expression] = {}

    def add_target(self, live: set[Node]) -> None:
        body = self._body
        for index, argument in enumerate(body.arguments):
            written = attributes_at(body.details.parameter_attributes, index)
            self.atom(argument, promises.read_promises(written))
        nodes = [node for node in body.nodes if node in live]
        for node in nodes:
            if not operations.is_computation(node):
                self.atom(node, promises.result_promises(node))
                continue
            expression = self.computation(node)
            if expression.has_choice and expression.value is node:
                self._with_choice[self.key(node)].setdefault(node.block, expression)
        self._settle_phis(nodes)

    def get(self, operand: Operand) -> Expression:
        if operand not in self.of:
            if isinstance(operand, ValueAsMetadata) and not all(
                isinstance(each, Constant) for each in operand.operands
            ):
                raise Mismatch
            assert isinstance(operand, Value)
            self.of[operand] = self._new(operand, ())
            self.of[operand].may_vary = _has_undef(operand)
        return self.of[operand]

    def atom(self, node: Node, promised: Promises) -> Expression:
        expression = self.of[node] = self._new(node, None)
        expression.promises = (
            promised._replace(noundef=True) if node.opcode == "alloca" else _keepable(promised)
        )
        expression.may_vary = not expression.promises.requires_defined
        return expression

    def computation(self, node: Node) -> Expression:
        if _is_copy(node):
            self.of[node] = self.get(node.operands[0])
            return self.of[node]
        has_choice = self._has_choice(node)
        key = node if has_choice else self.key(node)
        expression = self._table.get(key)
        if expression is None:
            operands = tuple(self.get(each) for each in operations.value_operands(node))
            expression = self._table[key] = self._new(node, operands)
            expression.has_choice = has_choice
            expression.may_vary = _passes_undef(node) and any(each.may_vary for each in operands)
        self.of[node] = expression
        return expression

    def same_choice(self, node: Node, stand_in: Operand | None) -> Expression | None:
        """A like computation of the target, which the source's `node` can choose to agree with."""
        key, body = self.key(node), self._body
        is_alike = (
            isinstance(stand_in, Node)
            and self.of[stand_in].has_choice
            and self.key(stand_in) == key
        )
        if is_alike and isinstance(stand_in, Node) and body.dominates(stand_in.block, node.block):
            return self.of[stand_in]
        alike = self._with_choice.get(key, {})
        above = (each for block, each in alike.items() if body.dominates(block, node.block))
        return alike.get(node.block) or next(above, None)

    def key(self, node: Node) -> Hashable:
        """What is the same for two computations that differ at most in the order of operands."""
        details = node.details
        operands: list[tuple[int, object]] = [
            (self.get(each).number, attributes_at(details.parameter_attributes, index))
            for index, each in enumerate(operations.value_operands(node))
        ]
        predicate, is_comparison = details.predicate, node.opcode in ("icmp", "fcmp")
        if (is_comparison or node.name in _COMMUTATIVE) and operands[0][0] > operands[1][0]:
            operands[:2] = operands[1], operands[0]
            predicate = predicate[:1] + _MIRRORED.get(predicate[1:], predicate[1:])
        if is_comparison and operands[0][0] == operands[1][0]:
            predicate = min(predicate, predicate[:1] + _MIRRORED.get(predicate[1:], predicate[1:]))
        rest = details._replace(
            predicate=predicate,
            parameter_attributes=(),
            source_type=None if node.is_call else details.source_type,
        )
        return node.name, node.type, rest, node.metadata, *operands

    def _new(self, value: Operand, operands: tuple[Expression, ...] | None) -> Expression:
        self._count += 1
        return Expression(value, operands, self._count)

    def _has_choice(self, node: Node) -> bool:
        flags = floats.expand_flags(node.details.flags)
        if node.name in ("freeze", "llvm.is.constant") or "nsz" in flags:
            return True
        if any(flag in flags for flag in floats.REWRITE_FLAGS):
            return True
        return operations.uses_floats(node) and (
            self._has_float_mode or node.name not in _DETERMINED
        )

    def _settle_phis(self, nodes: list[Node]) -> None:
        """A phi only varies if undef can flow into it."""
        users: dict[Expression, list[Node]] = defaultdict(list)
        for node in nodes:
            expression = self.of[node]
            if expression.value is node and (
                node.opcode == "phi" or expression.operands is not None
            ):
                expression.may_vary = False
                for operand in node.operands if _passes_undef(node) else ():
                    users[self.get(operand)].append(node)
        pending = [expression for expression in users if expression.may_vary]
        while pending:
            for node in users.get(pending.pop(), ()):
                if not self.of[node].may_vary:
                    self.of[node].may_vary = True
                    pending.append(self.of[node])


def _keepable(promised: Promises) -> Promises:
    """Promises that some value keeps. Others would prove anything, even before the atom is made."""
    ranges = [each for each in promised.ranges if any(low != high for low, high in each)]
    classes = 0 if promised.nofpclass == promises.ALL_CLASSES else promised.nofpclass
    return promised._replace(ranges=tuple(ranges[:1]), nofpclass=classes)


def _is_copy(node: Node) -> bool:
    """Whether the result is the first operand itself, in any address space and for any type."""
    if node.opcode not in ("bitcast", "getelementptr") or node.operands[0].type is not node.type:
        return False
    is_plain = not node.metadata and node.details.inrange is None
    return is_plain and all(isinstance(i, Constant) and i.is_zero for i in node.operands[1:])


def _passes_undef(node: Node) -> bool:
    return node.opcode != "freeze"


def _has_undef(constant: Value) -> bool:
    pending, seen = [constant], {constant}
    while pending:
        value = pending.pop()
        if isinstance(value, Undef):
            return True
        if isinstance(value, Constant) and not isinstance(value, GlobalValue):
            pending += [each for each in value.operands if each not in seen]
            seen.update(value.operands)
    return False
