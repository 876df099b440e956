"""The parameters and results of generated functions.

In vector mode each shadow, tangent, seed and gradient exists once for each lane.

    function            parameters                               results
    root                each parameter, then its shadows         `result_types`
    root, split         the same                                 state, value, its shadows
    its reverse half    seeds, state, whether to keep the tape   gradients of `out` parameters
    callee              parameters, shadows lane by lane         value, shadows lane by lane
    its reverse half    the same, then seeds lane by lane        gradients lane by lane

In reverse mode, both halves of a callee also take the top of the tape and the state last, and
return the top last.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import I1, PTR, VOID, Argument, Builder, Function, FunctionType, Type, Value, zero
from pyopt.passes.loop_adjoints.codegen.context import Context, Halves
from pyopt.passes.loop_adjoints.codegen.runtime import pack_type
from pyopt.passes.loop_adjoints.codegen.shadows import ShadowBuilder
from pyopt.passes.loop_adjoints.program import Goal, Passing
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import Slot
from pyopt.transforms.aggregates import extract_bytes, insert_bytes


def value_types(goal: Goal) -> list[Type]:
    """The type of the function's value, unless it has none."""
    result = goal.function.return_type
    return [] if result is VOID else [result]


def gradient_types(goal: Goal) -> list[Type]:
    """The gradients of the `out` parameters: all the lanes of the first, then those of the next."""
    pairs = zip(goal.function.arguments, goal.parameters, strict=True)
    outs = [argument.type for argument, each in pairs if each.passing is Passing.OUT]
    return [type for type in outs for _ in range(goal.width)]


def result_types(goal: Goal) -> list[Type]:
    """What the derivative returns, or in split mode its forward half."""
    value = value_types(goal)
    if goal.is_split:
        shadows = value * goal.width if goal.function.return_type.is_pointer else []
        return [PTR, *value, *shadows]
    derivatives = value * goal.width if goal.is_forward else gradient_types(goal)
    if goal.is_forward and not goal.has_active_result:
        derivatives = []
    return value + derivatives if goal.returns_primal else derivatives


def seed_types(goal: Goal) -> list[Type]:
    """The adjoints of the result that the reverse half of a split derivative takes."""
    return [] if goal.function.return_type.is_pointer else value_types(goal) * goal.width


def reverse_type(goal: Goal) -> FunctionType:
    """The type of the root's reverse half, in split mode."""
    return FunctionType(pack_type(gradient_types(goal)), [*seed_types(goal), PTR, I1])


def declare(context: Context, function: Function, name: str) -> Halves:
    """The empty functions that a private copy is to become."""
    goal = context.program.goal

    def add(suffix: str, results: list[Type], parameters: list[Type]) -> Function:
        type = FunctionType(pack_type(results), parameters)
        new = function.module.add_function(f"{name}.{suffix}", type, "internal")
        new.attributes = function.attributes
        return new

    if function is context.program.root:
        taken = []
        for argument, parameter in zip(function.arguments, goal.parameters, strict=True):
            taken += [argument.type] * (1 + goal.shadow_count(parameter))
        if goal.is_split:
            forward = add("augmented", result_types(goal), taken)
            reverse = add("reverse", gradient_types(goal), list(reverse_type(goal).parameters))
            return Halves(forward, reverse)
        return Halves(add("tangent" if goal.is_forward else "gradient", result_types(goal), taken))

    def with_shadows(values: list[Value]) -> list[Type]:
        shadows = [part.type for each in values for part in context.shadow_parts(each)]
        return [each.type for each in values] + shadows * goal.width

    def adjoints(values: list[Value]) -> list[Type]:
        parts = (part for each in values for part in context.activity.float_parts(each))
        return [part.type for part in parts] * goal.width

    arguments, results = list[Value](function.arguments), context.program.bodies[function].results
    taken, returned = with_shadows(arguments), with_shadows(results)
    if goal.is_forward:
        return Halves(add("tangent", returned, taken))
    return Halves(
        add("forward", [*returned, PTR], [*taken, PTR, PTR]),
        add("reverse", [*adjoints(arguments), PTR], [*taken, *adjoints(results), PTR, PTR]),
    )


def primal_arguments(context: Context, function: Function) -> list[Argument]:
    """What stands for each of a copy's parameters in its derivative."""
    goal, new = context.program.goal, context.halves[function].forward.arguments
    if function is not context.program.root:
        return list(new[: len(function.arguments)])
    found, position = [], 0
    for parameter in goal.parameters:
        found.append(new[position])
        position += 1 + goal.shadow_count(parameter)
    return found


def define_parameters(sweep: ShadowBuilder, builder: Builder) -> None:
    """Tell one lane where the shadows of the function's parameters are."""
    function, context = sweep.function, sweep.context
    new = context.halves[function].forward.arguments
    if function is not context.program.root:
        parts = [(each, part) for each in function.arguments for part in context.shadow_parts(each)]
        first = len(function.arguments) + context.lane * len(parts)
        for index, (argument, part) in enumerate(parts, first):
            sweep.define(argument, part, new[index])
        return
    for argument, primal in zip(
        function.arguments, primal_arguments(context, function), strict=True
    ):
        for part in context.shadow_parts(argument):
            shadow = new[primal.index + 1 + context.lane]
            sweep.define(argument, part, extract_bytes(builder, shadow, *part))
    context.reset_globals(builder)


def result_shadows(lanes: Sequence[ShadowBuilder], builder: Builder) -> list[Value]:
    """The shadows of the function's value: whole for the root, and part by part for a callee."""
    found: list[Value] = []
    for sweep in lanes:
        for result in sweep.body.results:
            parts = sweep.context.shadow_parts(result)
            shadows = [(part, sweep.shadow_of(builder, result, part)) for part in parts]
            if sweep.function is sweep.context.program.root:
                found.append(assemble(builder, result.type, shadows))
            else:
                found += [shadow for _, shadow in shadows]
    return found


def assemble(builder: Builder, type: Type, parts: list[tuple[Slot, Value]]) -> Value:
    """A value that has these parts, and zeros elsewhere."""
    whole: Value = zero(type)
    for part, value in parts:
        whole = insert_bytes(builder, whole, part.offset, value)
    return whole
