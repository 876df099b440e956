"""Makes private copies return their exceptions instead of unwinding.

A callee that unwinds leaves its part of the tape half written, and the reverse sweep could not
tell how far it got. So where an exception from a private copy may be caught, the copy catches it
itself, leaves it in a thread-local variable and returns. Its caller raises the exception again:

    invoke @copy() to %next unwind %pad    =>    call @copy()
                                                 %pending = load ptr, ptr @pyopt.exception
                                                 br (%pending is null), %next, %raise
                                               raise:
                                                 invoke @_Unwind_RaiseException(%pending)
                                                     unwind %pad

Afterwards only calls without a reverse sweep can throw. This relies on the Itanium ABI.
"""

from __future__ import annotations

from collections.abc import Collection

from pyopt.ir import (
    I32,
    PTR,
    VOID,
    Builder,
    Constant,
    Function,
    FunctionType,
    GlobalVariable,
    InlineAsm,
    Instruction,
    Module,
    StructType,
    Value,
    zero,
)
from pyopt.passes.loop_adjoints.program import ReturningBody
from pyopt.transforms.calls import change_to_invoke, replace_invoke
from pyopt.transforms.splitting import split_predecessors

_VARIABLE = "pyopt.exception"
_LANDING = StructType([PTR, I32])


class ReturnedExceptions:
    """The private copies of one derivative that return their exceptions."""

    def __init__(self) -> None:
        self._converted: dict[Function, None] = {}

    def convert(self, copies: Collection[Function]) -> list[Function]:
        """Convert the copies whose exceptions may be caught, and give those that have changed.

        Their paths that throw now lead to a return, so the calls on them need preparing too.
        """
        changed: dict[Function, None] = {}
        for caller in copies:
            body = ReturningBody(caller)
            for invoke in caller.find("invoke"):
                callee = invoke.called_function
                is_caught = invoke.successors[1] in body.blocks
                if callee in copies and is_caught and _may_throw(invoke):
                    assert callee is not None
                    if callee not in self._converted:
                        self._converted[callee] = changed[callee] = None
                        callee.personality = callee.personality or caller.personality
                        _return_exceptions(callee)
        for callee in self._converted:
            for call in callee.instruction_users:
                if call.parent is not None and call.callee is callee and _may_throw(call):
                    changed[call.function] = None
                    _raise_after(call)
        return list(changed)


def _may_throw(call: Instruction) -> bool:
    return not call.intrinsic and not call.has_attribute("nounwind")


def _pending(module: Module) -> Value:
    variable = module.get_global(_VARIABLE)
    if not isinstance(variable, GlobalVariable):
        variable = module.add_variable(_VARIABLE, PTR, zero(PTR), linkage="internal")
        variable.thread_local = "generaldynamic"
    return variable


def _return_exceptions(function: Function) -> None:
    for pad in function.find("landingpad"):
        clauses = [each for each in pad.operands if isinstance(each, Constant)]
        pad.replace_with(Builder(pad).landingpad(pad.type, [*clauses, zero(PTR)]))
    builder = Builder(function.add_block("caught"))
    catch_all = builder.block
    builder.resume(builder.landingpad(_LANDING, [zero(PTR)]))
    for call in function.find("call"):
        if _may_throw(call) and not isinstance(call.callee, InlineAsm):
            change_to_invoke(call, catch_all)
    for resume in function.find("resume"):
        builder = Builder(resume)
        builder.store(builder.extract_value(resume.operand(0), 0), _pending(function.module))
        builder.ret(None if function.return_type is VOID else zero(function.return_type))
        resume.erase()


def _raise_after(call: Instruction) -> None:
    head, module, pad = call.block, call.function.module, None
    if call.opcode == "invoke":
        normal, pad = call.successors
        rest = split_predecessors(normal, [head])
        call = replace_invoke(call, Instruction("br", [rest]))
    else:
        assert call.next is not None
        rest = head.split_before(call.next)
    call.attributes = call.attributes.adding("nounwind")
    raising, uncaught = (head.function.add_block() for _ in range(2))
    builder = Builder(head.terminator)
    branch = head.terminator
    exception = builder.load(PTR, _pending(module))
    builder.cond_br(builder.is_null(exception), rest, raising)
    branch.erase()
    builder.move_to(raising)
    builder.store(zero(PTR), _pending(module))
    rethrow = module.declare_function("_Unwind_RaiseException", FunctionType(I32, [PTR]))
    if pad is None:
        builder.call(rethrow, [exception])
        builder.br(uncaught)
    else:
        builder.invoke(rethrow, [exception], uncaught, pad)
        for phi in pad.phis:
            phi.replace_operand(head, raising)
    # The unwinder returns only if it finds no handler.
    builder.move_to(uncaught)
    builder.call(module.declare_function("abort", FunctionType(VOID, ())))
    builder.unreachable()
