"""Statepoints: calls during which a garbage collector may move objects.

    %token = call token @llvm.experimental.gc.statepoint(i64 0, i32 0, ptr elementtype(i32 (i8)) @f,
                 i32 1, i32 0, i8 %argument, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
    %result = call i32 @llvm.experimental.gc.result(token %token)
    %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate(token %token, i32 0, i32 0)

The arguments are an ID, the bytes to patch, the real callee, the number of its arguments, flags,
those arguments, and two zeros that are left from an older form.
"""

from __future__ import annotations

from pyopt.ir import FunctionType, Instruction, Poison, Undef, Value
from pyopt.ir.types import VOID
from pyopt.verify.errors import invalid, require
from pyopt.verify.intrinsics.frames import check_collector
from pyopt.verify.intrinsics.registry import checks, demand, number
from pyopt.verify.queries import bundle_operands, is_call_of, is_instruction

_STATEPOINT = "llvm.experimental.gc.statepoint"
_PROJECTIONS = ("llvm.experimental.gc.result", "llvm.experimental.gc.relocate")
_LIMITS_MEMORY = ("readnone", "readonly", "argmemonly")
# Where the real callee's arguments start.
_FIRST = 5


@checks("experimental.gc.statepoint")
def _check_statepoint(call: Instruction) -> None:
    check_collector(call)
    is_limited = any(name in call.attributes for name in _LIMITS_MEMORY)
    touches_all = not is_limited and call.attributes.get("memory") in (None, "readwrite")
    demand(call, touches_all, "to be free to read and write all memory")
    demand(call, number(call, 1) >= 0, "a number of bytes to patch that is not negative")
    demand(call, 0 <= number(call, 4) <= 3, "flags from 0 to 3")
    callee, count, arguments = _callee_type(call), number(call, 3), call.arguments
    demand(
        call, count >= 0 and len(arguments) == _FIRST + count + 2, "as many arguments as it says"
    )
    types = tuple(argument.type for argument in arguments[_FIRST:-2])
    if callee.is_vararg:
        demand(call, callee.result is VOID, "a callee with variable arguments to return 'void'")
        types = types[: len(callee.parameters)]
    demand(call, types == callee.parameters, "the arguments that its callee takes")
    ends = number(call, _FIRST + count), number(call, _FIRST + count + 1)
    demand(call, ends == (0, 0), "two zeros after the callee's arguments")
    for user in call.instruction_users:
        is_projection = user.intrinsic in _PROJECTIONS and user._operands[0] is call
        require(is_projection, "only gc.result and gc.relocate can use a statepoint's token", user)


def _callee_type(statepoint: Instruction) -> FunctionType:
    type = statepoint.argument_attributes(2).get("elementtype")
    if not isinstance(type, FunctionType):
        raise invalid(f"{_STATEPOINT} needs the callee's type as 'elementtype'", statepoint)
    return type


def _statepoint_of(call: Instruction, token: Value) -> Instruction | None:
    """None if the statepoint was unreachable code that has been erased."""
    if isinstance(token, Undef | Poison):
        return None
    if not is_call_of(token, _STATEPOINT):
        raise invalid(f"{call.intrinsic} needs the token of a statepoint")
    return token


@checks("experimental.gc.result")
def _check_result(call: Instruction) -> None:
    check_collector(call)
    statepoint = _statepoint_of(call, call._operands[0])
    if statepoint is not None:
        demand(call, call.type is _callee_type(statepoint).result, "the result type of the callee")


@checks("experimental.gc.relocate")
def _check_relocation(call: Instruction) -> None:
    demand(call, call.type.scalar.is_pointer, "a pointer or a vector of them as its result")
    token = call._operands[0]
    if is_instruction(token, "landingpad"):
        sources = token.block.predecessors
        demand(call, len(sources) == 1, "a landing pad that belongs to one statepoint")
        token = sources[0].terminator
    statepoint = _statepoint_of(call, token)
    if statepoint is None:
        return
    live = bundle_operands(statepoint, "gc-live") or statepoint.arguments
    base, derived = number(call, 1), number(call, 2)
    for index in (base, derived):
        is_pointer = 0 <= index < len(live) and live[index].type.scalar.is_pointer
        demand(call, is_pointer, 'the indices of pointers in the "gc-live" bundle')
    old = live[derived].type
    is_alike = old.scalar is call.type.scalar and old.is_vector == call.type.is_vector
    demand(call, is_alike, "the type of the pointer that it relocates")


@checks("experimental.gc.get.pointer.base")
def _check_pointer_base(call: Instruction) -> None:
    demand(call, call.type is call._operands[0].type, "a result of its argument's type")
