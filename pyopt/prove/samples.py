"""Tries a few telling values on a formula, before z3 spends seconds on circuits for its floats."""

from __future__ import annotations

import random
from typing import Any

import z3

from pyopt.prove.terms import Term, number, subterms
from pyopt.prove.verdict import Deadline

_SAMPLES = 40
# The bits of a float's fraction, by its width.
_FRACTION_BITS = {16: 10, 32: 23, 64: 52, 128: 112}


def try_samples(formula: Term, deadline: Deadline) -> Any | None:
    """A model of the formula. None says nothing about whether there is one."""
    variables = []
    for term in subterms(formula):
        if deadline.remaining <= 0 or z3.is_quantifier(term):
            return None
        if term.decl().kind() == z3.Z3_OP_UNINTERPRETED:
            if term.num_args():
                # Memory and callees are functions, which have no telling values.
                return None
            if z3.is_bv(term):
                variables.append(term)
    rng = random.Random(0)
    for sample in range(_SAMPLES if variables else 0):
        if deadline.remaining <= 0:
            break
        model = z3.Model()
        for variable in variables:
            edges = _edges(variable.size())
            # The first samples make all variables alike.
            values = edges[sample : sample + 1] or [
                rng.choice(edges),
                rng.getrandbits(variable.size()),
            ]
            model.update_value(variable, number(rng.choice(values), variable.size()))
        if z3.is_true(model.eval(formula, model_completion=True)):
            return model
    return None


def _edges(width: int) -> list[int]:
    """Where integers and floats of this width tend to behave differently."""
    sign = 1 << width - 1
    edges = [0, sign, 1, -1, sign - 1]
    if size := _FRACTION_BITS.get(width):
        infinity, one = sign - (1 << size), (sign >> 1) - (1 << size)
        edges += [one, one | sign, infinity, infinity | sign, infinity - 1]
    return edges
