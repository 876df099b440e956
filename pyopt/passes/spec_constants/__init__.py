"""SYCL specialization constants: values that are fixed only when a kernel is launched.

The front end reads one by calling a *getter*, with the constant's name (its *symbol*) and its
default. `lower.py`, `set_values.py`, `hoist.py` and `table.py` each define a pass.

Lowering reads the getter calls (`getters.py`, `symbols.py`), lines each constant's type up with its
default (`matching.py`), hands out ids and buffer slots (`plan.py`), and only then edits the module.
What the runtime needs to know is kept by `records.py` and written out by `properties.py`.
"""
