"""Metadata: strings, tuples, specialized debug nodes, and attachments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeAlias

from pyopt.diagnostics import IRError, Location
from pyopt.ir.constants import Constant, Poison
from pyopt.ir.types import METADATA
from pyopt.ir.values import User, Value

if TYPE_CHECKING:
    from pyopt.ir.module import Module


class Symbol(str):
    """A bare word in a debug node: `DW_TAG_member`, `true`, or `DIFlagA | DIFlagB`."""

    __slots__ = ()


class MDString(Constant):
    """`!"text"`. Interned."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        return cls._intern(METADATA, text=text)


# None is `null`, a plain `str` is quoted, and a tuple is a braced list.
Item: TypeAlias = "Value | int | str | tuple[Item, ...] | None"


def _accepted(elements: Iterable[Item], kind: str) -> tuple[Item, ...]:
    """The elements for a node. In a tuple, a `str` becomes an `MDString`."""
    if kind:
        return tuple(elements)
    items = tuple([MDString(item) if isinstance(item, str) else item for item in elements])
    for item in items:
        if item is not None and not isinstance(item, Constant | MDNode):
            raise IRError(f"a tuple holds nodes, strings, constants and None, not {item!r}")
    return items


class MDNode(User):
    """A tuple `!{...}` (with an empty `kind`), or a specialized node such as `!DILocation(...)`.

    `elements` are the positional items and `fields` the named ones. A node read from a file is
    built when first looked at. A new node gets its number when the module is printed.
    """

    __slots__ = (
        *("_distinct", "_elements", "_fields", "_kind", "_load", "_module"),
        "_number",
    )
    _is_weak = True
    # None for a new node, and INLINE for one written in place.
    _number: int | None
    _load: Callable[[MDNode], None] | None
    _module: Module | None

    INLINE = -1

    def __init__(
        self,
        elements: Iterable[Item] = (),
        *,
        kind: str = "",
        fields: Mapping[str, Item] | None = None,
        distinct: bool = False,
    ) -> None:
        self._type, self._load, self._module = METADATA, None, None
        self._number = MDNode.INLINE if kind == "DIExpression" and not distinct else None
        self._fill(kind, distinct, _accepted(elements, kind), dict(fields or {}))

    def _fill(
        self, kind: str, distinct: bool, elements: tuple[Item, ...], fields: dict[str, Item]
    ) -> None:
        self._kind, self._distinct, self._elements, self._fields = kind, distinct, elements, fields
        self._load, self._users, self._operands = None, [], self._symbolic_items()
        for constant in self._operands:
            constant._add_use(self)

    def _symbolic_items(self) -> list[Value]:
        items = (*self._elements, *self._fields.values())
        return [item for item in items if isinstance(item, Constant) and not item.is_literal]

    def _built(self) -> Self:
        if self._load is not None:
            self._load(self)
        return self

    @property
    def kind(self) -> str:
        return self._built()._kind

    @property
    def is_distinct(self) -> bool:
        return self._built()._distinct

    @property
    def is_numbered(self) -> bool:
        """Whether this was read from a `!N = ...` statement."""
        return self._number is not None and self._number != MDNode.INLINE

    @property
    def elements(self) -> tuple[Item, ...]:
        return self._built()._elements

    @elements.setter
    def elements(self, elements: Iterable[Item]) -> None:
        self._elements = _accepted(elements, self.kind)
        self._assign(self._symbolic_items())

    @property
    def fields(self) -> Mapping[str, Item]:
        return MappingProxyType(self._built()._fields)

    def set_field(self, name: str, item: Item) -> None:
        self._built()._fields[name] = item
        self._assign(self._symbolic_items())

    def node_field(self, name: str) -> MDNode | None:
        """A field, if it is there and is a node."""
        item = self._built()._fields.get(name)
        return item if isinstance(item, MDNode) else None

    @property
    def operands(self) -> tuple[Value, ...]:
        """The nodes, strings and constants that this node refers to."""
        items = [*self.elements, *self._fields.values()]
        flat = (each for item in items for each in (item if isinstance(item, tuple) else (item,)))
        return tuple(item for item in flat if isinstance(item, Value))

    @property
    def users(self) -> list[User]:
        """Always empty: uses of metadata are not tracked."""
        return []

    def replace_all_uses_with(self, other: Value) -> None:
        raise IRError("uses of metadata are not tracked; edit the node instead")

    def _add_use(self, user: User) -> None:
        pass

    def _drop_use(self, user: User) -> None:
        pass

    def _touch(self) -> None:
        if self._module is not None:
            self._module._touch()
            self._module._edited_nodes[self] = None

    def _substitute(self, old: Value, new: Value | None) -> None:
        self._fields = {key: new if item is old else item for key, item in self._fields.items()}
        self.elements = (new if item is old else item for item in self._elements)

    def _forget(self, value: Value) -> None:
        self._substitute(value, None)


class NodeOutline(NamedTuple):
    """Enough of a debug node to follow it to its function. The reader can tell it from the text."""

    kind: str
    is_distinct: bool
    scope: MDNode | None = None
    inlined_at: MDNode | None = None


class ValueAsMetadata(User):
    """A call argument `metadata i32 %x`, or `metadata !DIArgList(...)` when `is_list`."""

    __slots__ = ("is_list",)
    _is_weak = True

    def __init__(self, values: Iterable[Value], is_list: bool = False) -> None:
        self._type, self._users, self._operands = METADATA, [], list(values)
        self.is_list = is_list

    def _add_use(self, user: User) -> None:
        if not self._users:
            for operand in self._operands:
                operand._add_use(self)
        super()._add_use(user)

    def _drop_use(self, user: User) -> None:
        super()._drop_use(user)
        if not self._users:
            for operand in self._operands:
                operand._drop_use(self)

    def _touch(self) -> None:
        self._touch_users()

    def _forget(self, value: Value) -> None:
        self._substitute(value, Poison(value.type))


AttachmentList: TypeAlias = "tuple[tuple[str, MDNode], ...]"


class _HasAttachments(Protocol):
    """An instruction or global, as `Attachments` needs it."""

    _attachments: AttachmentList

    def _touch(self) -> None: ...


class Attachments(MutableMapping[str, MDNode]):
    """The `!kind !node` pairs of an instruction or global, by kind."""

    __slots__ = ("_owner",)

    def __init__(self, owner: _HasAttachments) -> None:
        self._owner = owner

    def __getitem__(self, kind: str) -> MDNode:
        node = self.get(kind)
        if node is None:
            raise KeyError(kind)
        return node

    if not TYPE_CHECKING:
        # The inherited ones raise and catch a KeyError for what is absent, as most is.
        def get(self, key, default=None):
            for attached, node in self._owner._attachments:
                if attached == key:
                    return node
            return default

        def __contains__(self, kind):
            return self.get(kind) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(dict(self._owner._attachments))

    def __len__(self) -> int:
        return len(dict(self._owner._attachments))

    def __setitem__(self, kind: str, node: MDNode) -> None:
        if not isinstance(node, MDNode):
            raise IRError(f"only an MDNode can be attached as '!{kind}'")
        old = self._owner._attachments
        if kind in self:
            self._set(tuple((k, node if k == kind else n) for k, n in old))
        else:
            self._set(((kind, node), *old) if kind == "dbg" else (*old, (kind, node)))

    def __delitem__(self, kind: str) -> None:
        if kind not in self:
            raise KeyError(kind)
        self._set(tuple(pair for pair in self._owner._attachments if pair[0] != kind))

    def __repr__(self) -> str:
        return repr(dict(self))

    def pairs(self) -> AttachmentList:
        """Every attachment. On a global, one kind such as `!type` may appear more than once."""
        return self._owner._attachments

    def add(self, kind: str, node: MDNode) -> None:
        """Attach `node` to a global and keep any others of this kind."""
        self._set((*self._owner._attachments, (kind, node)))

    def _set(self, attachments: AttachmentList) -> None:
        if attachments != self._owner._attachments:
            self._owner._attachments = attachments
            self._owner._touch()


def source_location(node: MDNode | None) -> Location | None:
    """Where in the user's source a `DILocation`, variable or subprogram is, if it has a line."""
    if node is None:
        return None
    line, column = node.fields.get("line"), node.fields.get("column")
    scope: MDNode | None = node
    seen = set()
    while scope is not None and scope.kind != "DIFile" and scope not in seen:
        seen.add(scope)
        scope = scope.node_field("file") or scope.node_field("scope")
    file = scope.fields.get("filename") if scope else None
    if not isinstance(file, str) or not isinstance(line, int) or not line:
        return None
    return Location(file, line, column if isinstance(column, int) else 0)
