"""Symbolic execution of one function along all its paths, up to a number of backward jumps.

Paths are merged where they meet, so each block runs once for each number of jumps, under the
condition that some path reaches it. A value is a term, and a phi is a choice among terms.
"""

from __future__ import annotations

import functools
import heapq
import operator
from collections import defaultdict
from typing import NamedTuple

import z3

from pyopt.ir import (
    ConstantExpr,
    ConstantInt,
    GlobalValue,
    GlobalVariable,
    InlineAsm,
    Value,
)
from pyopt.ir.details import attributes_at
from pyopt.prove.bounded.accesses import Accesses
from pyopt.prove.bounded.calling import Calling
from pyopt.prove.bounded.calls import is_opaque
from pyopt.prove.bounded.environment import Environment
from pyopt.prove.bounded.trace import Computed, Trace, TraceStep
from pyopt.prove.interface import value_attributes
from pyopt.prove.nondeterminism import Register
from pyopt.prove.provenance import Provenance
from pyopt.prove.semantics import calls, operations, promises
from pyopt.prove.semantics.attributes import meaningful, not_modelled
from pyopt.prove.semantics.machine import Doubt, Machine
from pyopt.prove.semantics.objects import block_of
from pyopt.prove.snapshot import BasicBlock, Node, Operand, Snapshot
from pyopt.prove.terms import (
    NO,
    YES,
    Lane,
    Lanes,
    Term,
    any_of,
    both,
    choose,
    choose_lanes,
    decide,
    differ,
    either,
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


class Execution:
    """A *visit* is one run of a block: the same block after more backward jumps is another."""

    def __init__(self, machine: Machine, environment: Environment, other: Snapshot) -> None:
        self.machine, self._environment, self._body = machine, environment, machine.body
        provenance = self._provenance = Provenance(self._body)
        self.accesses = Accesses(machine, environment, provenance, other)
        self._contract = self.accesses.contract
        self.is_frame_shared = provenance.is_frame_shared
        self.returns: Term = NO
        self.result = [Lane(number(0, w)) for w in machine.world.widths(self._body.type.result)]
        self.trace = Trace()
        self.calling = Calling(
            machine, environment, self.accesses, self.trace, self._use, self._unwind
        )
        self._definitions: dict[Node, list[_Definition]] = defaultdict(list)
        self._edges: dict[tuple[int, int], list[_Edge]] = {}
        self._pending: list[tuple[int, int]] = []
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
                self.calling.heap.earlier.append(
                    (YES, block_of(machine.choices.pin(lanes)[0].bits))
                )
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
        if self._environment.is_concrete:
            lanes = [Lane(z3.simplify(bits), decide(poison)) for bits, poison in lanes]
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
            self.trace.computed.append(Computed(machine.reach, node, lanes, given))
            return lanes
        if node.intrinsic in (*calls.TRANSFERS, *calls.FILLS, *calls.LIFETIME_MARKERS):
            self._memory_intrinsic(node)
            return []
        if node.is_call:
            return self.calling.call(node)
        if is_opaque(node):
            return self.calling.opaque(node)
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
            self.trace.outputs.append(TraceStep(machine.reach, node, values))
            return []
        lanes = self.accesses.load(node, *operands)
        self.trace.inputs.append(TraceStep(machine.reach, node, [(lanes, node.type), *values]))
        return lanes

    def _memory_intrinsic(self, call: Node) -> None:
        details = call.details
        written = meaningful(each for one in details.parameter_attributes for each in one)
        unknown = {each.name for each in written} - _ON_MEMORY_INTRINSICS
        unknown |= {each.name for each in meaningful(details.attributes)} - {"nounwind"}
        if unknown or details.bundles:
            raise NotModelled(not_modelled(min(unknown, default="operand bundle")))
        if {each.name for each in written} - promises.NAMES:
            self.machine.risk(f"the attributes of a call to '{call.intrinsic}' are not modelled")
        values = self.calling.arguments(call)
        operands = [lanes for lanes, _ in values]
        if call.intrinsic in calls.LIFETIME_MARKERS:
            self.accesses.mark_lifetime(call, operands)
        else:
            self.accesses.fill_or_copy(call, operands)
            self.trace.outputs.append(TraceStep(self.machine.reach, call, values[:3]))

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
            self.calling.opaque(node)
        elif node.opcode == "invoke":
            self._define(node, self.calling.call(node))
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
            self._body.arguments, value_attributes(self._body)[1:], strict=True
        ):
            is_itself = argument in node.operands and promised == promises.Promises()
            if "returned" in written and not is_itself:
                machine.risk(not_modelled("returned"), self._differs_from(argument, lanes))
        is_first = self.returns is NO
        self.result = lanes if is_first else choose_lanes(machine.reach, lanes, self.result)
        self.returns = any_of([self.returns, machine.reach])

    def _differs_from(self, argument: Node, result: Lanes) -> Term:
        if argument.type is not self._body.type.result:
            return YES
        pairs = zip(result, self._use(argument), strict=True)
        return any_of(either(differ(a.bits, b.bits), differ(a.poison, b.poison)) for a, b in pairs)

    def _unwind(self, invoke: Node, condition: Term) -> None:
        block = self._body.blocks[invoke.block]
        self._jump(block, block.successors[1], condition)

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
