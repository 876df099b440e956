"""Recognizes a file that a newer LLVM wrote, which may have syntax or rules that pyopt lacks."""

from __future__ import annotations

import re

from pyopt.diagnostics import Diagnostic

NEWEST_LLVM = 23

# As in `!llvm.ident` and in the producer of a compile unit.
_LLVM_VERSION = r'"[^"\n]{0,80}\b(?:clang|flang|LLVM) version (\d{1,4})\.'
_RUST_PRERELEASE = r"\brustc version \d[\d.]{0,20}-(?:nightly|beta|dev)"


def with_version_note(error: Diagnostic, text: str) -> Diagnostic:
    """An error in `text`, with a note if the compiler that wrote the text may be newer."""
    newest = max(map(int, re.findall(_LLVM_VERSION, text)), default=0)
    if newest > NEWEST_LLVM:
        writer = f"LLVM {newest}"
    elif re.search(_RUST_PRERELEASE, text):
        writer = "a prerelease of rustc"
    else:
        return error
    message = (
        f"this file was written by {writer}, so this may be the syntax of a newer LLVM; "
        f"pyopt reads LLVM 15 to {NEWEST_LLVM}"
    )
    return error._replace(notes=(*error.notes, Diagnostic("note", message, error.location)))
