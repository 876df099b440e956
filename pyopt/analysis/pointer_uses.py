"""The walk from a pointer, through the addresses computed from it, to whatever uses them.

%slot = alloca [4 x i32]
%second = getelementptr i32, ptr %slot, i64 1       ; derived
store i32 0, ptr %second                            ; a use at offset 4
%any = getelementptr i32, ptr %slot, i64 %i         ; derived
call void @g(ptr %any)                              ; a use at an unknown offset
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Generic, NamedTuple, TypeVar

from pyopt.ir import Instruction, Value
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.pointer_steps import WITHIN_ADDRESS_SPACE, is_step, step_offset

Root = TypeVar("Root", bound=Value)


class PointerUse(NamedTuple):
    """`user` has `pointer` as an operand, which is `offset` bytes from the root if known."""

    user: Instruction
    pointer: Value
    offset: int | None


class PointerUses(NamedTuple, Generic[Root]):
    """What the walk from one root finds."""

    # The root and the addresses computed from it, each after its operand, with their offsets.
    derived: list[tuple[Root | Instruction, int | None]]
    # All other users of those addresses.
    uses: list[PointerUse]


def pointer_uses(
    root: Root, layout: DataLayout, crossed: Collection[str] = WITHIN_ADDRESS_SPACE
) -> PointerUses[Root]:
    """Follow `root` through the `crossed` opcodes, breadth first."""
    found: PointerUses[Root] = PointerUses([(root, 0)], [])
    for pointer, offset in found.derived:
        for user in pointer.instruction_users:
            if (
                user.opcode not in crossed
                or not is_step(user, crossed)
                or pointer in user.operands[1:]
            ):
                found.uses.append(PointerUse(user, pointer, offset))
            elif offset is None or (step := step_offset(user, layout)) is None:
                found.derived.append((user, None))
            else:
                found.derived.append((user, offset + step))
    return found
