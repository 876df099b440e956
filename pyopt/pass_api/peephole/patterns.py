"""Peephole rules, indexed by what they look at."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from pyopt.diagnostics import shorten
from pyopt.ir import Instruction, Opcode, Value

Rule = Callable[..., Value | None]
R = TypeVar("R", bound=Rule)


class Pattern(NamedTuple):
    """A rule, and the instructions that it is tried on."""

    rule: Rule
    # Opcodes and intrinsic names. Without any, the rule sees every instruction.
    roots: tuple[str, ...]
    # It rewrites only instructions that were there at the start, and each of them only once.
    once: bool = False

    @property
    def name(self) -> str:
        return getattr(self.rule, "__name__", "<rule>")


class Patterns:
    """Rules, indexed by the opcode or intrinsic that they look at."""

    def __init__(self) -> None:
        self.all: list[Pattern] = []
        self._index: dict[tuple[str, str] | str, list[Pattern]] = {}
        self._names_intrinsics = False

    def on(self, *roots: str, once: bool = False) -> Callable[[R], R]:
        """A decorator that adds a rule for these opcodes and intrinsics."""
        for root in roots:
            if not isinstance(root, str):
                raise TypeError(f'expected an opcode such as "mul", not {shorten(repr(root))}')
            if not root.startswith("llvm."):
                Opcode(root)

        def add(rule: R) -> R:
            self.all.append(Pattern(rule, roots, once))
            self._names_intrinsics |= any(root.startswith("llvm.") for root in roots)
            self._index.clear()
            return rule

        return add

    def matching(self, instruction: Instruction) -> list[Pattern]:
        """The rules for an instruction, in the order in which they were added."""
        opcode = instruction.opcode
        name = instruction.intrinsic if opcode.is_call and self._names_intrinsics else ""
        key = (opcode, name) if name else opcode
        found = self._index.get(key)
        if found is None:
            found = self._index[key] = [
                each
                for each in self.all
                if not each.roots or opcode in each.roots or name in each.roots
            ]
        return found
