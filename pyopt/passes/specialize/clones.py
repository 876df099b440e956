"""Makes each clone once, within the caps, and sends calls to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pyopt.ir import Argument, Builder, Constant, Function, Instruction, Module, Value
from pyopt.ir.clone import attributes_after_binding, clone_function, renumber_attributes
from pyopt.ir.data_layout import data_layout
from pyopt.passes.specialize.constants import Path, identity
from pyopt.passes.specialize.contexts import Binding, Context
from pyopt.passes.specialize.memory import Contents
from pyopt.passes.specialize.summaries import size_of
from pyopt.transforms.local import erase_if_dead, replace_instruction


class Lineage(NamedTuple):
    """How a function was made from an original, which may be the function itself."""

    original: Function
    # Each bound (parameter, path, options), with the parameter numbered as in the original.
    bound: frozenset[tuple[int, Path, Hashable]]
    # The original's index of each parameter.
    parameters: tuple[int, ...]
    objects: tuple[Contents, ...] = ()


class Clones:
    """The clones of one run, and what is left of the caps."""

    def __init__(self, module: Module, max_clones: int, max_growth: int) -> None:
        self._module, self._max_clones, self._max_growth = module, max_clones, max_growth
        self._lineages: dict[Function, Lineage] = {}
        self._made: dict[Lineage, Function] = {}
        self._assumptions: dict[Function, Context] = {}
        self._counts = Counter[Function]()
        self._growth = 0

    def __contains__(self, function: Function) -> bool:
        return function in self._lineages

    def original_of(self, function: Function) -> Function:
        lineage = self._lineages.get(function)
        return function if lineage is None else lineage.original

    def original_parameter(self, parameter: Argument) -> Argument:
        lineage = self.lineage(Context(parameter.function))
        return lineage.original.arguments[lineage.parameters[parameter.index]]

    def assumptions(self, function: Function) -> Context:
        """What every call of a function is sure to meet. For an original that is nothing."""
        return self._assumptions.get(function) or Context(function)

    def lineage(self, context: Context) -> Lineage:
        """That of a clone for this context. Two clones with one lineage would be the same."""
        function, bindings, objects = context
        unchanged = Lineage(function, frozenset(), tuple(range(len(function.arguments))))
        parent = self._lineages.get(function, unchanged)
        added = {(parent.parameters[b.parameter], b.path, self._identity(b)) for b in bindings}
        dropped = _bound_whole(bindings)
        kept = tuple(index for at, index in enumerate(parent.parameters) if at not in dropped)
        return Lineage(parent.original, parent.bound | added, kept, objects or parent.objects)

    def _identity(self, binding: Binding) -> Hashable:
        if binding.constant is None:
            return frozenset(binding.options)
        return identity(binding.constant, data_layout(self._module))

    def find(self, context: Context) -> Function | None:
        clone = self._made.get(self.lineage(context))
        return None if clone is None or clone.is_erased else clone

    def why_no_room(self, function: Function, count: int = 1, share: float = 1) -> str | None:
        """Which cap `count` more clones of a function would pass, if given a `share` of each."""
        if self._counts[self.original_of(function)] + count > self._max_clones * share:
            return f"max-clones={self._max_clones} is reached"
        return self.why_no_growth(count * function.cached(size_of), share)

    def why_no_growth(self, instructions: int, share: float = 1) -> str | None:
        if self._growth + instructions > self._max_growth * share:
            return f"max-growth={self._max_growth} is reached"
        return None

    def grow(self, instructions: int) -> None:
        self._growth += instructions

    def make(self, context: Context) -> Function:
        function, lineage = context.function, self.lineage(context)
        self.grow(function.cached(size_of))
        self._counts[lineage.original] += 1
        number, prefix = self._counts[lineage.original], f"{lineage.original.name}.specialized."
        while self._module.get_global(f"{prefix}{number}"):
            number += 1
        copies: dict[Value, Value] = {}
        whole = _bound_whole(context.bindings)
        clone = clone_function(function, f"{prefix}{number}", bound=whole, value_map=copies)
        for binding in context.bindings:
            if binding.path and binding.constant is not None:
                parameter = copies[function.arguments[binding.parameter]]
                _bind_field(clone, parameter, binding.path, binding.constant)
        self._lineages[clone], self._made[lineage] = lineage, clone
        self._assumptions[clone] = self._assumptions_of(clone, context)
        return clone

    def _assumptions_of(self, clone: Function, context: Context) -> Context:
        """Those of the new context and those of the function cloned, on the parameters left."""
        inherited = self.assumptions(context.function)
        dropped = _bound_whole(context.bindings)
        kept = [index for index in range(len(context.function.arguments)) if index not in dropped]
        latest = {(b.parameter, b.path): b for b in (*inherited.bindings, *context.bindings)}
        bindings = tuple(
            each._replace(parameter=kept.index(each.parameter))
            for each in latest.values()
            if each.constant is None and each.parameter not in dropped
        )
        return Context(clone, bindings, context.objects or inherited.objects)


def _bound_whole(bindings: Sequence[Binding]) -> dict[int, Constant]:
    """The parameters that a clone no longer has, each with its constant."""
    return {b.parameter: b.constant for b in bindings if b.constant is not None and not b.path}


def _bind_field(clone: Function, parameter: Value, path: Path, constant: Value) -> None:
    """The parameter stays, and its users see it with the constant in that field."""
    builder = Builder(clone.entry.instructions[0])
    builder.debug_loc = None
    users = parameter.instruction_users
    overwritten = builder.insert_value(parameter, constant, path)
    for user in users:
        user.replace_operand(parameter, overwritten)


def redirect(call: Instruction, clone: Function, bindings: Sequence[Binding]) -> Instruction:
    """Replace a call by one of `clone`, without the arguments that are bound whole."""
    whole = _bound_whole(bindings)
    arguments, details = call.arguments, call.details
    kept = [index for index in range(len(arguments)) if index not in whole]
    attributes, parameters = renumber_attributes(
        attributes_after_binding(details.attributes, whole.values()).without("builtin"),
        details.parameter_attributes,
        {old: new for new, old in enumerate(kept)},
    )
    details = details._replace(
        source_type=clone.function_type, attributes=attributes, parameter_attributes=parameters
    )
    operands = (*(arguments[index] for index in kept), *call.operands[len(arguments) : -1], clone)
    new = Builder(call).insert(Instruction(call.opcode, operands, details))
    replace_instruction(call, new, "callees", "callee_type")
    erase_if_dead([arguments[index] for index in whole])
    return new
