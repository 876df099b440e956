"""Values, their users, and the use lists that tie the two together.

A value's `_users` has one entry for each operand slot that holds it, and every edit of operands
keeps that true. Literals such as `i32 0` are shared by all modules, so they keep no list.

Use lists and operand lists are plain Python lists, which is fastest while they are short. A long
one is swapped for an indexed stand-in when it is first searched, so that no edit takes linear time.
"""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Iterable, Reversible
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex

from pyopt.diagnostics import IRError
from pyopt.display import Printable
from pyopt.ir.checks import expect
from pyopt.ir.guards import Guarded
from pyopt.ir.types import Type

if TYPE_CHECKING:
    from pyopt.ir.instructions import Instruction

# Above this many uses, removing one from a list is no longer constant time in practice.
_SHORT_USE_LIST = 16
# Likewise for finding an operand.
_FEW_OPERANDS = 64


class _UseCounts(OrderedDict["User", int]):
    """Stands in for a long use list once it is searched or uses are removed from it.

    A plain dict would step over all the removed entries to find its first.
    """

    # How many of the uses are not weak.
    strong = 0

    def append(self, user: User) -> None:
        self[user] = self.get(user, 0) + 1
        if not user._is_weak:
            self.strong += 1

    def remove(self, user: User) -> None:
        if not user._is_weak:
            self.strong -= 1
        if self[user] == 1:
            del self[user]
        else:
            self[user] -= 1


class _IndexedOperands(list["Value"]):
    """Stands in for the operands of a wide phi or switch once they are searched."""

    __slots__ = ("positions",)

    def __init__(self, operands: list[Value]) -> None:
        super().__init__()
        self.positions: dict[Value, dict[int, None]] = {}
        for operand in operands:
            self.append(operand)

    def append(self, value: Value) -> None:
        self.positions.setdefault(value, {})[len(self)] = None
        super().append(value)

    def pop(self, index: SupportsIndex = -1) -> Value:
        assert index == -1
        del self.positions[self[-1]][len(self) - 1]
        return super().pop()

    def __setitem__(self, position: Any, value: Any) -> None:
        position %= len(self)
        del self.positions[self[position]][position]
        self.positions.setdefault(value, {})[position] = None
        super().__setitem__(position, value)


class Value(Printable):
    """Anything that can be an operand."""

    __slots__ = ("_type", "_users")
    _type: Type
    _users: list[User] | _UseCounts
    _is_function: ClassVar[bool] = False

    def _set_type(self, type: Type) -> None:
        if type is not self._type:
            raise IRError(f"the type of {self!r} cannot change; build a new value of that type")

    if TYPE_CHECKING:
        # A plain annotation, which subclasses can narrow.
        type: Type
    else:
        type = Guarded(_set_type)

    def __init__(self, type: Type) -> None:
        self._type = type
        self._users = []

    @property
    def name(self) -> str:
        """The name without its sigil; empty for a numbered value or a literal."""
        return ""

    @property
    def users(self) -> list[User]:
        """The instructions, constants and globals that use this value, each once.

        Debug records and metadata are left out, and literals such as `i32 0` list no users.
        """
        return [user for user in dict.fromkeys(self._users) if not user._is_weak]

    @property
    def instruction_users(self) -> list[Instruction]:
        """The users that are instructions: for a value local to a function, all of them."""
        users: Any = self._users
        if not users:
            return []
        return [user for user in dict.fromkeys(users) if user._is_instruction]

    @property
    def is_used(self) -> bool:
        if len(self._users) > _SHORT_USE_LIST:
            return self._counts().strong > 0
        for user in self._users:  # noqa: SIM110 (a generator takes four times as long)
            if not user._is_weak:
                return True
        return False

    @property
    def has_one_use(self) -> bool:
        """Whether exactly one operand, of one user, is this value."""
        if len(self._users) > _SHORT_USE_LIST or isinstance(self._users, _UseCounts):
            return self._counts().strong == 1
        return len([user for user in self._users if not user._is_weak]) == 1

    def replace_all_uses_with(self, other: Value) -> None:
        """Make every user, debug records included, use `other` instead."""
        self._check_replacement(other)
        if other is not self:
            for user in dict.fromkeys(self._users):
                user._substitute(self, other)

    def _check_replacement(self, other: Value) -> None:
        if not isinstance(other, Value) or other._is_erased():
            check_operand(other)
        if other.type is not self.type:
            raise IRError(f"cannot replace a value of type '{self.type}' by one of '{other.type}'")

    def _is_erased(self) -> bool:
        return False

    def _check_unused(self) -> None:
        for user in self._users:
            if not user._is_weak and user is not self:
                raise IRError(f"cannot erase {self!r}: it is still used by {user!r}")

    def _add_use(self, user: User) -> None:
        self._users.append(user)

    def _drop_use(self, user: User) -> None:
        uses = self._users
        if len(uses) > _SHORT_USE_LIST:
            uses = self._counts()
        uses.remove(user)

    def _use_counts(self) -> list[tuple[User, int]]:
        return list(Counter(self._users).items())

    def _counts(self) -> _UseCounts:
        """The use list in its indexed form, which it keeps from now on."""
        uses = self._users
        if not isinstance(uses, _UseCounts):
            counts = self._users = _UseCounts()
            for each in uses:
                counts.append(each)
            return counts
        return uses

    def _release_weak_users(self) -> None:
        for user in dict.fromkeys(self._users):
            if user._is_weak:
                user._forget(self)

    def _touch_users(self) -> None:
        for user in self._users:
            user._touch()


def check_operand(value: object) -> None:
    if not isinstance(value, Value):
        expect(value, Value, "an operand")
    elif value._is_erased():
        raise IRError(f"{value!r} has been erased, so it cannot be used")


class User(Value):
    """A value with operands."""

    __slots__ = ("_operands",)
    _operands: list[Value]

    # A weak use, by debug info or metadata, does not keep a value alive.
    _is_weak: ClassVar[bool] = False
    _is_instruction: ClassVar[bool] = False
    _is_record: ClassVar[bool] = False

    def __init__(self, type: Type, operands: Iterable[Value] = ()) -> None:
        super().__init__(type)
        self._operands = list(operands)
        for operand in self._operands:
            operand._add_use(self)

    @property
    def operands(self) -> tuple[Value, ...]:
        return tuple(self._operands)

    def _touch(self) -> None:
        """Note an edit: the source text of this is no longer true."""

    def _store(self, position: int, value: Value) -> None:
        """Set one operand, without checking it."""
        old = self._operands[position]
        if old is not value:
            self._operands[position] = value
            value._add_use(self)
            old._drop_use(self)
            self._touch()

    def _assign(self, operands: Iterable[Value]) -> None:
        """Set all operands, without checking them."""
        old, self._operands = self._operands, list(operands)
        for operand in self._operands:
            operand._add_use(self)
        for operand in old:
            operand._drop_use(self)
        self._touch()

    def _drop_operands(self) -> None:
        """Stop using anything, as the first step in being erased."""
        operands, self._operands = self._operands, []
        for operand in operands:
            operand._drop_use(self)

    def _substitute(self, old: Value, new: Value) -> None:
        """Use `new` in each place where this uses `old`."""
        if len(self._operands) > _FEW_OPERANDS:
            for position in tuple(self._positions_of(old)):
                self._store(position, new)
            return
        for position, operand in enumerate(self._operands):
            if operand is old:
                self._store(position, new)

    def _positions_of(self, value: Value) -> Reversible[int]:
        operands = self._operands
        if not isinstance(operands, _IndexedOperands):
            if len(operands) <= _FEW_OPERANDS:
                return [at for at, operand in enumerate(operands) if operand is value]
            operands = self._operands = _IndexedOperands(operands)
        return operands.positions.get(value, ())

    def _forget(self, value: Value) -> None:
        """Let go of a weakly used value that is being erased."""
        raise NotImplementedError
