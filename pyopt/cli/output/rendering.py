"""Diagnostics, IR and diffs as text, coloured on a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pyopt.diagnostics import Diagnostic, Location

# A piece of text and its rich style. The text is never read as markup.
Styled = tuple[str, str]

_STYLES = {"error": "bold red", "warning": "bold magenta", "remark": "bold blue", "note": "bold"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_NAME_STYLES = {"%": "cyan", "@": "yellow"}
# The most characters of a source line that a diagnostic quotes.
_WINDOW = 160


def paint(pieces: Iterable[Styled], colour: bool) -> str:
    if not colour:
        return "".join(text for text, _ in pieces)
    from rich.style import Style

    return "".join(Style.parse(style).render(text) if style else text for text, style in pieces)


def render(diagnostic: Diagnostic, colour: bool) -> str:
    pieces: list[Styled] = []
    for severity, message, location, _ in (diagnostic, *diagnostic.notes):
        pieces += [
            (printable(f"{location or 'pyopt'}: "), "bold"),
            (f"{severity}: ", _STYLES[severity]),
            ("\n".join(map(printable, message.split("\n"))), "bold"),
            ("\n", ""),
        ]
        if location is not None and location.source_line is not None:
            line, margin = _excerpt(location)
            pieces += [(f"{line}\n{margin}", ""), ("^", "bold green"), ("\n", "")]
    return paint(pieces, colour)


def heading(text: str, colour: bool) -> str:
    return paint([(printable(text), "bold magenta")], colour) + "\n"


def highlight(text: str, colour: bool) -> str:
    """Lines of IR or about IR, with the names of values picked out."""
    text = "\n".join(map(printable, text.split("\n")))
    if not colour:
        return text
    parts = re.split(r'([%@](?:[-\w$.]+|"[^"\n]*"))', text)
    pieces = [(parts[0], "")]
    for name, following in zip(parts[1::2], parts[2::2], strict=True):
        pieces += [(name, _NAME_STYLES[name[0]]), (following, "")]
    return paint(pieces, colour)


def paint_diff(lines: Iterable[str], colour: bool) -> str:
    """Colour a diff by the mark that starts each line. The lines come without their line ends."""
    pieces: list[Styled] = []
    for line in lines:
        pieces += [(printable(line), _DIFF_STYLES.get(line[:1], "")), ("\n", "")]
    return paint(pieces, colour)


def printable(text: str) -> str:
    """The text without anything that a terminal would take for a command."""
    if text.isprintable():
        return text
    try:
        # Outside a UTF-8 locale, a name from the command line arrives as escaped bytes.
        text = text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        text = text.encode("utf-8", "replace").decode()
    return "".join(each if each.isprintable() or each == "\t" else "?" for each in text)


def _excerpt(location: Location) -> tuple[str, str]:
    """The part of the line around the column, and the white space that leads up to the caret."""
    line, column = location.source_line or "", max(location.column - 1, 0)
    start = max(0, min(column - _WINDOW // 2, len(line) - _WINDOW))
    before, after = printable(line[start:column]), printable(line[column : start + _WINDOW])
    if start > 0:
        before = "..." + before
    if len(line) > start + _WINDOW:
        after += "..."
    return before + after, "".join(map(_blank_as_wide_as, before))


def _blank_as_wide_as(character: str) -> str:
    import unicodedata

    if character == "\t":
        return "\t"
    return "  " if unicodedata.east_asian_width(character) in ("W", "F") else " "
