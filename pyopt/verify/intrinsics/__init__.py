"""Calls of intrinsics: the signature and `immarg` operands that `ir/intrinsic_table.py` gives.

The rules that a signature cannot express are in the other files of this folder, which register
them by name. As in LLVM, a declaration that nothing calls may have any type.
"""

from __future__ import annotations

import functools

from pyopt.diagnostics import Diagnostic, shorten
from pyopt.ir import Constant, ConstantExpr, ConstantFloat, ConstantInt, Function, Instruction
from pyopt.ir.intrinsics import describe
from pyopt.ir.signatures import parse_signature
from pyopt.ir.types import FunctionType
from pyopt.verify.errors import invalid, quoted_name, require
from pyopt.verify.intrinsics import frames, operands, statepoints, vectors  # noqa: F401
from pyopt.verify.intrinsics.registry import rule_for
from pyopt.verify.queries import AMX

# These never throw, but may be invoked to mark a region or to keep an unwind edge alive.
_MAY_BE_INVOKED = ("llvm.donothing", "llvm.fake.use", "llvm.seh.")


class IntrinsicChecker:
    """Checks the calls of one intrinsic function."""

    def __init__(self, function: Function) -> None:
        self._function, self._name = function, function.intrinsic
        self.full_name = function.name
        self._rule = rule_for(self._name)
        # The last signature that was found to be right, and its `immarg` parameters.
        self._type: FunctionType | None = None
        self._immediates: tuple[int, ...] = ()

    def check(self, call: Instruction) -> None:
        if call._details.source_type is not self._type:
            self._check_signature(call)
        for index in self._immediates:
            if not _is_immediate(call._operands[index]):
                raise invalid(
                    f"argument {index} of {self._name} is 'immarg', so it must be a number"
                )
        if call.opcode == "invoke":
            may_unwind = "may unwind" in describe(self._name).traits
            require(
                may_unwind or self._name.startswith(_MAY_BE_INVOKED),
                f"{self._name} cannot be invoked",
            )
        if self._rule is not None:
            self._rule(call)

    def _check_signature(self, call: Instruction) -> None:
        function, type = self._function, call.function_type
        if call.called_function is None:
            declared = shorten(function.function_type)
            raise invalid(
                f"{quoted_name(function)} must be called as it is declared, as '{declared}'"
            )
        if AMX in type.parameters:
            for argument in call.arguments:
                is_constant = isinstance(argument, Constant) and argument.type is AMX
                require(not is_constant, "an 'x86_amx' argument cannot be a constant")
            return
        texts = describe(self._name).signatures
        if not texts:
            marked = [each.index for each in function.arguments if "immarg" in each.attributes]
            self._type, self._immediates = type, tuple(marked)
            return
        immediates = _immediate_parameters(texts, type)
        if immediates is None:
            wanted = Diagnostic("note", f"its signature is: {texts[0]}")
            raise invalid(f"{self._name} cannot have the type '{shorten(type)}'", None, wanted)
        self._type, self._immediates = type, immediates


@functools.lru_cache(maxsize=1024)
def _immediate_parameters(texts: tuple[str, ...], type: FunctionType) -> tuple[int, ...] | None:
    """Those that are `immarg` in each release that has this type. None if no release has it."""
    fitting = [each for each in map(parse_signature, texts) if each.match(type) is not None]
    return min((each.immediates for each in fitting), key=len, default=None)


def _is_immediate(value: object) -> bool:
    if isinstance(value, ConstantInt | ConstantFloat):
        return True
    # LLVM folds an expression of numbers as it reads.
    return isinstance(value, ConstantExpr) and value.is_literal
