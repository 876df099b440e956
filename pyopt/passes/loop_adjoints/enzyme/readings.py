"""Chooses between the ways to read a request, where two parameters may or may not be one struct."""

from __future__ import annotations

from pyopt.diagnostics import PyoptError
from pyopt.ir import Instruction
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.enzyme.markers import marker_of
from pyopt.passes.loop_adjoints.enzyme.requests import Mode, Request, RequestReader
from pyopt.passes.loop_adjoints.enzyme.split_structs import Evidence
from pyopt.passes.loop_adjoints.program import Passing
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout


def read_request(call: Instruction, layout: ByteLayout) -> Request:
    """The reading wins whose gradients fit the type that the call is declared to return."""
    readings: list[tuple[Request, list[int]]] = []
    errors = []
    for required in (Evidence.LIKELY, Evidence.POSSIBLE, Evidence.CERTAIN):
        reader = RequestReader(call, layout, required)
        try:
            request = reader.read()
        except PyoptError as error:
            errors.append(error)
            continue
        # Two plain doubles are taken for one complex number only as a last resort.
        is_guess = required is Evidence.POSSIBLE and bool(readings)
        if _fits_result(request, layout) and not (is_guess and not _marks_outs(request, layout)):
            return request
        readings.append((request, reader.doubts))
    if not readings:
        raise errors[0]
    request, doubts = readings[0]
    parameters = request.goal.parameters
    outs = [index for index, each in enumerate(parameters) if each.passing is Passing.OUT]
    if outs and outs[0] - 1 in doubts:
        report.warning(
            f"the result is the gradient of parameter {outs[0]}; if that is the second half of a "
            "constant complex number, put 'enzyme_out' before the argument that is meant",
            report.in_source(call),
        )
    return request


def _fits_result(request: Request, layout: ByteLayout) -> bool:
    """Whether a call that returns floats has as many as there are gradients."""
    goal, wanted = request.goal, layout.leaves(request.call.type)
    if request.mode is not Mode.REVERSE or not any(each.type.is_float for each in wanted):
        return True
    pairs = zip(goal.function.arguments, goal.parameters, strict=True)
    types = [argument.type for argument, each in pairs if each.passing is Passing.OUT] * goal.width
    if goal.returns_primal:
        types.append(goal.function.return_type)
    return sum(len(layout.leaves(each)) for each in types) == len(wanted)


def _marks_outs(request: Request, layout: ByteLayout) -> bool:
    return any(marker_of(each, layout) == "enzyme_out" for each in request.call.arguments)
