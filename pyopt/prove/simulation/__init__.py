"""Proves refinement for any trip count, by a simulation relation at cut points.

`induction.py` is the way in, and `docs/design/prover.md` explains the method.
"""
