"""specialize: clones a function for the constant arguments of its calls, and folds the clone.

    define i32 @apply(ptr %f, i32 %x) {           define internal i32 @apply.specialized.1(i32 %x) {
      %r = call i32 %f(i32 %x)                      %r = call i32 @twice(i32 %x)
      ret i32 %r                            =>      ret i32 %r
    }                                             }
    ... call i32 @apply(ptr @twice, i32 %n)       ... call i32 @apply.specialized.1(i32 %n)

`propagation.py` finds what constants would gain in one body, `profitability.py` follows that
through calls, `clones.py` makes the clones, and `driver.py` decides which and in what order.
"""

from __future__ import annotations

from pyopt.diagnostics import Location
from pyopt.ir import Module
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass
from pyopt.passes.specialize.clones import Clones
from pyopt.passes.specialize.driver import Specializer
from pyopt.passes.specialize.profitability import size_of

_LEAST_GROWTH = 20_000


@module_pass("specialize")
def specialize(
    module: Module, *, max_clones: int = 16, max_growth: int | None = None, always: bool = False
) -> None:
    """Clone functions for constant arguments, to make indirect calls direct and sizes fixed.

    max-clones caps the clones of one function. max-growth caps the instructions copied in all; by
    default it is twice the module's, or 20,000 if that is more. With always, every constant that
    the callee uses is bound, whether or not that gains anything.
    """
    if max_growth is None:
        max_growth = max(_LEAST_GROWTH, 2 * sum(map(size_of, module.functions)))
    if max_clones < 0 or max_growth < 0:
        raise report.error("the caps of 'specialize' cannot be negative", Location(module.name))
    Specializer(module, Clones(module, max_clones, max_growth), always).run()
