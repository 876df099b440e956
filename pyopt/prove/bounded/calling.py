"""Runs the calls of one side: the library by its model, and the rest by the environment."""

from __future__ import annotations

from collections.abc import Callable

import z3

from pyopt.ir import (
    PTR,
    GlobalValue,
    InlineAsm,
    Type,
    Value,
)
from pyopt.prove.bounded import library
from pyopt.prove.bounded.accesses import Accesses
from pyopt.prove.bounded.calls import Call, Callee, classify, may_catch
from pyopt.prove.bounded.environment import Environment
from pyopt.prove.bounded.heap import Heap
from pyopt.prove.bounded.memory import Clobber, Write
from pyopt.prove.bounded.trace import Trace, TraceStep
from pyopt.prove.semantics import calls, pointers, promises
from pyopt.prove.semantics.attributes import PASSING, may_access, meaningful, names, not_modelled
from pyopt.prove.semantics.machine import Machine
from pyopt.prove.semantics.objects import BLOCK_BITS, address_of, block_of, is_local
from pyopt.prove.snapshot import Node, Operand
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
    known_value,
    negate,
    number,
)

_ON_READ_ONLY = frozenset({"captures", "nocapture", "readonly"})
_RETURNING = ("malloc", "calloc", "free")


class Calling:
    """`use` gives one use of an operand, and `unwind` jumps to a landing pad under a condition."""

    def __init__(
        self,
        machine: Machine,
        environment: Environment,
        accesses: Accesses,
        trace: Trace,
        use: Callable[[Operand], Lanes],
        unwind: Callable[[Node, Term], None],
    ) -> None:
        self._machine, self._environment, self._body = machine, environment, machine.body
        self._accesses, self._trace, self._use, self._unwind = accesses, trace, use, unwind
        self.heap = Heap(machine, accesses)
        self.made: list[Call] = []
        # How many calls there were in all, on whichever path was taken.
        self.final_count: Term = machine.call_count
        # The blocks of the allocas that callees have been handed.
        self._given: list[Term] = []
        # The calls so far to functions that write nothing, each with its guard.
        self._readers: list[tuple[Term, Value | None]] = []

    def arguments(self, call: Node) -> list[tuple[Lanes, Type]]:
        values = []
        for index, argument in enumerate(call.arguments):
            promised = promises.read_promises(promises.argument_attributes(call, index))
            lanes = promises.apply_promises(
                self._machine, promised, self._use(argument), argument.type
            )
            values.append((lanes, argument.type))
        return values

    def call(self, node: Node) -> Lanes:
        machine = self._machine
        values = self.arguments(node)
        arguments = [lanes for lanes, _ in values]
        name = library.library_name(machine, node)
        if name and not library.has_effects(name):
            self._distrust_attributes(node)
            lanes = [library.Library(machine, self._accesses).evaluate(name, node, arguments)]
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
                self.heap.released(machine.require_defined(arguments[0])[0].bits)
        lanes = promises.apply_promises(machine, promises.result_promises(node), lanes, node.type)
        if lanes and not name:
            self._trace.inputs.append(TraceStep(machine.reach, node, [(lanes, node.type)]))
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
            self._machine.risk("the attributes of a call to the C library are not modelled")

    def _allocation(
        self, call: Node, values: list[tuple[Lanes, Type]], *, is_zeroed: bool
    ) -> Lanes:
        size, overflows = self.heap.requested_size([lanes for lanes, _ in values])
        if not self._body.is_used(call) and not meaningful(call.details.return_attributes):
            return [Lane(number(0, self._machine.world.width(call.type)))]
        (answer,) = self._unknown_call(call, values, Callee.REMOVABLE)
        return self.heap.allocated(answer, size, overflows, is_zeroed=is_zeroed)

    def _unknown_call(self, node: Node, values: list[tuple[Lanes, Type]], kind: Callee) -> Lanes:
        machine, history = self._machine, self._accesses.memory.history
        if node.intrinsic in calls.TRAPS and any(isinstance(each, Write) for each in history):
            machine.approximate("whether memory can be seen after a trap is not modelled")
        self._copy_by_value(node, values)
        given = self._allocas_given(node, values)
        values = [*values, (self._callee(node), node.operands[-1].type)]
        if not calls.may_access(node, "write"):
            for guard, callee in self._readers:
                if callee is node.callee:
                    machine.approximate(
                        "a callee that writes nothing may have to repeat its answer", guard
                    )
            self._readers.append((machine.reach, node.callee))
        count = self._hand_over(node, kind, values, given, may_write=_may_write_visibly(node))
        self._trace.outputs.append(TraceStep(machine.reach, node, values))
        self._come_back(node, count)
        place = calls.returned_argument(node)
        if place is None:
            return self._environment.result(machine, count, node.type)
        return machine.choices.renew(values[place][0])

    def _callee(self, call: Node) -> Lanes:
        """The callee is known by its address alone, as it is to the promotion of indirect calls."""
        machine = self._machine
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
                others = [self._use(each)[0] for each in allowed if isinstance(each, Value)]
                is_other = all_of(address != address_of(each.bits) for each in others)
                machine.undefined_if(is_other, "breaks '!callees'")
        return [callee]

    def _copy_by_value(self, call: Node, values: list[tuple[Lanes, Type]]) -> None:
        for index, (lanes, _) in enumerate(values):
            for name, type, _ in promises.argument_attributes(call, index):
                if name == "byval" and isinstance(type, Type):
                    copied = promises.Promises(
                        dereferenceable=pointers.size_of(self._machine, type)
                    )
                    promises.apply_promises(
                        self._machine, copied, lanes, call.arguments[index].type
                    )

    def _allocas_given(self, call: Node, values: list[tuple[Lanes, Type]]) -> list[Term]:
        """The allocas that a callee can surely reach: those handed to it, or to an earlier one."""
        machine = self._machine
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

    def opaque(self, node: Node) -> Lanes:
        """An atomic or volatile access, or `resume`: anything that a callee could do."""
        machine, what = self._machine, " ".join([*sorted(node.details.flags), node.opcode])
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
        machine, history = self._machine, self._accesses.memory.history
        kind, count = max(kind, self._accesses.contract.call()), machine.call_count
        state = len(history), dict(machine.local_lives), given, len(machine.undefined)
        self.made.append(Call(node, machine.reach, count, kind, values, *state))
        if may_write:
            history.append(Clobber(machine.reach, count, given, is_passive=kind > Callee.ANY))
        machine.call_count = z3.simplify(count + 1)
        self.final_count = choose(machine.reach, machine.call_count, self.final_count)
        return count

    def _come_back(self, call: Node, count: Term) -> None:
        """Go on with the paths on which the callee returns."""
        machine, promised = self._machine, names(calls.function_attributes(call))
        is_sure = (
            promised >= {"willreturn", "nounwind"}
            or library.library_name(machine, call) in _RETURNING
        )
        returns = YES if is_sure else self._environment.returns(count)
        if may_catch(call, self._body):
            self._unwind(call, both(negate(returns), self._environment.unwinds(count)))
        if "willreturn" in promised or "willreturn" in self._body.details.attributes:
            machine.approximate(not_modelled("willreturn"), negate(returns))
        machine.reach = both(machine.reach, returns)
        if "noreturn" in promised:
            machine.undefined_if(YES, "returns, though it is 'noreturn'")


def _is_zero(lanes: Lanes) -> bool:
    return lanes[0].poison is NO and known_value(lanes[0].bits) == 0


def _may_write_visibly(call: Node) -> bool:
    written = calls.function_attributes(call)
    return any(may_access(written, "write", place) for place in ("", "argmem", "errnomem"))
