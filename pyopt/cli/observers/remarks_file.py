"""`-pass-remarks-output`: remarks as the YAML stream that LLVM's remark tools read."""

from __future__ import annotations

from pyopt.cli.output.rendering import printable
from pyopt.cli.remark_patterns import compile_pattern
from pyopt.pipeline.observer import Observer, Remark


class RemarksFile(Observer):
    """Collects the remarks of the passes whose names match a pattern."""

    def __init__(self, pattern: str) -> None:
        self._pattern = compile_pattern(pattern)
        self._documents: list[str] = []

    def wants_any_remarks(self) -> bool:
        return True

    def wants_remarks(self, pass_name: str, kind: str) -> bool:
        return self._pattern.search(pass_name) is not None

    def remark(self, remark: Remark) -> None:
        place = remark.diagnostic.location
        lines = [f"--- !{remark.kind.capitalize()}", f"Pass: {_quoted(remark.pass_name)}"]
        lines.append(f"Name: {remark.name}")
        if place is not None:
            file = _quoted(place.file)
            lines.append(
                f"DebugLoc: {{ File: {file}, Line: {place.line}, Column: {place.column} }}"
            )
        function = remark.function.name if remark.function else ""
        lines.append(f"Function: {_quoted(function or '[module]')}")
        lines += ["Args:", f"  - String: {_quoted(remark.diagnostic.message)}", "...\n"]
        self._documents.append("\n".join(lines))

    def data(self) -> bytes:
        return "".join(self._documents).encode()


def _quoted(text: str) -> str:
    # LLVM's reader of remarks strips single quotes, but not double ones.
    return "'" + printable(text.replace("\n", " ")).replace("'", "''") + "'"
