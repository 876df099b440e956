"""What may be done with a call of an intrinsic. The facts are in `intrinsic_table.py`.

Names are those that `Instruction.intrinsic` gives, such as `llvm.smax`. An intrinsic that the
table does not know is left alone: it is not merged, moved or erased, and a function that calls it
is not inlined or cloned.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

from pyopt.ir.intrinsic_table import ROWS, Trait


class Intrinsic(NamedTuple):
    """What the table says of one intrinsic."""

    is_known: bool
    traits: tuple[Trait, ...]
    # Today's signature first, then those of other releases. Empty if it is not checked.
    signatures: tuple[str, ...] = ()

    @property
    def allows_inlining(self) -> bool:
        """Whether a function that calls it may be inlined."""
        return self.allows_cloning and "no inline" not in self.traits

    @property
    def allows_cloning(self) -> bool:
        """Whether a function that calls it may be cloned."""
        return self.is_known and "no clone" not in self.traits

    @property
    def allows_merging(self) -> bool:
        """Whether one of two equal calls may stand for both, if their attributes agree to it."""
        return self.is_known and "no merge" not in self.traits

    @property
    def allows_moving(self) -> bool:
        """Whether a call may go to another block, if its attributes agree to it."""
        return self.allows_inlining and "starts block" not in self.traits


_UNKNOWN = Intrinsic(is_known=False, traits=())
_ROWS = {f"llvm.{name}": row for row in ROWS for name in row.names.split()}


@functools.cache
def describe(name: str) -> Intrinsic:
    """The intrinsic's own row, or else that of its nearest family."""
    row = _ROWS.get(name)
    while row is None and "." in name:
        name = name.rpartition(".")[0]
        row = _ROWS.get(f"{name}.")
    if row is None:
        return _UNKNOWN
    return Intrinsic(
        True, row.traits, (row.signature, *row.older, *row.newer) if row.signature else ()
    )


def having(trait: Trait) -> frozenset[str]:
    """The names of the intrinsics with a trait, for a pass that tests many calls for it."""
    return frozenset(name for name, row in _ROWS.items() if trait in row.traits)


LIFETIME_MARKERS = having("lifetime")
MEM_TRANSFERS = having("copies memory")
MEM_SETS = having("sets memory")
MEM_INTRINSICS = MEM_TRANSFERS | MEM_SETS
COMMUTATIVE_INTRINSICS = having("commutative")
ASSUME_LIKE = having("assume-like")
