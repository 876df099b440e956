"""From a getter's first argument to the string that names its constant."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.effects import has_side_effects
from pyopt.ir import (
    I8,
    ArrayType,
    ConstantExpr,
    GlobalVariable,
    Instruction,
    Value,
)
from pyopt.ir.constant_memory import is_same_address, read_bytes
from pyopt.ir.data_layout import DataLayout
from pyopt.ir.pointer_steps import THROUGH_INTEGERS, is_step, step_offset

_LONGEST_SYMBOL = 1 << 20


class Spill(NamedTuple):
    """Unoptimized code passes the string's address through a stack slot."""

    alloca: Instruction
    offset: int
    store: Instruction


class SymbolError(Exception):
    """Why an argument names no constant, and the symbol that was probably meant."""

    def __init__(self, reason: str, likely: str | None = None) -> None:
        super().__init__(reason)
        self.likely = likely


def strip(pointer: Value) -> Value:
    """The pointer behind casts and all-zero `getelementptr`s."""
    seen = set()
    while isinstance(pointer, Instruction | ConstantExpr) and is_same_address(pointer):
        if pointer in seen:
            break
        seen.add(pointer)
        pointer = pointer.operands[0]
    return pointer


def find_symbol(argument: Value, layout: DataLayout) -> tuple[str, Spill | None]:
    source, spill = strip(argument), None
    if isinstance(source, Instruction) and source.opcode == "load":
        spill = _spill_behind(source, layout)
        source = spill.store.operand(0)
    symbol = _text(source, layout)
    if symbol is None:
        raise SymbolError("its symbol is not a global initialized with a string")
    return symbol, spill


def _text(pointer: Value, layout: DataLayout) -> str | None:
    variable = strip(pointer)
    if not isinstance(variable, GlobalVariable) or variable.initializer is None:
        return None
    type = variable.value_type
    if not isinstance(type, ArrayType) or type.element is not I8 or type.count > _LONGEST_SYMBOL:
        return None
    data = read_bytes(variable.initializer, 0, type.count, layout) or b""
    return data.removesuffix(b"\0").decode("utf-8", "surrogateescape") if any(data) else None


def _spill_behind(load: Instruction, layout: DataLayout) -> Spill:
    address = load.pointer
    slot = _stack_slot(address, layout)
    if slot is None:
        raise SymbolError("its symbol is loaded from memory that is not an alloca")
    users = address.instruction_users
    stores = [user for user in users if user.opcode == "store" and user.pointer is address]
    if not stores:
        raise SymbolError("its symbol is loaded from an alloca that nothing stores to")
    store = stores[0]
    likely = _text(store.operand(0), layout)
    if len(stores) > 1:
        raise SymbolError(f"its symbol is loaded from an alloca with {len(stores)} stores", likely)
    if store.block is not load.block:
        raise SymbolError("its symbol is stored in one block and loaded in another", likely)
    between, has_effect = load.previous, False
    while between is not None and between is not store:
        has_effect |= has_side_effects(between)
        between = between.previous
    if between is None:
        raise SymbolError("its symbol is loaded before it is stored", likely)
    if has_effect:
        raise SymbolError("a side effect lies between the store and the load of its symbol", likely)
    return Spill(*slot, store)


def _stack_slot(address: Value, layout: DataLayout) -> tuple[Instruction, int] | None:
    offset, seen = 0, set()
    while isinstance(address, Instruction) and address not in seen:
        if address.opcode == "alloca":
            return address, offset
        step = step_offset(address, layout) if is_step(address, THROUGH_INTEGERS) else None
        if step is None:
            break
        seen.add(address)
        address, offset = address.operand(0), offset + step
    return None
