"""Bitcode, which pyopt reads and writes only by way of LLVM and its text."""

from __future__ import annotations

from pyopt.ir import Module
from pyopt.llvm.options import DEFAULT_OPTIONS, LLVMOptions
from pyopt.text.files import MAX_FILE_SIZE, Encoding, decode_file

# Plain bitcode, and bitcode in the wrapper that Darwin uses.
_MAGIC_NUMBERS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def is_bitcode(data: bytes) -> bool:
    return data.startswith(_MAGIC_NUMBERS)


def decode_input(
    data: bytes, name: str, options: LLVMOptions = DEFAULT_OPTIONS
) -> tuple[str, Encoding]:
    """The text of a file that holds text or bitcode, and how to save text in its place."""
    if not is_bitcode(data) or len(data) > MAX_FILE_SIZE:
        return decode_file(data, name)
    from pyopt.llvm.toolchain import Toolchain

    return Toolchain(options).disassemble(data, name), Encoding()


def to_bitcode(module: Module, text: str, options: LLVMOptions) -> bytes:
    """The bitcode of a module that prints as `text`."""
    from pyopt.llvm.toolchain import Toolchain

    return Toolchain(options).assemble(module, text)
