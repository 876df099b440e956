"""The metadata of copied code: what belongs to one copy is copied with it, and the rest is shared.

Each copy gets its own scopes, variables, locations, loop IDs, access groups, noalias scopes and
assignment IDs. Types, files, the unit and the subprograms of inlined callees are shared.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyopt.ir.metadata import AttachmentList, Item, MDNode

_BOUNDS = ("count", "lowerBound", "upperBound", "stride")
# The fields through which a node can belong to a function. A type does so only when it is a
# variable-length array, whose bound is a local variable.
_OWNING_FIELDS = {
    "DILocation": ("scope", "inlinedAt"),
    "DILexicalBlock": ("scope",),
    "DILexicalBlockFile": ("scope",),
    "DICommonBlock": ("scope",),
    "DILabel": ("scope",),
    "DIImportedEntity": ("scope",),
    "DILocalVariable": ("scope", "type"),
    "DIDerivedType": ("baseType",),
    "DISubrange": _BOUNDS,
    "DIGenericSubrange": _BOUNDS,
}
_RETAINED_LOCALS = ("DILocalVariable", "DILabel", "DIImportedEntity")
_DEBUG_ROLES = ("dbg", "variable", "label")
_IDENTITY_ROLES = ("llvm.loop", "llvm.access.group", "llvm.mem.parallel_loop_access")
_SCOPE_ROLES = ("alias.scope", "noalias")
_ASSIGNMENT_ROLES = ("DIAssignID", "id")


class MetadataCopier:
    """Maps the metadata of a body to that of one copy of it. No debug scope changes here."""

    # False when the copy goes into a function without debug info.
    keeps_debug_info = True
    # The location of copied instructions that have none.
    default_location: MDNode | None = None

    def __init__(self) -> None:
        self._copies: dict[MDNode, MDNode] = {}

    def attachments(self, attachments: AttachmentList) -> AttachmentList:
        """The copy of an instruction's or a debug record's attachments."""
        copied = []
        for role, node in attachments:
            if role in _DEBUG_ROLES or role in _ASSIGNMENT_ROLES:
                if not self.keeps_debug_info:
                    continue
                node = self.node(node)
            elif role in _IDENTITY_ROLES:
                node = self.node(node)
            elif role in _SCOPE_ROLES:
                node = self.alias_scopes(node)
            copied.append((role, node))
        return tuple(copied)

    def node(self, node: MDNode) -> MDNode:
        """The copy of a debug node or a loop ID, or the node itself if it can be shared."""
        return self._copies.get(node) or self._copy(node, self._is_own)

    def alias_scopes(self, scopes: MDNode) -> MDNode:
        """A list of new scopes in new domains: the old promises were about one call alone."""
        if scopes not in self._copies:
            self._copy(scopes, lambda node: True, are_distinct=True)
        return self._copies[scopes]

    def _is_own(self, node: MDNode) -> bool:
        """Whether a node is copied whatever it refers to."""
        kind = node.kind
        return kind == "DIAssignID" or (not kind and (node.is_distinct or node in node.elements))

    def _followed(self, node: MDNode) -> Iterable[Item]:
        kind, fields = node.kind, node.fields
        if not kind:
            return node.elements
        if kind == "DICompositeType" and fields.get("tag") == "DW_TAG_array_type":
            return fields.get("baseType"), fields.get("elements")
        return [fields.get(name) for name in _OWNING_FIELDS.get(kind, ())]

    def _copy(
        self, root: MDNode, is_own: Callable[[MDNode], bool], are_distinct: bool = False
    ) -> MDNode:
        """Copy each node under `root` that leads to a copied one. Chains and cycles are fine."""
        copies = self._copies
        referrers: dict[MDNode, list[MDNode]] = {root: []}
        pending, changed = [root], []
        while pending:
            node = pending.pop()
            if is_own(node):
                changed.append(node)
            for item in self._followed(node):
                if not isinstance(item, MDNode):
                    continue
                if item in copies:
                    if copies[item] is not item:
                        changed.append(node)
                elif item in referrers:
                    referrers[item].append(node)
                else:
                    referrers[item] = [node]
                    pending.append(item)
        made = []
        while changed:
            node = changed.pop()
            if node not in copies:
                distinct = node.is_distinct or (are_distinct and node is not root)
                copies[node] = MDNode(kind=node.kind, distinct=distinct)
                made.append(node)
                changed += referrers[node]
        for node in made:
            copy = copies[node]
            copy._fill(node.kind, copy.is_distinct, self._elements(node), self._fields(node))
        for node in referrers:
            copies.setdefault(node, node)
        return copies[root]

    def _item(self, item: Item) -> Item:
        return self._copies.get(item, item) if isinstance(item, MDNode) else item

    def _elements(self, node: MDNode) -> tuple[Item, ...]:
        elements = node.elements
        if not self.keeps_debug_info:
            elements = tuple(e for e in elements if getattr(e, "kind", "") != "DILocation")
        return tuple(map(self._item, elements))

    def _fields(self, node: MDNode) -> dict[str, Item]:
        return {name: self._item(item) for name, item in node.fields.items()}


class NewSubprogram(MetadataCopier):
    """For a body that becomes a function of its own, described by `subprogram`."""

    def __init__(self, original: MDNode, changes: dict[str, Item]) -> None:
        super().__init__()
        fields = {**original.fields, **changes}
        self.subprogram = MDNode(kind=original.kind, fields=fields, distinct=True)
        self._copies[original] = self.subprogram
        retained = original.node_field("retainedNodes")
        if retained is not None and retained.elements:
            nodes = [each for each in retained.elements if isinstance(each, MDNode)]
            own = [self.node(each) for each in nodes if each.kind in _RETAINED_LOCALS]
            self.subprogram.set_field("retainedNodes", MDNode(own))


class InlinedAt(MetadataCopier):
    """For a body that replaces a call at `location`; None drops the body's debug info."""

    def __init__(self, location: MDNode | None, callee_has_debug_info: bool) -> None:
        super().__init__()
        self.keeps_debug_info = location is not None
        self._site: MDNode | None = None
        if location is not None:
            # Distinct, to tell two calls on one line apart.
            fields = {k: v for k, v in location.fields.items() if not k.startswith("atom")}
            self._site = MDNode(kind="DILocation", fields=fields, distinct=True)
            self.default_location = None if callee_has_debug_info else location

    def _is_own(self, node: MDNode) -> bool:
        return node.kind == "DILocation" or super()._is_own(node)

    def _followed(self, node: MDNode) -> Iterable[Item]:
        return (node.fields.get("inlinedAt"),) if node.kind else node.elements

    def _fields(self, node: MDNode) -> dict[str, Item]:
        fields = super()._fields(node)
        if node.kind == "DILocation" and fields.get("inlinedAt") is None:
            fields["inlinedAt"] = self._site
        return fields
