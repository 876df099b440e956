"""inline: replace calls of small functions by their bodies, callees first.

define internal i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r                               define i32 @f(i32 %a) {
}                                    =>      %r.i = shl i32 %a, 1
define i32 @f(i32 %a) {                      ret i32 %r.i
  %b = call i32 @twice(i32 %a)             }
  ret i32 %b
}
"""

from __future__ import annotations

from pyopt.analysis.call_graph import CallGraph, direct_calls
from pyopt.ir import Argument, Function, Instruction, Module, Type
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.transforms.inlining.legality import body_of, why_not_inlinable
from pyopt.transforms.inlining.splice import splice

# Inlining the only call of a local function adds no code, so it may be this many times larger.
_ONLY_CALL_FACTOR = 5
_HINT_FACTOR = 2
# The bytes that a callee may add to a frame; far fewer if that frame may be there many times.
_MOST_STACK, _MOST_RECURSIVE_STACK = 1 << 16, 1 << 10
# A function pointer that is passed in makes a call direct, which is tried in the next round.
_MOST_ROUNDS = 4
# Going up a chain of only calls would copy the growing body at every step. So a body that has come
# up this many levels waits, and is inlined once its caller has found its final place.
_DEEPEST_COPY = 16


@module_pass("inline")
def inline(module: Module, *, threshold: int = 40) -> None:
    """Inline `alwaysinline` functions, and those of at most `threshold` instructions."""
    explains = report.wants_remarks("missed")
    defined = [function for function in module.functions if not function.is_declaration]
    candidates = {each for each in defined if explains or "noinline" not in each.attributes}
    # There are none in what clang writes at -O0.
    if not any(each.is_used for each in candidates):
        return
    graph = CallGraph(module)
    callers: dict[Function, _Caller] = {}
    waiting: dict[Function, None] = {}
    for function in graph.bottom_up:
        has_work = not candidates.isdisjoint(graph.callees[function])
        if has_work and not function.is_erased and "optnone" not in function.attributes:
            caller = _Caller(function, threshold, graph.is_recursive(function))
            callers[function], calls = caller, []
            for call, callee in direct_calls(function):
                depth = callers[callee].depth if callee in callers else 0
                if depth >= _DEEPEST_COPY and _is_only_called_once(callee):
                    waiting[callee] = None
                else:
                    calls.append((call, callee))
            inlined = caller.inline_calls(calls)
            caller.depth = 1 + max((callers[f].depth for f in inlined if f in callers), default=0)
    for callee in reversed(waiting):
        for call in callee.instruction_users:
            if call.called_function is callee and call.parent and call.function in callers:
                callers[call.function].inline_calls([(call, callee)])


def _is_only_called_once(callee: Function) -> bool:
    return callee.has_local_linkage and callee.has_one_use


class _Caller:
    def __init__(self, function: Function, threshold: int, is_recursive: bool) -> None:
        self._function, self._threshold = function, threshold
        self._most_stack = _MOST_RECURSIVE_STACK if is_recursive else _MOST_STACK
        self._exception_type: Type | None = None
        # How many levels of calls this body has taken in.
        self.depth = 0

    def inline_calls(self, calls: list[tuple[Instruction, Function]]) -> list[Function]:
        """Gives the callees that were accepted."""
        accepted: list[Function] = []
        for _ in range(_MOST_ROUNDS):
            if not calls:
                break
            chosen = [(call, callee) for call, callee in calls if self._accepts(call, callee)]
            for call, callee in chosen:
                _forward_argument(call, callee)
                accepted.append(callee)
            exposed: list[Instruction] = []
            for call, callee in reversed(chosen):
                # An earlier body may have brought a personality that this one does not share.
                if callee.personality and why_not_inlinable(call, self._exception_type):
                    continue
                self._exception_type = self._exception_type or body_of(callee).exception_type
                if report.wants_remarks():
                    message = self._describe(callee, "inlined")
                    report.remark(message, report.in_source(call), function=self._function)
                report.count("calls inlined")
                passed = set(call.arguments)
                exposed += [inner for inner in splice(call)[::-1] if inner.callee in passed]
            for _, callee in chosen:
                _erase_if_unused(callee)
            targets = [(call, call.called_function) for call in exposed[::-1] if call.parent]
            calls = [(call, to) for call, to in targets if to and not to.is_declaration]
        return accepted

    def _accepts(self, call: Instruction, callee: Function) -> bool:
        reason = self._why_not_wanted(call, callee)
        if reason is None:
            if callee.personality and self._exception_type is None:
                self._exception_type = body_of(self._function).exception_type
            reason = why_not_inlinable(call, self._exception_type)
        if reason is not None and report.wants_remarks("missed"):
            message = f"{self._describe(callee, 'not inlined')}: {reason}"
            report.remark(message, report.in_source(call), "missed", function=self._function)
        return reason is None

    def _why_not_wanted(self, call: Instruction, callee: Function) -> str | None:
        for attribute in ("noinline", "optnone"):
            if call.has_attribute(attribute):
                return f"it is '{attribute}'"
        if call.has_attribute("alwaysinline"):
            return None
        body, limit = body_of(callee), self._threshold
        if _is_only_called_once(callee):
            limit *= _ONLY_CALL_FACTOR
        elif "inlinehint" in callee.attributes:
            limit *= _HINT_FACTOR
        if body.size > limit:
            return f"it has {body.size} instructions, and the limit is {limit}"
        if body.stack_bytes > self._most_stack:
            return f"it takes {body.stack_bytes} bytes of stack"
        if body.has_dynamic_alloca and call.opcode == "invoke":
            return "an exception would leave its dynamic allocas on the stack"
        return None

    def _describe(self, callee: Function, outcome: str) -> str:
        return f"'{callee.name}' {outcome} into '{self._function.name}'"


def _forward_argument(call: Instruction, callee: Function) -> None:
    """Bypass a call that only returns the result of another.

    Calls are inlined from last to first, so in `f(f(f(x)))` the users would move at every step.
    """
    results = body_of(callee).results
    if len(results) == 1 and isinstance(results[0], Argument):
        argument = call.arguments[results[0].index]
        is_call = isinstance(argument, Instruction) and argument.opcode.is_call
        if is_call and "byval" not in results[0].attributes:
            call.replace_all_uses_with(argument)


def _erase_if_unused(callee: Function) -> None:
    """Members of a comdat are left to globaldce, which sees the whole group."""
    if callee.is_erased or callee.is_used or callee.comdat is not None:
        return
    if callee.has_local_linkage or callee.linkage in ("linkonce_odr", "available_externally"):
        callee.erase()
        report.count("functions erased")
