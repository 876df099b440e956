"""Symbolic values and memories, as hash-consed expressions that both functions share.

Two expressions with the same operator and operands are one object. Code that a pass has left alone
therefore gives the same object on both sides, and needs neither a model nor a solver.

An expression stands for the set of values that a use may see. Each use of an operand is
independent of the others, as it is for undef in LLVM, so equal expressions stand for equal sets.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Literal

from pyopt.ir import (
    I1,
    VOID,
    Constant,
    ConstantExpr,
    ConstantInt,
    Details,
    GlobalValue,
    Poison,
    Type,
    Undef,
    Value,
    ValueAsMetadata,
)
from pyopt.prove.semantics import attributes, float_intrinsics, floats, operations
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.promises import Promises
from pyopt.prove.snapshot import Node
from pyopt.prove.terms import NO, any_of, decide, known_value
from pyopt.prove.verdict import NotModelled

# What an expression is, and what its `detail` then holds.
Kind = Literal[
    # The constant.
    "constant",
    # Nothing. It is an argument, the result of an event, or a value at a cut point.
    "variable",
    # A node that says which operation is applied to the operands.
    "computation",
    # Likewise, for one run of an operation that has several possible results, such as `freeze`.
    "choice",
    # The `Promises` that make the one operand poison if it breaks them.
    "promise",
    # The `StackObject`, whose address this is.
    "object",
    # The alloca and the offset. It is an address in a stack slot that only one side has.
    "slot",
    # Nothing. The operands are a memory and a pointer. "bytes" is what `memcpy` reads there.
    "load",
    "bytes",
    # Nothing. It is a run of copies of the one operand, as `memset` writes.
    "fill",
    # Memories. The operands of the first two are the memory before, a pointer and a value.
    "store",
    "known",
    "event",
]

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
_SYMMETRIC = ("eq", "ne", "ord", "uno")
_DETERMINED = frozenset(
    {"fneg", "fcmp", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {f"llvm.{name}" for name in float_intrinsics.EXACT}
)


class Mismatch(Exception):
    """The simulation has failed, for the reason given. The target may be right all the same."""


class Expression:
    """One node of the shared graph. Compare these with `is`."""

    __slots__ = (
        *("detail", "is_private", "kind", "may_vary", "never_poison", "number", "operands"),
        *("operator", "type"),
    )

    def __init__(
        self, kind: Kind, type: Type, operands: tuple[Expression, ...], number: int
    ) -> None:
        self.kind, self.type, self.operands, self.number = kind, type, operands, number
        self.detail: Any = None
        # Equal for two expressions that do the same thing to their operands.
        self.operator: Hashable = None
        # Whether two uses may see different values, which is to say that it depends on undef.
        self.may_vary: bool = any(each.may_vary for each in operands)
        self.never_poison = False
        # Whether it may hold the address of a stack slot.
        self.is_private = False

    @property
    def name(self) -> str:
        """The opcode or intrinsic of a computation, or else the empty string."""
        return self.detail.name if self.kind in ("computation", "choice") else ""

    @property
    def integer(self) -> ConstantInt | None:
        is_integer = self.kind == "constant" and isinstance(self.detail, ConstantInt)
        return self.detail if is_integer else None


class Expressions:
    """Makes expressions, and finds the one that exists already."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._has_float_mode = bool(attributes.float_mode(machine.body.details.attributes))
        self._table: dict[Hashable, Expression] = {}
        self._operators: dict[Hashable, int] = {}
        self._operator_of: dict[Node, int] = {}
        self._operations: dict[Hashable, Node] = {}
        self.true = self.constant(ConstantInt(I1, 1))
        self.false = self.constant(ConstantInt(I1, 0))

    def make(
        self,
        kind: Kind,
        type: Type,
        key: Hashable,
        operands: tuple[Expression, ...] = (),
        **fields: object,
    ) -> Expression:
        """The expression of this kind with this key. The rest matters only if it is new."""
        expression = self._table.get((kind, key))
        if expression is None:
            expression = Expression(kind, type, operands, len(self._table))
            for name, value in fields.items():
                setattr(expression, name, value)
            self._table[kind, key] = expression
        return expression

    def constant(self, value: Value) -> Expression:
        known = self._table.get(("constant", value))
        if known is not None:
            return known
        if isinstance(value, ValueAsMetadata) and not all(
            isinstance(each, Constant) for each in value.operands
        ):
            raise Mismatch("a register is passed as metadata")
        if isinstance(value, ConstantExpr) and value.opcode == "getelementptr":
            operands = [self.constant(each) for each in value.operands]
            known = self._table["constant", value] = self.apply(Node.of_constant(value), operands)
            return known
        return self.make("constant", value.type, value, detail=value, may_vary=_has_undef(value))

    def number(self, type: Type, value: int) -> Expression:
        return self.constant(ConstantInt(type, value))

    def variable(
        self,
        type: Type,
        key: Hashable,
        *,
        may_vary: bool = True,
        never_poison: bool = False,
        is_private: bool = False,
    ) -> Expression:
        """Any value. A memory has the type void."""
        may_vary = may_vary and type is not VOID
        return self.make(
            "variable",
            type,
            (key, type, may_vary, never_poison, is_private),
            may_vary=may_vary,
            never_poison=never_poison,
            is_private=is_private,
        )

    def promise(self, promised: Promises, value: Expression) -> Expression:
        """The value, or poison if it breaks a promise such as `nonnull` or `range`."""
        promised = promised._replace(noundef=False, dereferenceable=0, dereferenceable_or_null=0)
        if promised == Promises() or (value.kind == "promise" and value.detail == promised):
            return value
        fields = {"detail": promised, "operator": promised, "is_private": value.is_private}
        return self.make("promise", value.type, (promised, value), (value,), **fields)

    def apply(self, node: Node, operands: Sequence[Expression]) -> Expression:
        """The result of a computation that has no choice."""
        if _is_copy(node, operands):
            return operands[0]
        if node.opcode in ("icmp", "fcmp"):
            return self._compare(node, *operands)
        if node.opcode == "xor" and node.type is I1 and self.true in operands:
            other = operands[0] if operands[1] is self.true else operands[1]
            if other.name == "xor" and self.true in other.operands:
                return next((each for each in other.operands if each is not self.true), self.true)
        return self._computation(node, self.ordered(node, operands))

    def operation(
        self, opcode: str, type: Type, *operands: Expression, **details: Any
    ) -> Expression:
        """The result of an instruction that neither function has."""
        return self.apply(self._node(opcode, type, operands, Details(**details)), operands)

    def negation(self, condition: Expression) -> Expression:
        return self.operation("xor", I1, condition, self.true)

    def comparison(self, predicate: str, left: Expression, right: Expression) -> Expression:
        return self.operation("icmp", I1, left, right, predicate=predicate)

    def literal(self, condition: Expression) -> tuple[Expression, bool]:
        """The condition without a negation, and whether the two are true together."""
        if condition.name == "xor" and condition.kind == "computation":
            first, second = condition.operands
            if self.true in (first, second):
                return (second if first is self.true else first), False
        return condition, True

    def choice(self, node: Node, operands: tuple[Expression, ...], run: Hashable) -> Expression:
        """The result of one run of an operation that has a choice, or of a call without effects."""
        operator = self.operator(node)
        fields: dict[str, object] = {"detail": node, "operator": operator}
        fields["is_private"] = any(each.is_private for each in operands)
        if node.opcode == "freeze":
            fields |= {"may_vary": False, "never_poison": True}
        elif not operations.is_computation(node):
            fields["may_vary"] = True
        return self.make("choice", node.type, (operator, operands, run), operands, **fields)

    def has_choice(self, node: Node) -> bool:
        """Whether two runs of a computation on the same operands may give different results."""
        flags = floats.expand_flags(node.details.flags)
        if node.name in ("freeze", "llvm.is.constant") or "nsz" in flags:
            return True
        if any(flag in flags for flag in floats.REWRITE_FLAGS):
            return True
        if node.opcode == "phi" or not operations.uses_floats(node):
            return False
        return self._has_float_mode or node.name not in _DETERMINED

    def operator(self, node: Node) -> int:
        if node not in self._operator_of:
            details = node.details._replace(tail="")
            key = node.name, node.type, details, node.metadata
            self._operator_of[node] = self._operators.setdefault(key, len(self._operators))
        return self._operator_of[node]

    def ordered(self, node: Node, operands: Sequence[Expression]) -> tuple[Expression, ...]:
        """The operands, in a fixed order if theirs does not matter."""
        if _is_commutative(node) and operands[0].number > operands[1].number:
            return (operands[1], operands[0], *operands[2:])
        return tuple(operands)

    def _compare(self, node: Node, left: Expression, right: Expression) -> Expression:
        """Integer comparisons all become `eq`, `ult` and `slt`, or the negations of those."""
        details, is_negated = node.details, False
        kind, order = details.predicate[:1], details.predicate[1:]
        if order in ("gt", "ge"):
            left, right, order = right, left, order.replace("g", "l")
        if node.opcode == "icmp" and node.type is I1:
            if details.predicate == "ne":
                kind, order, is_negated = "e", "q", True
            elif order == "le":
                left, right, order, is_negated = right, left, "lt", True
        if kind + order != details.predicate:
            if node.metadata:
                raise Mismatch("a comparison has metadata that is not modelled")
            changed = details._replace(predicate=kind + order)
            node = self._node(node.opcode, node.type, (left, right), changed)
        result = self._computation(node, self.ordered(node, (left, right)))
        return self.negation(result) if is_negated else result

    def _node(
        self, opcode: str, type: Type, operands: Sequence[Expression], details: Details
    ) -> Node:
        key = opcode, type, details, *(each.type for each in operands)
        if key not in self._operations:
            stand_ins = [Poison(each.type) for each in operands]
            self._operations[key] = Node(opcode, type, stand_ins, details)
        return self._operations[key]

    def _computation(self, node: Node, operands: tuple[Expression, ...]) -> Expression:
        operator = self.operator(node)
        key = operator, operands
        known = self._table.get(("computation", key)) or self._folded(node, operands)
        if known is not None:
            self._table["computation", key] = known
            return known
        is_private = node.opcode != "icmp" and any(each.is_private for each in operands)
        if is_private and node.opcode in ("ptrtoint", "addrspacecast"):
            raise Mismatch("the address of a stack slot that only one side has is exposed")
        fields = {"detail": node, "operator": operator, "is_private": is_private}
        return self.make("computation", node.type, key, operands, **fields)

    def _folded(self, node: Node, operands: tuple[Expression, ...]) -> Expression | None:
        if not node.type.is_integer or not all(each.integer for each in operands):
            return None
        machine = self._machine
        machine.undefined.clear()
        machine.risks.clear()
        try:
            lanes = [operations.constant(machine, each.detail) for each in operands]
            (result,) = operations.evaluate(machine, node, lanes)
        except NotModelled:
            return None
        value = known_value(result.bits)
        is_defined = decide(any_of([result.poison, *machine.undefined])) is NO
        if value is None or machine.risks or not is_defined:
            return None
        return self.number(node.type, value)


def matching_operands(
    old: Expression, new: Expression
) -> list[tuple[Expression, Expression]] | None:
    """The pairs of operands, if `new` is the operation of `old` with no more flags."""
    if old.operator != new.operator and (old.kind == "promise" or not _has_fewer_flags(old, new)):
        return None
    if [each.type for each in old.operands] != [each.type for each in new.operands]:
        return None
    operands = new.operands
    is_commutative = old.kind != "promise" and _is_commutative(old.detail)
    if is_commutative and (old.operands[0] is operands[1] or old.operands[1] is operands[0]):
        operands = (operands[1], operands[0], *operands[2:])
    return list(zip(old.operands, operands, strict=True))


def _has_fewer_flags(old: Expression, new: Expression) -> bool:
    before, after = old.detail, new.detail
    if (before.name, before.type, before.metadata) != (after.name, after.type, after.metadata):
        return False
    flags = before.details.flags
    is_weaker = {*floats.expand_flags(after.details.flags)} <= {*floats.expand_flags(flags)}
    return is_weaker and after.details._replace(flags=flags) == before.details


def _is_commutative(node: Node) -> bool:
    if node.opcode in ("icmp", "fcmp"):
        return node.details.predicate.endswith(_SYMMETRIC)
    return node.name in _COMMUTATIVE and not any(node.details.parameter_attributes)


def _is_copy(node: Node, operands: Sequence[Expression]) -> bool:
    """Whether the result is the first operand itself, in any address space and for any type."""
    if node.opcode not in ("bitcast", "getelementptr") or operands[0].type is not node.type:
        return False
    is_plain = not node.metadata and node.details.inrange is None
    return is_plain and all(i.kind == "constant" and i.detail.is_zero for i in operands[1:])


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
