"""What the threads of a parallel region share, and how the reverse sweep keeps them in order.

In a program without races, a thread that writes a number is alone with it until it next
synchronizes. So the reverse of a store needs no care, provided that the reverse sweep synchronizes
at the same points: the reverse of a barrier is a barrier, and critical sections are passed in the
opposite order. But many threads may read one number, so the reverse of a load adds atomically.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from pyopt.ir import I32, Builder, Function, GlobalVariable, Instruction, Value
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.regions import Region, RegionKind, reachable
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime, after
from pyopt.passes.loop_adjoints.errors import refusal
from pyopt.passes.loop_adjoints.openmp import calls
from pyopt.passes.loop_adjoints.routines import teams
from pyopt.passes.loop_adjoints.routines.definition import Code
from pyopt.passes.loop_adjoints.routines.stack import State
from pyopt.passes.loop_adjoints.rules.library import Role

# Builds the reverse of one instruction, given the reverse sweep's state.
Mirror = Callable[[Builder, Value], object]
_ATOMIC_WIDTHS = (16, 32, 64)
_FARTHEST_STORE = 64


class Threads:
    """The parallel regions of a program. Most have none, and then every answer is trivial."""

    def __init__(
        self, activity: Activity, runtime: Runtime, atomic_sums: list[Instruction]
    ) -> None:
        self._activity, self._program, self._runtime = activity, activity.program, runtime
        self._points_to = activity.points_to
        # The stores that stand for an `atomicrmw fadd`.
        self.atomic_sums = dict.fromkeys(atomic_sums)
        # The calls that are parallel regions, each with the library's source location.
        locations = ((call, calls.region_location(call)) for call in self._program.roles)
        self.regions = {call: location for call, location in locations if location is not None}
        # The functions that several threads may run at once.
        pending = [call.called_function for call in self.regions]
        self.concurrent: set[Function] = set()
        for function in pending:
            if function in self._program.bodies and function not in self.concurrent:
                self.concurrent.add(function)
                instructions = self._program.bodies[function].instructions
                pending += [each.called_function for each in instructions if each.opcode.is_call]

    @cached_property
    def _shared(self) -> set[Region]:
        given = (each for call in self.regions for each in call.arguments)
        return set(reachable(r for each in given for r in self._points_to.all_targets(each)))

    def is_contended(self, access: Instruction, pointer: Value) -> bool:
        """Whether other threads may add to the shadow of what an access reads, at the same time."""
        if access.function not in self.concurrent:
            return False
        if not any(r.is_shared or r in self._shared for r in self._points_to.targets(pointer)):
            return False
        return access.opcode != "load" or not self._is_overwritten_next(access)

    def _is_overwritten_next(self, load: Instruction) -> bool:
        """In `a[i] *= b`, the store shows that no other thread reads `a[i]`."""
        step = load.next
        for _ in range(_FARTHEST_STORE):
            if step is None or self._program.roles.get(step) not in (None, Role.RULE):
                break
            if step.opcode == "store" and step.pointer is load.pointer and not step.flags:
                return step.operand(0).type is load.type and step not in self.atomic_sums
            step = step.next
        return False

    def must_mirror(self, function: Function) -> bool:
        """Whether a callee synchronizes, and so needs a reverse half even if it is inactive."""
        if function not in self.concurrent or self._program.goal.is_forward:
            return False
        if any(call.called_function is function for call in self.regions):
            return False
        names = (calls.BARRIER, *calls.ACQUIRES, *calls.RELEASES)
        instructions = self._program.bodies[function].instructions
        return any(
            self._orders_by_itself(each) or (each.opcode.is_call and each.callee.name in names)
            for each in instructions
        )

    def _orders_by_itself(self, instruction: Instruction) -> bool:
        """Whether an instruction synchronizes in a way that the reverse sweep cannot follow."""
        if set(instruction.details.orderings) - {"monotonic", "unordered"}:
            return True
        is_library = instruction in self._program.roles and calls.is_library_call(instruction)
        return is_library and not calls.is_supported(instruction)

    def synchronize(self, instruction: Instruction, state: Callable[[], Value]) -> Mirror | None:
        """Add to the forward sweep what the reverse of an instruction needs, and give that."""
        if instruction not in self._program.times:
            return None
        is_concurrent, runtime = instruction.function in self.concurrent, self._runtime
        if is_concurrent:
            self._check(instruction)
        name = instruction.callee.name if instruction in self._program.roles else ""
        if name == calls.BARRIER or name.startswith(calls.WORKSHARING):
            has_team = self._has_team(instruction, state())
            if name == calls.BARRIER:
                location = instruction.operand(0)
                return lambda builder, _: teams.barrier(runtime, builder, location, has_team)
        elif is_concurrent and name in calls.ACQUIRES + calls.RELEASES:
            # Both tickets of a critical section are drawn inside it.
            builder = after(instruction) if name in calls.ACQUIRES else Builder(instruction)
            ticket = teams.draw_ticket(runtime, builder, state())
            return lambda builder, state: teams.await_turn(runtime, builder, state, ticket)
        return None

    def _has_team(self, call: Instruction, state: Value) -> Value:
        code = Code(self._runtime, call)
        has_team = code.icmp("sgt", code.libc("omp_get_num_threads", I32), 1)
        is_orphan = code.and_(has_team, code.is_null(code.get(state, State.LEADER)))
        reason = "its parallel region must be inside the function that is differentiated"
        message = f"{report.in_source(call)}: error: cannot differentiate this construct: {reason}"
        self._runtime.stop_if(code, is_orphan, message)
        return has_team

    def _check(self, instruction: Instruction) -> None:
        if self._orders_by_itself(instruction):
            reason = "only barriers, locks and critical sections may order the threads of a region"
            raise refusal(instruction, reason)
        if instruction.opcode in ("load", "store"):
            self._check_access(instruction)
        elif self._program.roles.get(instruction) is Role.CUSTOM:
            for each in filter(self._activity.has_shadow, instruction.arguments):
                if self.is_contended(instruction, each):
                    raise refusal(instruction, "its own derivative would race with other threads")

    def _check_access(self, access: Instruction) -> None:
        if not self._activity.has_shadow(access.pointer):
            return
        value = access if access.opcode == "load" else access.operand(0)
        parts = self._activity.float_parts(value)
        if access.details.orderings and (parts or value.type.scalar.is_float):
            raise refusal(access, "the order of atomic accesses to active memory is not recorded")
        for region in self._points_to.targets(access.pointer):
            is_global = region.kind is RegionKind.GLOBAL and region in self._activity.shadowed
            if (
                is_global
                and isinstance(region.origin, GlobalVariable)
                and region.origin.thread_local
            ):
                raise refusal(access, "thread-private variables cannot be active in a region")
        if access.opcode == "load" and self.is_contended(access, access.pointer):
            for type in (part.type.scalar for part in parts):
                if self._activity.layout.data_layout.size_in_bits(type) not in _ATOMIC_WIDTHS:
                    raise refusal(access, f"threads cannot add to a shared '{type}' atomically")
