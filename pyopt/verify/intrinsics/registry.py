"""The table from the name of an intrinsic to its own rule, and helpers for writing one.

A rule is given a call whose signature is right, and whose `immarg` operands are constants.
"""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir import ConstantInt, Instruction, MDString
from pyopt.verify.errors import Rule, invalid

_RULES: dict[str, Rule] = {}


def checks(*names: str) -> Callable[[Rule], Rule]:
    """Register a rule. Names lack `llvm.`, and one that ends in a dot stands for a family."""

    def register(rule: Rule) -> Rule:
        for name in " ".join(names).split():
            _RULES[f"llvm.{name}"] = rule
        return rule

    return register


def rule_for(name: str) -> Rule | None:
    rule = _RULES.get(name)
    while rule is None and "." in name:
        name = name.rpartition(".")[0]
        rule = _RULES.get(f"{name}.")
    return rule


def demand(call: Instruction, holds: object, what: str) -> None:
    """Require something of a call. `what` goes on from "llvm.name needs"."""
    if not holds:
        raise invalid(f"{call.intrinsic} needs {what}")


def number(call: Instruction, index: int) -> int:
    """An argument that must be an integer constant, as a signed number."""
    argument = call._operands[index]
    if not isinstance(argument, ConstantInt):
        raise invalid(f"{call.intrinsic} needs an integer constant as argument {index}")
    return argument.signed


def text(call: Instruction, index: int) -> str | None:
    """An argument such as `metadata !"round.tonearest"`, or None if it is anything else."""
    argument = call.arguments[index]
    return argument.text if isinstance(argument, MDString) else None
