"""Warnings for the loads that may see a slot before anything is stored in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain

from pyopt.diagnostics import Location, shorten
from pyopt.ir import Constant, Function, Instruction, MDNode, Value
from pyopt.ir.metadata import source_location
from pyopt.pass_api import report
from pyopt.passes.mem2reg.reaching import Reaching
from pyopt.transforms.debug_info import declarations

# How many instructions may lie between the load and the store of a partial write.
_LONGEST_UPDATE = 8


def report_uninitialized(reaching: Reaching) -> None:
    """Warn of each load that "nothing stored" can reach, directly or through phis."""
    inputs = (source for merge in reaching.merges.values() for source in merge.inputs.values())
    if reaching.slots.keys().isdisjoint(chain(reaching.definitions.values(), inputs)):
        return
    running = reaching.running
    feeds: dict[Instruction, list[Instruction]] = {}
    for phi, merge in reaching.merges.items():
        for predecessor, source in merge.inputs.items():
            if (predecessor, merge.block) in running.edges:
                feeds.setdefault(source, []).append(phi)
    unset = _closure(reaching.slots, lambda source: feeds.get(source, ()))
    reads = [load for load, source in reaching.definitions.items() if source in unset]
    stores = (source for source in feeds if source.opcode == "store")
    written = _closure(stores, lambda source: feeds.get(source, ()))
    used = _used(reaching)
    names: dict[Value, tuple[str, Location | None] | None] = {}
    reported = set()
    for load in sorted(reads, key=reaching.position.__getitem__):
        slot = load.pointer
        if load not in used or load.block not in running.blocks or _is_partial_write(load):
            continue
        assert isinstance(slot, Instruction)
        if slot not in names:
            names[slot] = _name(slot, reaching)
        if (named := names[slot]) is None:
            continue
        name, declared = named
        verb = "may be" if reaching.definitions[load] in written else "is"
        message, place = f"{name} {verb} used uninitialized", report.in_source(load)
        if (message, place) not in reported:
            reported.add((message, place))
            notes = [report.note(f"{name} is declared here", declared)] if declared else []
            report.warning(message, place, notes)


def _closure(
    seeds: Iterable[Instruction], following: Callable[[Instruction], Iterable[Instruction]]
) -> set[Instruction]:
    """The seeds, and all that `following` leads to from them."""
    pending = list(seeds)
    found = set(pending)
    while pending:
        for each in following(pending.pop()):
            if each not in found:
                found.add(each)
                pending.append(each)
    return found


def _used(reaching: Reaching) -> set[Instruction]:
    """The loads whose value gets to an instruction that stays, directly or through other slots."""

    def stays(user: Instruction) -> bool:
        is_copy = user.opcode == "store" and user.pointer in reaching.slots
        return not is_copy and user.block in reaching.running.blocks

    def sources(each: Instruction) -> Iterable[Instruction]:
        if each in reaching.merges:
            return reaching.merges[each].inputs.values()
        if each in reaching.definitions:
            return (reaching.definitions[each],)
        stored = each.operand(0) if each.opcode == "store" else None
        return (stored,) if isinstance(stored, Instruction) else ()

    loads = (load for load in reaching.definitions if any(map(stays, load.instruction_users)))
    return _closure(loads, sources)


def _is_partial_write(load: Instruction) -> bool:
    """Whether a load only supplies the rest of a slot of which some bits or lanes are set."""
    value, is_masked = load, False
    for _ in range(_LONGEST_UPDATE):
        if not value.has_one_use:
            return False
        (user,) = value.instruction_users
        if user.opcode == "store":
            return is_masked and user.pointer is load.pointer
        if _overwrites_part(user, value):
            is_masked = True
        elif user.opcode != "or" and not user.opcode.is_cast:
            return False
        value = user
    return False


def _overwrites_part(user: Instruction, value: Instruction) -> bool:
    if user.opcode == "and":
        return any(isinstance(operand, Constant) for operand in user.operands)
    if user.opcode in ("insertelement", "insertvalue"):
        return user.operand(0) is value
    if user.opcode == "select":
        return user.operand(0).type.is_vector and isinstance(user.operand(0), Constant)
    return user.opcode == "shufflevector"


def _name(slot: Instruction, reaching: Reaching) -> tuple[str, Location | None] | None:
    """What to call a slot and where it is declared; None if the compiler made it for itself."""
    for record in declarations(slot):
        name = record.variable.fields.get("name")
        if isinstance(name, str) and name:
            declared = source_location(record.debug_loc) or source_location(record.variable)
            return f"'{shorten(name)}'", declared or slot.location
    if not _describes_variables(reaching.function):
        return f"'{shorten(slot.label)}'", slot.location
    if _is_return_value(slot) and not reaching.function.cached(_dispatches_on_temporary):
        return "the return value", None
    return None


def _describes_variables(function: Function) -> bool:
    unit = function.subprogram and function.subprogram.node_field("unit")
    return isinstance(unit, MDNode) and unit.fields.get("emissionKind") == "FullDebug"


def _is_return_value(slot: Instruction) -> bool:
    loads = (user for user in slot.instruction_users if user.opcode == "load")
    return all(user.opcode == "ret" for load in loads for user in load.instruction_users)


def _dispatches_on_temporary(function: Function) -> bool:
    """Whether paths share clean-up code, and then switch on a slot that says where each goes on.

    Every path then seems able to reach every exit, including those that return no value.
    """
    for block in function.blocks:
        if block.terminator.opcode == "switch":
            way = block.terminator.operand(0)
            slot = way.pointer if isinstance(way, Instruction) and way.opcode == "load" else None
            if isinstance(slot, Instruction) and slot.opcode == "alloca" and not slot.debug_users:
                return True
    return False
