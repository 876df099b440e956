"""Bounded model checking: finds counterexamples, and proves functions whose paths are short."""
