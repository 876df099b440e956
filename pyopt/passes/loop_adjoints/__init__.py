"""loop-adjoints: automatic differentiation, with Enzyme's interface.

define double @square(double %x) {           define internal double @square.gradient(double %x) {
  %r = fmul double %x, %x                      %dx = fadd double %x, %x
  ret double %r                                ret double %dx
}                                       =>   }
%d = call double @__enzyme_autodiff(         %d = call double @square.gradient(double 3.0)
    ptr @square, double 3.0)

The folders follow the stages. `enzyme` reads a request; `prepare` makes private copies of the
code; `type_analysis` and `analysis` find what carries a derivative, and refuse what has none;
`codegen` builds shadows and forward mode from the formulas in `rules`; `reverse` builds the reverse
sweep and its tape. `derivative.py` runs these stages for one request. `checkpoints` and `openmp`
add to them, and `routines` is the library that derivatives call at run time.
"""

from __future__ import annotations

from pyopt.diagnostics import PyoptError
from pyopt.ir import Module
from pyopt.pass_api.definition import module_pass
from pyopt.passes.loop_adjoints.driver import Driver
from pyopt.passes.loop_adjoints.rules.table import add_derivative

__all__ = ["add_derivative", "loop_adjoints"]


@module_pass("loop-adjoints", optimization=False)
def loop_adjoints(
    module: Module,
    *,
    func: str | None = None,
    wrt: str | None = None,
    forward: bool = False,
    recompute: bool = False,
    checkpoint: bool = False,
) -> None:
    """Replace calls of `__enzyme_autodiff` and `__enzyme_fwddiff` by derivatives.

    `func=NAME` also adds `NAME.grad`, or with `forward` `NAME.fwd`; `wrt=` lists the parameters
    to differentiate by, by name or number. `recompute` trades time for a shorter tape, and
    `checkpoint` runs long loops twice, in memory that grows with the square root of their trips.
    """
    with Driver(module, recompute=recompute, checkpoint=checkpoint) as driver:
        driver.lower_all_requests()
        if func is not None:
            driver.add_named_derivative(func, wrt, forward)
        elif wrt is not None or forward:
            raise PyoptError("the options 'wrt' and 'forward' of 'loop-adjoints' need 'func=NAME'")
