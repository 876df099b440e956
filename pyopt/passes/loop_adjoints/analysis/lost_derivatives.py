"""Refuses two ways to lose a derivative that the points-to analysis cannot see.

One is a round trip through a file or text. The other is a global with two names: the request passes
it with a shadow, and the function also uses it by its own name, under which it has another shadow.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from pyopt.analysis.effects import may_write_memory
from pyopt.ir import GlobalVariable, Instruction, Value
from pyopt.passes.loop_adjoints.analysis.activity import Activity
from pyopt.passes.loop_adjoints.analysis.missing_shadows import (
    Place,
    places_accessed,
    writes_varied,
    written_pointer,
)
from pyopt.passes.loop_adjoints.analysis.offsets import Offset
from pyopt.passes.loop_adjoints.analysis.regions import reachable
from pyopt.passes.loop_adjoints.errors import refusal, spell
from pyopt.passes.loop_adjoints.prepare.non_numeric import is_input, is_raw_input
from pyopt.passes.loop_adjoints.program import PassedGlobal, Passing
from pyopt.passes.loop_adjoints.rules.barriers import EXTERNAL, is_barrier
from pyopt.passes.loop_adjoints.rules.library import Role

_CONSOLE = ("stdout", "stderr", "__stdoutp", "__stderrp", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog")


def check_round_trips(activity: Activity) -> None:
    """A varied number must not go out to a file, stream or string, if a useful one comes back.

    Nothing tells two files apart, so any later input of the same form counts: text after text,
    and raw bytes after raw bytes.
    """
    program, times = activity.program, activity.program.times
    outputs: dict[bool, Instruction] = {}
    for instruction in sorted(program.instructions, key=lambda each: -times[each][0]):
        for is_text in _forms_written(activity, instruction):
            outputs[is_text] = instruction
    for reader in program.instructions if outputs else ():
        for is_text in _forms_read(activity, reader):
            writer = outputs.get(is_text)
            if writer is not None and times[writer][0] <= times[reader][1]:
                raise refusal(
                    writer,
                    "it writes an active value to a file, stream or string, which has no shadow, "
                    f"and '{spell(_input_call(activity, reader))}' may read it again",
                )


def _forms_written(activity: Activity, writer: Instruction) -> Iterator[bool]:
    """True for varied numbers that leave as text, and False for those that leave as bytes."""
    role, points_to = activity.program.roles.get(writer), activity.points_to
    if role is Role.NON_NUMERIC and not _goes_to_console(writer) and not is_input(writer):
        for index, argument in enumerate(writer.arguments):
            attributes = writer.argument_attributes(index)
            # A reference in C++ is to a string or stream, not to the bytes of numbers.
            is_object = "dereferenceable" in attributes or "sret" in attributes
            if activity.varied_floats(argument):
                yield True
            elif not is_object and _reaches_varied(activity, _unwrapped(argument)):
                yield False
    elif writer.opcode == "store" or role is Role.COPY:
        is_external = points_to.external in points_to.targets(written_pointer(writer))
        if is_external and writes_varied(activity, writer):
            yield False


def _forms_read(activity: Activity, reader: Instruction) -> Iterator[bool]:
    role, points_to = activity.program.roles.get(reader), activity.points_to
    if role is Role.NON_NUMERIC and reader.type.is_float and activity.useful[reader]:
        yield True
    elif role is Role.COPY and points_to.external in points_to.targets(reader.operand(1)):
        if any(fact.type.is_float for fact in activity.types.about(reader).facts):
            call = _input_call(activity, reader)
            yield call is not reader and not is_raw_input(call)
    elif reader.opcode == "load" and points_to.external in points_to.targets(reader.pointer):
        if activity.useful[reader] & activity.types.inferred(reader).floats:
            yield False
    elif role is Role.UNKNOWN and may_write_memory(reader):
        # It may be the user's own reader, if it is given a file and a number can come back.
        given = activity.memory_given(reader)
        is_useful = activity.useful[reader] or any(activity.useful[each] for each in given)
        if is_useful and points_to.external in given:
            yield from (False, True)


def _input_call(activity: Activity, reader: Instruction) -> Instruction:
    """The call that the preparation added a copy for, or else the reader itself."""
    if activity.program.roles.get(reader) is Role.COPY:
        for address in reader.operand(0).instruction_users:
            for call in address.instruction_users if is_barrier(address, EXTERNAL) else ():
                if activity.program.roles.get(call) is Role.NON_NUMERIC and is_input(call):
                    return call
    return reader


def _unwrapped(value: Value) -> Value:
    return (
        value.operand(0)
        if isinstance(value, Instruction) and is_barrier(value, EXTERNAL)
        else value
    )


def _reaches_varied(activity: Activity, pointer: Value) -> bool:
    return any(activity.varied[region] for region in activity.points_to.targets(pointer))


def _goes_to_console(call: Instruction) -> bool:
    """`std::cout << a << b` passes the stream along as the first argument and the result."""
    pending: list[Value] = list(call.arguments)
    for value in pending:
        if isinstance(value, GlobalVariable) and value.name in _CONSOLE:
            return True
        if isinstance(value, Instruction) and value.opcode in ("load", "call", "invoke"):
            pending += value.operands[:1] if value.type.is_pointer else ()
    return False


def check_passed_globals(activity: Activity) -> None:
    """A global that is passed with a shadow must not also be accessed by its name."""
    program = activity.program
    passed = [
        (argument, each)
        for argument, parameter in zip(program.root.arguments, program.goal.parameters, strict=True)
        for each in parameter.globals
        if parameter.passing is Passing.DUP and each.variable in activity.points_to.regions
    ]
    accesses = list(_float_accesses(activity)) if passed else []
    for argument, each in passed:
        if activity.points_to.regions[each.variable].is_dup:
            continue
        by_parameter = {place for _, place in accesses if place.region.origin is argument}
        by_name = [pair for pair in accesses if pair[1].region.origin is each.variable]
        for (access, named), place in product(by_name, by_parameter):
            if _may_be_same(activity, each, named, place):
                raise refusal(
                    access,
                    f"it uses '@{each.variable.name}' by name, which the request also passes as "
                    f"parameter {argument.index} with a shadow; use the parameter instead",
                )


def _may_be_same(
    activity: Activity, passed: PassedGlobal, named: Place, by_parameter: Place
) -> bool:
    are_roots = [place.region.root is place.region for place in (named, by_parameter)]
    if passed.is_loaded:
        start, holder = Offset(passed.offset or 0), named.region.root
        cells = [start]
        if named.at.start < 0:
            # A vector is also read backwards from its next pointer, which is to its end.
            cells.append(start.plus(Offset(activity.layout.size(activity.layout.word))))
        held = (
            region
            for at in cells
            for each in activity.points_to.read(holder, at)
            for region in each
        )
        return named.region in reachable(held)
    if passed.offset is None or not any(are_roots):
        return True
    at = by_parameter.at.plus(Offset(passed.offset))
    return all(are_roots) and named.at.may_overlap(named.size, at, by_parameter.size)


def _float_accesses(activity: Activity) -> Iterator[tuple[Instruction, Place]]:
    """The writes that may be of floats, and the reads of floats that affect an output."""
    for access in activity.program.instructions:
        pointers: tuple[Value, ...] = ()
        if access.opcode == "store" and activity.types.inferred(access).floats:
            pointers = (access.pointer,)
        elif access.opcode == "load":
            if activity.useful[access] & activity.types.inferred(access).floats:
                pointers = (access.pointer,)
        elif activity.program.roles.get(access) is Role.COPY:
            pointers = access.operands[:2]
        for pointer in pointers:
            for place in places_accessed(activity, access, pointer):
                yield access, place
