"""What each instruction that neither calls nor touches memory gives, from what its operands are."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.analysis.object_pointers import ObjectPointer, advance
from pyopt.analysis.objects import object_size
from pyopt.analysis.value_ranges import range_of
from pyopt.ir import (
    PTR,
    Constant,
    ConstantFloat,
    ConstantInt,
    Function,
    GlobalVariable,
    Instruction,
    PointerType,
    StructType,
    Type,
    Value,
    zero,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.fold import fold
from pyopt.ir.fold.aggregates import MOVES, move
from pyopt.passes.specialize.constants import MOST_FIELDS, Path, complete_parts, is_complete
from pyopt.passes.specialize.contexts import BRANCH, TABLE_INDEX, Summary
from pyopt.passes.specialize.known import (
    ANYTHING,
    MOST_OPTIONS,
    Fields,
    Known,
    Option,
    join_fields,
    one_of,
    split,
)
from pyopt.passes.specialize.memory import Memory
from pyopt.passes.specialize.tables import Tables


class Values:
    """What is known of the arguments and instructions of one function."""

    def __init__(self) -> None:
        # A whole constant may have undef or poison members, as the steps of an `insertvalue`
        # chain do.
        self.table: dict[Value, Fields] = {}

    def whole(self, value: Value) -> Known:
        if isinstance(value, Constant):
            return Known((value,))
        return self.table[value].get((), ANYTHING) if value in self.table else ANYTHING

    def fields(self, value: Value) -> Fields:
        """All that is known of a value, leaving out the parts that are undef or poison."""
        if value not in self.table and not isinstance(value, Constant):
            return {}
        whole = self.whole(value)
        if whole.constant is None:
            return self.table.get(value, {})
        parts = complete_parts(whole.constant)
        return {path: Known((part,), whole.mask) for path, part in parts.items()}

    def pointers(self, values: Sequence[Value]) -> list[ObjectPointer]:
        """The pointers to tracked objects that may be anywhere in these values."""
        if self.table.keys().isdisjoint(values):
            return []
        fields = (self.table[value] for value in values if value in self.table)
        return [pointer for each in fields for known in each.values() for pointer in known.pointers]

    def learn(self, value: Value, fields: Fields) -> None:
        useful = {path: known for path, known in fields.items() if known.options != (None,)}
        if useful:
            self.table[value] = useful


class Evaluator:
    """The transfer functions for values in registers."""

    def __init__(self, values: Values, tables: Tables, summary: Summary) -> None:
        self._values, self._tables, self._summary = values, tables, summary

    def evaluate(self, instruction: Instruction, memory: Memory) -> None:
        opcode = instruction.opcode
        if opcode == "select":
            self._select(instruction, memory)
        elif opcode == "getelementptr" and isinstance(instruction.type, PointerType):
            self._address(instruction, memory)
        elif self.fold(instruction):
            return
        elif opcode == "extractvalue":
            self._extract(instruction)
        elif opcode == "insertvalue":
            self._insert(instruction, memory)
        elif opcode != "icmp":
            memory.escape(self._values.pointers(instruction.operands), instruction)

    def fold(self, instruction: Instruction) -> bool:
        """Fold an instruction whose operands are constants; one may be a choice of several."""
        cases: list[list[Constant]] = [[]]
        mask = 0
        for operand in instruction.operands:
            known = self._values.whole(operand)
            constants = known.constants
            if not constants or (len(constants) > 1 and len(cases) > 1):
                return False
            cases = [[*case, constant] for case in cases for constant in constants]
            mask |= known.mask
        results = one_of([self._fold_case(instruction, case) for case in cases], mask)
        self._values.learn(instruction, {(): results})
        return results != ANYTHING

    def _fold_case(self, instruction: Instruction, operands: list[Constant]) -> Constant | None:
        if instruction.opcode in MOVES:
            # Unlike `fold`, this carries the undef members that later steps overwrite.
            return move(instruction.opcode, instruction.type, instruction.indices, operands)
        # `llvm.is.constant` is true in a clone, but may be false if no clone is made after all.
        if instruction.intrinsic == "llvm.is.constant" or not all(map(is_complete, operands)):
            return None
        result = fold(instruction, operands)
        if result is None:
            return self._tables.fold_member_pointer(instruction, operands)
        # The machine may pick another NaN than the folder does, and only some uses get ours.
        return None if instruction.opcode.is_float and _may_be_nan(result) else result

    def _select(self, select: Instruction, memory: Memory) -> None:
        condition, if_true, if_false = select.operands
        decided = self._values.whole(condition)
        if isinstance(decided.constant, ConstantInt):
            self._summary.gain(BRANCH, decided.mask)
            chosen = self._values.fields(if_false if decided.constant.is_zero else if_true)
            result = {path: known.needing(decided.mask) for path, known in chosen.items()}
            self._values.learn(select, result)
        elif not condition.type.is_vector:
            both = join_fields(self._values.fields(if_true), self._values.fields(if_false))
            self._values.learn(select, both)
        elif not self.fold(select):
            memory.escape(self._values.pointers(select.operands), select)

    # Addresses

    def _address(self, gep: Instruction, memory: Memory) -> None:
        base = self._values.whole(gep.operand(0))
        if base == ANYTHING:
            return
        indices: list[Value] = []
        index_mask = 0
        for index in gep.operands[1:]:
            known = self._values.whole(index)
            indices.append(known.constant or index)
            index_mask |= known.mask
        if base.constant is not None and index_mask and self._is_in_table(base.constant):
            self._summary.gain(TABLE_INDEX, index_mask | base.mask)
        options: list[Option] = []
        # A step from the null of an optional table gives null or poison, for which null will do.
        keeps_null = base.constant is None and "inbounds" in gep.flags
        for start in base.options:
            if keeps_null and start is zero(gep.type) and is_null_invalid(gep.function, gep.type):
                options.append(start)
            else:
                options += self._addresses_from(start, gep, indices, memory)
        if len(options) > 1 and "inbounds" in gep.flags:
            # The others are poison. Dropping them ends a walk through a table.
            options = list(filter(self._may_be_in_bounds, options))
        self._values.learn(gep, {(): one_of(options, base.mask | index_mask)})

    def _may_be_in_bounds(self, option: Option) -> bool:
        if not isinstance(option, Constant):
            return True
        base, offset = base_and_offset(option, self._tables.layout)
        size = object_size(base)
        return size is None or 0 <= offset <= size

    def _is_in_table(self, pointer: Constant) -> bool:
        base, _ = base_and_offset(pointer, self._tables.layout)
        return isinstance(base, GlobalVariable) and base.is_constant and base.has_final_initializer

    def _addresses_from(
        self, start: Option, gep: Instruction, indices: list[Value], memory: Memory
    ) -> Sequence[Option]:
        """A variable index into a short array gives one option for each element."""
        layout = self._tables.layout
        if isinstance(start, ObjectPointer):
            contents = memory.objects.get(start.object)
            cases = None
            if start.is_exact and contents is not None and contents.cells:
                cases = self._index_cases(gep, indices, start.offset, contents.size)
            return [advance(start, gep, case, layout) for case in cases or [indices]]
        if start is None or not is_complete(start):
            return [None]
        if all(isinstance(index, Constant) for index in indices):
            return [fold(gep, [start, *indices])]
        base, offset = base_and_offset(start, layout)
        if not self._tables.leads_to_code(start):
            return [None]
        cases = self._index_cases(gep, indices, offset, object_size(base))
        return [fold(gep, [start, *case]) for case in cases] if cases else [None]

    def _index_cases(
        self, gep: Instruction, indices: list[Value], offset: int, size: int | None
    ) -> list[list[Value]] | None:
        """The indices with each value that the only variable one can have, if those are few."""
        variable = [at for at, index in enumerate(indices) if not isinstance(index, ConstantInt)]
        if len(variable) != 1:
            return None
        position, layout = variable[0], self._tables.layout
        index = indices[position]
        assert isinstance(gep.type, PointerType)
        space = gep.type.address_space

        def with_index(number: int) -> list[Value]:
            return [*indices[:position], ConstantInt(index.type, number), *indices[position + 1 :]]

        if not 1 < layout.size_in_bits(index.type) <= layout.index_width(space):
            return None
        first, second = (layout.gep_offset(gep.source_type, with_index(n), space) for n in (0, 1))
        least, most = range_of(index).signed
        if (
            "inbounds" in gep.flags
            and size is not None
            and first is not None
            and second is not None
        ):
            start, stride = offset + first, second - first
            if stride > 0:
                least, most = max(least, -(start // stride)), min(most, (size - start) // stride)
        return (
            list(map(with_index, range(least, most + 1))) if most - least < MOST_OPTIONS else None
        )

    # Fields of structs

    def _extract(self, extract: Instruction) -> None:
        path, inside = extract.indices, Fields()
        for at, known in split(self._values.fields(extract.operand(0))).items():
            if _starts_with(at, path):
                inside[at[len(path) :]] = known
            elif _starts_with(path, at) and known.constant is not None:
                member = constant_member(known.constant, path[len(at) :])
                inside = {(): Known((member,), known.mask)}
        self._values.learn(extract, inside)

    def _insert(self, insert: Instruction, memory: Memory) -> None:
        whole, member = insert.operands
        path = insert.indices
        fields = {
            at: known
            for at, known in split(self._values.fields(whole)).items()
            if not _starts_with(at, path) and not _starts_with(path, at)
        }
        if _leads_through_structs(insert.type, path):
            fields.update({path + at: known for at, known in self._values.fields(member).items()})
        else:
            memory.escape(self._values.pointers([member]), insert)
        self._values.learn(insert, fields)


def constant_member(constant: Constant, path: Path) -> Constant | None:
    member: Constant | None = constant
    for index in path:
        member = member and member.element(index)
    return member


def is_null_invalid(function: Function, type: Type) -> bool:
    """Whether no object can be at the null pointer of this type."""
    return type is PTR and "null_pointer_is_valid" not in function.attributes


def _starts_with(path: Path, prefix: Path) -> bool:
    return path[: len(prefix)] == prefix


def _leads_through_structs(type: Type, path: Path) -> bool:
    """An array or a very large struct is known only as a whole."""
    for index in path:
        if not isinstance(type, StructType) or type.element_count > MOST_FIELDS:
            return False
        type = type.element_type(index)
    return True


def _may_be_nan(constant: Constant) -> bool:
    """Vectors and wide formats are not looked into."""
    if not constant.type.scalar.is_float:
        return False
    if not isinstance(constant, ConstantFloat) or constant.type.width > 64:
        return True
    return math.isnan(constant.value)
