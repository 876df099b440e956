"""Keeps text, streams and files apart from the numbers that are stored beside them.

A `std::string` points into itself and is changed by library code, so a struct with a name and a
`double` would look like one tangle of active memory. Every address of such data is therefore passed
through `barriers.external`, and the analyses take all of it for one region without a shadow:

    call @string.append(ptr %part, ...)     =>    %name = call ptr @pyopt.external(ptr %part)
                                                  call @string.append(ptr %name, ...)

A call that reads numbers into memory, as `fread` does, is followed by a copy of those bytes onto
themselves from the external address. That copy is what ends the derivative of the old contents.
"""

from __future__ import annotations

import re
from collections import defaultdict

from pyopt.ir import (
    FALSE,
    VOID,
    Builder,
    ConstantInt,
    Function,
    FunctionType,
    Instruction,
    MDNode,
    MDString,
    Value,
    constant,
)
from pyopt.ir.constant_memory import base_and_offset
from pyopt.ir.signatures import overloaded_name
from pyopt.passes.loop_adjoints.prepare.canonical import builder_after
from pyopt.passes.loop_adjoints.rules.barriers import EXTERNAL, external, is_barrier
from pyopt.passes.loop_adjoints.rules.library import Role, library_role, scanf_format
from pyopt.passes.loop_adjoints.type_analysis.byte_layout import ByteLayout, carried_type

# The `!tbaa` name of libstdc++'s string: a pointer, a length and 16 bytes for short text.
_STRING_TYPE = "_ZTSNSt7__cxx1112basic_stringIc"
_STRING_METHODS = ("_ZNSt7__cxx1112basic_stringIc", "_ZNKSt7__cxx1112basic_stringIc")
_SHORT_TEXT = 16
_EXTRACTION = re.compile(r"_ZNSi(?:rsER|10_M_extractI)([fde])")
# The methods that fill a buffer of bytes, whose address and size follow `this`.
_RAW_METHOD = re.compile(r"_ZN.*(4read|8readsome|5sgetn|6xsgetn|4copy)EPc[lm]")
_CONVERSION = re.compile(rb"%(\*?)\d*(hh|ll|[hlLjzt]?)(\[\^?.[^]]*\]|.)", re.DOTALL)
# The sizes of float, double and long double, by their mangled names and by `scanf`'s modifiers.
_FLOAT_SIZES = {"f": 4, "d": 8, "e": 16, "": 4, "l": 8, "L": 16}


def separate_non_numeric(function: Function, layout: ByteLayout) -> None:
    _separate_strings(function, layout)
    for call in function.find("call", "invoke"):
        if library_role(call) is Role.NON_NUMERIC:
            _separate_arguments(call, layout)


def _separate_arguments(call: Instruction, layout: ByteLayout) -> None:
    pointers = {
        index: argument
        for index, argument in enumerate(call.arguments)
        if argument.type.is_pointer and not is_barrier(argument, EXTERNAL)
    }
    if not pointers:
        return
    if is_input(call):
        builder = builder_after(call)
        for pointer, size in _bytes_read(builder, call, layout):
            _copy_from_external(builder, pointer, size)
    for index, pointer in pointers.items():
        call.set_operand(index, external(Builder(call), pointer))


def _plain_name(call: Instruction) -> str:
    """The name without the prefixes and suffixes that glibc's headers add."""
    return re.sub(r"^__(isoc\d\d_)?|_chk$|_unlocked$", "", call.callee.name)


def is_input(call: Instruction) -> bool:
    """Whether a call may put floating-point numbers in memory."""
    name = _plain_name(call)
    return is_raw_input(call) or name.endswith("scanf") or _EXTRACTION.match(name) is not None


def is_raw_input(call: Instruction) -> bool:
    """Whether it takes them as bytes, and not as text."""
    name = _plain_name(call)
    return name in ("fread", "read", "pread") or _RAW_METHOD.match(name) is not None


def _bytes_read(
    builder: Builder, call: Instruction, layout: ByteLayout
) -> list[tuple[Value, Value]]:
    """The address and size of each piece of memory that an input call has filled."""
    name, arguments, word = _plain_name(call), call.arguments, layout.word
    if extraction := _EXTRACTION.match(name):
        return [(arguments[1], constant(word, _FLOAT_SIZES[extraction[1]]))]
    if _RAW_METHOD.match(name):
        return [(arguments[1], arguments[2])]
    if not call.type.is_integer or len(arguments) < 2:
        return []
    count = builder.sext_or_trunc(call, word)
    if name == "fread":
        return [(arguments[0], builder.mul(count, builder.zext_or_trunc(arguments[-3], word)))]
    if name in ("read", "pread"):
        return [(arguments[1], builder.select(builder.icmp("sgt", count, 0), count, 0))]
    found: list[tuple[Value, Value]] = []
    for rank, pointer, size in _scanned_floats(call):
        is_read = builder.icmp("sgt", count, rank)
        found.append((pointer, builder.select(is_read, constant(word, size), 0)))
    return found


def _scanned_floats(call: Instruction) -> list[tuple[int, Value, int]]:
    """For each float that `scanf` may store: how many items precede it, its address and size."""
    fixed = len(call.function_type.parameters)
    pointers = list(call.arguments[fixed:])
    found, rank = [], 0
    for is_skipped, modifier, letter in _CONVERSION.findall(scanf_format(call) or b""):
        if is_skipped or letter == b"%" or not pointers:
            continue
        pointer = pointers.pop(0)
        if letter.lower() in b"aefg" and modifier.decode() in _FLOAT_SIZES:
            found.append((rank, pointer, _FLOAT_SIZES[modifier.decode()]))
        if letter != b"n":
            rank += 1
    return found


def _copy_from_external(builder: Builder, pointer: Value, size: Value) -> None:
    operands = [pointer, external(builder, pointer), size, FALSE]
    types = [each.type for each in operands]
    move = builder.block.function.module.declare_function(
        overloaded_name("llvm.memmove", types[:3]), FunctionType(VOID, types)
    )
    builder.call(move, operands)


def _separate_strings(function: Function, layout: ByteLayout) -> None:
    """Optimized code has the methods of `std::string` inlined, and works on its fields."""
    starts = _find_strings(function, layout)
    fields = 2 * layout.size(layout.word)

    def is_short_text(pointer: Value) -> bool:
        base, offset = base_and_offset(pointer, layout.data_layout)
        return any(0 <= offset - start - fields < _SHORT_TEXT for start in starts.get(base, ()))

    # In a union, the same bytes may also be a number.
    accesses = [e for e in function.find("load", "store") if not carried_type(e).scalar.is_float]
    for access in accesses if starts else ():
        is_text = _string_field(access) is not None or is_short_text(access.pointer)
        if is_text:
            index = 0 if access.opcode == "load" else 1
            access.set_operand(index, external(Builder(access), access.pointer))
    for address in function.find("getelementptr") if starts else ():
        if address.type.is_pointer and is_short_text(address):
            users = [each for each in address.instruction_users if _may_use_as_text(each, address)]
            for user in users:
                place = builder_after(address) if user.opcode == "phi" else Builder(user)
                user.replace_operand(address, external(place, address))


def _may_use_as_text(user: Instruction, address: Value) -> bool:
    is_access = user.opcode in ("load", "store") and user.pointer is address
    return not is_access and not is_barrier(user, EXTERNAL)


def _find_strings(function: Function, layout: ByteLayout) -> dict[Value, set[int]]:
    """The offsets from each pointer at which a string is known to start."""
    starts: dict[Value, set[int]] = defaultdict(set)
    for instruction in function.instructions:
        if instruction.opcode in ("load", "store"):
            field = _string_field(instruction)
            if field is None:
                continue
            pointer = instruction.pointer
        elif instruction.opcode.is_call and _is_string_method(instruction):
            pointer, field = instruction.operand(0), 0
        else:
            continue
        base, offset = base_and_offset(pointer, layout.data_layout)
        if not is_barrier(base, EXTERNAL):
            starts[base].add(offset - field)
    return starts


def _is_string_method(call: Instruction) -> bool:
    """Static members such as `_S_copy` have no `this`, and so no promise about its size."""
    if not call.callee.name.startswith(_STRING_METHODS) or not call.arguments:
        return False
    return (
        "dereferenceable" in call.argument_attributes(0) and "_Alloc_hider" not in call.callee.name
    )


def _string_field(access: Instruction) -> int | None:
    """The offset in a string of the field that `!tbaa` says is accessed."""
    tag = access.metadata.get("tbaa")
    if tag is None or len(tag.elements) < 3:
        return None
    record, _, offset = tag.elements[:3]
    name = record.elements[0] if isinstance(record, MDNode) and record.elements else None
    is_string = isinstance(name, MDString) and name.text.startswith(_STRING_TYPE)
    return offset.value if is_string and isinstance(offset, ConstantInt) else None
