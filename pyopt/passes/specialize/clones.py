"""Makes each clone once, within the caps, and sends calls to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pyopt.ir import Builder, Function, Instruction, Module, Value
from pyopt.ir.clone import attributes_after_binding, clone_function, renumber_attributes
from pyopt.ir.data_layout import data_layout
from pyopt.passes.specialize.constants import Binding, Path, identity
from pyopt.passes.specialize.profitability import size_of
from pyopt.transforms.local import erase_if_dead, replace_instruction


class Lineage(NamedTuple):
    """How a function was made from an original, which may be the function itself."""

    original: Function
    # Each bound (parameter, path, constant), with the parameter numbered as in the original.
    bound: frozenset[tuple[int, Path, Hashable]]
    # The original's index of each parameter.
    parameters: tuple[int, ...]


class Clones:
    def __init__(self, module: Module, max_clones: int, max_growth: int) -> None:
        self._module, self._max_clones, self._max_growth = module, max_clones, max_growth
        self._lineages: dict[Function, Lineage] = {}
        self._made: dict[Lineage, Function] = {}
        self._counts = Counter[Function]()
        self._growth = 0

    def __contains__(self, function: Function) -> bool:
        return function in self._lineages

    def lineage(self, function: Function, bindings: Sequence[Binding] = ()) -> Lineage:
        """That of `function` with `bindings` made as well."""
        unchanged = Lineage(function, frozenset(), tuple(range(len(function.arguments))))
        original, bound, parameters = self._lineages.get(function, unchanged)
        layout = data_layout(self._module)
        added = {(parameters[b.parameter], b.path, identity(b.constant, layout)) for b in bindings}
        dropped = {each.parameter for each in bindings if not each.path}
        kept = tuple(index for at, index in enumerate(parameters) if at not in dropped)
        return Lineage(original, bound | added, kept)

    def find(self, function: Function, bindings: Sequence[Binding]) -> Function | None:
        clone = self._made.get(self.lineage(function, bindings))
        return None if clone is None or clone.is_erased else clone

    def why_no_room(self, function: Function, share: float = 1) -> str | None:
        """Which cap another clone of a function would pass, if it may use a share of each."""
        if self._counts[self.lineage(function).original] + 1 > self._max_clones * share:
            return f"max-clones={self._max_clones} is reached"
        if self._growth + function.cached(size_of) > self._max_growth * share:
            return f"max-growth={self._max_growth} is reached"
        return None

    def make(self, function: Function, bindings: Sequence[Binding]) -> Function:
        lineage = self.lineage(function, bindings)
        self._growth += function.cached(size_of)
        self._counts[lineage.original] += 1
        number, prefix = self._counts[lineage.original], f"{lineage.original.name}.specialized."
        while self._module.get_global(f"{prefix}{number}"):
            number += 1
        whole = {each.parameter: each.constant for each in bindings if not each.path}
        copies: dict[Value, Value] = {}
        clone = clone_function(function, f"{prefix}{number}", bound=whole, value_map=copies)
        for parameter, path, constant in bindings:
            if path:
                _bind_field(clone, copies[function.arguments[parameter]], path, constant)
        self._lineages[clone], self._made[lineage] = lineage, clone
        return clone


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
    whole = {each.parameter: each.constant for each in bindings if not each.path}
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
