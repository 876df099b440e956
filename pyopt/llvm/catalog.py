"""The passes that an engine has, as its `-print-passes` lists them."""

from __future__ import annotations

from functools import cached_property

from pyopt.llvm.nesting import PIPELINE_NAMES, Level
from pyopt.llvm.pipeline_text import Element

_LEVELS = {
    "Module": Level.MODULE,
    "CGSCC": Level.CGSCC,
    "Function": Level.FUNCTION,
    "LoopNest": Level.LOOP,
    "Loop": Level.LOOP,
}


class Catalog:
    """The level and options of each pass. A name at several levels counts for the outermost."""

    def __init__(self, listing: str) -> None:
        self.levels: dict[str, Level] = {}
        # The lines of the listing, each a name with any options.
        self.entries: dict[Level, list[str]] = {level: [] for level in Level}
        self._options: dict[str, list[str]] = {}
        level, has_options = None, False
        for line in listing.splitlines():
            if not line.startswith(" "):
                # A heading, such as "Function passes with params:".
                kind, _, rest = line.partition(" ")
                level = _LEVELS.get(kind) if rest.startswith("passes") else None
                has_options = "params" in rest
            elif level is not None:
                self._add(line.strip(), level, has_options)

    def _add(self, entry: str, level: Level, has_options: bool) -> None:
        self.entries[level].append(entry)
        name = entry
        if has_options and "<" in entry:
            # In `print<stack-lifetime><may;must>`, the first brackets are part of the name.
            cut = entry.find("><") + 1 or entry.find("<")
            name = entry[:cut]
            self._options[name] = entry[cut + 1 : -1].split(";")
        self.levels.setdefault(name, level)

    def level_of(self, element: Element) -> Level | None:
        with_first_brackets = element.head.partition("><")[0].removesuffix(">") + ">"
        if with_first_brackets in self.levels:
            return self.levels[with_first_brackets]
        if element.name in ("print", "verify") and element.options:
            return None
        return self.levels.get(element.name)

    def has_option(self, name: str, option: str) -> bool:
        return option in self._options.get(name, ())

    @property
    def names(self) -> list[str]:
        """What may be written in a pipeline, with each level of a pipeline such as `default`."""
        names = [name for name in self.levels if name not in PIPELINE_NAMES]
        for name in sorted(PIPELINE_NAMES & self._options.keys()):
            names += [f"{name}<{level}>" for level in self._options[name] if level.startswith("O")]
        return names

    def name_of_class(self, class_name: str) -> str:
        """The name of a pass whose C++ class is named after it, or else the name of the class."""
        return self._by_letters.get(letters_of(class_name), class_name)

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {letters_of(name): name for name in self.levels}


def letters_of(name: str) -> str:
    """What a pass's name and its class often have in common: `early-cse`, `EarlyCSEPass`."""
    return name.removesuffix("Pass").replace("-", "").lower()
