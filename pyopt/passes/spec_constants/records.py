"""What the runtime is told about each constant, and the named metadata that holds it.

The runtime lays the constants end to end in one block of memory, each as long as its descriptors
reach. The defaults, also end to end, are that block's first content. So the two must agree.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import I8, I32, ArrayType, Constant, ConstantInt, MDNode, MDString, Module, zero
from pyopt.ir.data_layout import DataLayout, data_layout

DESCRIPTORS = "sycl.specialization-constants"
DEFAULTS = "sycl.specialization-constants-default-values"
DEFAULTS_MARKER = "sycl.specialization-constants-default-values-module"
PADDING_ID = 0xFFFFFFFF


def runtime_layout(module: Module) -> DataLayout:
    """`sycl-post-link` does not infer a missing layout from the triple."""
    return data_layout(module, infer=False)


class Descriptor(NamedTuple):
    """The id of one scalar or run of padding, and where it lies within its constant."""

    id: int
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


class Entry(NamedTuple):
    """One constant, as the runtime is told of it."""

    symbol: str
    descriptors: tuple[Descriptor, ...]

    @property
    def size(self) -> int:
        return self.descriptors[-1].end if self.descriptors else 0

    @property
    def ids(self) -> list[int]:
        return [each.id for each in self.descriptors if each.id != PADDING_ID]

    def padded_to(self, size: int) -> Entry:
        if size <= self.size:
            return self
        padding = Descriptor(PADDING_ID, self.size, size - self.size)
        return Entry(self.symbol, (*self.descriptors, padding))


class Records:
    """The entries and the defaults that a module already lists, and those added to them."""

    def __init__(self, module: Module, layout: DataLayout) -> None:
        self._module, self._layout = module, layout
        named = module.named_metadata
        # Nodes of another form are passed over, and stay in their lists.
        self._entry_nodes = [n for n in named.get(DESCRIPTORS, ()) if _read_entry(n) is not None]
        self.entries = [entry for entry in map(_read_entry, self._entry_nodes) if entry]
        self._default_nodes: dict[Constant, MDNode] = {}
        self.defaults: list[Constant] = []
        for node in named.get(DEFAULTS, ()):
            default = node.elements[0] if len(node.elements) == 1 else None
            if isinstance(default, Constant) and layout.has_fixed_size(default.type):
                self._default_nodes[default] = node
                self.defaults.append(default)
        self._written_defaults = len(self.defaults)
        self.size = sum(entry.size for entry in self.entries)

    def add(self, entry: Entry, default: Constant) -> None:
        """Append a constant, and pad whichever of the two falls short of the other."""
        default_size = self._layout.store_size(default.type)
        self.entries.append(entry.padded_to(default_size))
        self.defaults.append(default)
        self._add_zeros(entry.size - default_size)
        self.size += self.entries[-1].size

    def skip(self, gap: int) -> None:
        """Leave room after the last constant."""
        if gap:
            self.entries[-1] = self.entries[-1].padded_to(self.entries[-1].size + gap)
            self._add_zeros(gap)
            self.size += gap

    def write(self) -> None:
        named = self._module.named_metadata
        for node, entry in zip(self._entry_nodes, self.entries, strict=False):
            if _read_entry(node) != entry:
                node.elements = _elements(entry)
        added = [MDNode(_elements(entry)) for entry in self.entries[len(self._entry_nodes) :]]
        named[DESCRIPTORS] = (*named.get(DESCRIPTORS, ()), *added)
        defaults = self.defaults[self._written_defaults :]
        nodes = [self._default_nodes.setdefault(each, MDNode([each])) for each in defaults]
        named[DEFAULTS] = (*named.get(DEFAULTS, ()), *nodes)

    def _add_zeros(self, count: int) -> None:
        if count > 0:
            self.defaults.append(zero(ArrayType(I8, count)))


def _elements(entry: Entry) -> list[Constant]:
    words = (ConstantInt(I32, word) for descriptor in entry.descriptors for word in descriptor)
    return [MDString(entry.symbol), *words]


def _read_entry(node: MDNode) -> Entry | None:
    symbol, *items = node.elements or (None,)
    words = [item.value for item in items if isinstance(item, ConstantInt) and item.type is I32]
    if not isinstance(symbol, MDString) or len(words) != len(items) or len(words) % 3:
        return None
    triples = zip(words[::3], words[1::3], words[2::3], strict=True)
    return Entry(symbol.text, tuple(Descriptor(*triple) for triple in triples))
