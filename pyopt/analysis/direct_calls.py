"""Which functions call which, directly."""

from __future__ import annotations

from pyopt.analysis.scc import components, nodes_in_cycles
from pyopt.ir import Function, Instruction, Module


def direct_calls(function: Function) -> list[tuple[Instruction, Function]]:
    """The calls of definitions in a body, in order, each with its callee."""
    calls = function.cached(_calls_of_functions)
    return [(call, callee) for call, callee in calls if callee.blocks.first is not None]


def _calls_of_functions(function: Function) -> list[tuple[Instruction, Function]]:
    calls = function.find("call", "invoke", "callbr")
    return [(call, callee) for call in calls if (callee := call.called_function) is not None]


class CallGraph:
    """The direct calls between a module's definitions, as they were when this was built.

    `components` are the groups of mutually recursive functions, callees before their callers.
    """

    def __init__(self, module: Module) -> None:
        self.callees: dict[Function, list[Function]] = {
            function: list(dict.fromkeys(callee for _, callee in direct_calls(function)))
            for function in module.functions
            if not function.is_declaration
        }
        self.callers: dict[Function, list[Function]] = {function: [] for function in self.callees}
        for caller, callees in self.callees.items():
            for callee in callees:
                self.callers[callee].append(caller)
        self.components = components(self.callees)
        self._recursive = nodes_in_cycles(self.callees, self.components)

    @property
    def bottom_up(self) -> list[Function]:
        """Every definition, after those that it calls unless they are in a cycle with it."""
        return [function for component in self.components for function in component]

    def is_recursive(self, function: Function) -> bool:
        """Whether a chain of direct calls leads from a function back to it."""
        return function in self._recursive

    def __repr__(self) -> str:
        edges = sum(map(len, self.callees.values()))
        return f"<CallGraph of {len(self.callees)} functions, {edges} edges>"


def call_graph(module: Module) -> CallGraph:
    return module.cached(CallGraph)
