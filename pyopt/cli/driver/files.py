"""Finding and reading the input files."""

from __future__ import annotations

import os
from collections.abc import Iterable

from pyopt.diagnostics import PyoptError
from pyopt.pipeline.files import file_error

STDIN_NAME = "<stdin>"
_SUFFIXES = (".ll", ".ir")


def expand_folders(paths: Iterable[str]) -> tuple[list[str], list[PyoptError]]:
    """The files meant by these paths, each once in a fixed order, and any unreadable folders."""
    found: dict[str, str] = {}
    problems: list[PyoptError] = []

    def complain(error: OSError) -> None:
        problems.append(file_error("cannot list this folder", error, error.filename))

    for path in paths:
        files = [path]
        if os.path.isdir(path):
            files = sorted(
                os.path.join(folder, name)
                for folder, _, names in os.walk(path, onerror=complain)
                for name in names
                if name.endswith(_SUFFIXES)
            )
        for file in files:
            found.setdefault(file if file == "-" else os.path.realpath(file), file)
    return list(found.values()), problems


def read_input(path: str, limit: int) -> bytes:
    """The bytes of a file or of stdin. Reading stops soon after there are more than `limit`."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            size = os.fstat(file.fileno()).st_size
            chunks, total = [], 0
            while total <= limit and (chunk := file.read(min(max(size + 1, 1 << 16), limit + 1))):
                chunks.append(chunk)
                total += len(chunk)
            return b"".join(chunks)
    except (OSError, ValueError) as error:
        raise file_error(
            "cannot read this file", error, STDIN_NAME if path == "-" else path
        ) from None
