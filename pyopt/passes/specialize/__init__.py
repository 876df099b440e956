"""specialize: clones a function for what its calls know of its arguments, and folds the clone.

    define i32 @apply(ptr %f, i32 %x) {           define internal i32 @apply.specialized.1(i32 %x) {
      %r = call i32 %f(i32 %x)                      %r = call i32 @twice(i32 %x)
      ret i32 %r                            =>      ret i32 %r
    }                                             }
    ... call i32 @apply(ptr @twice, i32 %n)       ... call i32 @apply.specialized.1(i32 %n)

An argument may be known as a constant, as one of a few addresses, or as a pointer to an object that
holds a function or a table. The files fall into two groups:

- The analysis edits nothing. `propagation.py` goes through one body in one context (`contexts.py`),
  with the transfer functions of `evaluation.py`, `accesses.py` and `calls.py`, over the lattices of
  `known.py` and `memory.py`. `summaries.py` carries that across calls.
- `driver.py` visits the functions, `selection.py` picks the bindings that are worth a clone, and
  `clones.py` makes it. Each clone is then analysed under its own assumptions, and edited to match.
"""

from __future__ import annotations

from pyopt.diagnostics import Location
from pyopt.ir import Module
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.specialize.clones import Clones
from pyopt.passes.specialize.driver import Specializer
from pyopt.passes.specialize.summaries import size_of

_LEAST_GROWTH = 20_000


@module_pass("specialize")
def specialize(
    module: Module,
    *,
    max_clones: int = 16,
    max_growth: int | None = None,
    max_targets: int = 8,
    always: bool = False,
) -> None:
    """Clone functions for known arguments, to make indirect calls direct and sizes fixed.

    max-clones caps the clones of one function. max-growth caps the instructions copied in all; by
    default it is twice the module's, or 20,000 if that is more. max-targets caps the functions or
    tables that one call may branch on. With always, every constant that the callee uses is bound,
    whether or not that gains anything.
    """
    if max_growth is None:
        max_growth = max(_LEAST_GROWTH, 2 * sum(map(size_of, module.functions)))
    if min(max_clones, max_growth, max_targets) < 0:
        raise report.error("the caps of 'specialize' cannot be negative", Location(module.name))
    Specializer(module, Clones(module, max_clones, max_growth), always, max_targets).run()
