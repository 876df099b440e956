"""Type-based alias analysis: the access tags of `!tbaa`, and the type nodes that they lead to.

    !0 = !{!"root"}
    !1 = !{!"int", !0, i64 0}                    a scalar type and its parent
    !2 = !{!"pair", !1, i64 0, !1, i64 4}        a struct type, with each field's type and offset
    !3 = !{!2, !1, i64 4}                        a tag: base type, accessed type, offset

The invariant is that going down the fields of the base type, by the offset, reaches the accessed
type with no offset left. In the newer format, a type is its parent, its size and its name, and each
field and tag has a size too.
"""

from __future__ import annotations

from pyopt.ir import ConstantInt, MDNode, MDString
from pyopt.verify.errors import invalid, require
from pyopt.verify.metadata import are_integers, element, is_same_metadata

Fields = list[tuple[MDNode, ConstantInt]]


class TBAAChecker:
    """Checks access tags, and remembers the type nodes that many of them share."""

    def __init__(self) -> None:
        self._scalars: set[MDNode] = set()
        self._fields: dict[tuple[MDNode, bool], Fields] = {}

    def check_tag(self, tag: MDNode) -> None:
        items = tag.elements
        if len(items) < 3 or not isinstance(items[0], MDNode):
            # In the oldest format the tag is the scalar type itself. LLVM still reads it.
            scalar = MDNode(items[:2]) if len(items) == 3 else tag
            require(self._is_scalar(scalar), "'!tbaa' must be an access tag or a scalar type")
            return
        base, accessed, offset = items[:3]
        if not isinstance(accessed, MDNode) or not isinstance(offset, ConstantInt):
            raise invalid("a '!tbaa' tag must hold a base type, an accessed type and an offset")
        has_sizes = len(accessed.elements) >= 3 and isinstance(accessed.elements[0], MDNode)
        length = 4 if has_sizes else 3
        is_complete = len(items) in (length, length + 1) and are_integers(items[3:])
        require(is_complete, f"this '!tbaa' tag must have {length} items, and perhaps a flag")
        for flag in items[length:]:
            is_flag = isinstance(flag, ConstantInt) and flag.value in (0, 1)
            require(is_flag, "the flag of a '!tbaa' tag must be 0 or 1")
        require(
            has_sizes or self._is_scalar(accessed), "the accessed type of '!tbaa' must be a scalar"
        )
        assert isinstance(base, MDNode)
        self._check_path(base, accessed, offset, has_sizes)

    def _check_path(
        self, type: MDNode, accessed: MDNode, start: ConstantInt, has_sizes: bool
    ) -> None:
        offset, seen = start.value, set()
        while type not in seen and len(type.elements) >= 2:
            seen.add(type)
            if is_same_metadata(type, accessed):
                require(offset == 0, "the offset of a '!tbaa' tag falls inside a scalar")
                return
            fields = self._fields_of(type, has_sizes)
            if not fields:
                require(offset == 0, "the offset of a '!tbaa' tag falls inside a scalar")
                parent = type.elements[0 if has_sizes else 1]
                type = parent if isinstance(parent, MDNode) else type
                continue
            require(fields[0][1].type is start.type, "the offsets of '!tbaa' must have one type")
            before = [field for field in fields if field[1].value <= offset]
            if not before:
                break
            type, field_offset = before[-1]
            offset -= field_offset.value
        raise invalid("the base type of this '!tbaa' tag does not have the accessed type there")

    def _is_scalar(self, type: MDNode) -> bool:
        """Whether this is a name and a parent, and so is each ancestor below the root."""
        chain: set[MDNode] = set()
        while type not in self._scalars and (not chain or len(type.elements) >= 2):
            parent, offset = element(type, 1), element(type, 2)
            has_no_offset = offset is None or (isinstance(offset, ConstantInt) and offset.is_zero)
            is_named = isinstance(element(type, 0), MDString) and len(type.elements) <= 3
            if type in chain or not (is_named and has_no_offset and isinstance(parent, MDNode)):
                return False
            chain.add(type)
            type = parent
        self._scalars |= chain
        return True

    def _fields_of(self, type: MDNode, has_sizes: bool) -> Fields:
        if (type, has_sizes) not in self._fields:
            self._fields[type, has_sizes] = _read_fields(type, has_sizes)
        return self._fields[type, has_sizes]


def _read_fields(type: MDNode, has_sizes: bool) -> Fields:
    items = type.elements
    if len(items) == 2:
        return []
    first, step = (3, 3) if has_sizes else (1, 2)
    has_head = isinstance(items[1], ConstantInt) if has_sizes else isinstance(items[0], MDString)
    require(has_head and (len(items) - first) % step == 0, "a type of '!tbaa' is malformed")
    fields: Fields = []
    for at in range(first, len(items), step):
        member, offset = items[at], items[at + 1]
        if not isinstance(member, MDNode) or not isinstance(offset, ConstantInt):
            raise invalid("a field in a type of '!tbaa' must be a type and an offset")
        require(
            are_integers(items[at + 2 : at + step]), "a field in a type of '!tbaa' needs a size"
        )
        if fields:
            previous = fields[-1][1]
            is_ordered = previous.type is offset.type and previous.value <= offset.value
            require(is_ordered, "the offsets in a type of '!tbaa' must rise, and have one type")
        fields.append((member, offset))
    return fields
