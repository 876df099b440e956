"""Bytes to a module and back: encodings, and files that are not IR at all."""

import codecs
import re

from pyopt.diagnostics import Location, PyoptError
from pyopt.ir.module import Module
from pyopt.text.printer.module import print_module
from pyopt.text.reader.module import read_module

MAX_FILE_SIZE = 1 << 30

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# A sign of another kind of file, what that is, and how to get IR from it.
_OTHER_KINDS = (
    (r"\A(?:\x7fELF|MZ|!<arch>)", "machine code", "compile the source with 'clang -S -emit-llvm'"),
    (
        r'^\s*(?:module\b[^\n"]*\{|module attributes|'
        r'(?:func|llvm|gpu)\.(?:func|module)\b|"\w+\.\w+"\()',
        "MLIR",
        "lower it to the LLVM dialect, then run 'mlir-translate --mlir-to-llvmir'",
    ),
    (r"^\s*(?:pub )?fn \w+|^use \w+::", "Rust source", "run 'rustc --emit=llvm-ir'"),
    (
        r"^\s*#\s*(?:include|define|pragma)\b|"
        r"^(?:static |extern )?(?:int|void|double|float|char)\b.*[(;]",
        "C or C++ source",
        "run 'clang -S -emit-llvm'",
    ),
)


class Encoding:
    """How a file was saved, so that it can be saved the same way again."""

    def __init__(self, mark: bytes = b"", codec: str = "utf-8") -> None:
        self.mark, self.codec = mark, codec

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec, "surrogateescape")


def decode_file(data: bytes, name: str) -> tuple[str, Encoding]:
    start = Location(name, 1, 1)
    if len(data) > MAX_FILE_SIZE:
        raise PyoptError(f"a file may have at most {MAX_FILE_SIZE} bytes", start)
    encoding = next((Encoding(*pair) for pair in _MARKS if data.startswith(pair[0])), Encoding())
    try:
        # LLVM takes any bytes in comments and strings, so UTF-8 is never decoded strictly.
        errors = "surrogateescape" if encoding.codec == "utf-8" else "strict"
        text = data[len(encoding.mark) :].decode(encoding.codec, errors)
    except UnicodeDecodeError as error:
        raise PyoptError(
            f"this file is not valid {encoding.codec}: {error.reason}", start
        ) from None
    return text, encoding


def read_text(text: str, name: str, first_line: int = 1) -> Module:
    try:
        return read_module(text, name, first_line)
    except PyoptError as error:
        head = text[:20_000]
        is_ir = re.search(r"^[ \t]*(?:define|declare|target) ", head, re.MULTILINE)
        for sign, kind, advice in () if is_ir else _OTHER_KINDS:
            if re.search(sign, head, re.MULTILINE):
                message = f"this seems to be {kind}, not LLVM IR; {advice}"
                raise PyoptError(message, error.diagnostic.location) from None
        raise


def to_text(module: Module, *, preserve: bool = False, reprint: bool = False) -> str:
    """The module's text: as `str(module)`, or as `-preserve-text` or `-reprint` give it."""
    if preserve and not reprint:
        from pyopt.text.preserve.module import print_preserving

        return print_preserving(module)
    return print_module(module, reprint)
