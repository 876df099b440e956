"""The rules of the intrinsics about a function's frame, its exits or its run-time system."""

from __future__ import annotations

from pyopt.ir import (
    Constant,
    ConstantAggregate,
    ConstantZero,
    Function,
    GlobalVariable,
    Instruction,
    Module,
    PointerType,
    Poison,
    Value,
)
from pyopt.ir.data_layout import data_layout
from pyopt.ir.intrinsics import LIFETIME_MARKERS
from pyopt.ir.types import VOID, IntType
from pyopt.verify.errors import require
from pyopt.verify.intrinsics.registry import checks, demand, number
from pyopt.verify.queries import (
    bundle_operands,
    is_call_of,
    is_instruction,
    strip_casts,
)

_SETUP = "llvm.call.preallocated.setup"

# Stack slots


@checks(*(name.removeprefix("llvm.") for name in LIFETIME_MARKERS))
def _check_lifetime(call: Instruction) -> None:
    slot = call._operands[0]
    if isinstance(slot, Instruction) and slot.opcode == "alloca":
        return
    # The older markers take a size first. They may point anywhere, and LLVM 22 drops such a one.
    is_older = not slot.type.is_pointer
    is_proper = isinstance(slot, Poison) or is_call_of(slot, "llvm.structured.alloca")
    demand(call, is_older or is_proper, "an alloca itself, or poison")


def _is_slot(pointer: Value) -> bool:
    return is_instruction(strip_casts(pointer), "alloca")


@checks("stackprotector")
def _check_stack_protector(call: Instruction) -> None:
    demand(call, _is_slot(call._operands[1]), "an alloca for its guard")


@checks("va_start")
def _check_va_start(call: Instruction) -> None:
    demand(call, call.function.function_type.is_vararg, "a function with variable arguments")


@checks("get.dynamic.area.offset")
def _check_dynamic_area_offset(call: Instruction) -> None:
    module = call.function.module
    if data_layout(module).is_known:
        width = data_layout(module).pointer_width(module._address_space("A"))
        demand(call, call.type is IntType(width), "a result as wide as a pointer to the stack")


@checks("localescape")
def _check_local_escape(call: Instruction) -> None:
    entry = call.function.entry
    demand(call, call.parent is entry, "to be in the entry block")
    demand(call, _local_escape(call.function) is call, "to be the only one in its function")
    for slot in map(strip_casts, call.arguments):
        is_fixed = is_instruction(slot, "alloca") and all(
            isinstance(n, Constant) for n in slot.operands
        )
        demand(call, is_fixed or isinstance(slot, ConstantZero), "allocas of a fixed size")


def _local_escape(function: Function) -> Instruction | None:
    calls = (each for each in function.entry.instructions if each.intrinsic == "llvm.localescape")
    return next(calls, None)


@checks("localrecover")
def _check_local_recover(call: Instruction) -> None:
    parent = strip_casts(call._operands[0])
    demand(call, isinstance(parent, Function) and not parent.is_declaration, "a defined function")
    assert isinstance(parent, Function)
    escape = parent.cached(_local_escape)
    count = len(escape.arguments) if escape else 0
    demand(call, 0 <= number(call, 2) < count, "the index of a slot that llvm.localescape lists")


@checks("init.trampoline")
def _check_trampoline(call: Instruction) -> None:
    demand(call, isinstance(strip_casts(call._operands[1]), Function), "a function to call")


@checks("call.preallocated.setup")
def _check_preallocated_setup(setup: Instruction) -> None:
    count = number(setup, 0)
    helpers = ("llvm.call.preallocated.arg", "llvm.call.preallocated.teardown")
    calls = [user for user in setup.instruction_users if user.intrinsic not in helpers]
    demand(setup, len(calls) <= 1, "at most one call to use it")
    for call in calls:
        is_bundled = call.opcode.is_call and bundle_operands(call, "preallocated") == (setup,)
        require(is_bundled, f'the token of {_SETUP} belongs in a "preallocated" bundle', call)
        indices = range(len(call.arguments))
        passed = [index for index in indices if call.argument_has_attribute(index, "preallocated")]
        message = f"this call must have as many 'preallocated' arguments as {_SETUP} says"
        require(passed and len(passed) == count, message, call)


@checks("call.preallocated.arg call.preallocated.teardown")
def _check_preallocated_use(call: Instruction) -> None:
    setup = call._operands[0]
    demand(call, is_call_of(setup, _SETUP), f"the token of {_SETUP}")
    if call.type is not VOID and isinstance(setup, Instruction):
        demand(call, "preallocated" in call.attributes, "the attribute 'preallocated'")
        demand(
            call,
            0 <= number(call, 1) < number(setup, 0),
            "the index of an argument that was set up",
        )


# Control flow


@checks("eh.exceptioncode eh.exceptionpointer")
def _check_caught_exception(call: Instruction) -> None:
    demand(call, is_instruction(call._operands[0], "catchpad"), "the token of a catchpad")


@checks("callbr.landingpad")
def _check_callbr_landing(call: Instruction) -> None:
    branch, block = call._operands[0], call.block
    demand(call, is_instruction(branch, "callbr"), "the result of a callbr")
    assert isinstance(branch, Instruction)
    is_only_target = block in branch.successors[1:] and set(block.predecessors) == {branch.parent}
    demand(
        call,
        is_only_target and call.previous is None,
        "to start a block that only its callbr jumps to",
    )


@checks("experimental.guard")
def _check_guard(call: Instruction) -> None:
    demand(call, call.opcode == "call", "a plain call")
    demand(call, bundle_operands(call, "deopt") is not None, 'a "deopt" bundle')


@checks("experimental.deoptimize")
def _check_deoptimize(call: Instruction) -> None:
    _check_guard(call)
    following = call.next
    returned = () if call.type is VOID else (call,)
    is_returned = is_instruction(following, "ret") and following.operands == returned
    demand(call, is_returned, "a 'ret' of its result to follow it")
    conventions = call.function.module.cached(_deoptimize_conventions)
    demand(call, len(conventions) == 1, "one calling convention in all its declarations")


def _deoptimize_conventions(module: Module) -> set[str]:
    declarations = (f for f in module.functions if f.intrinsic == "llvm.experimental.deoptimize")
    return {function.calling_convention for function in declarations}


@checks("experimental.convergence.")
def _check_convergence_token(call: Instruction) -> None:
    from pyopt.verify.calls.convergence import check_convergence

    check_convergence(call)


@checks("coro.id")
def _check_coroutine_id(call: Instruction) -> None:
    parts = strip_casts(call._operands[3])
    if not isinstance(parts, ConstantZero):
        is_table = (
            isinstance(parts, GlobalVariable)
            and parts.is_constant
            and parts.has_final_initializer
            and isinstance(parts.initializer, ConstantAggregate)
        )
        demand(call, is_table, "null or a constant table as its last argument")


# Run-time systems


@checks("gcread gcwrite")
def check_collector(call: Instruction) -> None:
    demand(call, call.function.gc is not None, "its function to have a 'gc' strategy")


@checks("gcroot")
def _check_root(call: Instruction) -> None:
    check_collector(call)
    slot, description = strip_casts(call._operands[0]), call._operands[1]
    demand(call, _is_slot(slot) and isinstance(description, Constant), "an alloca and a constant")
    if isinstance(slot, Instruction) and not slot.source_type.is_pointer:
        demand(
            call, not isinstance(description, ConstantZero), "to describe a root that is no pointer"
        )


@checks("experimental.patchpoint")
def _check_patch_point(call: Instruction) -> None:
    if call.calling_convention == "anyregcc":
        demand(call, not call.type.is_aggregate, "a result that fits a register, with 'anyregcc'")


@checks("thread.pointer")
def _check_thread_pointer(call: Instruction) -> None:
    # Before LLVM 21 it was not overloaded, and was always a plain pointer.
    if call.callee.name != call.intrinsic:
        wanted = PointerType(call.function.module._address_space("G"))
        demand(call, call.type is wanted, "a result in the address space of globals")


@checks("objc.")
def _check_runtime_call(call: Instruction) -> None:
    is_marker = call.intrinsic.startswith(("llvm.objc.clang.arc.", "llvm.objc.arc."))
    if not is_marker and call.function.personality is not None:
        from pyopt.verify.exceptions.funclets import check_runtime_call

        check_runtime_call(call)
