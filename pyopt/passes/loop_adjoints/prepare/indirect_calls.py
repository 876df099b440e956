"""Indirect call promotion: a function pointer is compared with each function that it can be.

    call %pointer(%x)    =>    if %pointer == @a: call @a(%x)
                               else if %pointer == @b: call @b(%x)
                               else: stop

The points-to analysis gives the targets of the pointers that the code sets itself. For a pointer
from the caller, the candidates are the functions of the module that fit: those in the right slot of
a vtable, or else those whose address is taken. If it turns out to be none of them, the program
stops with a message. A call that needs no derivative is not limited in this way.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from pyopt.ir import (
    TRUE,
    VOID,
    Builder,
    Constant,
    Function,
    FunctionType,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    Value,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.pass_api import report
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.points_to import PointsTo
from pyopt.passes.loop_adjoints.analysis.regions import RegionKind, reachable
from pyopt.passes.loop_adjoints.codegen.runtime import Runtime
from pyopt.passes.loop_adjoints.errors import spell
from pyopt.passes.loop_adjoints.prepare.canonical import check_types
from pyopt.passes.loop_adjoints.program import Goal, Program
from pyopt.passes.loop_adjoints.rules.library import Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.passes.loop_adjoints.type_analysis.type_inference import TypeInference
from pyopt.transforms.splitting import split_after_call
from pyopt.transforms.versioning import connect_copy

_VTABLE, _TYPE_INFO = "_ZTV", "_ZTI"
# Without virtual bases, the methods in a vtable follow an offset and the type's information.
_FIRST_METHOD = 2


class IndirectCalls:
    """Promotes the indirect calls of one derivative, as its private copies come to be known."""

    def __init__(self, goal: Goal, layout: ByteLayout, runtime: Runtime) -> None:
        self._goal, self._layout, self._runtime = goal, layout, runtime
        # The targets that each call has been compared with.
        self._compared: dict[Instruction, list[Function]] = {}

    def promote(self, copies: Collection[Function]) -> list[Function]:
        """Add the direct calls that are missing, and give the copies that have gained any."""
        calls = [
            call
            for function in copies
            for call in function.find("call", "invoke")
            if isinstance(call.callee, Instruction) or call.callee in function.arguments
        ]
        if not calls:
            return []
        program = Program(copies, self._goal, self._layout)
        for body in program.bodies.values():
            check_types(body)
        points_to = PointsTo(program)
        calls = [call for call in calls if program.roles.get(call) is Role.UNKNOWN]
        # Type inference also finds the pointers that come from the caller as bytes.
        types = TypeInference(program, points_to)
        guesses = self._guess(
            [each for each in calls if points_to.is_opaque(each)], program, points_to, types
        )
        changed: dict[Function, None] = {}
        for call in calls:
            if points_to.is_opaque(call) and call not in guesses:
                self._compared.pop(call, None)
                continue
            targets = [
                region.origin
                for region in points_to.targets(call.callee)
                if region.kind is RegionKind.FUNCTION
            ]
            if self._compare(call, [*targets, *guesses.get(call, ())]):
                changed[call.function] = None
        for call in guesses:
            del self._compared[call]
            changed[call.function] = None
            self._stop_instead(call)
        return list(changed)

    def finish(self) -> None:
        """Cut off the indirect calls whose every possible target is now called directly."""
        for call in self._compared:
            if call.parent is not None and call.called_function is None:
                trap = call.function.module.declare_function("llvm.trap", FunctionType(VOID, ()))
                _cut_off(call).call(trap, ())

    def _compare(self, call: Instruction, targets: list[Value]) -> bool:
        """True if any target is new."""
        known, is_changed = self._compared.setdefault(call, []), False
        for target in targets:
            if isinstance(target, Function) and target not in known:
                known.append(target)
                if target.function_type is call.function_type:
                    _call_directly_if(call, target)
                    is_changed = True
        return is_changed

    def _guess(
        self, calls: list[Instruction], program: Program, points_to: PointsTo, types: TypeInference
    ) -> dict[Instruction, list[Function]]:
        """The candidates for those calls of unknown pointers that need a derivative."""
        found = {call: each for call in calls if (each := self._candidates(call))}
        if not found:
            return {}
        activity = Activity(program, points_to, types)
        return {call: each for call, each in found.items() if _may_be_active(call, activity)}

    def _candidates(self, call: Instruction) -> list[Function]:
        module = call.function.module
        methods = self._methods(call)
        fitting = [each for each in methods if each.function_type is call.function_type]
        return fitting or [
            function
            for function in module.functions
            if function.function_type is call.function_type and _is_address_taken(function)
        ]

    def _methods(self, call: Instruction) -> Iterator[Function]:
        """If this looks like a virtual call, what the module's vtables have in its slot."""
        callee, layout = call.callee, self._layout
        if not isinstance(callee, Instruction) or callee.opcode != "load":
            return
        table, offset = base_and_offset(callee.pointer, layout.data_layout)
        if not isinstance(table, Instruction) or table.opcode != "load" or offset < 0:
            return
        for variable in call.function.module.variables:
            if variable.name.startswith(_VTABLE) and variable.initializer is not None:
                yield from _in_slot(variable.initializer, offset // layout.size(layout.word))

    def _stop_instead(self, call: Instruction) -> None:
        reason = "the function that it calls is not in this module"
        message = f"{report.in_source(call)}: error: cannot differentiate '{spell(call)}': {reason}"
        self._runtime.stop_if(_cut_off(call), TRUE, message)


def _may_be_active(call: Instruction, activity: Activity) -> bool:
    points_to = activity.points_to
    given = [region for each in call.arguments for region in points_to.all_targets(each)]
    variables = [region for region in points_to.all_regions if region.kind is RegionKind.GLOBAL]
    is_given_varied = any(activity.varied[each] for each in call.arguments)
    return is_given_varied or any(activity.varied[each] for each in reachable(given + variables))


def _in_slot(vtable: Constant, slot: int) -> Iterator[Function]:
    """A class has one table for each of its polymorphic bases."""
    for index in range(vtable.type.element_count):
        table = vtable.element(index)
        if table is None:
            continue
        entries = [table.element(each) for each in range(table.type.element_count)]
        infos = (at for at, each in enumerate(entries) if each and each.name.startswith(_TYPE_INFO))
        position = next(infos, _FIRST_METHOD - 1) + 1 + slot
        method = entries[position] if position < len(entries) else None
        if isinstance(method, GlobalAlias):
            method = method.aliasee
        if isinstance(method, Function):
            yield method


def _is_address_taken(function: Function) -> bool:
    """Vtables do not count, nor does naming the function to Enzyme's interface or the linker."""
    pending: list[Value] = [function]
    for value in pending:
        for user in value.users:
            if isinstance(user, Instruction):
                if not user.opcode.is_call or _is_passed(value, user):
                    return True
            elif not isinstance(user, GlobalVariable):
                pending.append(user)
            elif not user.name.startswith((_VTABLE, "llvm.")) and "__enzyme_" not in user.name:
                return True
    return False


def _is_passed(function: Value, call: Instruction) -> bool:
    arguments = call.arguments
    if "__enzyme_" in call.callee.name:
        first = 1 if call.argument_has_attribute(0, "sret") else 0
        arguments = arguments[first + 1 :]
    return function in arguments


def _call_directly_if(call: Instruction, target: Function) -> None:
    """Give `call` a direct counterpart, for when its pointer is `target`."""
    function, head = call.function, call.block
    after = split_after_call(call)
    indirect = head.split_before(call)
    direct = function.add_block(after=head)
    head.terminator.erase()
    builder = Builder(head)
    builder.cond_br(builder.icmp("eq", call.callee, target), direct, indirect)
    direct_call = Builder(direct).insert(call.copy())
    direct_call.callee = target
    connect_copy(Builder(direct), call, after)
    if call.is_used:
        phi = Builder(after.instructions[0]).phi(call.type)
        call.replace_all_uses_with(phi)
        phi.incoming = [(direct_call, direct), (call, indirect)]


def _cut_off(call: Instruction) -> Builder:
    """Make a call unreachable, and give a builder for what is to happen in its place."""
    head = call.block
    head.split_before(call)
    head.terminator.erase()
    builder = Builder(head)
    builder.debug_loc = call.debug_loc
    return Builder(builder.unreachable())
