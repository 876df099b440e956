"""Peephole rules: small functions on one instruction, which share one worklist driver.

@peephole("double-by-adding", "mul")
def times_two(inst):                                   %y = mul i32 %x, 2
    x, factor = inst.operands                   ==>    %y = add i32 %x, %x
    if factor is ConstantInt(I32, 2):
        return Builder(inst).add(x, x)
"""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType

from pyopt.ir import Function
from pyopt.ir.opcodes import OPCODES
from pyopt.pass_api.definition import DEFINED, function_pass, takes_an_argument, unwrapped
from pyopt.pass_api.peephole.driver import rewrite
from pyopt.pass_api.peephole.patterns import Patterns, R

__all__ = ["Patterns", "peephole", "rewrite"]


def peephole(
    name: str, *roots: str, once: bool = False, optimization: bool = True
) -> Callable[[R], R]:
    """Make `rule(inst, *, option=...)` a rule of the function pass `name`.

    The rule sees each reachable instruction whose opcode or intrinsic (`"llvm.smax"`) is among
    `roots`, or every one if there are none. It returns the value that replaces the instruction,
    the instruction itself after editing it in place, or None. Rules that a file gives the same
    name form one pass, which runs until none of them applies. With `once`, the rule rewrites each
    instruction at most once, and never one that the pass has made.
    """
    if not isinstance(name, str) or name in OPCODES:
        raise TypeError('a peephole needs a name: write @peephole("my-pass", "mul")')

    def define(rule: R) -> R:
        if not takes_an_argument(rule):
            raise TypeError(f"a rule of '{name}' must take the instruction as its first parameter")
        patterns = Patterns()
        earlier = getattr(DEFINED[name].run, "patterns", None) if name in DEFINED else None
        for other in earlier.all if earlier else ():
            if _are_siblings(unwrapped(other.rule), unwrapped(rule)):
                patterns.on(*other.roots, once=other.once)(other.rule)
        patterns.on(*roots, once=once)(rule)
        function_pass(name, optimization=optimization)(_as_pass(patterns))
        return rule

    return define


def _are_siblings(first: FunctionType, second: FunctionType) -> bool:
    """Rules of one module share a pass. One typed again at a prompt replaces its old self."""
    old, new = first.__code__, second.__code__
    is_further_down = old.co_filename == new.co_filename and old.co_firstlineno < new.co_firstlineno
    is_redefined = old.co_name == new.co_name and old is not new and not is_further_down
    return first.__globals__ is second.__globals__ and not is_redefined


def _as_pass(patterns: Patterns) -> Callable[..., None]:
    def run(function: Function, /, **options: object) -> None:
        rewrite(function, patterns, options)

    rules = list(dict.fromkeys(pattern.rule for pattern in patterns.all))
    run.__doc__ = "\n\n".join(rule.__doc__.strip() for rule in rules if rule.__doc__)
    run.__module__ = rules[0].__module__
    vars(run).update(patterns=patterns, rules=rules)
    return run
