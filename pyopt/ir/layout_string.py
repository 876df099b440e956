"""The `target datalayout` string, read into tables that start from LLVM's defaults."""

from functools import lru_cache
from typing import NamedTuple

from pyopt.diagnostics import PyoptError, shorten


class Alignment(NamedTuple):
    """The required and the preferred alignment of a type, in bytes."""

    abi: int
    preferred: int


class PointerRule(NamedTuple):
    """The pointers of one address space. Widths are in bits."""

    width: int
    align: Alignment
    index_width: int


class LayoutRules:
    """Alignments by width in bits, and pointers by address space."""

    def __init__(self) -> None:
        self.is_big_endian = False
        self.integers = {bits: Alignment(bits // 8, bits // 8) for bits in (8, 16, 32)}
        self.integers |= {1: Alignment(1, 1), 64: Alignment(4, 8)}
        self.floats = {bits: Alignment(bits // 8, bits // 8) for bits in (16, 32, 64, 128)}
        self.vectors = {bits: Alignment(bits // 8, bits // 8) for bits in (64, 128)}
        self.aggregate = Alignment(1, 8)
        self.pointers = {0: PointerRule(64, Alignment(8, 8), 64)}
        self.non_integral: set[int] = set()
        self.address_spaces = {"P": 0, "G": 0, "A": 0}
        self.aligns_vectors_by_element = False
        # False for a target that pyopt does not know. The other fields are then only defaults.
        self.is_known = True

    def pointer(self, space: int) -> PointerRule:
        return self.pointers.get(space) or self.pointers[0]


@lru_cache(maxsize=32)
def target_rules(text: str | None, triple: str | None) -> LayoutRules:
    """The rules of a module's layout string or, if it has none, those of its triple."""
    if text or not triple:
        return parse_layout_string(text or "")
    from pyopt.ir.target_layouts import layout_for_triple

    implied = layout_for_triple(triple)
    rules = parse_layout_string(implied or "")
    rules.is_known = implied is not None
    return rules


def parse_layout_string(text: str) -> LayoutRules:
    rules = LayoutRules()
    for part in text.split("-") if text else ():
        try:
            _apply(part, rules)
        except ValueError as problem:
            raise PyoptError(f"invalid data layout at '{shorten(part)}': {problem}") from None
    return rules


def _apply(part: str, rules: LayoutRules) -> None:
    letter, (head, *fields) = part[:1], part[1:].split(":")
    if part in ("e", "E"):
        rules.is_big_endian = part == "E"
    elif part == "ve":
        rules.aligns_vectors_by_element = True
    elif letter in ("P", "G", "A"):
        rules.address_spaces[letter] = _number(part[1:])
    elif letter in ("i", "f", "v"):
        width, alignment = _size(head), _alignment(fields)
        if (letter, width) == ("i", 8) and alignment.abi != 1:
            raise ValueError("i8 must be aligned to 8 bits")
        {"i": rules.integers, "f": rules.floats, "v": rules.vectors}[letter][width] = alignment
    elif letter == "a":
        if head and _number(head):
            raise ValueError("an aggregate rule has no size")
        rules.aggregate = _alignment(fields, may_be_zero=True)
    elif letter == "p":
        _apply_pointer(head, fields, rules)
    elif (letter, head) == ("n", "i") and fields:
        spaces = set(map(_number, fields))
        if 0 in spaces:
            raise ValueError("address space 0 cannot be non-integral")
        rules.non_integral |= spaces
    else:
        _check_other(letter, part[1:])


def _apply_pointer(head: str, fields: list[str], rules: LayoutRules) -> None:
    if not 2 <= len(fields) <= 4:
        raise ValueError("expected p[space]:size:abi[:preferred[:index size]]")
    numbered, has_name, name = head.partition("(")
    digits = numbered.lstrip("uezo")
    flags = numbered.removesuffix(digits)
    space, width = _number(digits or "0"), _size(fields[0])
    index_width = _size(fields[3]) if len(fields) == 4 else width
    if index_width > width:
        raise ValueError("an index cannot be wider than its pointer")
    if not space and ("u" in flags or "e" in flags):
        raise ValueError("address space 0 cannot be non-integral")
    if "z" in flags and "o" in flags:
        raise ValueError("a null pointer is either all zeros or all ones")
    # Where null is all ones, a pointer must not be taken for the integer that it was made from.
    if flags.strip("z"):
        rules.non_integral.add(space)
    if has_name:
        _name_address_space(name, space, rules)
    rules.pointers[space] = PointerRule(width, _alignment(fields[1:3]), index_width)


def _name_address_space(text: str, space: int, rules: LayoutRules) -> None:
    name = text.removesuffix(")")
    if name == text or not name:
        raise ValueError("expected the name of the address space, in parentheses")
    if name in ("P", "G", "A") or rules.address_spaces.setdefault(name, space) != space:
        raise ValueError(f"the name '{shorten(name)}' belongs to another address space")


def _check_other(letter: str, rest: str) -> None:
    """The parts that have no bearing on sizes."""
    if letter == "n":
        for width in rest.split(":"):
            _size(width)
    elif letter == "S":
        _bytes(rest, may_be_zero=True)
    elif letter == "F" and rest[:1] in ("i", "n"):
        _bytes(rest[1:], may_be_zero=True)
    elif letter != "s" and not (letter == "m" and rest in [f":{style}" for style in "elomxwa"]):
        raise ValueError("unknown specifier" if letter else "a part is empty")


def _alignment(fields: list[str], may_be_zero: bool = False) -> Alignment:
    if not 1 <= len(fields) <= 2:
        raise ValueError("expected an ABI alignment, and at most a preferred one after it")
    abi, preferred = _bytes(fields[0], may_be_zero), _bytes(fields[-1], may_be_zero)
    if preferred < abi:
        raise ValueError("the preferred alignment is less than the ABI alignment")
    return Alignment(abi, preferred)


def _bytes(text: str, may_be_zero: bool) -> int:
    bits = _number(text)
    if bits == 0 and may_be_zero:
        return 1
    if not 8 <= bits < 1 << 16 or bits.bit_count() != 1:
        raise ValueError("an alignment must be a power of two, from 8 to 32768 bits")
    return bits // 8


def _size(text: str) -> int:
    bits = _number(text)
    if not bits:
        raise ValueError("a size cannot be zero")
    return bits


def _number(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 30 and int(text) < 1 << 24):
        raise ValueError(f"expected a number below 2^24, not '{shorten(text)}'")
    return int(text)
