"""undef-to-poison: replaces undef by poison wherever that provably changes nothing.

    %v = insertelement <2 x i8> undef, i8 %a, i32 0         ... <2 x i8> poison, i8 %a, i32 0
    %w = insertelement <2 x i8> %v, i8 %b, i32 1       =>   (the same)
    %m = and i8 %a, undef                                   (the same: it is 0 when %a is)

Poison is stronger than undef, so an undef is replaced only in the positions that `positions.py`
lists, or in a lane that nothing demands. The option `rest` says what happens to the others.
"""

from __future__ import annotations

from typing import Literal

from pyopt.ir import Module
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.undef_to_poison.occurrences import Occurrence, find_undefs
from pyopt.passes.undef_to_poison.rewrite import replace_undefs

Rest = Literal["keep", "zero", "freeze", "poison"]


@module_pass("undef-to-poison", optimization=False)
def undef_to_poison(module: Module, *, rest: Rest = "keep") -> None:
    """Replace undef by poison where that is provably sound.

    rest= says what happens to the other undefs: keep leaves them, zero makes them zero, and freeze
    gives each use a 'freeze poison' (zero where a constant is required). rest=poison replaces them
    too, which can change the meaning of the program: it is for migrating tests.
    """
    statements = list(find_undefs(module))
    choices = [[_choose(each, rest) for each in found.occurrences] for found in statements]
    if report.wants_remarks("passed") or report.wants_remarks("missed"):
        for statement, chosen in zip(statements, choices, strict=True):
            places = statement.locations()
            for occurrence, choice, place in zip(
                statement.occurrences, chosen, places, strict=True
            ):
                kind: report.RemarkKind = "missed" if choice == "keep" else "passed"
                text = _explain(occurrence, choice, rest)
                report.remark(text, place, kind, function=statement.function)
    for statement, chosen in zip(statements, choices, strict=True):
        for choice in chosen:
            report.count("undefs kept" if choice == "keep" else f"undefs replaced by {choice}")
        replace_undefs(statement, chosen)


def _choose(occurrence: Occurrence, rest: Rest) -> Rest:
    if occurrence.allows_poison or rest == "poison":
        return "poison"
    usable = occurrence.alternatives
    if rest == "keep" or not usable:
        return "keep"
    # Where only one of zero and freeze is usable, it stands in for the other.
    return rest if rest in usable else usable[0]


def _explain(occurrence: Occurrence, choice: Rest, rest: Rest) -> str:
    reason = occurrence.reason
    if occurrence.allows_poison:
        return f"replaced undef by poison: {reason}"
    if choice == "keep":
        unusable = "" if rest == "keep" else "; neither zero nor a freeze can stand here"
        return f"kept undef: {reason}{unusable}"
    if choice == "poison":
        return f"replaced undef by poison, which can change the meaning: {reason}"
    return f"replaced undef by {'zero' if choice == 'zero' else 'a freeze'}: {reason}"
