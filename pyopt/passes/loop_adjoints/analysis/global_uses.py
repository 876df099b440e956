"""What the uses of a global, all over the module, tell about its contents and its address."""

from __future__ import annotations

from collections import defaultdict

from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import Constant, ConstantExpr, Function, GlobalVariable, Instruction, Value
from pyopt.ir.constant_memory import base_and_offset
from pyopt.passes.loop_adjoints.analysis.origins import origins
from pyopt.passes.loop_adjoints.program import Program
from pyopt.passes.loop_adjoints.routines.definition import is_routine_call
from pyopt.passes.loop_adjoints.rules.library import REPLAYS, Role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout

_ADDRESS_OPCODES = ("getelementptr", "addrspacecast", "phi", "select")


def _uses(variable: GlobalVariable) -> list[tuple[Value, Value]]:
    """Each user of the global or of an address computed from it, with that address.

    The undo log of an earlier derivative does not count: it only puts back what the program wrote.
    """
    found: list[tuple[Value, Value]] = []
    pending: list[Value] = [variable]
    for pointer in pending:
        for user in pointer.users:
            is_step = (
                isinstance(user, Instruction | ConstantExpr) and user.opcode == "getelementptr"
            )
            if is_step:
                pending.append(user)
            elif not is_routine_call(user):
                found.append((user, pointer))
    return found


def is_never_written(variable: GlobalVariable) -> bool:
    if variable.is_constant:
        return not variable.is_declaration
    if not variable.has_local_linkage or not variable.has_final_initializer:
        return False
    users = (user for user, _ in _uses(variable))
    return all(isinstance(user, Instruction) and user.opcode == "load" for user in users)


def holds_only_constants(variable: GlobalVariable, layout: ByteLayout) -> bool:
    """Whether the pointers that this module puts in a global are all to other globals.

    They may be passed back and forth between globals of this kind, as double buffers are.
    """
    pending = [variable]
    for each in pending:
        if each.is_declaration:
            return False
        for user, pointer in _uses(each):
            if not isinstance(user, Instruction) or user.opcode not in ("load", "store"):
                return False
            # A gradient with checkpoints only stores again what its function stores.
            if user.opcode == "load" or user.function.attributes.get_string(REPLAYS) is not None:
                continue
            if user.operand(0) is pointer:
                return False
            for origin, _ in origins(user.operand(0), layout):
                holder = _global_loaded(origin, layout)
                if holder is None and not isinstance(origin, Constant):
                    return False
                if holder is not None and holder not in pending:
                    pending.append(holder)
    return True


def _global_loaded(value: Value, layout: ByteLayout) -> GlobalVariable | None:
    if not isinstance(value, Instruction) or value.opcode != "load":
        return None
    base = base_and_offset(value.pointer, layout.data_layout)[0]
    return base if isinstance(base, GlobalVariable) else None


def assigned_before_use(variable: GlobalVariable, program: Program) -> list[int]:
    """The offsets of the pointers in a global that the root sets before anything reads them."""
    loads: dict[int, list[Instruction]] = defaultdict(list)
    stores: dict[int, list[Instruction]] = defaultdict(list)
    for user, pointer in _uses(variable):
        if not isinstance(user, Instruction) or user not in program.times:
            continue
        base, offset = base_and_offset(pointer, program.layout.data_layout)
        if base is not variable or user.opcode not in ("load", "store"):
            return []
        if user.opcode == "load" and not user.type.is_vector:
            loads[offset].append(user)
        elif user.opcode == "load" or user.operand(0) is pointer:
            return []
        elif user.function is program.root and user.operand(0).type.is_pointer:
            stores[offset].append(user)
    calls = [each for each in program.calls(Role.PRIVATE_COPY) if each.function is program.root]

    def precedes(store: Instruction, load: Instruction) -> bool:
        points = [load] if load.function is program.root else calls
        return all(_dominates(store, each) for each in points)

    return [
        offset
        for offset, writers in stores.items()
        if all(any(precedes(store, load) for store in writers) for load in loads[offset])
    ]


def _dominates(first: Instruction, second: Instruction) -> bool:
    if first.block is second.block:
        return first.comes_before(second)
    return dominator_tree(first.function).dominates(first.block, second.block)


def is_address_kept(variable: GlobalVariable) -> bool:
    """Whether the module may leave the address of a global in a global or on the heap.

    The address is followed into the functions that it is passed to, and through local variables.
    """
    pending: list[Value] = [variable]
    seen: set[Value] = {variable}
    for pointer in pending:
        for user in pointer.users:
            following = _copies_of(pointer, user)
            if following is None:
                return True
            pending += [each for each in following if each not in seen]
            seen.update(following)
    return False


def _copies_of(pointer: Value, user: Value) -> list[Value] | None:
    """The values that get an address from one use of it. None if the use keeps it in memory."""
    if isinstance(user, GlobalVariable):
        return [] if user.name.startswith("llvm.") else None
    if is_routine_call(user):
        return []
    if not isinstance(user, Instruction) or user.opcode in _ADDRESS_OPCODES:
        return [user]
    if user.opcode == "ret":
        return [each for each in user.function.instruction_users if each.opcode.is_call]
    callee = user.called_function
    if isinstance(callee, Function) and not callee.is_declaration:
        pairs = zip(callee.arguments, user.arguments, strict=False)
        return [parameter for parameter, given in pairs if given is pointer]
    if user.opcode != "store" or user.operand(0) is not pointer:
        return []
    place = user.pointer
    while isinstance(place, Instruction) and place.opcode == "getelementptr":
        place = place.pointer
    if not isinstance(place, Instruction) or place.opcode != "alloca":
        return None
    return [each for each in place.instruction_users if each.opcode == "load"]
