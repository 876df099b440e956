"""The analyses as plugins get them: views that may be kept across edits.

A view hands each question to a result that is true of the IR as it is now. The results themselves,
which built-in passes use, describe the moment at which they were asked for.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar, cast

from pyopt.analysis.aliasing import AliasAnalysis
from pyopt.analysis.cfg import ControlFlow
from pyopt.analysis.cfg import control_flow as current_control_flow
from pyopt.analysis.direct_calls import CallGraph
from pyopt.analysis.direct_calls import call_graph as current_call_graph
from pyopt.analysis.dominators import DominatorTree
from pyopt.analysis.live_values import Liveness
from pyopt.analysis.natural_loops import LoopForest
from pyopt.analysis.post_dominators import ControlDependence, PostDominatorTree
from pyopt.analysis.post_dominators import control_dependence as current_control_dependence
from pyopt.analysis.post_dominators import post_dominator_tree as current_post_dominator_tree
from pyopt.analysis.tracking import tracker
from pyopt.ir import Function, Module
from pyopt.ir.checks import expect

Unit = TypeVar("Unit", Function, Module)


class _View(Generic[Unit]):
    """Answers each question from the cached result for the IR as it is now."""

    __slots__ = ("_current", "_unit")

    def __init__(self, current: Callable[[Unit], object], unit: Unit) -> None:
        self._current: Callable[[Unit], object] = current
        self._unit: Unit = unit

    def __getattr__(self, name: str) -> object:
        # `copy` asks before the slots are set.
        if name in self.__slots__:
            raise AttributeError(name)
        return getattr(self._current(self._unit), name)

    def __dir__(self) -> list[str]:
        return dir(self._current(self._unit))

    def __repr__(self) -> str:
        return repr(self._current(self._unit))


def control_flow(function: Function) -> ControlFlow:
    """A function's edges in both directions, and its blocks in reverse post-order."""
    return cast(ControlFlow, _of_function(current_control_flow, function))


def dominator_tree(function: Function) -> DominatorTree:
    """Which of a function's blocks dominate which."""
    return cast(DominatorTree, _of_function(lambda each: tracker(each).dominator_tree, function))


def loops(function: Function) -> LoopForest:
    """A function's natural loops."""
    return cast(LoopForest, _of_function(lambda each: tracker(each).loops, function))


def post_dominator_tree(function: Function) -> PostDominatorTree:
    """Which of a function's blocks post-dominate which."""
    return cast(PostDominatorTree, _of_function(current_post_dominator_tree, function))


def control_dependence(function: Function) -> ControlDependence:
    """Which branches decide whether each of a function's blocks runs."""
    return cast(ControlDependence, _of_function(current_control_dependence, function))


def liveness(function: Function) -> Liveness:
    """The values that are live at the start and the end of each block."""
    return cast(Liveness, _of_function(lambda each: each.cached(Liveness), function))


def alias_analysis(function: Function) -> AliasAnalysis:
    """Which of a function's memory accesses may touch the same bytes."""
    return cast(AliasAnalysis, _of_function(lambda each: each.cached(AliasAnalysis), function))


def call_graph(module: Module) -> CallGraph:
    """The direct calls between a module's definitions."""
    return cast(CallGraph, _View(current_call_graph, expect(module, Module, "what is analysed")))


def _of_function(current: Callable[[Function], object], function: Function) -> _View[Function]:
    return _View(current, expect(function, Function, "what is analysed"))
