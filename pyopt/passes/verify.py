"""verify: stops with a located error if the module breaks a rule, and changes nothing.

%b = add i32 %a, 1      error: '%a' is used here, but its definition does not
%a = add i32 %x, 1      dominate this use
"""

from pyopt.ir import Module
from pyopt.pass_api.definition import module_pass
from pyopt.verify import verify_module


@module_pass("verify", optimization=False)
def verify(module: Module) -> None:
    """Check that the module is valid."""
    verify_module(module)
