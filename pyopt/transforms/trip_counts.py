"""Builds the code that works out how often a loop will go round, before it starts.

For a loop that goes on while `first + step * n < bound`, the back edge is taken

    first < bound  ?  (bound - first - 1) / step + 1  :  0

times. A loop that counts down is the mirror image of that.
"""

from __future__ import annotations

from pyopt.analysis.induction import TripCount
from pyopt.ir import Builder, ConstantInt, Value, zero
from pyopt.ir.checks import expect
from pyopt.transforms.loop_forms import insert_preheader


def expand_backedge_taken_count(count: TripCount, builder: Builder | None = None) -> Value:
    """How often a loop goes back to its header, as an unsigned integer of its step's type.

    The header runs once more, which may be a number that the type cannot hold. The code goes at the
    end of the loop's preheader, unless a builder says where.
    """
    expect(count, TripCount, "the count to expand")
    step, start, bound = count.variable.step, count.variable.start, count.bound
    assert isinstance(step, ConstantInt)
    if count.constant is not None:
        return ConstantInt(step.type, count.constant - 1)
    builder = builder or Builder(insert_preheader(count.loop).terminator)
    if start.type.is_pointer:
        start, bound = builder.ptrtoint(start, step.type), builder.ptrtoint(bound, step.type)
    first = builder.add(start, ConstantInt(step.type, count.ahead)) if count.ahead else start
    steps: Value = builder.sub(bound, first) if step.signed > 0 else builder.sub(first, bound)
    if count.predicate[1:] in ("lt", "gt"):
        steps = builder.sub(steps, 1)
    if abs(step.signed) > 1:
        steps = builder.udiv(steps, abs(step.signed))
    if count.predicate == "ne":
        return steps
    goes_on = builder.icmp(count.predicate, first, bound)
    return builder.select(goes_on, builder.add(steps, 1), zero(step.type))
