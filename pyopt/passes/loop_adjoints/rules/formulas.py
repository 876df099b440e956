"""The notation of derivative rules, and the code that a formula stands for.

A formula is a Python expression of numbers, names, `+ - * /`, comparisons, `and`, `or`,
`x if c else y` and calls. A call is of a definition below, of libm, or of any external function.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from pyopt.diagnostics import IRError
from pyopt.ir import (
    DOUBLE,
    FLOAT,
    I32,
    AttributeSet,
    Builder,
    ConstantFloat,
    ConstantInt,
    FloatType,
    FunctionType,
    IntType,
    Poison,
    Type,
    Value,
    splat,
    zero,
)
from pyopt.ir.signatures import overloaded_name

OPERAND_NAMES = "abcdef"
Term = Value | float

_CONSTANTS = {"pi": math.pi, "inf": math.inf, "two_over_root_pi": 2 / math.sqrt(math.pi)}
# The name of the smallest normal number, which depends on the type.
_TINY = "tiny"
# Each function's one-letter parameters, and its formula.
_DEFINITIONS = {
    "isnan": ("x", "x != x"),
    # The product, except that 0 times anything is 0. Testing only `x` would give a wrong second
    # derivative wherever `x` passes through 0.
    "strong": ("xy", "zero_if_absorbed(x, x * y)"),
    "zero_if_absorbed": ("xp", "0 if x == 0 and isnan(p) else p"),
    # The tangent p of a finite result r of an infinite operand a. The slope there is 0, as in a
    # saturated sigmoid, and the operand's own infinite tangent must not turn that into NaN.
    "zero_if_saturated": ("arp", "0 if isnan(p) and fabs(a) == inf and fabs(r) < inf else p"),
    "squared": ("x", "x * x"),
    "is_normal": ("x", "fabs(x) >= tiny and fabs(x) < inf"),
    # g * n / (a² + b²). Dividing all terms by the larger of a and b keeps the squares in range.
    "over_square_sum": ("gnab", "over_scaled(g, n, a, b, a if fabs(a) > fabs(b) else b)"),
    "over_scaled": ("gnabm", "(g / m) * ((n / m) / (squared(a / m) + squared(b / m)))"),
    # g * b * p, where p is the power r with its exponent b lowered by one. If only p is out of
    # range, r / a stands in for it.
    "power_slope": (
        "gabrp",
        "strong(b, g * p) if is_normal(p) or fabs(r) < tiny or fabs(r) == inf or a == 0"
        " else b * ((g * r) / a)",
    ),
    # Reflect, step up by ten, and finish with the asymptotic series.
    "digamma": (
        "x",
        "digamma_up(1 - x if x < 0 else x) - (pi / tan(pi * (x - round(x))) if x < 0 else 0)",
    ),
    "digamma_up": (
        "x",
        "digamma_far(x + 10, 1 / squared(x + 10)) - "
        + " - ".join(f"1 / (x + {step})" for step in range(10)),
    ),
    "digamma_far": (
        "xu",
        "log(x) - 0.5 / x - u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u * (1 / 240"
        " - u * (1 / 132 - u * (691 / 32760 - u / 12))))))",
    ),
}
# Those that LLVM 15 has as intrinsics. The others are called in libm, lane by lane.
_INTRINSICS = (
    *("sqrt", "sin", "cos", "exp", "exp2", "log", "log2", "log10", "pow", "powi", "fabs"),
    *("copysign", "floor", "ceil", "trunc", "round", "minnum", "maxnum"),
)
_LIBM = (
    *("tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("expm1", "log1p", "cbrt", "hypot", "erf", "erfc", "lgamma", "tgamma", "ldexp", "fmod"),
    *("fmin", "fmax", "j0", "j1", "y0", "y1"),
)
_BINARY = (
    *("pow", "powi", "copysign", "minnum", "maxnum", "atan2", "hypot", "ldexp", "fmod"),
    *("fmin", "fmax"),
)
_ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_COMPARISONS = {
    ast.Lt: ("olt", "slt"),
    ast.LtE: ("ole", "sle"),
    ast.Gt: ("ogt", "sgt"),
    ast.GtE: ("oge", "sge"),
    ast.Eq: ("oeq", "eq"),
    ast.NotEq: ("une", "ne"),
}
_SYNTAX = (
    *(ast.BinOp, ast.UnaryOp, ast.USub, ast.BoolOp, ast.And, ast.Or, ast.IfExp, ast.Compare),
    *(ast.Call, ast.Name, ast.Load, ast.Constant, *_ARITHMETIC, *_COMPARISONS),
)
_PURE = AttributeSet(["nounwind", "readnone", "willreturn"])


class Formula(NamedTuple):
    """A parsed formula, and the variables and constants that it mentions."""

    tree: ast.expr
    names: frozenset[str]


@cache
def parse_formula(text: str, variables: str = f"gr{OPERAND_NAMES}") -> Formula:
    """Raises ValueError if the text is not a formula over these one-letter variables."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"cannot read the formula '{text}': {error.msg}") from None
    nodes = list(ast.walk(tree))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
    for node in nodes:
        if (
            not isinstance(node, _SYNTAX)
            or (isinstance(node, ast.Constant) and type(node.value) not in (int, float))
            or (isinstance(node, ast.Compare) and len(node.ops) > 1)
            or (isinstance(node, ast.Call) and not isinstance(node.func, ast.Name))
        ):
            raise ValueError(f"the formula '{text}' is not plain arithmetic")
    if unknown := sorted(names - {*variables, *_CONSTANTS, _TINY}):
        raise ValueError(f"the formula '{text}' has the unknown name '{unknown[0]}'")
    return Formula(tree, frozenset(names))


class Calculator:
    """Builds the code of formulas in one floating-point type, scalar or vector."""

    def __init__(self, builder: Builder, type: Type) -> None:
        self._builder, self._type = builder, type

    def build(self, text: str, values: Mapping[str, Term]) -> Value:
        tree = parse_formula(text, "".join(values)).tree
        return self.real(self._evaluate(tree, values))

    def real(self, term: Term) -> Value:
        """A number, an integer value or a float of another width, in this type."""
        type, builder = self._type, self._builder
        scalar = type.scalar
        assert isinstance(scalar, FloatType)
        if not isinstance(term, Value):
            if scalar.width <= 64 or not term:
                return splat(type, ConstantFloat(scalar, term)) if term else zero(type)
            term = splat(type.with_scalar(DOUBLE), ConstantFloat(DOUBLE, term))
        given = term.type.scalar
        if given is not scalar:
            is_narrower = isinstance(given, FloatType) and given.width < scalar.width
            opcode = "sitofp" if given.is_integer else "fpext" if is_narrower else "fptrunc"
            term = builder.cast(opcode, term, term.type.with_scalar(scalar))
        if term.type is not type:
            lane = builder.insert_element(Poison(type), term, 0)
            term = builder.shuffle_vector(lane, Poison(type), [0] * type.element_count)
        return term

    def _evaluate(self, node: ast.expr, values: Mapping[str, Term]) -> Term:
        if isinstance(node, ast.Constant):
            assert isinstance(node.value, int | float)
            return node.value
        if isinstance(node, ast.Name) and node.id == _TINY:
            return self._smallest_normal()
        if isinstance(node, ast.Name):
            return values[node.id] if node.id in values else _CONSTANTS[node.id]
        children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        terms = [self._evaluate(each, values) for each in children if isinstance(each, ast.expr)]
        builder = self._builder
        if isinstance(node, ast.Call):
            assert isinstance(node.func, ast.Name)
            return self._call(node.func.id, terms)
        if isinstance(node, ast.UnaryOp):
            return builder.fneg(self.real(terms[0])) if isinstance(terms[0], Value) else -terms[0]
        if isinstance(node, ast.IfExp):
            return builder.select(_truth(terms[0]), self.real(terms[1]), self.real(terms[2]))
        if isinstance(node, ast.BoolOp):
            result = _truth(terms[0])
            for term in terms[1:]:
                opcode = "and" if isinstance(node.op, ast.And) else "or"
                result = builder.binary(opcode, result, _truth(term))
            return result
        integers = _as_integers(terms)
        left, right = integers or map(self.real, terms)
        if isinstance(node, ast.Compare):
            for_floats, for_integers = _COMPARISONS[type(node.ops[0])]
            if integers:
                return builder.icmp(for_integers, left, right)
            return builder.fcmp(for_floats, left, right)
        assert isinstance(node, ast.BinOp)
        opcode = _ARITHMETIC[type(node.op)]
        if integers and opcode != "div":
            return builder.binary(opcode, left, right)
        return builder.binary(f"f{opcode}", self.real(left), self.real(right))

    def _smallest_normal(self) -> float:
        scalar = self._type.scalar
        assert isinstance(scalar, FloatType)
        # Constants are written as doubles, so a wider type makes do with theirs.
        exponent_bits = min(scalar.exponent_bits, DOUBLE.exponent_bits)
        return math.ldexp(1, 2 - 2 ** (exponent_bits - 1))

    def _call(self, name: str, terms: list[Term]) -> Term:
        if name in _DEFINITIONS:
            parameters, text = _DEFINITIONS[name]
            if len(terms) != len(parameters):
                raise IRError(f"'{name}' takes {len(parameters)} arguments")
            values = dict(zip(parameters, terms, strict=True))
            return self._evaluate(parse_formula(text, parameters).tree, values)
        if name not in (*_INTRINSICS, *_LIBM):
            return self._external(name, terms)
        if len(terms) != (2 if name in _BINARY else 1):
            raise IRError(f"'{name}' does not take {len(terms)} arguments")
        if name in ("powi", "ldexp"):
            arguments = [self.real(terms[0]), *(self._exponent(each) for each in terms[1:])]
        else:
            arguments = [self.real(each) for each in terms]
        if name in _LIBM:
            return self._libm(name, arguments)
        overloads = arguments if name == "powi" else arguments[:1]
        name = overloaded_name(f"llvm.{name}", [each.type for each in overloads])
        return self._declared_call(name, self._type, arguments, AttributeSet())

    def _exponent(self, term: Term) -> Value:
        if not isinstance(term, Value):
            return ConstantInt(I32, int(term))
        scalar = term.type.scalar
        if isinstance(scalar, IntType) and scalar is not I32:
            opcode = "trunc" if scalar.width > 32 else "sext"
            return self._builder.cast(opcode, term, term.type.with_scalar(I32))
        return term

    def _libm(self, name: str, arguments: Sequence[Value]) -> Value:
        builder, type = self._builder, arguments[0].type
        if type.is_vector:
            result: Value = Poison(type)
            for lane in range(type.element_count):
                lanes = [
                    builder.extract_element(a, lane) if a.type.is_vector else a for a in arguments
                ]
                result = builder.insert_element(result, self._libm(name, lanes), lane)
            return result
        assert isinstance(type, FloatType)
        if type.width < 32:
            wide = [builder.cast("fpext", a, FLOAT) if a.type is type else a for a in arguments]
            return builder.cast("fptrunc", self._libm(name, wide), type)
        is_x86 = (builder.block.function.module.triple or "").startswith(("x86", "i386", "i686"))
        suffix = (
            "f128" if type.name == "fp128" and is_x86 else {32: "f", 64: ""}.get(type.width, "l")
        )
        return self._declared_call(name + suffix, type, arguments, _PURE)

    def _external(self, name: str, terms: Sequence[Term]) -> Value:
        known = self._builder.block.function.module.get_function(name)
        arguments = [each if isinstance(each, Value) else self.real(each) for each in terms]
        if known is None:
            return self._declared_call(name, self._type, arguments, _PURE)
        for index, type in enumerate(known.function_type.parameters[: len(terms)]):
            term = terms[index]
            if type.scalar.is_float:
                arguments[index] = Calculator(self._builder, type).real(term)
            elif type.is_integer and not isinstance(term, Value):
                arguments[index] = ConstantInt(type, int(term))
        return self._builder.call(known, arguments)

    def _declared_call(
        self, name: str, result: Type, arguments: Sequence[Value], attributes: AttributeSet
    ) -> Value:
        signature = FunctionType(result, [each.type for each in arguments])
        callee = self._builder.block.function.module.declare_function(name, signature)
        call = self._builder.call(callee, arguments)
        call.attributes = attributes
        return call


def _truth(term: Term) -> Value:
    if not isinstance(term, Value) or term.type.scalar is not IntType(1):
        raise IRError("a condition must be a comparison")
    return term


def _as_integers(terms: Sequence[Term]) -> list[Value] | None:
    """The terms as integer values, if one is such a value and the others fit it."""
    types = {term.type for term in terms if isinstance(term, Value)}
    if len(types) != 1 or any(isinstance(term, float) for term in terms):
        return None
    (type,) = types
    if not type.scalar.is_integer:
        return None
    return [
        term if isinstance(term, Value) else splat(type, ConstantInt(type.scalar, int(term)))
        for term in terms
    ]
