"""Conditional constant propagation through one body, in one context. Nothing is edited.

Blocks are visited in reverse post-order, and only along the edges that can be taken. A loop header
is first assumed to get nothing new along its back edges. If a back edge then proves that wrong, the
assumption is weakened and the body is visited again, so the results of the last pass hold on every
trip. Numbers that a loop computes are given up at once, and most bodies need only one pass.

Each result carries a mask of the bindings that it depends on. That way a clone need bind only the
arguments that gain something.
"""

from __future__ import annotations

from collections.abc import Generator, Hashable
from functools import reduce

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.executable import target_for
from pyopt.analysis.object_pointers import ObjectPointer
from pyopt.analysis.objects import object_size
from pyopt.ir import Block, Constant, ConstantInt, Function, Instruction
from pyopt.ir.intrinsics import ASSUME_LIKE, LIFETIME_MARKERS, MEM_INTRINSICS
from pyopt.passes.specialize.accesses import Accesses
from pyopt.passes.specialize.arrays import array_bytes
from pyopt.passes.specialize.calls import Calls, Questions
from pyopt.passes.specialize.contexts import (
    ARRAY_SIZE,
    BRANCH,
    Context,
    MemoryOnReturn,
    Progress,
    Summary,
)
from pyopt.passes.specialize.evaluation import Evaluator, Values, is_null_invalid
from pyopt.passes.specialize.known import (
    ANYTHING,
    PASSES_FOR_CONSTANTS,
    Fields,
    Known,
    join_fields,
    renamed,
    widen,
)
from pyopt.passes.specialize.memory import Memory
from pyopt.passes.specialize.tables import Tables

# After this many passes, nothing is assumed of loops and no object is tracked.
_MOST_PASSES = PASSES_FOR_CONSTANTS + 4


class Propagation:
    """The analysis of one context. `run` fills in the summary, `values` and `calls`."""

    def __init__(
        self,
        context: Context,
        summary: Summary,
        tables: Tables,
        progress: Progress,
    ) -> None:
        self.context, self.summary = context, summary
        self._function, self._tables, self._progress = context.function, tables, progress
        # What earlier passes have seen come round the back edges, to each header and its phis.
        self._carried_memory: dict[Block, Memory] = {}
        self._carried_values: dict[Instruction, Fields] = {}

    def run(self) -> Questions:
        can_track = self._needs_objects() and self._function.cached(_has_plain_control_flow)
        for passes in range(_MOST_PASSES + 1):
            # An optimistic pass tracks objects, and assumes that loops change nothing.
            self._is_optimistic = can_track and passes < _MOST_PASSES
            self._passes = passes + 1
            yield from self._visit_body()
            if self._is_stable:
                break
        self._summarize()

    def _needs_objects(self) -> bool:
        """Whether an object could matter: to a call below this function, or else to its caller."""
        result = self._function.return_type
        may_give_object = result.is_pointer or result.is_aggregate
        if self.context.objects or (may_give_object and self._tables.can_decide_calls):
            return True
        return self._tables.may_call_indirectly(self._function)

    def _visit_body(self) -> Questions:
        """One pass. It starts afresh, but for what earlier passes have seen on the back edges."""
        function, summary = self._function, self.summary
        summary.gains, summary.array_bytes, summary.array_mask = {}, 0, 0
        self.values = Values()
        self._evaluator = Evaluator(self.values, self._tables, summary)
        self._accesses = Accesses(function, self.values, self._tables)
        self.calls = Calls(self.values, self._accesses, self._tables, summary, self._progress)
        # For a load or call, and an object that it is given, where that has escaped earlier.
        self.escapes: dict[tuple[Instruction, Hashable], Instruction] = {}
        self._is_stable = True
        # The memory at the start of each block that an edge has reached, and those edges.
        self._memories = {function.entry: self._enter()}
        self._edges: set[tuple[Block, Block]] = set()
        self._visited: set[Block] = set()
        self._returns: list[tuple[Fields, Memory]] = []
        # The bindings that have decided a branch, and so which value a phi or the result has.
        self._control = 0
        for block in function.cached(_side_entries, flow_only=True):
            self._memories[block] = Memory.untracked()
        for block in control_flow(function).reverse_postorder:
            if block in self._memories:
                yield from self._visit_block(block)
            self._visited.add(block)

    def _enter(self) -> Memory:
        """Learn what the context says of the arguments, and give the memory on entry."""
        function, bindings, objects = self.context
        memory = Memory() if self._is_optimistic else Memory.untracked()
        table_mask = self.context.mask_of(self.context.objects_with_tables())
        if self._is_optimistic:
            for number, contents in enumerate(objects):
                memory.objects[number] = contents.mapped(lambda known: known.needing(table_mask))
        for bit, (parameter, path, options) in enumerate(bindings):
            known = memory.tracked(Known(options, 1 << bit))
            argument = function.arguments[parameter]
            self.values.learn(argument, {**self.values.table.get(argument, {}), path: known})
        for argument in function.arguments:
            if "byval" in argument.attributes and argument not in self.values.table:
                self.values.learn(argument, {(): memory.allocate(argument, object_size(argument))})
        return memory

    def _visit_block(self, block: Block) -> Questions:
        if block in self._carried_memory and self._is_optimistic:
            self._memories[block].absorb(self._carried_memory[block])
        memory = self._memories[block].copy()
        unwinding = memory
        for instruction in block.instructions:
            opcode = instruction.opcode
            if opcode == "invoke":
                unwinding = yield from self._invoke(instruction, memory)
            elif opcode.is_call:
                yield from self._call(instruction, memory)
            elif opcode == "phi":
                self._phi(instruction)
            elif opcode in ("atomicrmw", "cmpxchg") or "atomic" in instruction.flags:
                self._accesses.atomic(instruction, memory)
            elif opcode == "load":
                self._note_escapes(instruction, memory)
                if not self._evaluator.fold(instruction):
                    self._accesses.load(instruction, memory)
            elif opcode == "store":
                self._accesses.store(instruction, memory)
            elif opcode == "alloca":
                self._alloca(instruction, memory)
            elif opcode == "ret":
                result = self.values.fields(instruction.operand(0)) if instruction.operands else {}
                self._returns.append((result, memory))
            elif opcode.is_terminator:
                memory.escape(self.values.pointers(instruction.operands), instruction)
            else:
                self._evaluator.evaluate(instruction, memory)
        self._leave(block.terminator, memory, unwinding)

    def _call(self, call: Instruction, memory: Memory) -> Questions:
        name = call.intrinsic
        if name in LIFETIME_MARKERS or name in ASSUME_LIKE:
            # What a slot held before its lifetime began will do for its uninitialized contents.
            return
        if not name:
            self._note_escapes(call, memory)
            yield from self.calls.visit(call, memory)
        elif name in MEM_INTRINSICS:
            self._accesses.mem_intrinsic(call, memory)
        elif name == "llvm.load.relative":
            self._accesses.load_relative(call)
            self.calls.step_over(call, memory)
        elif not self._evaluator.fold(call):
            self.calls.step_over(call, memory)

    def _note_escapes(self, user: Instruction, memory: Memory) -> None:
        """Keep what a missed remark needs to say where an object escaped."""
        for pointer in self.values.pointers(user.operands):
            if pointer.object in memory.escapes:
                self.escapes[user, pointer.object] = memory.escapes[pointer.object]

    def _invoke(self, invoke: Instruction, memory: Memory) -> Generator[Context, Summary, Memory]:
        """Gives the memory after an exception, which may come at any point of the callee."""
        unwinding, changes = memory.copy(), len(memory.changes)
        yield from self._call(invoke, memory)
        if any(name in unwinding.objects for name in memory.changes[changes:]):
            unwinding.escape(self.values.pointers(invoke.operands), invoke)
        return unwinding

    def _alloca(self, alloca: Instruction, memory: Memory) -> None:
        count = self.values.whole(alloca.operand(0)) if alloca.operands else ANYTHING
        if count.constant is not None and not isinstance(alloca.operand(0), Constant):
            self.summary.gain(ARRAY_SIZE, count.mask)
            self.summary.array_bytes += array_bytes(alloca, count.constant) or 0
            self.summary.array_mask |= count.mask
        if memory.is_full or alloca.flags:
            return
        size = object_size(alloca)
        if size is None or size >= self._tables.layout.store_size(alloca.type):
            self.values.learn(alloca, {(): memory.allocate(alloca, size)})

    def _phi(self, phi: Instruction) -> None:
        inputs, is_carried = [], False
        for value, source in phi.incoming:
            if source not in self._visited:
                is_carried = is_carried or value is not phi
            elif (source, phi.block) in self._edges:
                inputs.append(self.values.fields(value))
        if not inputs or (is_carried and not self._is_optimistic):
            return
        fields = reduce(join_fields, inputs)
        if is_carried:
            fields = {path: known for path, known in fields.items() if self._may_be_assumed(known)}
            fields = join_fields(fields, self._carried_values.get(phi, fields))
        self.values.learn(phi, {at: known.needing(self._control) for at, known in fields.items()})

    def _may_be_assumed(self, known: Known) -> bool:
        """A counter would only be proved wrong, after its first value had been tried in callees."""
        return bool(known.pointers) or any(map(self._tables.leads_to_code, known.constants))

    # Edges

    def _leave(self, terminator: Instruction, memory: Memory, unwinding: Memory) -> None:
        successors = terminator.successors
        if terminator.opcode == "invoke":
            self._take_edge(terminator, successors[0], memory)
            self._take_edge(terminator, successors[1], unwinding)
            return
        if terminator.opcode in ("br", "switch") and len(successors) > 1:
            condition = self.values.whole(terminator.operand(0))
            if isinstance(condition.constant, ConstantInt):
                successors = [target_for(terminator, condition.constant)]
                self._control |= condition.mask
                self.summary.gain(BRANCH, condition.mask)
        failed = self._failed_allocation(terminator)
        for successor in dict.fromkeys(successors):
            state = memory.copy()
            if failed is not None and failed[0] is successor:
                state.objects.pop(failed[1], None)
            self._take_edge(terminator, successor, state)

    def _failed_allocation(self, branch: Instruction) -> tuple[Block, Hashable] | None:
        """After `if (p == NULL)`: the side on which an object does not exist, and that object."""
        test = branch.operand(0) if branch.opcode == "br" else None
        if not isinstance(test, Instruction) or test.opcode != "icmp":
            return None
        pointer, other = test.operands
        if not isinstance(other, Constant) or not other.is_zero:
            return None
        options = self.values.whole(pointer).options
        if_true, if_false = branch.successors
        if len(options) > 1 or if_true is if_false or test.predicate not in ("eq", "ne"):
            return None
        place = options[0]
        if not isinstance(place, ObjectPointer) or place != ObjectPointer(place.object):
            return None
        if not is_null_invalid(self._function, pointer.type):
            return None
        return if_true if test.predicate == "eq" else if_false, place.object

    def _take_edge(self, terminator: Instruction, target: Block, memory: Memory) -> None:
        """Follow an edge. The caller may not use `memory` afterwards."""
        source = terminator.block
        self._edges.add((source, target))
        if target is source or target in self._visited:
            if self._is_optimistic:
                self._check_back_edge(terminator, target, memory)
        elif target in self._memories:
            self._memories[target].absorb(memory)
        else:
            self._memories[target] = memory

    def _check_back_edge(self, latch: Instruction, header: Block, memory: Memory) -> None:
        """Ask for another pass if this edge brings something that the header did not assume."""
        assumed = self._memories[header]
        carried = {phi: phi.incoming_value(latch.block) for phi in header.phis}
        memory.forget_newer(assumed, self.values.pointers(list(carried.values())), latch)
        joined = assumed.copy()
        joined.absorb(memory)
        if joined.objects != assumed.objects:
            joined.widen_changes(assumed, self._passes)
            self._carried_memory.setdefault(header, joined).absorb(joined.copy())
            self._is_stable = False
        for phi, value in carried.items():
            incoming = {at: memory.tracked(k) for at, k in self.values.fields(value).items()}
            before = self.values.fields(phi)
            after = join_fields(before, incoming)
            if value is not phi and not _has_same_options(before, after):
                widened = {path: widen(known, self._passes) for path, known in after.items()}
                earlier = self._carried_values.get(phi, widened)
                self._carried_values[phi] = join_fields(earlier, widened)
                self._is_stable = False

    def _summarize(self) -> None:
        """Join the returns, and keep the objects that the caller can still reach."""
        results = [result for result, _ in self._returns]
        result = reduce(join_fields, results) if results else {}
        start = self._memories[self._function.entry]
        memory = self._returns[0][1] if self._returns else start
        for _, other in self._returns[1:]:
            memory.absorb(other)
        passed = range(len(self.context.objects))
        roots = [*map(ObjectPointer, passed), *(p for k in result.values() for p in k.pointers)]
        reached = memory.number(roots) if self._is_optimistic or not passed else None
        kept: dict[Hashable, Hashable] = {name: name for name in reached or ()}
        result = {at: renamed(k, kept, k.mask | self._control) for at, k in result.items()}
        self.summary.result = {at: known for at, known in result.items() if known != ANYTHING}
        self.summary.memory = None
        if reached is not None:
            objects = {name: memory.objects[name].mapped(memory.tracked) for name in reached}
            changes_context = any(name in passed for name in set(memory.changes))
            self.summary.memory = MemoryOnReturn(objects, changes_context)


def _has_same_options(first: Fields, second: Fields) -> bool:
    return {at: k.options for at, k in first.items()} == {at: k.options for at, k in second.items()}


def _has_plain_control_flow(function: Function) -> bool:
    """Whether every cycle is a loop with one header: none is irreducible or made by `setjmp`."""
    if function.cached(_side_entries, flow_only=True):
        return False
    return not any(call.has_attribute("returns_twice") for call in function.find("call", "invoke"))


def _side_entries(function: Function) -> list[Block]:
    """The blocks of irreducible loops that a later block may be the first to reach."""
    flow = control_flow(function)
    position = {block: index for index, block in enumerate(flow.reverse_postorder)}
    return [
        target
        for source in flow.reverse_postorder
        for target in flow.successors[source]
        if position[target] <= position[source]
        and not dominator_tree(function).dominates(target, source)
    ]
