"""The code under differentiation: a root function and the private copies that it calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from pyopt.analysis.cfg import control_flow
from pyopt.analysis.dominators import dominator_tree
from pyopt.analysis.scc import components, nodes_in_cycles
from pyopt.ir import Block, Function, GlobalVariable, Instruction, Type, Value, stack
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout, Move


class Passing(Enum):
    """How a parameter takes part, by the name of Enzyme's marker."""

    CONST = "enzyme_const"
    OUT = "enzyme_out"
    DUP = "enzyme_dup"


class PassedGlobal(NamedTuple):
    """A global that a pointer in a request may lead to."""

    variable: GlobalVariable
    # Where in it the pointer points, if that is known.
    offset: int | None
    # The pointer is not into the global, but is what the global holds at that offset.
    is_loaded: bool = False


class Parameter(NamedTuple):
    """How one parameter is passed, and what the request shows about its argument."""

    passing: Passing
    # The type that the caller's memory is an array of, where the request shows it.
    pointee: Type | None = None
    # The function that the request passes here.
    function: Function | None = None
    # The global that the request passes here, with a shadow for all of it.
    variable: GlobalVariable | None = None
    # All the globals that the argument may lead to.
    globals: tuple[PassedGlobal, ...] = ()
    # No other constant argument points to the same object.
    is_own_object: bool = False


class Goal(NamedTuple):
    """Which derivative is wanted. Equal goals share one generated function."""

    function: Function
    is_forward: bool
    parameters: tuple[Parameter, ...]
    returns_primal: bool = False
    # The number of lanes: vector mode computes this many tangents or gradients at once.
    width: int = 1
    # In split mode, the caller runs the forward and the reverse sweep by two separate calls.
    is_split: bool = False
    # Whether the function's value has a derivative, where its type allows one.
    has_active_result: bool = True

    def shadow_count(self, parameter: Parameter) -> int:
        return self.width if parameter.passing is Passing.DUP else 0


class ReturningBody:
    """The blocks of a function that can lead to a return. The others need no derivative."""

    def __init__(self, function: Function) -> None:
        self.function, flow = function, control_flow(function)
        self._flow = flow
        self.returns = [
            b.terminator for b in flow.reverse_postorder if b.terminator.opcode == "ret"
        ]
        # The value that each return gives, unless the function is void.
        self.results = [value for each in self.returns for value in each.operands]
        pending = [each.block for each in self.returns]
        live = set(pending)
        for block in pending:
            for source in flow.predecessors[block]:
                if source not in live and flow.is_reachable(source):
                    live.add(source)
                    pending.append(source)
        # In reverse post-order.
        self.blocks = dict.fromkeys(block for block in flow.reverse_postorder if block in live)
        self.instructions = [each for block in self.blocks for each in block.instructions]
        # Those that only lead to an exception, or to the program's end.
        self.other_blocks = [block for block in flow.reverse_postorder if block not in live]

    def predecessors(self, block: Block) -> list[Block]:
        """A block is listed once for each of its edges to this one."""
        return [source for source in self._flow.predecessors[block] if source in self.blocks]

    @cached_property
    def is_reducible(self) -> bool:
        """Whether each cycle is a loop, with one way in."""
        tree = dominator_tree(self.function)
        rank = {block: index for index, block in enumerate(self.blocks)}
        return all(
            rank[source] < rank[block] or tree.dominates(block, source)
            for block in self.blocks
            for source in self.predecessors(block)
        )

    @cached_property
    def stack_restores(self) -> list[Instruction]:
        return [each for each in self.instructions if each.intrinsic == "llvm.stackrestore"]

    @cached_property
    def _edges(self) -> dict[Block, list[Block]]:
        successors = self._flow.successors
        return {b: [each for each in successors[b] if each in self.blocks] for b in self.blocks}

    @cached_property
    def components(self) -> list[list[Block]]:
        """The strongly connected components. Control only ever moves on to a later one."""
        return components(self._edges)[::-1]

    @cached_property
    def cyclic(self) -> set[Block]:
        """The blocks that may run more than once in a call."""
        return nodes_in_cycles(self._edges, self.components)


class Program:
    """The private copies for one goal, with the role of each call and the bytes that are moved."""

    def __init__(self, functions: Iterable[Function], goal: Goal, layout: ByteLayout) -> None:
        """The root comes first, and nothing calls it."""
        self.goal, self.layout = goal, layout
        self.bodies = {function: ReturningBody(function) for function in functions}
        self.root = next(iter(self.bodies))
        self.module = self.root.module
        self.instructions = [each for body in self.bodies.values() for each in body.instructions]
        self.roles: dict[Instruction, Role] = {}
        self.moves: dict[Instruction, list[Move]] = {}
        for instruction in self.instructions:
            moves = None
            if instruction.opcode.is_call:
                is_copy = instruction.called_function in self.bodies
                role = self.roles[instruction] = (
                    Role.PRIVATE_COPY if is_copy else library_role(instruction)
                )
                if role is Role.IDENTITY:
                    moves = [self._whole(instruction.operand(0))]
            else:
                moves = layout.moves(instruction)
            if moves is not None:
                self.moves[instruction] = moves

    def _whole(self, value: Value) -> Move:
        return Move(value, 0, 0, self.layout.size(value.type))

    def callee(self, call: Instruction) -> ReturningBody:
        callee = call.called_function
        assert callee is not None
        return self.bodies[callee]

    def flows(self, instruction: Instruction) -> Iterator[tuple[Value, Move]]:
        """The bytes that an instruction moves, each with the value that receives them."""
        for move in self.moves.get(instruction, ()):
            yield instruction, move
        if self.roles.get(instruction) is Role.PRIVATE_COPY:
            body = self.callee(instruction)
            for parameter, given in zip(
                body.function.arguments, instruction.arguments, strict=True
            ):
                yield parameter, self._whole(given)
            for result in body.results:
                yield instruction, self._whole(result)

    def written_pointer(self, instruction: Instruction) -> Value | None:
        """Where a store, an atomic update, a `memcpy` or a `memset` writes."""
        if instruction.opcode in ("store", "atomicrmw", "cmpxchg"):
            return instruction.pointer
        is_block_write = self.roles.get(instruction) in (Role.COPY, Role.FILL)
        return instruction.operand(0) if is_block_write else None

    def is_arithmetic(self, call: Instruction) -> bool:
        """Whether a call has a derivative rule, and no pointer to give a second result through."""
        has_rule = self.roles.get(call) is Role.RULE
        return has_rule and not any(each.type.is_pointer for each in call.arguments)

    def calls(self, role: Role) -> list[Instruction]:
        return [call for call, each in self.roles.items() if each is role]

    @cached_property
    def lasting_allocas(self) -> set[Instruction]:
        """The allocas that are still there during the reverse sweep."""
        if self.goal.is_split:
            return set()
        return set(filter(stack.is_static_alloca, self.root.entry.instructions))

    @cached_property
    def times(self) -> dict[Instruction, tuple[int, int]]:
        """The earliest and latest time at which each instruction may run.

        Time is counted in the root. All code in callees may run during any of its calls.
        """
        root, times, clock = self.bodies[self.root], {}, 0
        for component in root.components:
            for block in component:
                for instruction in block.instructions:
                    times[instruction] = clock, clock
                    # All the instructions of a cycle have one time.
                    if block not in root.cyclic:
                        clock += 1
            clock += 1
        calls = [times[call][0] for call in self.calls(Role.PRIVATE_COPY) if call in times] or [0]
        during_calls = min(calls), max(calls)
        return {each: times.get(each, during_calls) for each in self.instructions}
