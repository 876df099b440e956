"""inline: replace calls of small functions by their bodies, callees first.

    define internal i32 @twice(i32 %x) {
      %r = shl i32 %x, 1
      ret i32 %r                               define i32 @f(i32 %a) {
    }                                    ==>     %r.i = shl i32 %a, 1
    define i32 @f(i32 %a) {                      ret i32 %r.i
      %b = call i32 @twice(i32 %a)             }
      ret i32 %b
    }

This is the usual bottom-up walk over the call graph. `cost.py` says which calls are worth it, and
`pyopt.transforms.inlining` which are legal and how it is done.

A chain of functions that each have one call is the exception to the order. Going up it would copy
a growing body at every step, so a long chain is inlined from the top down.
"""

from __future__ import annotations

from collections import Counter

from pyopt.analysis.copying import body_summary
from pyopt.analysis.direct_calls import CallGraph, direct_calls
from pyopt.analysis.frames import FrameBudget
from pyopt.ir import Argument, Function, Instruction, Module, Type
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.inline.cost import frame_bytes, why_too_costly
from pyopt.transforms.inlining.legality import why_not_inlinable
from pyopt.transforms.inlining.splice import splice

# A function pointer that is passed in makes a call direct, which is tried in the next round.
_MOST_ROUNDS = 4
# A body that has come up this many levels waits until its caller has found its final place.
_DEEPEST_COPY = 16

_Call = tuple[Instruction, Function]


@module_pass("inline")
def inline(module: Module, *, threshold: int = 40) -> None:
    """Inline `alwaysinline` functions, and those of at most `threshold` instructions."""
    explains = report.wants_remarks("missed")
    defined = [function for function in module.functions if not function.is_declaration]
    candidates = {each for each in defined if explains or "noinline" not in each.attributes}
    # There are none in what clang writes at -O0.
    if any(each.is_used for each in candidates):
        _Inliner(module, threshold).run(candidates)


class _Inliner:
    """The state of one run of the pass."""

    def __init__(self, module: Module, threshold: int) -> None:
        self._module, self._threshold = module, threshold
        self._frames = FrameBudget(module)
        self._comdat_sizes = Counter(each.comdat for each in module.globals if each.comdat)
        # For each caller so far, how many levels of calls its body has taken in.
        self._depths: dict[Function, int] = {}
        # For each caller, the places where an inlined body runs straight on into the code after it.
        self._joins = Counter[Function]()
        # The type of each caller's landing pads, which would be slow to look for at every call.
        self._exception_types: dict[Function, Type | None] = {}

    def run(self, candidates: set[Function]) -> None:
        graph = CallGraph(self._module)
        had_comdats = len(self._comdat_sizes)
        waiting: dict[Function, None] = {}
        for function in graph.bottom_up:
            has_work = not candidates.isdisjoint(graph.callees[function])
            if not has_work or function.is_erased or "optnone" in function.attributes:
                continue
            calls = []
            for call, callee in direct_calls(function):
                is_deep = self._depths.get(callee, 0) >= _DEEPEST_COPY
                if is_deep and callee.has_one_use and self._is_discardable(callee):
                    waiting[callee] = None
                else:
                    calls.append((call, callee))
            inlined = self._inline_calls(calls)
            self._depths[function] = 1 + max((self._depths.get(f, 0) for f in inlined), default=0)
        for callee in reversed(waiting):
            for call in callee.instruction_users:
                if call.called_function is callee and call.parent and call.function in self._depths:
                    self._inline_calls([(call, callee)])
        if len(self._comdat_sizes) < had_comdats:
            self._module.remove_unused_comdats()

    def _inline_calls(self, calls: list[_Call]) -> list[Function]:
        """Inline the calls that qualify, all of one caller. Gives their callees."""
        accepted: list[Function] = []
        for _ in range(_MOST_ROUNDS):
            chosen = [(call, callee) for call, callee in calls if self._accepts(call, callee)]
            if not chosen:
                break
            for call, callee in chosen:
                _forward_argument(call, callee)
                accepted.append(callee)
            made_direct: list[Instruction] = []
            for call, callee in reversed(chosen):
                made_direct += reversed(self._inline(call, callee))
            for _, callee in chosen:
                self._erase_if_unused(callee)
            targets = [(call, call.called_function) for call in made_direct[::-1] if call.parent]
            calls = [(call, to) for call, to in targets if to and not to.is_declaration]
        return accepted

    def _accepts(self, call: Instruction, callee: Function) -> bool:
        reason = why_too_costly(call, callee, self._threshold, self._frames, self._joins[callee])
        reason = reason or self._why_illegal(call, callee)
        if reason is None:
            self._frames.spend(call.function, frame_bytes(callee))
        else:
            _remark_missed(call, callee, reason)
        return reason is None

    def _why_illegal(self, call: Instruction, callee: Function) -> str | None:
        caller = call.function
        if callee.personality and caller.personality and self._exception_types.get(caller) is None:
            self._exception_types[caller] = body_summary(caller).exception_type
        return why_not_inlinable(call, self._exception_types.get(caller))

    def _inline(self, call: Instruction, callee: Function) -> list[Instruction]:
        """Gives the body's calls of the function pointers that were passed in."""
        caller = call.function
        if callee.personality:
            # Since the call was accepted, another body may have brought another personality.
            known_type = self._exception_types.get(caller)
            if (reason := why_not_inlinable(call, known_type)) is not None:
                _remark_missed(call, callee, reason)
                return []
            self._exception_types[caller] = known_type or body_summary(callee).exception_type
        if report.wants_remarks():
            message = f"'{callee.name}' inlined into '{caller.name}'"
            report.remark(message, report.in_source(call), function=caller)
        report.count("calls inlined")
        self._joins[caller] += self._joins[callee]
        has_edges = call.opcode == "invoke" or len(callee.blocks) > 1
        if has_edges and len(body_summary(callee).returns) == 1:
            self._joins[caller] += 1
        passed = set(call.arguments)
        is_last_call = callee.has_one_use and self._is_discardable(callee)
        return [inner for inner in splice(call, takes_body=is_last_call) if inner.callee in passed]

    def _is_discardable(self, function: Function) -> bool:
        """Whether it may go with its last use. A larger comdat is left to globaldce."""
        if function.comdat is not None and self._comdat_sizes[function.comdat] > 1:
            return False
        has_other_copies = function.linkage in ("linkonce_odr", "available_externally")
        return has_other_copies or function.has_local_linkage

    def _erase_if_unused(self, callee: Function) -> None:
        if not callee.is_erased and not callee.is_used and self._is_discardable(callee):
            if callee.comdat is not None:
                del self._comdat_sizes[callee.comdat]
            callee.erase()
            report.count("functions erased")


def _remark_missed(call: Instruction, callee: Function, reason: str) -> None:
    if report.wants_remarks("missed"):
        message = f"'{callee.name}' not inlined into '{call.function.name}': {reason}"
        report.remark(message, report.in_source(call), "missed", function=call.function)


def _forward_argument(call: Instruction, callee: Function) -> None:
    """Bypass a call that only returns the result of another.

    Calls are inlined from last to first, so in `f(f(f(x)))` the users would move at every step.
    """
    returns = body_summary(callee).returns
    results = returns[0].operands if len(returns) == 1 else ()
    if results and isinstance(results[0], Argument):
        argument = call.arguments[results[0].index]
        is_call = isinstance(argument, Instruction) and argument.opcode.is_call
        if is_call and "byval" not in results[0].attributes:
            call.replace_all_uses_with(argument)
