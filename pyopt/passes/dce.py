"""dce: erase instructions whose results nothing needs.

    %sum = add i32 %a, %b
    %twice = mul i32 %sum, 2        ==>     ret i32 %a
    ret i32 %a

Everything is taken for dead until an instruction with an effect needs it, so cycles of phis go too.
"""

from __future__ import annotations

from pyopt.analysis.effects import has_side_effects
from pyopt.analysis.permissions import spell_intrinsic
from pyopt.ir import Function, intrinsics
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass
from pyopt.transforms.dead_code import erase_dead_code


@function_pass("dce")
def dce(function: Function) -> None:
    """Erase instructions that have no effect and whose results are not needed."""
    report.count("instructions erased", erase_dead_code(function))
    if report.wants_remarks("missed"):
        _remark_on_unknown_intrinsics(function)


def _remark_on_unknown_intrinsics(function: Function) -> None:
    for call in function.find("call"):
        is_unknown = call.intrinsic and not intrinsics.describe(call.intrinsic).is_known
        if is_unknown and not call.is_used and not has_side_effects(call):
            message = f"an unused call of {spell_intrinsic(call.intrinsic)} is not erased"
            report.remark(message, report.in_source(call), "missed", function=function)
