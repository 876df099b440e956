"""lint-undef: warns of each undef, and says what would be sound in its place.

a.ll:2:20: warning: undef can be replaced by zero or 'freeze poison', but poison is unsound: ...
  %m = and i32 %a, undef
                   ^
"""

from __future__ import annotations

from pyopt.ir import Module
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.undef_to_poison.occurrences import Occurrence, find_undefs

_SPELLINGS = {"zero": "zero", "freeze": "'freeze poison'"}


@module_pass("lint-undef", optimization=False)
def lint_undef(module: Module) -> None:
    """Warn of each undef, with the replacement that would be sound there."""
    for statement in find_undefs(module):
        for occurrence, place in zip(statement.occurrences, statement.locations(), strict=True):
            report.warning(f"{_advice(occurrence)}: {occurrence.reason}", place)


def _advice(occurrence: Occurrence) -> str:
    if occurrence.allows_poison:
        return "undef can be replaced by poison"
    if not occurrence.alternatives:
        return "undef has no sound replacement here"
    usable = " or ".join(_SPELLINGS[each] for each in occurrence.alternatives)
    return f"undef can be replaced by {usable}, but poison is unsound"
