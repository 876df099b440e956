"""Selects, phis and freezes that leave no choice.

`undef` may be taken for any value but not for poison, so a choice between `x` and `undef` is `x`
only when `x` cannot be poison.
"""

from __future__ import annotations

from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Argument, Constant, Instruction, Poison, Undef, Value
from pyopt.ir.fold import has_undef, is_well_defined
from pyopt.ir.fold.aggregates import uniform_integer
from pyopt.passes.instsimplify.rules import RULES, operands_of


def _is_defined(value: Value) -> bool:
    """Whether a value is sure to be neither undef nor poison."""
    if isinstance(value, Constant):
        return is_well_defined(value)
    if isinstance(value, Instruction):
        if value.opcode.is_call:
            return "noundef" in value.return_attributes
        return value.opcode == "freeze" or (value.opcode == "load" and "noundef" in value.metadata)
    return isinstance(value, Argument) and "noundef" in value.attributes


@RULES.on("select")
def decided_select(select: Instruction) -> Value | None:
    chosen = _only_choice(*select.operands)
    return None if chosen is None or has_undef(chosen) else chosen


def _only_choice(condition: Value, if_true: Value, if_false: Value) -> Value | None:
    if (known := uniform_integer(condition)) is not None:
        return if_true if known.value else if_false
    if isinstance(condition, Poison):
        return Poison(if_true.type)
    for kept, other in ((if_true, if_false), (if_false, if_true)):
        if kept is other or isinstance(other, Poison):
            return kept
        if isinstance(other, Undef) and _is_defined(kept):
            return kept
    if condition.type is if_true.type:
        high, low = uniform_integer(if_true), uniform_integer(if_false)
        is_true = if_true is condition or (high is not None and high.value == 1)
        if is_true and (if_false is condition or (low is not None and low.value == 0)):
            return condition
    # Equal pointers may still differ in what they are allowed to reach.
    compared = operands_of(condition, "icmp") if if_true.type.scalar.is_integer else ()
    if compared in ((if_true, if_false), (if_false, if_true)):
        assert isinstance(condition, Instruction)
        return {"eq": if_false, "ne": if_true}.get(condition.predicate)
    return None


@RULES.on("phi")
def phi_of_one_value(phi: Instruction) -> Value | None:
    """A phi whose inputs are all one value, or the phi itself.

    In a loop nest, each such phi may only become trivial once the next one has gone. Replacing them
    one by one would move the same users again and again, so the whole chain is followed at once.
    """
    common = common_input(phi)
    inputs: dict[Instruction, Value] = {}
    chain: set[Value] = {phi}
    users = set(phi.instruction_users) if common else set()
    while isinstance(common, Instruction) and common.opcode == "phi" and common in users:
        chain.add(common)
        others = set(common.operands) - chain
        if len(others) != 1 or any(isinstance(each, Poison) or has_undef(each) for each in others):
            break
        users.update(common.instruction_users)
        link, common = common, others.pop()
        inputs[link] = common
    for link, old in inputs.items():
        assert common is not None
        link.replace_operand(old, common)
    return common


def common_input(phi: Instruction) -> Value | None:
    """The one value that may stand for all of a phi's inputs."""
    common: Value | None = None
    has_gap = needs_defined = False
    for value in phi.operands:
        if value is common or value is phi:
            continue
        if isinstance(value, (Poison, Undef)):
            has_gap = True
            if isinstance(value, Undef):
                needs_defined = True
        elif common is None:
            common = value
        else:
            return None
    if common is None:
        return None if needs_defined else Poison(phi.type)
    if has_undef(common) or (needs_defined and not _is_defined(common)):
        return None
    if has_gap and isinstance(common, Instruction):
        # It does not arrive along every edge, so it may not exist on every path.
        if common.parent is phi.parent or common.opcode.is_terminator:
            return None
        if not dominator_tree(phi.function).dominates(common.block, phi.block):
            return None
    return common


@RULES.on("freeze")
def idle_freeze(freeze: Instruction) -> Value | None:
    value = freeze.operand(0)
    return value if _is_defined(value) else None
