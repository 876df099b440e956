"""The regular expressions that pick passes for remarks: Python's, plus the classes of POSIX."""

import re
from functools import cache

from pyopt.diagnostics import PyoptError

_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Raises PyoptError for a pattern that is not a regular expression."""
    try:
        return re.compile(re.sub(r"\[:(\w+):\]", _ranges_of_class, pattern))
    except (re.error, OverflowError) as error:
        raise PyoptError(f"bad regular expression '{pattern}' for remarks: {error}") from None


def _ranges_of_class(match: re.Match[str]) -> str:
    if match[1] not in _POSIX_CLASSES:
        raise re.error(f"there is no class '{match[0]}'")
    return _POSIX_CLASSES[match[1]]
