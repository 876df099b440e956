"""Type-based alias analysis: what the `!tbaa` metadata of C and C++ says about two accesses.

The types of accesses form a tree, with `char` near the root. Two accesses may touch the same bytes
only if the type of one is an ancestor of that of the other. Paths through structs are not compared.
"""

from __future__ import annotations

from pyopt.ir import Instruction, MDNode, MDString


def access_type(access: Instruction) -> MDNode | None:
    """The scalar type in the `!tbaa` tag of a load or store, if it has one in the usual format."""
    tag = access.metadata.get("tbaa")
    type = tag.elements[1] if tag is not None and len(tag.elements) >= 3 else None
    return type if isinstance(type, MDNode) and _is_named(type) else None


def types_may_alias(first: MDNode | None, second: MDNode | None) -> bool:
    """For two results of `access_type`. Types from different trees tell nothing."""
    if first is None or second is None:
        return True
    ours, theirs = _path_to_root(first), _path_to_root(second)
    return first in theirs or second in ours or ours[-1] is not theirs[-1]


def _is_named(type: MDNode) -> bool:
    return bool(type.elements) and isinstance(type.elements[0], MDString)


def _path_to_root(type: MDNode) -> list[MDNode]:
    path = [type]
    while len(path[-1].elements) > 1:
        parent = path[-1].elements[1]
        if not isinstance(parent, MDNode) or parent in path:
            break
        path.append(parent)
    return path
