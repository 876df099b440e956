"""Runs one function symbolically along all its paths, up to a number of backward jumps."""

from __future__ import annotations

import functools
import heapq
import operator
from collections import defaultdict
from typing import NamedTuple

import z3

from pyopt.ir import (
    PTR,
    ConstantExpr,
    ConstantInt,
    GlobalValue,
    GlobalVariable,
    InlineAsm,
    Type,
    Value,
)
from pyopt.ir.details import attributes_at
from pyopt.prove.bounded import library
from pyopt.prove.bounded.accesses import Accesses
from pyopt.prove.bounded.calls import Call, Callee, classify, is_opaque, may_catch
from pyopt.prove.bounded.environment import Environment
from pyopt.prove.bounded.heap import Heap
from pyopt.prove.bounded.memory import Clobber, Write
from pyopt.prove.nondeterminism import Register
from pyopt.prove.provenance import Provenance
from pyopt.prove.semantics import calls, operations, pointers, promises
from pyopt.prove.semantics.attributes import PASSING, may_access, meaningful, names, not_modelled
from pyopt.prove.semantics.machine import Doubt, Machine
from pyopt.prove.semantics.objects import BLOCK_BITS, address_of, block_of, is_local
from pyopt.prove.snapshot import BasicBlock, Node, Operand, Snapshot
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    all_of,
    any_of,
    both,
    choose,
    choose_lanes,
    decide,
    differ,
    known_value,
    negate,
    number,
)
from pyopt.prove.verdict import NotModelled

BOUND_REACHED = "a loop"
_ON_MEMORY_INTRINSICS = promises.NAMES | {
    "noalias",
    "nocapture",
    "captures",
    "readonly",
    "writeonly",
}


_ON_READ_ONLY = frozenset({"captures", "nocapture", "readonly"})
_RETURNING = ("malloc", "calloc", "free")


class _Edge(NamedTuple):
    """A jump that has yet to be followed."""

    guard: Term
    # The bits of the visits that every path to this edge makes.
    visits: int
    call_count: Term
    phi_values: list[Lanes]


class _Definition(NamedTuple):
    """The value that an instruction got on one visit."""

    guard: Term
    visit: int
    register: Register


class TraceStep(NamedTuple):
    """Something to tell of in a counterexample."""

    guard: Term
    node: Node
    values: list[tuple[Lanes, Type]]


class Computed(NamedTuple):
    """One run of a computation, which a counterexample may name as the origin of poison."""

    guard: Term
    node: Node
    result: Lanes
    operands: Lanes


class Execution:
    """A *visit* is one run of a block: the same block after more backward jumps is another."""

    def __init__(self, machine: Machine, environment: Environment, other: Snapshot) -> None:
        self.machine, self._environment, self._body = machine, environment, machine.body
        provenance = self._provenance = Provenance(self._body)
        self.accesses = Accesses(machine, environment, provenance, other)
        self._contract = self.accesses.contract
        self._heap = Heap(machine, self.accesses)
        self.is_frame_shared = provenance.is_frame_shared
        # The calls so far to functions that write nothing, each with its guard.
        self._readers: list[tuple[Term, Value | None]] = []
        self.calls: list[Call] = []
        self.returns: Term = NO
        self.result = [Lane(number(0, w)) for w in machine.world.widths(self._body.type.result)]
        self.final_count: Term = machine.call_count
        # What the function took in (loads, results of calls) and what it did (stores, calls).
        self.inputs: list[TraceStep] = []
        self.outputs: list[TraceStep] = []
        self.computed: list[Computed] = []
        self._definitions: dict[Node, list[_Definition]] = defaultdict(list)
        self._edges: dict[tuple[int, int], list[_Edge]] = {}
        self._pending: list[tuple[int, int]] = []
        self._given: list[Term] = []
        self._jumps = self._bound = 0

    def run(self, bound: int) -> None:
        machine, self._bound = self.machine, bound
        self._enter()
        self._pending, self._edges = [(0, 0)], {(0, 0): [_Edge(YES, 0, machine.call_count, [])]}
        while self._pending:
            machine.world.deadline.check()
            self._jumps, index = place = heapq.heappop(self._pending)
            try:
                self._visit(self._body.blocks[index], self._edges.pop(place))
            except NotModelled as error:
                machine.unfinished.append(Doubt(machine.reach, str(error)))
        machine.reach = YES

    def _enter(self) -> None:
        machine, values = self.machine, []
        for index, node in enumerate(self._body.arguments):
            machine.subject = f"argument {node.label}"
            written = attributes_at(self._body.details.parameter_attributes, index)
            promised = promises.read_promises(written)
            is_defined = promised.requires_defined
            lanes = self._environment.argument(machine, index, node.type, is_defined)
            values.append(promises.apply_promises(machine, promised, lanes, node.type))
            self._define(node, values[-1])
            if node.type.is_pointer:
                self._heap.earlier.append((YES, block_of(machine.choices.pin(lanes)[0].bits)))
        self._contract.enter(values)

    def distrust_private_globals(self) -> None:
        """Other functions may limit what a variable that only this module sees can hold."""
        for value in self._body.globals():
            if (
                isinstance(value, GlobalVariable)
                and value.has_local_linkage
                and not value.is_constant
            ):
                self.machine.approximate("the answer may depend on other functions")

    def _visit(self, block: BasicBlock, edges: list[_Edge]) -> None:
        machine, accesses = self.machine, self.accesses
        machine.reach = decide(any_of(edge.guard for edge in edges))
        accesses.visit = accesses.visit << 1 or 1
        common = functools.reduce(operator.and_, (edge.visits for edge in edges))
        accesses.visits = common | accesses.visit
        machine.call_count, values = edges[0].call_count, edges[0].phi_values
        for edge in edges[1:]:
            machine.world.deadline.check()
            machine.call_count = choose(edge.guard, edge.call_count, machine.call_count)
            pairs = zip(edge.phi_values, values, strict=True)
            values = [choose_lanes(edge.guard, *pair) for pair in pairs]
        for phi, lanes in zip(block.phis, values, strict=True):
            self._define(phi, operations.apply_flags(machine, phi, lanes))
        for node in block.nodes[:-1]:
            self._define(node, self._execute(node))
        self._leave(block, block.nodes[-1])

    def _define(self, node: Node, lanes: Lanes) -> None:
        definition = _Definition(self.machine.reach, self.accesses.visit, Register(lanes))
        self._definitions[node].append(definition)

    def _use(self, operand: Operand) -> Lanes:
        if not isinstance(operand, Node):
            return self._constant(operand)
        # The latest definition that ran. The search ends at one that is sure to have.
        candidates = []
        for definition in reversed(self._definitions[operand]):
            candidates.append(definition)
            if definition.visit & self.accesses.visits:
                break
        lanes = candidates.pop().register.use(self.machine.choices)
        for guard, _, register in reversed(candidates):
            lanes = choose_lanes(guard, register.use(self.machine.choices), lanes)
        return lanes

    def _constant(self, value: Value) -> Lanes:
        try:
            return operations.constant(self.machine, value)
        except NotModelled as error:
            parts = value.operands if isinstance(value, ConstantExpr) else [value]
            is_fixed = all(isinstance(p, GlobalValue | InlineAsm | ConstantInt) for p in parts)
            if not (is_fixed and value.type.is_pointer):
                raise
            self.machine.approximate(str(error))
            return self._environment.symbol(self.machine, value)

    def _begin(self, node: Node) -> None:
        self.machine.world.deadline.check()
        self.machine.subject = f"the {node.description}"
        self.machine.sees_private = any(
            map(self._provenance.may_be_private, [node, *node.operands])
        )

    def _execute(self, node: Node) -> Lanes:
        machine = self.machine
        self._begin(node)
        if node.intrinsic == calls.SCOPE_DECLARATION:
            return []
        if operations.is_computation(node):
            operands = [self._use(each) for each in operations.value_operands(node)]
            lanes = operations.evaluate(machine, node, operands)
            given = [lane for each in operands for lane in each]
            self.computed.append(Computed(machine.reach, node, lanes, given))
            return lanes
        if node.intrinsic in (*calls.TRANSFERS, *calls.FILLS, *calls.LIFETIME_MARKERS):
            self._memory_intrinsic(node)
            return []
        if node.is_call:
            return self._call(node)
        if is_opaque(node):
            return self._opaque(node)
        if node.opcode == "landingpad":
            machine.approximate("what a callee throws is not modelled")
            return self._environment.result(machine, machine.call_count, node.type, "exception")
        if node.opcode not in ("alloca", "load", "store"):
            raise NotModelled(f"'{node.opcode}' is not modelled")
        operands = [self._use(each) for each in node.operands]
        if node.opcode == "alloca":
            return self.accesses.allocate(node, operands)
        values = [(lanes, each.type) for lanes, each in zip(operands, node.operands, strict=True)]
        if node.opcode == "store":
            self.accesses.store(node, *operands)
            self.outputs.append(TraceStep(machine.reach, node, values))
            return []
        lanes = self.accesses.load(node, *operands)
        self.inputs.append(TraceStep(machine.reach, node, [(lanes, node.type), *values]))
        return lanes

    def _arguments(self, call: Node) -> list[tuple[Lanes, Type]]:
        values = []
        for index, argument in enumerate(call.arguments):
            promised = promises.read_promises(promises.argument_attributes(call, index))
            lanes = promises.apply_promises(
                self.machine, promised, self._use(argument), argument.type
            )
            values.append((lanes, argument.type))
        return values

    def _memory_intrinsic(self, call: Node) -> None:
        details = call.details
        written = meaningful(each for one in details.parameter_attributes for each in one)
        unknown = {each.name for each in written} - _ON_MEMORY_INTRINSICS
        unknown |= {each.name for each in meaningful(details.attributes)} - {"nounwind"}
        if unknown or details.bundles:
            raise NotModelled(not_modelled(min(unknown, default="operand bundle")))
        if {each.name for each in written} - promises.NAMES:
            self.machine.risk(f"the attributes of a call to '{call.intrinsic}' are not modelled")
        values = self._arguments(call)
        operands = [lanes for lanes, _ in values]
        if call.intrinsic in calls.LIFETIME_MARKERS:
            self.accesses.mark_lifetime(call, operands)
        else:
            self.accesses.fill_or_copy(call, operands)
            self.outputs.append(TraceStep(self.machine.reach, call, values[:3]))

    def _call(self, node: Node) -> Lanes:
        machine = self.machine
        values = self._arguments(node)
        arguments = [lanes for lanes, _ in values]
        name = library.library_name(machine, node)
        if name and not library.has_effects(name):
            self._distrust_attributes(node)
            lanes = [library.Library(machine, self.accesses).evaluate(name, node, arguments)]
        elif name in ("malloc", "calloc"):
            lanes = self._allocation(node, values, is_zeroed=name == "calloc")
        elif (
            name == "free"
            and known_value(arguments[0][0].bits) == 0
            and arguments[0][0].poison is NO
        ):
            lanes = []
        elif name == "fwrite" and any(map(_is_zero, arguments[1:3])):
            lanes = [Lane(number(0, machine.world.width(node.type)))]
        else:
            lanes = self._unknown_call(node, values, classify(machine, node))
            if name == "free":
                self._heap.released(machine.require_defined(arguments[0])[0].bits)
        lanes = promises.apply_promises(machine, promises.result_promises(node), lanes, node.type)
        if lanes and not name:
            self.inputs.append(TraceStep(machine.reach, node, [(lanes, node.type)]))
        return lanes

    def _distrust_attributes(self, call: Node) -> None:
        """Promises at a call to the library may be more than the function keeps."""
        details = call.details
        written = [each for one in details.parameter_attributes for each in one]
        promised = names(meaningful(written)) - promises.NAMES - PASSING - _ON_READ_ONLY
        is_barred = any(each.type.is_pointer for each in call.arguments) and not may_access(
            calls.function_attributes(call), "read", "argmem"
        )
        if promised or is_barred:
            self.machine.risk("the attributes of a call to the C library are not modelled")

    def _allocation(
        self, call: Node, values: list[tuple[Lanes, Type]], *, is_zeroed: bool
    ) -> Lanes:
        size, overflows = self._heap.requested_size([lanes for lanes, _ in values])
        if not self._body.is_used(call) and not meaningful(call.details.return_attributes):
            return [Lane(number(0, self.machine.world.width(call.type)))]
        (answer,) = self._unknown_call(call, values, Callee.REMOVABLE, may_write=False)
        return self._heap.allocated(answer, size, overflows, is_zeroed=is_zeroed)

    def _unknown_call(
        self, node: Node, values: list[tuple[Lanes, Type]], kind: Callee, *, may_write: bool = True
    ) -> Lanes:
        machine, history = self.machine, self.accesses.memory.history
        if node.intrinsic in calls.TRAPS and any(isinstance(each, Write) for each in history):
            machine.approximate("whether memory can be seen after a trap is not modelled")
        self._copy_by_value(node, values)
        given = self._allocas_given(node, values)
        values = [*values, (self._callee(node), node.operands[-1].type)]
        if not calls.may_access(node, "write"):
            may_write = False
            for guard, callee in self._readers:
                if callee is node.callee:
                    machine.approximate(
                        "a callee that writes nothing may have to repeat its answer", guard
                    )
            self._readers.append((machine.reach, node.callee))
        count = self._hand_over(node, kind, values, given, may_write=may_write)
        self.outputs.append(TraceStep(machine.reach, node, values))
        self._come_back(node, count)
        place = calls.returned_argument(node)
        if place is None:
            return self._environment.result(machine, count, node.type)
        return machine.choices.renew(values[place][0])

    def _callee(self, call: Node) -> Lanes:
        """The callee is known by its address alone, as it is to the promotion of indirect calls."""
        machine = self.machine
        (callee,) = machine.require_defined(self._use(call.operands[-1]))
        if call.callee is not None or isinstance(call.operands[-1], InlineAsm):
            return [callee]
        address = address_of(callee.bits)
        if (
            "null_pointer_is_valid" not in self._body.details.attributes
            and call.operands[-1].type is PTR
        ):
            machine.undefined_if(address == 0, "calls null")
        for kind, allowed in call.metadata:
            if kind == "callees" and all(isinstance(each, GlobalValue) for each in allowed):
                others = [self._constant(each)[0] for each in allowed if isinstance(each, Value)]
                is_other = all_of(address != address_of(each.bits) for each in others)
                machine.undefined_if(is_other, "breaks '!callees'")
        return [callee]

    def _copy_by_value(self, call: Node, values: list[tuple[Lanes, Type]]) -> None:
        for index, (lanes, _) in enumerate(values):
            for name, type, _ in promises.argument_attributes(call, index):
                if name == "byval" and isinstance(type, Type):
                    copied = promises.Promises(dereferenceable=pointers.size_of(self.machine, type))
                    promises.apply_promises(self.machine, copied, lanes, call.arguments[index].type)

    def _allocas_given(self, call: Node, values: list[tuple[Lanes, Type]]) -> list[Term]:
        """The allocas that a callee can surely reach: those handed to it, or to an earlier one."""
        machine = self.machine
        handed = [lanes[0] for lanes, type in values if type.is_pointer]
        if call.details.tail == "tail":
            # A tail call does not access its caller's allocas.
            if machine.side == "source":
                is_handed = any_of(is_local(block_of(lane.bits)) for lane in handed)
                machine.risk("a tail call is given an alloca", is_handed)
            return []
        blocks = [
            choose(both(machine.reach, negate(poison)), block_of(bits), number(0, BLOCK_BITS))
            for bits, poison in handed
            if is_local(block_of(bits)) is not NO
        ]
        written = (promises.argument_attributes(call, i) for i in range(len(call.arguments)))
        if any(
            names(each) & {"captures", "nocapture", "byval"} for each in written
        ) or not may_access(calls.function_attributes(call), "write", ""):
            # The callee may be unable to keep them for a later one.
            return [*self._given, *blocks]
        self._given += blocks
        return list(self._given)

    def _opaque(self, node: Node) -> Lanes:
        """An atomic or volatile access, or `resume`: anything that a callee could do."""
        machine, what = self.machine, " ".join([*sorted(node.details.flags), node.opcode])
        machine.approximate(f"what '{what}' does is not modelled")
        values = [(self._use(each), each.type) for each in node.operands]
        values.append(([Lane(number(0, machine.world.width(PTR)))], PTR))
        count = self._hand_over(node, Callee.ANY, values, [], may_write=True)
        machine.reach = both(machine.reach, self._environment.returns(count))
        lanes = self._environment.result(machine, count, node.type)
        return promises.apply_promises(machine, promises.result_promises(node), lanes, node.type)

    def _hand_over(
        self,
        node: Node,
        kind: Callee,
        values: list[tuple[Lanes, Type]],
        given: list[Term],
        *,
        may_write: bool,
    ) -> Term:
        """Let the environment run, and return the number of this call."""
        machine, history = self.machine, self.accesses.memory.history
        kind, count = max(kind, self._contract.call()), machine.call_count
        state = len(history), dict(machine.local_lives), given, len(machine.undefined)
        self.calls.append(Call(node, machine.reach, count, kind, values, *state))
        if may_write:
            history.append(Clobber(machine.reach, count, given, is_passive=kind > Callee.ANY))
        machine.call_count = z3.simplify(count + 1)
        self.final_count = choose(machine.reach, machine.call_count, self.final_count)
        return count

    def _come_back(self, call: Node, count: Term) -> None:
        """Go on with the paths on which the callee returns."""
        machine, promised = self.machine, names(calls.function_attributes(call))
        is_sure = (
            promised >= {"willreturn", "nounwind"}
            or library.library_name(machine, call) in _RETURNING
        )
        returns = YES if is_sure else self._environment.returns(count)
        if may_catch(call, self._body):
            block, unwinds = self._body.blocks[call.block], self._environment.unwinds(count)
            self._jump(block, block.successors[1], both(negate(returns), unwinds))
        if "willreturn" in promised or "willreturn" in self._body.details.attributes:
            machine.approximate(not_modelled("willreturn"), negate(returns))
        machine.reach = both(machine.reach, returns)
        if "noreturn" in promised:
            machine.undefined_if(YES, "returns, though it is 'noreturn'")

    def _leave(self, block: BasicBlock, node: Node) -> None:
        machine = self.machine
        self._begin(node)
        for kind, _ in node.metadata if not node.is_call else ():
            if kind != "llvm.loop":
                machine.risk(f"the metadata '!{kind}' is not modelled")
        if node.opcode == "unreachable":
            machine.undefined_if(YES, "is reached")
        elif node.opcode == "ret":
            self._return(node)
        elif node.opcode == "resume":
            self._opaque(node)
        elif node.opcode == "invoke":
            self._define(node, self._call(node))
            self._jump(block, block.successors[0], YES)
        elif node.opcode in ("br", "switch"):
            value = machine.require_defined(self._use(node.operands[0])) if node.operands else []
            for successor, condition in operations.edge_conditions(block, value).items():
                self._jump(block, successor, decide(condition))
        else:
            raise NotModelled(f"'{node.opcode}' is not modelled")

    def _return(self, node: Node) -> None:
        machine, details = self.machine, self._body.details
        lanes = self._use(node.operands[0]) if node.operands else []
        if "noreturn" in details.attributes:
            machine.undefined_if(YES, "is reached, though the function is 'noreturn'")
        self._contract.leave(lanes, self.accesses.memory.is_written)
        promised = promises.read_promises(details.return_attributes)
        lanes = promises.apply_promises(machine, promised, lanes, self._body.type.result)
        for argument, written in zip(
            self._body.arguments, details.parameter_attributes, strict=False
        ):
            is_itself = argument in node.operands and promised == promises.Promises()
            if "returned" in written and not is_itself:
                given = self._use(argument)
                terms = (
                    [term for lane in lanes for term in lane],
                    [t for lane in given for t in lane],
                )
                is_other = (
                    YES
                    if argument.type is not self._body.type.result
                    else any_of(map(differ, *terms))
                )
                machine.risk(not_modelled("returned"), is_other)
        is_first = self.returns is NO
        self.result = lanes if is_first else choose_lanes(machine.reach, lanes, self.result)
        self.returns = any_of([self.returns, machine.reach])

    def _jump(self, block: BasicBlock, successor: int, condition: Term) -> None:
        machine, jumps = self.machine, self._jumps
        place = (jumps + 1 if successor <= block.index else jumps), successor
        machine.world.deadline.check()
        guard = both(machine.reach, condition)
        if guard is NO:
            return
        if place[0] > self._bound:
            machine.unfinished.append(Doubt(guard, BOUND_REACHED))
            return
        values = [self._use(phi.incoming[block.index]) for phi in self._body.blocks[successor].phis]
        if place not in self._edges:
            heapq.heappush(self._pending, place)
        edge = _Edge(guard, self.accesses.visits, machine.call_count, values)
        self._edges.setdefault(place, []).append(edge)


def _is_zero(lanes: Lanes) -> bool:
    return lanes[0].poison is NO and known_value(lanes[0].bits) == 0
