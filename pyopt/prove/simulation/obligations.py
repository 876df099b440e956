"""Shows that the target is undefined only where the source is."""

from __future__ import annotations

import itertools
from functools import cached_property

from pyopt.ir import I1, GlobalVariable
from pyopt.prove.inferred import allows
from pyopt.prove.interface import may_free, value_attributes
from pyopt.prove.semantics import attributes, promises
from pyopt.prove.semantics.objects import has_plain_address
from pyopt.prove.simulation.expressions import Expression
from pyopt.prove.simulation.facts import PathFact
from pyopt.prove.simulation.memory import may_be_equal
from pyopt.prove.simulation.state import Effect, Pair, Path

_MAX_EFFECTS_TRIED = 6
# For each kind of access by the target, the kinds by the source that make it safe.
_SAFE_AFTER = {
    "write": ("write",),
    "read": ("read", "write"),
    "dereferenceable": ("read", "write", "dereferenceable"),
    "dereferenceable or null": ("read", "write", "dereferenceable", "dereferenceable or null"),
}


class Obligations:
    """Meets each obligation of the target from the facts and the effects of the source."""

    def __init__(self, pair: Pair) -> None:
        self._pair, self._oracle, self._address = pair, pair.oracle, pair.memories.address

    def discharge_plain(self, path: Path) -> bool:
        """Strike out the obligations that the source has met to the letter. Returns if all are."""
        for each in list(path.obligations):
            if each in path.effects if isinstance(each, Effect) else path.facts.shows(each):
                del path.obligations[each]
        return not path.obligations

    def discharge(self, path: Path) -> bool:
        """Strike out obligations, up to the first that cannot be shown. Returns if all are."""
        self.discharge_plain(path)
        for each in list(path.obligations):
            if isinstance(each, Effect):
                is_met = self._is_matched(path, each) or self._is_harmless(path, each)
            else:
                is_met = self._is_refinement(path, each) or self._oracle.shows(each, path.facts)
            if not is_met:
                return False
            del path.obligations[each]
        return True

    def _is_refinement(self, path: Path, goal: PathFact) -> bool:
        """Whether a value is well defined because it refines one of the source's that is."""
        if goal.kind != "defined" or goal.expression.type is I1:
            return False
        new = goal.expression
        recent = itertools.islice(reversed(path.facts), _MAX_EFFECTS_TRIED)
        alike = (
            e.expression for e in recent if e.kind == "defined" and e.expression.type is new.type
        )
        return any(self._oracle.refines(old, new, path.facts) for old in alike)

    def _is_matched(self, path: Path, new: Effect) -> bool:
        """Whether the source has accessed these bytes, and has promised as much about them."""
        if new.kind not in _SAFE_AFTER:
            return False
        address = self._address(new.expression)
        alike = [
            old
            for old in reversed(path.effects)
            if old.kind in _SAFE_AFTER[new.kind]
            and new.tags <= old.tags
            and (new.memory is None or new.memory is old.memory)
        ]
        for old in alike:
            distance = address.distance_from(self._address(old.expression))
            if distance is not None and self._is_inside(path, old, new, distance):
                is_same = not distance and self._refines(path, old, new)
                if is_same or self._is_defined(path, new.expression):
                    return True
        others = [old for old in alike if may_be_equal(address, self._address(old.expression))]
        others.sort(
            key=lambda old: path.pointers.get(self._address(old.expression)) is not new.expression
        )
        return any(
            self._refines(path, old, new) and self._is_inside(path, old, new, 0)
            for old in others[:_MAX_EFFECTS_TRIED]
        )

    def _refines(self, path: Path, old: Effect, new: Effect) -> bool:
        return self._oracle.refines(old.expression, new.expression, path.facts)

    def _is_defined(self, path: Path, pointer: Expression) -> bool:
        return self._oracle.shows(PathFact("defined", pointer), path.facts)

    def _is_inside(self, path: Path, old: Effect, new: Effect, distance: int) -> bool:
        if old.size is None or new.size is None or not 0 <= distance <= old.size - new.size:
            return False
        if distance and (new.tags or old.kind == "dereferenceable or null"):
            return False
        if new.align <= old.align and not distance % new.align:
            return True
        return self._oracle.shows(PathFact("in bounds", new.expression, 0, new.align), path.facts)

    def _is_harmless(self, path: Path, effect: Effect) -> bool:
        """Whether this reads memory that is sure to be there, as a speculated load does."""
        if effect.kind not in _SAFE_AFTER or effect.kind == "write" or effect.tags:
            return False
        root, strides, offset = self._address(effect.expression)
        size, align = self._extent(root)
        if strides or effect.size is None or not 0 <= offset <= size - effect.size:
            return False
        if effect.align > align or offset % effect.align:
            return False
        if effect.kind == "read" and not self._may_read(root):
            return False
        return self._is_defined(path, effect.expression)

    def _extent(self, root: Expression) -> tuple[int, int]:
        """How many bytes are always there from a pointer on, and how it is aligned."""
        pair = self._pair
        if root.kind == "object":
            return root.detail.size, root.detail.align
        if root in pair.arguments and not self._may_free:
            written = value_attributes(pair.source.body)[1 + pair.arguments.index(root)]
            promised = promises.read_promises(written)
            return promised.dereferenceable, max(promised.align, 1)
        variable = root.detail
        if not isinstance(variable, GlobalVariable) or not has_plain_address(variable):
            return 0, 1
        type = variable.value_type
        if variable.thread_local or not pair.layout.has_fixed_size(type):
            return 0, 1
        return pair.layout.store_size(type), variable.align or pair.layout.abi_align(type)

    def _may_read(self, root: Expression) -> bool:
        """Whether the target's attributes allow it to read where the source does not."""
        pair, body = self._pair, self._pair.target.body
        if root.kind == "object":
            return True
        origin = root.detail
        for argument, node, written in zip(
            pair.arguments, body.arguments, value_attributes(body)[1:], strict=True
        ):
            if argument is root:
                origin = node
                if attributes.forbids(written, "read"):
                    return False
            if "initializes" in written or "noalias" in written:
                return False
        return allows(body.details.attributes, "read", origin)

    @cached_property
    def _may_free(self) -> bool:
        return any(map(may_free, self._pair.source.body.nodes))
