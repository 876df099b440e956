"""Constant addresses that lead to code: functions, tables of them, and pointers to members."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from pyopt.analysis.direct_calls import CallGraph
from pyopt.analysis.global_contents import GlobalContents
from pyopt.analysis.objects import object_size, underlying_object
from pyopt.ir import (
    I32,
    Constant,
    ConstantExpr,
    ConstantInt,
    Function,
    GlobalValue,
    GlobalVariable,
    InlineAsm,
    Instruction,
    IntType,
    Module,
    Type,
    Value,
    zero,
)
from pyopt.ir.constant_memory import base_and_offset, load_constant
from pyopt.ir.data_layout import data_layout
from pyopt.ir.fold import has_undef
from pyopt.ir.types import member_types
from pyopt.passes.specialize.constants import MOST_FIELDS, is_complete
from pyopt.passes.specialize.known import Option
from pyopt.transforms.aggregates import leaves

# On these a function's address is that of its first instruction, and so has its alignment. Others
# keep a mode in the low bits, or use an index.
_PLAIN_CODE_ADDRESSES = ("x86_64", "i386", "i686", "aarch64", "arm64", "riscv", "powerpc", "s390x")


class Tables:
    """What can be read from a module's global variables."""

    def __init__(self, module: Module, graph: CallGraph) -> None:
        self._module, self.layout = module, data_layout(module)
        self._contents = GlobalContents(module)
        pending = [f for f in graph.callers if any(map(is_indirect, f.find("call", "invoke")))]
        # Only an indirect call can gain from what is known of memory.
        self.can_decide_calls = bool(pending) and self.layout.is_known
        self._only_direct = set(graph.callers)
        for function in pending:
            if function in self._only_direct:
                self._only_direct.remove(function)
                pending += graph.callers[function]

    def may_call_indirectly(self, function: Function) -> bool:
        """Whether a function, or one that it calls, makes an indirect call. A clone is taken to."""
        return self.can_decide_calls and function not in self._only_direct

    @cached_property
    def _holding_code(self) -> set[Value]:
        """The variables and aliases that mention a function, directly or through others."""
        pending: list[Value] = list(self._module.functions)
        # Only the program's stores can show what is in a pointer variable that starts as null.
        pending += [each for each in self._module.variables if _may_be_given_pointers(each)]
        found = set(pending)
        for value in pending:
            for user in value.users:
                if isinstance(user, Constant) and user not in found:
                    found.add(user)
                    pending.append(user)
        return found

    def leads_to_code(self, constant: Constant) -> bool:
        """Whether a function that may be called indirectly can be found from this address."""
        if not self.can_decide_calls:
            return False
        base: Value = constant
        while isinstance(base, ConstantExpr):
            base = base.operands[0]
        is_global = isinstance(base, GlobalValue) and base in self._holding_code
        return is_global or isinstance(base, Function)

    def load(self, pointer: Constant, offset: int, type: Type) -> Sequence[Option]:
        """What a load may give. It has no options if it is out of bounds, and so cannot happen."""
        base, start = base_and_offset(pointer, self.layout)
        start += offset
        size = object_size(base)
        if size is not None and not 0 <= start <= size - self.layout.store_size(type):
            return []
        found: list[Constant] | None = None
        if (constant := self._load_constant(pointer, offset, type)) is not None:
            found = [constant]
        elif isinstance(base, GlobalVariable) and type.is_pointer and self.can_decide_calls:
            found = self._contents.values_at(base, start, type)
        return found if found is not None and all(map(is_complete, found)) else [None]

    def _load_constant(self, pointer: Constant, offset: int, type: Type) -> Constant | None:
        constant = load_constant(pointer, type, self.layout, offset)
        if constant is not None or not isinstance(type, IntType):
            return constant
        # A C++ virtual table keeps the offsets of virtual bases as `inttoptr` expressions.
        entry = load_constant(pointer, pointer.type, self.layout, offset)
        if not isinstance(entry, ConstantExpr) or entry.opcode != "inttoptr":
            return None
        number = entry.operands[0]
        is_whole = number.type is type and type.width == self.layout.size_in_bits(entry.type)
        return number if is_whole and isinstance(number, ConstantInt) else None

    def pointer_fields(self, pointer: Constant, size: int) -> list[tuple[int, Type]]:
        """The offsets from `pointer`, and the types, of the pointers in the next `size` bytes."""
        base, start = base_and_offset(pointer, self.layout)
        if not isinstance(base, GlobalVariable) or not self.leads_to_code(base):
            return []
        if not self.layout.has_fixed_size(base.value_type):
            return []
        return [
            (leaf.offset - start, leaf.type)
            for leaf in leaves(base.value_type, self.layout, limit=16 * MOST_FIELDS) or ()
            if leaf.type.is_pointer
            and start <= leaf.offset <= start + size - self.layout.store_size(leaf.type)
        ]

    def load_relative(self, table: Constant, offset: int) -> Constant | None:
        """What `llvm.load.relative` gives: each entry is a target's distance from the table."""
        entry: Value | None = load_constant(table, I32, self.layout, offset)
        if isinstance(entry, ConstantExpr) and entry.opcode == "trunc":
            entry = entry.operands[0]
        if not isinstance(entry, ConstantExpr) or entry.opcode != "sub":
            return None
        target, origin = map(_pointer_in, entry.operands)
        if target is None or origin is None or target.type is not table.type:
            return None
        if base_and_offset(origin, self.layout) != base_and_offset(table, self.layout):
            return None
        if not isinstance(target, ConstantExpr) or target.opcode != "dso_local_equivalent":
            return None if has_undef(target) else target
        # For a function in another library, this is the address of a stub.
        function = target.operands[0]
        assert isinstance(function, GlobalValue)
        is_here = function.has_local_linkage or function.preemption == "dso_local"
        return function if is_here else None

    def fold_member_pointer(
        self, instruction: Instruction, operands: Sequence[Constant]
    ) -> Constant | None:
        """C++ passes a method as an integer, and tests its low bit before it casts it back."""
        function = _pointer_in(operands[0]) if operands else None
        if not isinstance(function, Function):
            return None
        if operands[0].type is not IntType(self.layout.size_in_bits(function.type)):
            return None
        if instruction.opcode == "inttoptr":
            return function if function.type is instruction.type else None
        if instruction.opcode == "and" and isinstance(operands[1], ConstantInt):
            is_aligned = operands[1].value < self._alignment(function)
            return zero(instruction.type) if is_aligned else None
        if instruction.opcode == "trunc" and not instruction.flags:
            assert isinstance(instruction.type, IntType)
            is_aligned = 1 << instruction.type.width <= self._alignment(function)
            return zero(instruction.type) if is_aligned else None
        return None

    def _alignment(self, function: Function) -> int:
        triple = self._module.triple
        if triple and not triple.startswith(_PLAIN_CODE_ADDRESSES):
            return 1
        has_data = "prefix" in function.header_constants
        return 1 if has_data else function.align or 1

    def has_one_address(self, pointer: Constant) -> bool:
        """Whether all code means the same address by this, so that a comparison can recognize it.

        A shared library may be given another library's copy of a virtual table or a constructor,
        and that refers to the other library's copies of hidden symbols.
        """
        symbol = underlying_object(_pointer_in(pointer) or pointer)
        if not isinstance(symbol, GlobalValue) or symbol.dll_storage == "dllimport":
            return False
        is_library = self._module.flag("PIC Level") and not self._module.flag("PIE Level")
        has_copies = symbol.linkage in ("linkonce_odr", "weak_odr", "available_externally")
        return not (is_library and has_copies and symbol.visibility)

    def is_inside(self, pointer: Constant) -> bool:
        """Whether no other global can have the same address, as one past the end of this may."""
        base, offset = base_and_offset(_pointer_in(pointer) or pointer, self.layout)
        if isinstance(base, GlobalVariable):
            return 0 <= offset < (object_size(base) or 0)
        return isinstance(base, Function) and offset == 0


def is_indirect(call: Instruction) -> bool:
    return not isinstance(call.callee, GlobalValue | InlineAsm)


def _may_be_given_pointers(variable: GlobalVariable) -> bool:
    if variable.is_constant or not variable.has_local_linkage:
        return False
    types, seen = [variable.value_type], {variable.value_type}
    for type in types:
        members = set(member_types(type)) - seen
        types += members
        seen |= members
    return any(type.is_pointer for type in types)


def _pointer_in(value: Value) -> Constant | None:
    """The operand of a `ptrtoint` expression."""
    if isinstance(value, ConstantExpr) and value.opcode == "ptrtoint":
        pointer = value.operands[0]
        assert isinstance(pointer, Constant)
        return pointer
    return None
