"""Questions about floats that a few telling values answer."""

import z3

from pyopt.prove.samples import try_samples
from pyopt.prove.solver import satisfy
from pyopt.prove.verdict import Deadline

X, Y = (z3.fpBVToFP(bits, z3.Float64()) for bits in z3.BitVecs("x y", 64))


def test_the_sign_of_a_zero_is_found_without_a_search(monkeypatch):
    monkeypatch.delattr(z3, "Solver")
    formula = -(X - Y) != Y - X
    assert z3.is_true(satisfy(formula, Deadline(600)).eval(formula))


def test_what_no_sample_satisfies_is_left_to_the_solver():
    formula = z3.fpEQ(X, z3.FPVal(2.5, z3.Float64()))
    assert try_samples(formula, Deadline(600)) is None
    assert z3.is_true(satisfy(formula, Deadline(600)).eval(formula))
