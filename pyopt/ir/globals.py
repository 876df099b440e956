"""Global variables, aliases and ifuncs, and what they share with functions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from pyopt.diagnostics import IRError, Location, shorten
from pyopt.ir.attributes import AttributeSet
from pyopt.ir.constants import Constant
from pyopt.ir.details import Detail, GlobalDetails
from pyopt.ir.metadata import AttachmentList, Attachments
from pyopt.ir.types import PointerType, Type
from pyopt.ir.values import User, Value

if TYPE_CHECKING:
    from pyopt.ir.module import Module

_DEFAULT_DETAILS = GlobalDetails()
_INTERPOSABLE = ("weak", "linkonce", "common", "extern_weak")


class Comdat:
    """`$name = comdat any`: globals that the linker keeps or drops together."""

    __slots__ = ("_name", "selection")

    def __init__(self, name: str, selection: str = "any") -> None:
        self._name, self.selection = name, selection

    @property
    def name(self) -> str:
        """For another name, give the globals another comdat."""
        return self._name

    def __repr__(self) -> str:
        return f"<Comdat ${self.name} {self.selection}>"


class GlobalValue(Constant):
    """A function, variable, alias or ifunc. As a value it is an address."""

    __slots__ = (
        *("_attachments", "_comdat", "_details", "_is_edited", "_module", "_name"),
        *("_statement", "value_type"),
    )
    type: PointerType
    value_type: Type
    _attachments: AttachmentList
    _comdat: Comdat | None
    _details: GlobalDetails
    _module: Module | None
    _name: str | int | None
    _statement: int | None

    linkage = Detail[str]()
    preemption = Detail[str]()
    visibility = Detail[str]()
    dll_storage = Detail[str]()
    thread_local = Detail[str]()
    unnamed_addr = Detail[str]()
    section = Detail[str | None]()
    partition = Detail[str | None]()
    align = Detail[int | None]()
    attributes = Detail[AttributeSet]()

    def __new__(cls, *arguments: object) -> Self:
        return object.__new__(cls)

    def __init__(self, value_type: Type, type: PointerType) -> None:
        """For `Module`'s use: see `add_function` and `add_variable`."""
        self._type, self.value_type, self._details = type, value_type, _DEFAULT_DETAILS
        self._users, self._operands, self._derived, self._attachments = [], [], {}, ()
        self._module = self._name = self._statement = self._comdat = None
        self._is_edited = False

    @property
    def module(self) -> Module:
        if self._module is None:
            raise IRError(f"{self!r} has been erased")
        return self._module

    @property
    def is_erased(self) -> bool:
        return self._module is None

    @property
    def name(self) -> str:
        """The name without its `@`; empty if unnamed. A name in use gets `.N` appended."""
        return self._name if isinstance(self._name, str) else ""

    @name.setter
    def name(self, name: str) -> None:
        if name != self.name:
            self.module._rename(self, name)
            self._touch()
            self._touch_users()

    @property
    def comdat(self) -> Comdat | None:
        return self._comdat

    @comdat.setter
    def comdat(self, comdat: Comdat | None) -> None:
        if comdat is not self._comdat:
            self._comdat = comdat
            self._touch()

    @property
    def details(self) -> GlobalDetails:
        """Linkage, attributes and the rest as one record, to copy from one global to another."""
        return self._details

    @details.setter
    def details(self, details: GlobalDetails) -> None:
        self._details = details._replace(roles=self._details.roles)
        self._touch()

    @property
    def metadata(self) -> Attachments:
        return Attachments(self)

    @property
    def location(self) -> Location | None:
        """The place in the IR file."""
        if self._module is None:
            return None
        return self._module._locate(self._statement) or Location(self._module.name)

    @property
    def is_declaration(self) -> bool:
        return not self._operands

    @property
    def has_local_linkage(self) -> bool:
        return self.linkage in ("private", "internal")

    @property
    def is_interposable(self) -> bool:
        """Whether the definition used at run time may behave differently from this one."""
        if self.linkage in _INTERPOSABLE:
            return True
        if self.has_local_linkage or self.preemption == "dso_local" or self.visibility:
            return False
        flag = self.module.flag("SemanticInterposition")
        return isinstance(flag, Constant) and not flag.is_zero

    def erase(self) -> None:
        """Delete this global, which only metadata and its own definition may still use."""
        self._check_unused_elsewhere()
        self.drop_definition()
        self._assign(())
        for constant in reversed(_dependents([self])):
            constant._release_weak_users()
        self.module._remove(self)

    def drop_definition(self) -> None:
        """Let go of the initializer, aliasee or body, so that dead cycles can be erased."""
        self._assign(())

    def _check_unused_elsewhere(self) -> None:
        dependents = _dependents([self])
        for constant in dependents:
            for user in constant.users:
                if user not in dependents and not self._contains(user):
                    raise IRError(f"cannot erase {self!r}: it is still used by {user!r}")

    def _contains(self, user: User) -> bool:
        return False

    def _is_erased(self) -> bool:
        return self._module is None

    def _accepted(self, field: str, value: object) -> object:
        return value

    # Unlike other constants, a global is edited in place and always uses its operands.
    _add_use = Value._add_use
    _drop_use = Value._drop_use
    _substitute = User._substitute

    def _touch(self) -> None:
        self._is_edited = True
        if self._module is not None:
            self._module._touch()

    def _summary(self) -> str:
        return f"@{'<new>' if self._name is None else self._name}"


class GlobalVariable(GlobalValue):
    """`@name = global ...` or `@name = constant ...`."""

    __slots__ = ()

    is_constant = Detail[bool]()
    externally_initialized = Detail[bool]()

    @property
    def initializer(self) -> Constant | None:
        return self._operands[0] if self._operands else None  # type: ignore[return-value]

    @initializer.setter
    def initializer(self, value: Constant | None) -> None:
        if value is not None and (
            not isinstance(value, Constant) or value.type is not self.value_type
        ):
            raise IRError(f"{self!r} needs a constant of type '{shorten(self.value_type)}'")
        if value is not self.initializer:
            self._assign(() if value is None else (value,))

    @property
    def has_final_initializer(self) -> bool:
        """Whether the program is sure to start with this very initializer."""
        replaceable = self.is_interposable or self.externally_initialized
        return not self.is_declaration and not replaceable and self.linkage != "appending"


class GlobalAlias(GlobalValue):
    """`@name = alias ...`."""

    __slots__ = ()

    @property
    def aliasee(self) -> Constant:
        return self._operands[0]  # type: ignore[return-value]

    @aliasee.setter
    def aliasee(self, value: Constant) -> None:
        self.aliasee._check_replacement(value)
        self._store(0, value)


class GlobalIFunc(GlobalValue):
    """`@name = ifunc ...`."""

    __slots__ = ()

    @property
    def resolver(self) -> Constant:
        return self._operands[0]  # type: ignore[return-value]

    @resolver.setter
    def resolver(self, value: Constant) -> None:
        self.resolver._check_replacement(value)
        self._store(0, value)


def replace_constants(replacements: dict[Value, Value]) -> None:
    """Replace all uses of these constants at once, so a table of many is rebuilt only once."""
    affected = _dependents(replacements)
    rebuilt = dict(replacements)

    def rebuild(value: Value) -> Value:
        if value in affected and value not in rebuilt:
            assert isinstance(value, Constant)
            rebuilt[value] = value.with_operands(list(map(rebuild, value._operands)))
        return rebuilt.get(value, value)

    for constant in affected:
        for user in list(dict.fromkeys(constant._users)):
            if user not in affected:
                user._substitute(constant, rebuild(constant))


def _dependents(values: Iterable[Value]) -> dict[Value, None]:
    """These values, and the constants in use that mention one of them."""
    found = dict.fromkeys(values)
    pending = list(found)
    while pending:
        for user in pending.pop().users:
            nested = isinstance(user, Constant) and not isinstance(user, GlobalValue)
            if nested and user not in found:
                found[user] = None
                pending.append(user)
    return found
