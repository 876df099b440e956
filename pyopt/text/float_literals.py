"""Floating-point literals, in the two notations that LLVM has had.

| Number        | Up to LLVM 22        | From LLVM 23     |
|---------------|----------------------|------------------|
| `float` 0.1   | `0x3FB99999A0000000` | `1.000000e-01`   |
| `float` 2^24  | `0x4170000000000000` | `f0x4B800000`    |
| `half` 1      | `0xH3C00`            | `1.000000e+00`   |
| infinity      | `0x7FF0000000000000` | `+inf`           |

In the classic notation a literal denotes a double, which the type must hold exactly. In the newer
one a decimal or a C-style `0x1.8p1` is rounded to its type. LLVM 23 reads both, so a module is
printed in the newer notation only if its source used it.
"""

from __future__ import annotations

from pyopt.diagnostics import IRError
from pyopt.ir import floats
from pyopt.ir.types import FloatType
from pyopt.text.literals import MAX_LITERAL_LENGTH, read_integer

# The letter after `0x` for each type that the classic notation does not write as a double.
_TYPE_LETTERS = {"x86_fp80": "K", "fp128": "L", "ppc_fp128": "M", "half": "H", "bfloat": "R"}
_LOW_WORD = (1 << 64) - 1
# A literal that is scaled further than this, in powers of two or ten, is outside every format.
_LARGEST_SCALE = 20_000
_PRINTED_DIGITS = 6


def read_classic(token: str, type: FloatType) -> int | None:
    """The bits of a literal as LLVM 22 reads it; None if it needs the newer notation's rules."""
    if len(token) > MAX_LITERAL_LENGTH:
        raise IRError(f"a number may have at most {MAX_LITERAL_LENGTH} digits")
    if token.startswith("0x") and token[2] in "KLMHR":
        return _read_lettered(token[2], token[3:], type)
    double = classic_double(token)
    if double is None:
        return None
    if type.width <= 64:
        bits = floats.from_double(double & _LOW_WORD, type)
        if floats.widen(bits, type) == double:
            return bits
    if not token.startswith("0x"):
        return None
    if type.width > 64:
        raise IRError(f"a constant of type '{type}' is written '0x{_TYPE_LETTERS[type.name]}...'")
    raise IRError(f"'{type}' cannot hold this number exactly")


def classic_double(token: str) -> int | None:
    """The bits of the double that a decimal or a plain `0x` literal denotes; None for the rest."""
    if "." in token:
        return None if "x" in token else floats.double_to_bits(float(token))
    return int(token, 16) if token.startswith("0x") and token[2] not in "KLMHR" else None


def _read_lettered(letter: str, digits: str, type: FloatType) -> int:
    if letter != _TYPE_LETTERS.get(type.name):
        raise IRError(f"'0x{letter}' does not spell a constant of type '{type}'")
    if len(digits.lstrip("0")) > max(type.width, 64) // 4:
        raise IRError(f"this number has too many digits for '{type}'")
    if type.width == 80:
        return int(digits[:4], 16) << 64 | int(digits[4:] or "0", 16)
    if type.width == 128:
        # The low word comes first, unless it is cut short.
        low, high = (digits[:16], digits[16:]) if len(digits) >= 16 else ("0", digits)
        return int(high or "0", 16) << 64 | int(low, 16)
    return int(digits, 16)


def spell_classic(bits: int, type: FloatType) -> str:
    if type.width == 128:
        return f"0x{_TYPE_LETTERS[type.name]}{bits & _LOW_WORD:016X}{bits >> 64:016X}"
    if type.name in _TYPE_LETTERS:
        return f"0x{_TYPE_LETTERS[type.name]}{bits:0{type.width // 4}X}"
    double = floats.widen(bits, type)
    mantissa, _, exponent = f"{floats.bits_to_double(double):.5e}".partition("e")
    if exponent and floats.double_to_bits(float(f"{mantissa}e{exponent}")) == double:
        return f"{mantissa}0e{exponent}"
    return f"0x{double:X}"


def read_modern(token: str, type: FloatType) -> int:
    """The bits of a literal in the notation of LLVM 23."""
    if token.startswith("f0x"):
        if 4 * len(token[3:]) != type.width:
            raise IRError(f"'f0x' takes {type.width // 4} digits for '{type}'")
        return int(token[3:], 16)
    is_negative, text = token[0] == "-", token.lstrip("+-")
    if not text[0].isdigit():
        return floats.non_finite(is_negative, _non_finite_fraction(text, type), type)
    numerator, denominator = _read_ratio(text.lower())
    bits = floats.from_ratio(is_negative, numerator, denominator, type)
    if bits == floats.non_finite(is_negative, 0, type):
        raise IRError(f"this number is too large for '{type}'")
    if numerator and bits == floats.from_ratio(is_negative, 0, 1, type):
        raise IRError(f"this number is too close to zero for '{type}'")
    return bits


def _non_finite_fraction(text: str, type: FloatType) -> int:
    quiet = floats.quiet_bit(type)
    if text in ("inf", "qnan"):
        return quiet if text == "qnan" else 0
    kind, _, digits = text.removesuffix(")").partition("(")
    payload = int(digits, 16) % quiet
    if kind == "nan":
        return quiet | payload
    # A signalling NaN needs some bit set, or it would be an infinity.
    return payload or quiet >> 1


def _read_ratio(text: str) -> tuple[int, int]:
    """The exact value of an unsigned decimal or C-style hexadecimal number."""
    is_hex = text.startswith("0x")
    mantissa, _, exponent = text.removeprefix("0x").partition("p" if is_hex else "e")
    whole, _, fraction = mantissa.partition(".")
    scale = read_integer(exponent.removeprefix("+") or "0")
    if is_hex:
        number, base, scale = int(whole + fraction, 16), 2, scale - 4 * len(fraction)
    else:
        number, base, scale = read_integer(whole + fraction), 10, scale - len(fraction)
    scale = max(-_LARGEST_SCALE - number.bit_length(), min(scale, _LARGEST_SCALE))
    return (number * base**scale, 1) if scale >= 0 else (number, base**-scale)


def spell_modern(bits: int, type: FloatType) -> str:
    """A name or six digits if that reads back as the same bits, and otherwise the bits."""
    text = _name_or_decimal(bits, type)
    try:
        if read_modern(text, type) == bits:
            return text
    except IRError:
        pass  # Rounding to six digits took it out of range.
    return f"f0x{bits:0{type.width // 4}X}"


def _name_or_decimal(bits: int, type: FloatType) -> str:
    is_negative, significand, exponent = floats.unpack(bits, type)
    if exponent is not None:
        return ("-" if is_negative else "") + _decimal(significand, exponent)
    sign = "-" if is_negative else "+"
    is_quiet, payload = divmod(significand, floats.quiet_bit(type))
    if not payload:
        return sign + ("qnan" if is_quiet else "inf")
    return f"{sign}{'nan' if is_quiet else 'snan'}(0x{payload:X})"


def _decimal(significand: int, exponent: int) -> str:
    """`significand * 2**exponent` in six digits, with the same last digit as LLVM prints.

    LLVM first cuts the exact decimal expansion down to about 20 bits, and only then rounds.
    """
    if not significand:
        return "0.000000e+00"
    trailing_zeros = (significand & -significand).bit_length() - 1
    significand, exponent = significand >> trailing_zeros, exponent + trailing_zeros
    if exponent >= 0:
        number, power = significand << exponent, 0
    else:
        number, power = significand * 5**-exponent, exponent
    cut = max(number.bit_length() - 20, 0) * 59 // 196
    number //= 10**cut
    rounded = max(len(str(number)) - _PRINTED_DIGITS, 0)
    digits = str((2 * number + 10**rounded) // (2 * 10**rounded))
    power += cut + rounded + len(digits) - 1
    return f"{digits[0]}.{digits[1:].ljust(_PRINTED_DIGITS, '0')}e{power:+03d}"
