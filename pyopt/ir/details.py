"""Everything about an instruction, a global or a module apart from its operands.

These records are immutable, so many objects can share one. Assigning `inst.align` gives the
instruction another record.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from pyopt.ir.attributes import NO_ATTRIBUTES, Attribute, AttributeSet
from pyopt.ir.checks import check_alignment, expect_word
from pyopt.ir.types import Type

T = TypeVar("T")


class Details(NamedTuple):
    """The fixed part of an instruction or constant expression. Compares by value."""

    flags: frozenset[str] = frozenset()
    # The condition of a comparison, or the operation of an atomicrmw.
    predicate: str = ""
    # What alloca allocates, what getelementptr indexes, or the signature of a call.
    source_type: Type | None = None
    align: int | None = None
    indices: tuple[int, ...] = ()
    orderings: tuple[str, ...] = ()
    sync_scope: str | None = None
    # "catch" or "filter", for each operand of a landingpad.
    clauses: tuple[str, ...] = ()
    # A byte range, or up to LLVM 18 the position of the marked operand.
    inrange: tuple[int, int] | int | None = None
    tail: str = ""
    calling_convention: str = ""
    attributes: AttributeSet = NO_ATTRIBUTES
    return_attributes: AttributeSet = NO_ATTRIBUTES
    parameter_attributes: tuple[AttributeSet, ...] = ()
    # The tag and operand count of each operand bundle.
    bundles: tuple[tuple[str, int], ...] = ()
    # How many destinations an invoke or callbr has; 1 for a catchswitch that unwinds to a block.
    destinations: int = 0


class GlobalDetails(NamedTuple):
    """The fixed part of a function, variable, alias or ifunc."""

    linkage: str = "external"
    preemption: str = ""
    visibility: str = ""
    dll_storage: str = ""
    # The model, such as "generaldynamic"; empty if not thread-local.
    thread_local: str = ""
    unnamed_addr: str = ""
    externally_initialized: bool = False
    is_constant: bool = False
    section: str | None = None
    partition: str | None = None
    code_model: str | None = None
    gc: str | None = None
    align: int | None = None
    sanitizers: tuple[str, ...] = ()
    calling_convention: str = ""
    attributes: AttributeSet = NO_ATTRIBUTES
    return_attributes: AttributeSet = NO_ATTRIBUTES
    parameter_attributes: tuple[AttributeSet, ...] = ()
    # "prefix", "prologue" or "personality", for each operand of a function.
    roles: tuple[str, ...] = ()
    # A function's `prefalign(N)`.
    preferred_align: int | None = None


class AssemblyLine(str):
    """A line of module assembly that was written in a block, as LLVM 23 does.

    `properties` are the block's, such as `("target_cpu", "x86-64")`. They stay with the line
    however a pass rearranges `module.assembly`.
    """

    properties: tuple[tuple[str, str], ...] = ()


class ModuleDetails(NamedTuple):
    """What the top of a module's text says."""

    source_filename: str | None = None
    data_layout: str | None = None
    triple: str | None = None
    assembly: tuple[str, ...] = ()


NO_DETAILS = Details()


class _HasDetails(Protocol):
    """An instruction, global or module, as `Detail` needs it."""

    _details: Any

    def _accepted(self, field: str, value: Any) -> Any: ...
    def _touch(self) -> None: ...


_WORDS = {
    "linkage": (
        *("external", "private", "internal", "available_externally", "linkonce", "weak"),
        *("common", "appending", "extern_weak", "linkonce_odr", "weak_odr"),
    ),
    "preemption": ("", "dso_local"),
    "visibility": ("", "hidden", "protected"),
    "dll_storage": ("", "dllimport", "dllexport"),
    "thread_local": ("", "generaldynamic", "localdynamic", "initialexec", "localexec"),
    "unnamed_addr": ("", "unnamed_addr", "local_unnamed_addr"),
    "tail": ("", "tail", "musttail", "notail"),
}


def flag_set(flags: Iterable[str]) -> frozenset[str]:
    """Flags given as a collection, or as one string such as "nuw nsw"."""
    return frozenset(flags.split() if isinstance(flags, str) else flags)


def _normalized(field: str, value: Any) -> Any:
    if field in _WORDS:
        return expect_word(value, _WORDS[field], f"a value of '{field}'")
    if field == "flags":
        return flag_set(value)
    if field.endswith("attributes") and not isinstance(value, AttributeSet):
        return AttributeSet([value] if isinstance(value, str | Attribute) else value)
    if field == "align" and value is not None:
        check_alignment(value)
    return value


class Detail(Generic[T]):
    """An attribute that reads one field of `_details`, and on assignment swaps the record."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = name
        # A property with a getter in C reads three times as fast as `__get__` would.
        setattr(owner, name, property(attrgetter(f"_details.{name}"), self.__set__, doc=""))

    if TYPE_CHECKING:

        def __get__(self, instance: _HasDetails | None, owner: type | None = None) -> T: ...

    def __set__(self, instance: _HasDetails, value: T) -> None:
        if value != getattr(instance._details, self._field):
            value = instance._accepted(self._field, _normalized(self._field, value))
            instance._details = instance._details._replace(**{self._field: value})
            instance._touch()


def attributes_at(sets: tuple[AttributeSet, ...], index: int) -> AttributeSet:
    """One parameter's attributes. The tuple may stop before the last parameter."""
    return sets[index] if index < len(sets) else NO_ATTRIBUTES


def with_attributes_at(
    sets: tuple[AttributeSet, ...], index: int, attributes: AttributeSet
) -> tuple[AttributeSet, ...]:
    padded = [attributes_at(sets, each) for each in range(max(len(sets), index + 1))]
    padded[index] = _normalized("attributes", attributes)
    return tuple(padded)
