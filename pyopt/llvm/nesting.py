"""Where a pass sits in LLVM's nest of pass managers.

LLVM's passes work at four levels: on the module, on a cycle of the call graph ("cgscc"), on a
function or on a loop. An adaptor, such as `function(...)`, runs the passes of one level from a
level above. Each pass here carries the chain of adaptors that leads down to it, so that any
sequence of passes can be spelt for `opt`, whether together or one by one:

    a and b under one adaptor, c under another    =>    module(function(a,b),function(c))
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from pyopt.llvm.pipeline_text import Element


class Level(IntEnum):
    """What one of LLVM's passes runs on, from the outermost to the innermost."""

    MODULE = 0
    CGSCC = 1
    FUNCTION = 2
    LOOP = 3


# The level of the passes that each adaptor holds.
ADAPTOR_LEVELS = {
    "cgscc": Level.CGSCC,
    "function": Level.FUNCTION,
    "loop": Level.LOOP,
    "loop-mssa": Level.LOOP,
}
# Names that stand for many passes.
PIPELINE_NAMES = frozenset(
    {"default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link", "fatlto-pre-link"}
    | {"function-simplification"}
)
_NEEDS_MEMORY_SSA = ("licm", "lnicm")


class Adaptor:
    """One occurrence of an adaptor. Passes that share this very object run together under it."""

    def __init__(self, name: str, head: str = "") -> None:
        self.level, self.head = ADAPTOR_LEVELS[name], head or name


Chain = tuple[Adaptor, ...]


class LLVMStep(NamedTuple):
    """One of LLVM's passes, a pipeline such as `default<O3>`, or a group of its passes."""

    element: Element
    chain: Chain = ()

    @property
    def name(self) -> str:
        element = self.element
        if element.children:
            return self.text
        brackets_belong = element.name in PIPELINE_NAMES or element.name in ("print", "verify")
        return element.head if brackets_belong else element.name

    @property
    def text(self) -> str:
        return str(self.element)

    @property
    def is_local(self) -> bool:
        """Whether this looks at one function at a time."""
        own_level = ADAPTOR_LEVELS.get(self.element.name, Level.MODULE)
        return max(level_of_chain(self.chain), own_level) >= Level.FUNCTION

    @property
    def is_compound(self) -> bool:
        return bool(self.element.children) or self.element.name in PIPELINE_NAMES

    @property
    def is_read_only(self) -> bool:
        # A loop adaptor puts the loops into simplified form before it runs anything.
        return self.element.name in ("print", "verify") and level_of_chain(self.chain) < Level.LOOP


def level_of_chain(chain: Chain) -> Level:
    return chain[-1].level if chain else Level.MODULE


def can_hold(chain: Chain, level: Level, name: str) -> bool:
    """Whether a pass can run under these adaptors, with more added if need be."""
    if name in _NEEDS_MEMORY_SSA and any(adaptor.head == "loop" for adaptor in chain):
        return False
    return level_of_chain(chain) <= level


def extended(chain: Chain, level: Level, name: str = "") -> Chain:
    """The chain with the new adaptors that a pass of this level and name needs."""
    outer = level_of_chain(chain)
    if outer < level == Level.CGSCC:
        return (*chain, Adaptor("cgscc"))
    if outer < Level.FUNCTION <= level:
        chain = (*chain, Adaptor("function"))
    if outer < level == Level.LOOP:
        chain = (*chain, Adaptor("loop-mssa" if name in _NEEDS_MEMORY_SSA else "loop"))
    return chain


def spell_steps(steps: Sequence[LLVMStep], depth: int = 0) -> str:
    """The steps as a pipeline of module passes, from the adaptors at `depth` down."""
    parts = []
    for adaptors, group in groupby(steps, lambda step: step.chain[depth : depth + 1]):
        if adaptors:
            parts.append(f"{adaptors[0].head}({spell_steps(list(group), depth + 1)})")
        else:
            parts += [step.text for step in group]
    return ",".join(parts)


def single_passes(element: Element, chain: Chain) -> list[LLVMStep]:
    """Each pass in an element that LLVM has spelt with all its adaptors."""
    if not element.children:
        return [LLVMStep(element, chain)]
    # Other groups only repeat their passes or make them conditional.
    if element.name in ADAPTOR_LEVELS:
        chain = (*chain, Adaptor(element.name))
    return [step for child in element.children for step in single_passes(child, chain)]
