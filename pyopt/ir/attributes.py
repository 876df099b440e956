"""Attributes of functions, parameters, results and calls. All are immutable."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyopt.diagnostics import IRError, shorten
from pyopt.display import Printable
from pyopt.ir.types import Type


class Attribute(NamedTuple):
    """`nounwind`, `align 8`, `sret(%T)`, `memory(argmem: read)` or `"key"="value"`.

    An argument that is neither one type nor one integer is kept as normalized text.
    """

    name: str
    value: Type | int | str | None = None
    is_string: bool = False


class AttributeGroup:
    """`attributes #N = { ... }`."""

    __slots__ = ("attributes", "number")

    def __init__(self, number: int) -> None:
        self.number = number
        self.attributes: tuple[Attribute, ...] = ()


def _keyword(name: str) -> Attribute:
    if not name.isidentifier():
        examples = 'Attribute("align", 8) or Attribute("my-key", "value", is_string=True)'
        raise IRError(f"'{shorten(name)}' is not one keyword; write, for example, {examples}")
    return Attribute(name)


class AttributeSet(Printable):
    """The attributes in one position, looked up by name, through any groups."""

    __slots__ = ("_hash", "_index", "_keywords", "_text", "_written")

    def __init__(self, attributes: Iterable[Attribute | AttributeGroup | str] = ()) -> None:
        self._written = tuple([_keyword(a) if isinstance(a, str) else a for a in attributes])
        self._hash: int | None = None
        # Kept for the printer, since many calls share a set.
        self._text: str | None = None
        self._index: dict[tuple[str, bool], Attribute] | None = None
        self._keywords: set[str] | None = None

    def _by_name(self) -> dict[tuple[str, bool], Attribute]:
        if self._index is None:
            self._index = {
                (attribute.name, attribute.is_string): attribute
                for item in self._written
                for attribute in (item.attributes if isinstance(item, AttributeGroup) else (item,))
            }
        return self._index

    def __iter__(self) -> Iterator[Attribute]:
        return iter(self._by_name().values())

    def __len__(self) -> int:
        return len(self._by_name())

    def __contains__(self, name: str) -> bool:
        """Whether the keyword attribute `name` is here. For `"name"`, see `get_string`."""
        if self._keywords is None:
            self._keywords = {key for key, is_string in self._by_name() if not is_string}
        return name in self._keywords

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AttributeSet) and self._by_name() == other._by_name()

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self))
        return self._hash

    def get(self, name: str) -> Type | int | str | None:
        """The argument of the keyword attribute `name`; None if it is absent or has none."""
        found = self._by_name().get((name, False))
        return found.value if found else None

    def get_string(self, key: str) -> str | None:
        """The value of `"key"="value"`: empty for a bare `"key"`, None if absent."""
        found = (self._index or self._by_name()).get((key, True)) if self._written else None
        return str(found.value or "") if found else None

    def adding(self, *attributes: Attribute | str) -> "AttributeSet":
        """A set with these as well, in place of any of the same name."""
        added = AttributeSet(attributes)
        return AttributeSet([*self.without(*(a.name for a in added))._written, *added])

    def without(self, *names: str) -> "AttributeSet":
        """A set without the attributes of these names."""
        kept = [attribute for attribute in self if attribute.name not in names]
        return self if len(kept) == len(self) else AttributeSet(kept)


NO_ATTRIBUTES = AttributeSet()
