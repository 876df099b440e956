"""Models of the functions of `<complex.h>` in real arithmetic.

The call stays and gives the value. The model gives the derivatives, of any order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pyopt.ir import Function, Instruction, Type, Value, zero
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.rules.barriers import mark_inactive, with_value
from pyopt.passes.loop_adjoints.rules.formulas import Calculator
from pyopt.passes.loop_adjoints.rules.library import Role, library_role
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout
from pyopt.transforms.aggregates import extract_bytes, insert_bytes


class _Complex(NamedTuple):
    """A complex number whose parts are values of the function being built."""

    real: Value
    imaginary: Value
    calculator: Calculator

    def apply(self, real: str, imaginary: str, other: _Complex | None = None) -> _Complex:
        """Two formulas in this number's parts `a` and `b`, and the other's `c` and `d`."""
        values = {"a": self.real, "b": self.imaginary}
        if other is not None:
            values |= {"c": other.real, "d": other.imaginary}
        build = self.calculator.build
        return _Complex(build(real, values), build(imaginary, values), self.calculator)


def _exp(z: _Complex) -> _Complex:
    return z.apply("exp(a) * cos(b)", "exp(a) * sin(b)")


def _log(z: _Complex) -> _Complex:
    return z.apply("log(hypot(a, b))", "atan2(b, a)")


def _sqrt(z: _Complex) -> _Complex:
    """The larger part is found first, since the difference in the other would cancel."""
    larger = z.apply("sqrt((fabs(a) + hypot(a, b)) / 2)", "copysign(1, b)")
    return z.apply("c if a >= 0 else d * b / (2 * c)", "b / (2 * c) if a >= 0 else d * c", larger)


def _times(z: _Complex, w: _Complex) -> _Complex:
    return z.apply("a * c - b * d", "a * d + b * c", w)


def _tanh(z: _Complex) -> _Complex:
    """Written with tanh(a), so that it does not overflow."""
    t = z.apply("tanh(a)", "tan(b)")
    return t.apply(
        "a * (1 + b * b) / (1 + squared(a * b))", "b * (1 - a * a) / (1 + squared(a * b))"
    )


def _acosh(z: _Complex) -> _Complex:
    root = _times(_sqrt(z.apply("a - 1", "b")), _sqrt(z.apply("a + 1", "b")))
    return _log(z.apply("a + c", "b + d", root))


def _asin(z: _Complex) -> _Complex:
    """Kahan's formula, which has the right branch cuts and does not cancel."""
    below, above = _sqrt(z.apply("1 - a", "-b")), _sqrt(z.apply("1 + a", "b"))
    products = below.apply("a * c - b * d", "a * d - b * c", above)
    return z.apply("atan2(a, c)", "asinh(d)", products)


def _atanh(z: _Complex) -> _Complex:
    above, below = _log(z.apply("1 + a", "b")), _log(z.apply("1 - a", "-b"))
    return above.apply("(a - c) / 2", "(b - d) / 2", below)


def _rotated(function: Callable[[_Complex], _Complex]) -> Callable[[_Complex], _Complex]:
    """-i f(iz), which turns a circular function into the hyperbolic one and back."""
    return lambda z: function(z.apply("-b", "a")).apply("b", "-a")


_MODELS: dict[str, Callable[..., _Complex]] = {
    "cexp": _exp,
    "clog": _log,
    "csqrt": _sqrt,
    "cpow": lambda z, w: _exp(_times(w, _log(z))),
    "csin": lambda z: z.apply("sin(a) * cosh(b)", "cos(a) * sinh(b)"),
    "ccos": lambda z: z.apply("cos(a) * cosh(b)", "-sin(a) * sinh(b)"),
    "ctan": _rotated(_tanh),
    "csinh": lambda z: z.apply("sinh(a) * cos(b)", "cosh(a) * sin(b)"),
    "ccosh": lambda z: z.apply("cosh(a) * cos(b)", "sinh(a) * sin(b)"),
    "ctanh": _tanh,
    "casin": _asin,
    "cacos": lambda z: _asin(z).apply("pi / 2 - a", "-b"),
    "catan": _rotated(_atanh),
    "casinh": _rotated(_asin),
    "cacosh": _acosh,
    "catanh": _atanh,
    "cproj": lambda z: z,
    "conj": lambda z: z.apply("a", "-b"),
    # These return only the real part.
    "cabs": lambda z: z.apply("hypot(a, b)", "0"),
    "carg": lambda z: z.apply("atan2(b, a)", "0"),
}


def model_complex_libm(function: Function, layout: ByteLayout) -> None:
    for call in function.find("call", "invoke"):
        callee = call.called_function
        if callee is None or not callee.is_declaration:
            continue
        name = callee.name if callee.name in _MODELS else callee.name.rstrip("fl")
        if name in _MODELS and library_role(call) is Role.UNKNOWN and _fits(call, name, layout):
            _model(call, _MODELS[name], layout)


def _parts(types: list[Type], layout: ByteLayout) -> list[Type]:
    return [leaf.type for type in types for leaf in layout.leaves(type)]


def _fits(call: Instruction, name: str, layout: ByteLayout) -> bool:
    """Whether the target passes the parts in floating-point registers, alone or as a pair."""
    given = _parts([each.type for each in call.arguments], layout)
    results = _parts([call.type], layout)
    return (
        len(given) == (4 if name == "cpow" else 2)
        and len(results) == (1 if name in ("cabs", "carg") else 2)
        and all(each.is_float and each is given[0] for each in given + results)
    )


def _model(call: Instruction, model: Callable[..., _Complex], layout: ByteLayout) -> None:
    users, builder = call.instruction_users, builder_after(call)
    parts = [
        extract_bytes(builder, argument, *leaf)
        for argument in call.arguments
        for leaf in layout.leaves(argument.type)
    ]
    calculator = Calculator(builder, parts[0].type)
    operands = [_Complex(parts[at], parts[at + 1], calculator) for at in range(0, len(parts), 2)]
    result: Value = zero(call.type)
    for leaf, part in zip(layout.leaves(call.type), model(*operands)[:2], strict=False):
        exact = extract_bytes(builder, call, *leaf)
        result = insert_bytes(builder, result, leaf.offset, with_value(builder, exact, part))
    mark_inactive(call)
    for user in users:
        user.replace_operand(call, result)
