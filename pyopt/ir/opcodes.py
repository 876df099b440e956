"""The opcode table: each instruction's operand form, flags and traits.

The form picks the type rule (`type_rules.py`) and the syntax (`pyopt.text`).
"""

from __future__ import annotations

from typing import Self

from pyopt.diagnostics import IRError, did_you_mean

FAST_MATH_FLAGS = ("fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_FAST = " ".join(FAST_MATH_FLAGS)

# opcode, form, traits, flags in printing order
_TABLE = (
    ("ret", "ret", "terminator", ""),
    ("br", "br", "terminator", ""),
    ("switch", "switch", "terminator", ""),
    ("indirectbr", "indirectbr", "terminator", ""),
    ("invoke", "call", "terminator reads writes traps", ""),
    ("callbr", "call", "terminator reads writes traps", ""),
    ("resume", "resume", "terminator", ""),
    ("unreachable", "unreachable", "terminator traps", ""),
    ("catchswitch", "catchswitch", "terminator pad", ""),
    ("catchret", "catchret", "terminator reads writes", ""),
    ("cleanupret", "cleanupret", "terminator", ""),
    ("fneg", "unary", "float", _FAST),
    ("add", "binary", "commutative", "nuw nsw"),
    ("sub", "binary", "", "nuw nsw"),
    ("mul", "binary", "commutative", "nuw nsw"),
    ("udiv", "binary", "traps", "exact"),
    ("sdiv", "binary", "traps", "exact"),
    ("urem", "binary", "traps", ""),
    ("srem", "binary", "traps", ""),
    ("shl", "binary", "", "nuw nsw"),
    ("lshr", "binary", "", "exact"),
    ("ashr", "binary", "", "exact"),
    ("and", "binary", "commutative", ""),
    ("or", "binary", "commutative", "disjoint"),
    ("xor", "binary", "commutative", ""),
    ("fadd", "binary", "float commutative", _FAST),
    ("fsub", "binary", "float", _FAST),
    ("fmul", "binary", "float commutative", _FAST),
    ("fdiv", "binary", "float", _FAST),
    ("frem", "binary", "float", _FAST),
    ("icmp", "compare", "", "samesign"),
    ("fcmp", "compare", "float", _FAST),
    ("trunc", "cast", "", "nuw nsw"),
    ("zext", "cast", "", "nneg"),
    ("sext", "cast", "", ""),
    ("fptrunc", "cast", "", _FAST),
    ("fpext", "cast", "", _FAST),
    ("fptoui", "cast", "", ""),
    ("fptosi", "cast", "", ""),
    ("uitofp", "cast", "", f"{_FAST} nneg"),
    ("sitofp", "cast", "", _FAST),
    ("ptrtoint", "cast", "", ""),
    ("ptrtoaddr", "cast", "", ""),
    ("inttoptr", "cast", "", ""),
    ("bitcast", "cast", "", ""),
    ("addrspacecast", "cast", "", "nonnull"),
    ("extractelement", "extractelement", "", ""),
    ("insertelement", "insertelement", "", ""),
    ("shufflevector", "shufflevector", "", ""),
    ("extractvalue", "extractvalue", "", ""),
    ("insertvalue", "insertvalue", "", ""),
    ("bitextract", "bitextract", "", ""),
    ("bitinsert", "bitinsert", "", ""),
    ("alloca", "alloca", "", "inalloca swifterror"),
    ("load", "load", "reads traps", "atomic volatile elementwise"),
    ("store", "store", "writes traps", "atomic volatile elementwise"),
    ("fence", "fence", "reads writes", ""),
    ("cmpxchg", "cmpxchg", "reads writes traps", "weak volatile"),
    ("atomicrmw", "atomicrmw", "reads writes traps", "volatile elementwise"),
    ("getelementptr", "getelementptr", "", "inbounds nusw nuw"),
    ("phi", "phi", "", _FAST),
    ("select", "select", "", _FAST),
    ("freeze", "unary", "", ""),
    ("call", "call", "reads writes traps", _FAST),
    ("va_arg", "va_arg", "reads writes traps", ""),
    ("landingpad", "landingpad", "pad", "cleanup"),
    ("catchpad", "pad", "pad reads writes", ""),
    ("cleanuppad", "pad", "pad", ""),
    # These four are only ever constants.
    ("blockaddress", "blockaddress", "", ""),
    ("dso_local_equivalent", "wrapper", "", ""),
    ("no_cfi", "wrapper", "", ""),
    ("ptrauth", "ptrauth", "", ""),
)


class Opcode(str):
    """LLVM's name for an operation, as a string that also carries its traits."""

    __slots__ = (
        *("allowed_flags", "form", "is_binary", "is_call", "is_cast", "is_commutative", "is_float"),
        *("is_pad", "is_terminator", "leads_block", "may_trap", "reads_memory", "writes_memory"),
    )
    form: str
    allowed_flags: tuple[str, ...]
    is_terminator: bool
    is_commutative: bool
    is_binary: bool
    is_cast: bool
    is_call: bool
    is_pad: bool
    # Phis and pads, which must come before all other instructions.
    leads_block: bool
    is_float: bool
    reads_memory: bool
    writes_memory: bool
    may_trap: bool

    def __new__(cls, name: str) -> Self:
        try:
            return OPCODES[name]  # type: ignore[return-value]
        except KeyError:
            raise IRError(f"unknown opcode '{name}'{did_you_mean(name, OPCODES)}") from None


def _define(name: str, form: str, traits: str, flags: str) -> Opcode:
    opcode, has = str.__new__(Opcode, name), traits.split()
    opcode.form = form
    opcode.allowed_flags = tuple(flags.split())
    opcode.is_terminator = "terminator" in has
    opcode.is_commutative = "commutative" in has
    opcode.is_binary = form == "binary"
    opcode.is_cast = form == "cast"
    opcode.is_call = form == "call"
    opcode.is_pad = "pad" in has
    opcode.leads_block = opcode.is_pad or name == "phi"
    opcode.is_float = "float" in has
    opcode.reads_memory = "reads" in has
    opcode.writes_memory = "writes" in has
    opcode.may_trap = "traps" in has
    return opcode


OPCODES: dict[str, Opcode] = {row[0]: _define(*row) for row in _TABLE}

_ORDERS = ("gt", "ge", "lt", "le")
PREDICATES = {
    "icmp": ("eq", "ne", *(sign + order for sign in "us" for order in _ORDERS)),
    "fcmp": (
        *("false", "true", "ord", "uno"),
        *(kind + order for kind in "ou" for order in ("eq", "ne", *_ORDERS)),
    ),
}
_INVERTED = {"eq": "ne", "ne": "eq", "gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}
_MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge"}


def swapped_predicate(predicate: str) -> str:
    """The predicate that gives the same answer with the operands exchanged."""
    return predicate[0] + _MIRRORED.get(predicate[1:], predicate[1:])


def inverse_predicate(predicate: str) -> str:
    """The predicate of `icmp` that gives the opposite answer."""
    return predicate[:-2] + _INVERTED[predicate[-2:]]
