"""What one side has done, kept so that a counterexample can tell of it."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import Type
from pyopt.prove.snapshot import Node
from pyopt.prove.terms import Lanes, Term


class TraceStep(NamedTuple):
    """Something to tell of in a counterexample."""

    guard: Term
    node: Node
    values: list[tuple[Lanes, Type]]


class Computed(NamedTuple):
    """One run of a computation, which a counterexample may name as the origin of poison."""

    guard: Term
    node: Node
    result: Lanes
    operands: Lanes


class Trace:
    """Each entry has a guard, and happened only if that holds."""

    def __init__(self) -> None:
        # What the function took in (loads, results of calls) and what it did (stores, calls).
        self.inputs: list[TraceStep] = []
        self.outputs: list[TraceStep] = []
        self.computed: list[Computed] = []
