"""After `-i` has replaced undefs in a test, its CHECK lines may still expect them."""

from __future__ import annotations

import re

from pyopt.cli.driver.pieces import lines_of
from pyopt.diagnostics import Diagnostic, Location

_PREFIX_OPTION = re.compile(r"""-check-prefix(?:es)?[= ]\s*['"]?([\w,-]+)""")
_SUFFIX = r"(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{[\w, ]+\})?:"
# A substitution can hide a prefix from the RUN lines, so one in capitals counts too.
_LIKELY_DIRECTIVE = r";[ \t]*+[A-Z][A-Z\d_-]*+(?:\{[\w, ]+\})?:"
_NOT_A_CHECK = re.compile(
    r"[; \t]*+(?:RUN|COM|NOTE|TODO|FIXME|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|REDEFINE):"
)
_UNDEF = re.compile(r"(?<![%@!\w.$-])undef(?![\w-]|[.$]\w)")


def check_prefixes(text: str) -> list[str]:
    """The prefixes that FileCheck's flags in `text` name."""
    return [each for found in _PREFIX_OPTION.findall(text) for each in found.split(",") if each]


def stale_check_warning(text: str, name: str) -> Diagnostic | None:
    """One warning that lists the FileCheck directives of `text` that mention undef."""
    prefixes = "|".join(map(re.escape, sorted({"CHECK", *check_prefixes(text)})))
    directive = re.compile(rf"{_LIKELY_DIRECTIVE}|(?<![\w-])(?:{prefixes}){_SUFFIX}")
    places = []
    for number, line in enumerate(lines_of(text), 1):
        comment = line.find(";") if "undef" in line else -1
        if comment < 0 or _NOT_A_CHECK.match(line, comment):
            continue
        check = directive.search(line, comment)
        if check and (word := _UNDEF.search(line, check.end())):
            places.append(Location(name, number, word.start() + 1, line.rstrip("\r\n")))
    if not places:
        return None
    lines = ", ".join(str(place.line) for place in places)
    which = f"lines {lines}" if len(places) > 1 else f"line {lines}"
    return Diagnostic("warning", f"CHECK lines still mention undef: {which}", places[0])
