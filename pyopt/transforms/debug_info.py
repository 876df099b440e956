"""Keeps source variables visible to a debugger when their stack slot is promoted.

A `declare` record says that a variable lives at an address. Once the slot is gone, a `value` record
at each former store says what the variable is from there on.

    #dbg_declare(ptr %slot, !x, ...)
    store i32 %v, ptr %slot                 ==>     #dbg_value(i32 %v, !x, ...)
"""

from __future__ import annotations

from pyopt.ir import I1, DebugRecord, Instruction, MDNode, Poison, Symbol, Undef, Value
from pyopt.ir.metadata import Item
from pyopt.ir.stack import alloca_count

_DEREF = Symbol("DW_OP_deref")


def declarations(slot: Instruction) -> list[DebugRecord]:
    """The records that say which variables a slot holds."""
    link = slot.metadata.get("DIAssignID")
    return [
        record
        for record in slot.debug_users
        if record.kind == "declare" or (record.kind == "assign" and record.metadata["id"] is link)
    ]


class Variables:
    """The source variables in one slot. It is false if there are none.

    Making it erases the records that declare them.
    """

    def __init__(self, slot: Instruction) -> None:
        # For each variable: its node, its scope, the expression that finds it in the slot's
        # content, and whether there is one.
        self._described: list[tuple[MDNode, MDNode, MDNode, bool]] = []
        # The variables of which an assignment already tells, by its DIAssignID.
        self._tracked: set[tuple[MDNode, MDNode]] = set()
        # The assign records that name the slot's address, for `demote`.
        self.assignments: list[DebugRecord] = []
        for record in declarations(slot):
            expression = _value_expression(slot, record)
            is_known = expression is not None
            expression = expression or _expression(split_fragment(record.expression)[1])
            self._described.append((record.variable, record.debug_loc, expression, is_known))
            record.erase()
        for record in slot.debug_users:
            if record.kind == "assign" and slot not in record.values:
                self._tracked.add((record.metadata["id"], record.variable))
                self.assignments.append(record)

    def __bool__(self) -> bool:
        return bool(self._described)

    def holding(self, value: Value) -> list[DebugRecord]:
        """Records to say that the slot's content is now `value`."""
        return [
            DebugRecord(
                "value",
                [value if is_known else Poison(value.type)],
                variable=variable,
                expression=expression,
                dbg=place,
            )
            for variable, place, expression, is_known in self._described
        ]

    def at_store(self, store: Instruction, value: Value) -> list[DebugRecord]:
        link = store.metadata.get("DIAssignID")
        return [each for each in self.holding(value) if (link, each.variable) not in self._tracked]


def prepend_records(records: list[DebugRecord], instruction: Instruction) -> None:
    """Put records before an instruction, ahead of those that it has."""
    if records:
        for record in (*records, *instruction.debug_records):
            record.insert_before(instruction)


def demote(assignments: list[DebugRecord]) -> None:
    """Replace each assign record by a value record in the same place."""
    doomed = set(assignments)
    for instruction in filter(None, dict.fromkeys(each.instruction for each in assignments)):
        for record in instruction.debug_records:
            if record in doomed:
                _as_value(record).insert_before(instruction)
                record.erase()
                doomed.remove(record)
            else:
                record.insert_before(instruction)
    for record in doomed:
        record.erase()


def _as_value(assignment: DebugRecord) -> DebugRecord:
    values = assignment.values or (Poison(I1),)
    return DebugRecord(
        "value",
        [Poison(v.type) if isinstance(v, Undef) else v for v in values],
        variable=assignment.variable,
        expression=assignment.expression,
        dbg=assignment.debug_loc,
    )


def _value_expression(slot: Instruction, declaration: DebugRecord) -> MDNode | None:
    """The expression that gives a variable from the slot's content, if there is one."""
    if alloca_count(slot) != 1:
        return None
    steps, fragment = split_fragment(declaration.expression)
    if declaration.kind == "assign":
        return (
            None if declaration.metadata["address_expression"].elements else declaration.expression
        )
    if steps in ((), (_DEREF,)):
        return declaration.expression
    # The slot holds a pointer, from which these steps lead to the variable's address.
    is_path = all(isinstance(s, int) or s in (_DEREF, "DW_OP_plus_uconst") for s in steps)
    return _expression((*steps[1:], _DEREF, *fragment)) if is_path and steps[0] == _DEREF else None


def split_fragment(expression: MDNode) -> tuple[tuple[Item, ...], tuple[Item, ...]]:
    """An expression's steps, and its closing fragment if it has one."""
    items = expression.elements
    return (items[:-3], items[-3:]) if items[-3:-2] == ("DW_OP_LLVM_fragment",) else (items, ())


def _expression(items: tuple[Item, ...]) -> MDNode:
    return MDNode(items, kind="DIExpression")
