"""From a location or a variable to the subprogram that it belongs to, without building nodes."""

from __future__ import annotations

from pyopt.ir import MDNode, Module
from pyopt.ir.metadata import Item, NodeOutline
from pyopt.verify.errors import broken_debug_info

LEXICAL_BLOCKS = ("DILexicalBlock", "DILexicalBlockFile")
_NOT_LOCAL = "the scope here is not a subprogram, or a block in one"


class Scopes:
    """Follows `scope` and `inlinedAt` links, and remembers where each chain ends."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._subprograms: dict[MDNode, MDNode] = {}
        self._owners: dict[MDNode, MDNode] = {}

    def outline(self, node: MDNode) -> NodeOutline:
        if node._load is not None and node._module is self._module:
            assert self._module._source is not None
            found = self._module._source.outline(node)
            if found is not None:
                return found
        scope, inlined_at = node.node_field("scope"), node.node_field("inlinedAt")
        return NodeOutline(node.kind, node.is_distinct, scope, inlined_at)

    def owner_of(self, location: MDNode) -> MDNode:
        """The subprogram of the function that the code at this location was inlined into."""
        owners = self._owners
        chain: dict[MDNode, None] = {}
        owner = owners.get(location)
        while owner is None:
            kind, _, scope, inlined_at = self.outline(location)
            if kind != "DILocation":
                raise broken_debug_info(
                    f"a location must be a '!DILocation', not {kind_of(location)}"
                )
            if location in chain:
                raise broken_debug_info("this location is inlined at itself")
            chain[location] = None
            if inlined_at is None:
                owner = self.subprogram_of(scope)
            else:
                location, owner = inlined_at, owners.get(inlined_at)
        for each in chain:
            owners[each] = owner
        return owner

    def subprogram_of(self, scope: MDNode | None) -> MDNode:
        """The subprogram that is, or encloses, a local scope."""
        chain: dict[MDNode, None] = {}
        while scope not in self._subprograms:
            if scope is None or scope in chain:
                raise broken_debug_info(_NOT_LOCAL)
            outline = self.outline(scope)
            if outline.kind == "DISubprogram":
                self._subprograms[scope] = scope
            elif outline.kind in LEXICAL_BLOCKS:
                chain[scope] = None
                scope = outline.scope
            else:
                raise broken_debug_info(_NOT_LOCAL)
        subprogram = self._subprograms[scope]
        self._subprograms.update(dict.fromkeys(chain, subprogram))
        return subprogram

    def subprogram_around(self, node: MDNode) -> MDNode:
        """The subprogram in whose source a location, a variable or a label stands."""
        return self.subprogram_of(self.outline(node).scope)


def kind_of(item: Item) -> str:
    """What an item is, for a message."""
    if isinstance(item, MDNode):
        return f"a '!{item.kind}'" if item.kind else "a tuple"
    return "null" if item is None else "a constant or a string"
