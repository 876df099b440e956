"""What the user has said about how to run LLVM."""

import os
from typing import NamedTuple


class LLVMOptions(NamedTuple):
    """`program` is the `opt` to use, or None to look for one. `flags` go to each run of passes."""

    program: str | None = None
    flags: tuple[str, ...] = ()
    # Shared libraries that define passes.
    libraries: tuple[str, ...] = ()
    # Flags such as -mtriple, with which `opt` edits a module as it reads it. They are given once.
    input_flags: tuple[str, ...] = ()


DEFAULT_OPTIONS = LLVMOptions()


def is_shared_library(path: str) -> bool:
    """Whether a plugin is machine code for LLVM, and not Python's source text."""
    if not os.path.isfile(path) or path.endswith(".py") or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return b"\0" in file.read(64)
