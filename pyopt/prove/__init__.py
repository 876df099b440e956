"""Translation validation: is every behaviour of a target function one that its source allowed?

`check.py` is the way in. `simulation/` proves refinement for any trip count. `bounded/` unrolls
both functions, finds counterexamples, and decides what is left of the code without loops. Both
take the meaning of instructions from `semantics/`. `docs/design/prover.md` explains the design.

The prover keeps its own semantics, constant folding, alias rules, pointer walk and inliner. If it
shared the optimizer's, a mistake in one of them would prove itself. `.ci/check_layers.py` holds
it to that.
"""
