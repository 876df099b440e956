"""What a call gives and does to the tracked objects, by its callee's summary or its attributes."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable

from pyopt.analysis.copying import byval_parameters
from pyopt.analysis.mod_ref import argument_mod_ref, may_capture_argument
from pyopt.analysis.object_pointers import ObjectPointer
from pyopt.analysis.objects import is_local_object
from pyopt.ir import Argument, Constant, Function, GlobalAlias, Instruction, Type
from pyopt.passes.specialize.accesses import Accesses
from pyopt.passes.specialize.constants import Path
from pyopt.passes.specialize.contexts import (
    DIRECT_CALL,
    Binding,
    Context,
    MemoryOnReturn,
    Progress,
    Summary,
    context_of,
)
from pyopt.passes.specialize.evaluation import Values
from pyopt.passes.specialize.known import Fields, Known, join_fields, one_of, renamed
from pyopt.passes.specialize.legality import is_bindable, why_not_redirectable
from pyopt.passes.specialize.memory import Memory
from pyopt.passes.specialize.tables import Tables

# An analysis yields the context of each call that it follows, and is sent the summary.
Questions = Generator[Context, Summary, None]


class Calls:
    """The transfer function for calls of anything but an intrinsic."""

    def __init__(
        self,
        values: Values,
        accesses: Accesses,
        tables: Tables,
        summary: Summary,
        progress: Progress,
    ) -> None:
        self._values, self._accesses, self._tables = values, accesses, tables
        self._summary, self._progress = summary, progress
        # What each reachable call of one definition tells it.
        self.contexts: dict[Instruction, Context] = {}
        # All that each reachable indirect call may call; nothing, if that is not known.
        self.targets: dict[Instruction, list[Constant]] = {}

    def visit(self, call: Instruction, memory: Memory) -> Questions:
        target = self._accesses.dereferenced(call.callee)
        targets = target.constants
        if not all(isinstance(each, Function | GlobalAlias) for each in targets):
            targets = []
        if not isinstance(call.callee, Constant):
            self.targets[call] = targets
        if not targets:
            self.step_over(call, memory)
            return
        self._summary.gain(DIRECT_CALL, target.mask)
        first, *others = targets
        # Each target starts from the same memory, and what they leave is joined.
        copies = [memory.copy() for _ in others]
        result = yield from self._call(call, first, target.mask, memory)
        for callee, copy in zip(others, copies, strict=True):
            other_result = yield from self._call(call, callee, target.mask, copy)
            result = join_fields(result, other_result)
            memory.absorb(copy)
        if others:
            self.contexts.pop(call, None)
        self._values.learn(call, result)

    def step_over(self, call: Instruction, memory: Memory) -> None:
        """Allow for a call that is not followed."""
        self._values.learn(call, self._go_by_attributes(call, memory))

    def _go_by_attributes(self, call: Instruction, memory: Memory) -> Fields:
        arguments = call.arguments
        memory.escape(self._values.pointers(call.operands[len(arguments) :]), call)
        for index, argument in enumerate(arguments):
            pointers = self._values.pointers([argument])
            if not pointers:
                continue
            if may_capture_argument(call, index):
                memory.escape(pointers, call)
                continue
            effect = argument_mod_ref(call, index)
            reached = one_of([None, *(each.anywhere() for each in pointers)], 0)
            if effect.reads:
                memory.read_blindly(reached, None, call)
            if effect.writes:
                memory.clobber(reached, None, call)
        return {(): memory.allocate(call, None)} if is_local_object(call) else {}

    def _call(
        self, call: Instruction, target: Constant, target_mask: int, memory: Memory
    ) -> Generator[Context, Summary, Fields]:
        """Apply a call of one target to `memory`, and give its result."""
        callee = target if isinstance(target, Function) else _aliased_function(target)
        if callee is None or callee.is_declaration:
            return self._go_by_attributes(call, memory)
        context, names, masks = self._pass_arguments(call, callee, memory)
        masks = [mask | target_mask for mask in masks]
        if callee is target:
            self.contexts[call] = context
        is_worth_asking = any(masks) or call.is_used or self._values.pointers(call.operands)
        if why_not_redirectable(call, callee) or not is_worth_asking:
            return self._go_by_attributes(call, memory)
        summary = yield context

        def in_caller(mask: int) -> int:
            return _selected(masks, mask) | target_mask

        # A call through an alias is never sent to a clone, so it gains nothing.
        if callee is target:
            for kind, needed in list(summary.gains.items()):
                self._summary.gain(kind, _selected(masks, needed))
        # The second result of a call that returns twice comes from elsewhere.
        result = {} if call.has_attribute("returns_twice") else summary.result
        if summary.memory is None or memory.is_full:
            fresh = self._go_by_attributes(call, memory)
            return fresh or {at: renamed(k, {}, in_caller(k.mask)) for at, k in result.items()}
        renaming = _return_to_caller(summary.memory, names, (call, callee), in_caller, memory)
        if not result and is_local_object(call):
            return {(): memory.allocate(call, None)}
        return {at: renamed(k, renaming, in_caller(k.mask)) for at, k in result.items()}

    def _pass_arguments(
        self, call: Instruction, callee: Function, memory: Memory
    ) -> tuple[Context, list[Hashable], list[int]]:
        """The callee's context, the names of its objects here, and the mask of each binding."""
        if call.function_type is not callee.function_type:
            return Context(callee), [], []
        passed: dict[Binding, int] = {}
        copied_types = dict((*byval_parameters(callee), *byval_parameters(call)))
        for parameter in callee.arguments:
            fields = self._argument(call, parameter, copied_types.get(parameter.index), memory)
            for path, known in sorted(fields.items()):
                passed[Binding(parameter.index, path, known.options)] = known.mask
        memory.escape(self._values.pointers(call.operands[len(callee.arguments) :]), call)
        found = self._context(callee, passed, memory)
        if found is not None and found[0].objects and self._progress.level_above(callee):
            passed = self._generalize(call, passed, *found[:2], memory)
            found = self._context(callee, passed, memory)
        if found is None or (found[0].objects and not self._progress.has_room_for(found[0])):
            memory.escape([pointer for each in passed for pointer in each.known.pointers], call)
            found = self._context(callee, passed, memory)
        assert found is not None
        return found

    def _argument(
        self, call: Instruction, parameter: Argument, copied: Type | None, memory: Memory
    ) -> Fields:
        """What is worth telling the callee about one argument. `copied` is its `byval` type."""
        if not parameter.is_used:
            return {}
        index = parameter.index
        if copied is not None:
            return {(): self._accesses.copy_by_value(call, index, copied, memory)}
        fields = self._values.fields(call.operand(index))
        return {
            path: known
            for path, known in fields.items()
            if known.pointers or self._is_worth_binding(call, parameter, path, known)
        }

    def _is_worth_binding(
        self, call: Instruction, parameter: Argument, path: Path, known: Known
    ) -> bool:
        if not is_bindable(call, parameter.function, parameter.index):
            return False
        if known.constant is not None:
            return not (path and parameter.type.is_vector)
        return any(map(self._tables.leads_to_code, known.constants))

    def _context(
        self, callee: Function, passed: dict[Binding, int], memory: Memory
    ) -> tuple[Context, list[Hashable], list[int]] | None:
        bindings, masks = [], []
        for binding, mask in passed.items():
            known = memory.tracked(binding.known)
            if known.pointers or known.constants:
                bindings.append(binding._replace(options=known.options))
                masks.append(mask)
        found = context_of(callee, bindings, memory)
        if found is None:
            return None
        context, names = found
        # The callee knows its objects only by way of the bindings that point to them.
        with_tables, cell_mask = context.objects_with_tables(), 0
        for number, name in enumerate(names):
            if number in with_tables:
                for cell in memory.objects[name].cells:
                    cell_mask |= cell.known.mask
        for bit, binding in enumerate(context.bindings):
            if binding.points_into(with_tables):
                masks[bit] |= cell_mask
        return context, names, masks

    def _generalize(
        self,
        call: Instruction,
        passed: dict[Binding, int],
        context: Context,
        names: list[Hashable],
        memory: Memory,
    ) -> dict[Binding, int]:
        """Forget counters and plain data, so that a recursion soon meets the same context again."""
        kept = with_tables = context.objects_with_tables()
        if self._lengthens_chain(call, context):
            # Otherwise scopes that each point to their parent would get a clone for every depth.
            kept = kept & {p.object for each in context.bindings for p in each.known.pointers}
        forgotten = [name for number, name in enumerate(names) if number not in kept]
        memory.escape(map(ObjectPointer, forgotten), call)

        def is_counter(binding: Binding) -> bool:
            is_computed = isinstance(call.operand(binding.parameter), Instruction)
            return is_computed and binding.constant is not None and binding.constant.is_literal

        if not with_tables:
            return passed
        return {binding: mask for binding, mask in passed.items() if not is_counter(binding)}

    def _lengthens_chain(self, call: Instruction, context: Context) -> bool:
        """Whether a function passes itself more objects than it was given."""
        above = self._progress.level_above(context.function)
        if above is None or above.function is not call.function:
            return False
        return 0 < len(above.objects) < len(context.objects)


def _return_to_caller(
    returned: MemoryOnReturn,
    names: list[Hashable],
    site: tuple[Instruction, Function],
    in_caller: Callable[[int], int],
    memory: Memory,
) -> dict[Hashable, Hashable]:
    """Copy what a callee leaves into `memory`, and give the caller's name for each object."""
    renaming: dict[Hashable, Hashable] = dict(enumerate(names))
    new = [name for name in returned.objects if name not in renaming]
    renaming.update({name: (*site, number) for number, name in enumerate(new)})
    changed = list(returned.objects) if returned.changes_context else new
    for name in changed:
        contents = returned.objects[name]
        translated = contents.mapped(lambda known: renamed(known, renaming, in_caller(known.mask)))
        memory.update(renaming[name], translated)
    if returned.changes_context:
        lost = [name for number, name in enumerate(names) if number not in returned.objects]
        memory.escape(map(ObjectPointer, lost), site[0])
    return renaming


def _aliased_function(alias: Constant) -> Function | None:
    """C++ constructors are often aliases of one another."""
    if not isinstance(alias, GlobalAlias) or alias.is_interposable:
        return None
    return alias.aliasee if isinstance(alias.aliasee, Function) else None


def _selected(masks: list[int], needed: int) -> int:
    """Translate a callee's mask into the caller's."""
    joined = 0
    for bit, mask in enumerate(masks):
        if needed >> bit & 1:
            joined |= mask
    return joined
