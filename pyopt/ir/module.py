"""The module: one file of IR."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from types import MappingProxyType
from typing import Any, Protocol, TypeVar

from pyopt.diagnostics import Diagnostic, IRError, Location, shorten
from pyopt.display import Printable
from pyopt.ir.attributes import AttributeGroup
from pyopt.ir.checks import expect
from pyopt.ir.constants import Constant
from pyopt.ir.details import Detail, ModuleDetails
from pyopt.ir.function import Function
from pyopt.ir.globals import Comdat, GlobalAlias, GlobalIFunc, GlobalValue, GlobalVariable
from pyopt.ir.layout_string import parse_layout_string, target_rules
from pyopt.ir.metadata import Item, MDNode, MDString, NodeOutline
from pyopt.ir.types import FunctionType, PointerType, StructType, Type
from pyopt.ir.values import User, Value

T = TypeVar("T")
G = TypeVar("G", bound=GlobalValue)


class SourceMap(Protocol):
    """The text that a module was read from."""

    def locate(self, statement: int) -> Location: ...
    def locate_all(self, statement: int, word: str) -> list[Location]: ...
    def node_statement(self, node: MDNode) -> int | None: ...
    def constant_nodes(self) -> list[MDNode]: ...
    def with_version_note(self, error: Diagnostic) -> Diagnostic: ...
    def read_again(self) -> Module: ...
    def statement_count(self) -> int: ...
    def outline(self, node: MDNode) -> NodeOutline | None: ...
    def locate_named_metadata(self, name: str) -> Location | None: ...


class UseListOrder:
    """A `uselistorder` directive, or `uselistorder_bb` when `function` is given."""

    __slots__ = ("_statement", "_uses", "function", "indices", "value")

    def __init__(
        self, value: Value, indices: tuple[int, ...], function: Function | None, statement: int
    ) -> None:
        self.value, self.indices, self.function = value, indices, function
        self._statement = statement
        self._uses: list[tuple[User, int]] = []

    def holds(self, module: Module) -> bool:
        """Whether the value still has the uses that it had when it was read."""
        if not module.revision:
            return True
        tracked = not isinstance(self.value, Constant) or not self.value.is_literal
        return tracked and bool(self._uses) and self._uses == self.value._use_counts()


class NamedMetadata(MutableMapping[str, tuple[MDNode, ...]]):
    """The `!name = !{...}` lists. To append: `named[name] = (*named.get(name, ()), node)`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lists: dict[str, tuple[MDNode, ...]] = {}

    def __getitem__(self, name: str) -> tuple[MDNode, ...]:
        return self._lists[name]

    def __setitem__(self, name: str, nodes: Iterable[MDNode]) -> None:
        given = (nodes,) if isinstance(nodes, MDNode) else tuple(nodes)
        if not all(isinstance(node, MDNode) for node in given):
            raise IRError(f"'!{name}' can only list MDNodes")
        if self._lists.get(name) != given:
            self._lists[name] = given
            self._module._touch()

    def __delitem__(self, name: str) -> None:
        del self._lists[name]
        self._module._touch()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._lists))

    def __len__(self) -> int:
        return len(self._lists)

    def __repr__(self) -> str:
        return f"<NamedMetadata {', '.join('!' + name for name in self._lists)}>"


class Module(Printable):
    """Functions, globals, types and metadata. `str(module)` is its text."""

    source_filename = Detail[str | None]()
    data_layout = Detail[str | None]()
    triple = Detail[str | None]()
    assembly = Detail[tuple[str, ...]]()

    def __init__(self, name: str = "<module>") -> None:
        self.name = name
        # Grows with every edit; 0 for a module as it was read.
        self.revision = 0
        self.named_metadata = NamedMetadata(self)
        self._details = ModuleDetails()
        self._globals: dict[GlobalValue, None] = {}
        self._symbols: dict[str, GlobalValue] = {}
        self._suffix = 0
        self._analyses: dict[object, tuple[int, Any]] = {}
        self._structs: dict[str | int, StructType] = {}
        self._comdats: dict[str, Comdat] = {}
        self._attribute_groups: dict[int, AttributeGroup] = {}
        self._summaries: list[tuple[int, str]] = []
        self._use_list_orders: list[UseListOrder] = []
        self._source: SourceMap | None = None
        # Where LLVM has had two spellings, new code is printed in the one that the source used.
        self._uses_debug_intrinsics = True
        self._uses_modern_floats = False
        self._edited_nodes: dict[MDNode, None] = {}
        # What the verifier remembers of this module from one run to the next.
        self._verifier_state: Any = None

    @property
    def globals(self) -> list[GlobalValue]:
        """All functions, variables, aliases and ifuncs, in file order."""
        return list(self._globals)

    @property
    def functions(self) -> list[Function]:
        """Definitions and declarations, in file order."""
        return self._all(Function)

    @property
    def variables(self) -> list[GlobalVariable]:
        return self._all(GlobalVariable)

    @property
    def aliases(self) -> list[GlobalAlias]:
        return self._all(GlobalAlias)

    @property
    def ifuncs(self) -> list[GlobalIFunc]:
        return self._all(GlobalIFunc)

    @property
    def structs(self) -> list[StructType]:
        """The named and numbered struct types."""
        return list(self._structs.values())

    @property
    def comdats(self) -> Mapping[str, Comdat]:
        return MappingProxyType(self._comdats)

    @property
    def constant_nodes(self) -> list[MDNode]:
        """The file's numbered nodes that may hold a constant other than a plain integer."""
        return self._source.constant_nodes() if self._source else []

    def word_locations(self, item: Value, word: str) -> list[Location]:
        """The place of each token `word` in the statement that `item` was read from, if any."""
        if self._source is None:
            return []
        statement = getattr(item, "_statement", None)
        if isinstance(item, MDNode) and item._module is self:
            statement = self._source.node_statement(item)
        if statement is None or statement < 0:
            return []
        return self._source.locate_all(statement, word)

    def get_global(self, name: str) -> GlobalValue | None:
        return self._symbols.get(name)

    def get_function(self, name: str) -> Function | None:
        found = self._symbols.get(name)
        return found if isinstance(found, Function) else None

    def flag(self, name: str) -> Item:
        """The value of an entry of `!llvm.module.flags`, or None."""
        for node in self.named_metadata.get("llvm.module.flags", ()):
            if len(node.elements) == 3 and node.elements[1] is MDString(name):
                return node.elements[2]
        return None

    def add_function(self, name: str, type: FunctionType, linkage: str = "external") -> Function:
        """A new declaration, at the end; `add_block` makes it a definition.

        A name in use gets `.N` appended.
        """
        function = Function(
            expect(type, FunctionType, "a function's type"), PointerType(self._address_space("P"))
        )
        function.linkage = linkage
        return self._add(function, name)

    def declare_function(self, name: str, type: FunctionType) -> Function:
        """The function of this name and type, declared now if the module lacks it."""
        found = self._symbols.get(name)
        if found is None:
            return self.add_function(name, type)
        if not isinstance(found, Function) or not (found.value_type is type or found._is_implicit):
            raise IRError(f"'@{name}' already has the type '{shorten(found.value_type)}'")
        return found

    def add_variable(
        self,
        name: str,
        type: Type,
        initializer: Constant | None = None,
        *,
        linkage: str = "external",
        is_constant: bool = False,
        address_space: int = 0,
    ) -> GlobalVariable:
        """A new global variable. A name in use gets `.N` appended."""
        variable = GlobalVariable(
            expect(type, Type, "a variable's type"), PointerType(address_space)
        )
        variable.initializer = initializer
        variable.linkage, variable.is_constant = linkage, is_constant
        return self._add(variable, name)

    def add_struct(self, name: str, elements: Iterable[Type], packed: bool = False) -> StructType:
        """A new named struct type. A name in use gets `.N` appended."""
        struct = StructType._identified(self._unique(name, self._structs))
        struct._define(StructType(elements, packed))
        self._structs[struct.name] = struct
        self._touch()
        return struct

    def add_comdat(self, name: str, selection: str = "any") -> Comdat:
        """The comdat of this name, made now if the module lacks it."""
        if name not in self._comdats:
            self._comdats[name] = Comdat(name, selection)
            self._touch()
        return self._comdats[name]

    def remove_unused_comdats(self) -> None:
        used = {value.comdat for value in self._globals}
        for name, comdat in list(self._comdats.items()):
            if comdat not in used:
                del self._comdats[name]
                self._touch()

    def cached(self, analysis: Callable[[Module], T]) -> T:
        """`analysis(self)`, computed again only after an edit."""
        entry = self._analyses.get(analysis)
        if entry is None or entry[0] != self.revision:
            entry = self._analyses[analysis] = self.revision, analysis(self)
        result: T = entry[1]
        return result

    def _all(self, kind: type[G]) -> list[G]:
        return [value for value in self._globals if isinstance(value, kind)]

    def _address_spaces(self) -> Mapping[str, int]:
        """Those that the data layout names, with "P" for code, "G" for globals, "A" for allocas."""
        return target_rules(self._details.data_layout, self._details.triple).address_spaces

    def _address_space(self, name: str) -> int:
        return self._address_spaces()[name]

    def _valid_summaries(self) -> list[tuple[int, str]]:
        """A ThinLTO summary lists each global with its size, calls and references.

        Any edit may make that untrue, and the linker would believe it, so an edit drops it.
        """
        return [] if self.revision else self._summaries

    def _unique(self, wanted: str, taken: Mapping[str, object] | Mapping[str | int, object]) -> str:
        name = wanted
        while name in taken:
            self._suffix += 1
            name = f"{wanted}.{self._suffix}"
        return name

    def _add(self, value: G, name: str) -> G:
        self._rename(value, name)
        value._module = self
        self._globals[value] = None
        value._touch()
        return value

    def _rename(self, value: GlobalValue, name: str) -> None:
        expect(name, str, "a name")
        self._symbols.pop(value.name, None)
        value._name = self._unique(name, self._symbols) or None
        if name:
            self._symbols[value.name] = value

    def _remove(self, value: GlobalValue) -> None:
        del self._globals[value]
        self._symbols.pop(value.name, None)
        value._module = None
        self._touch()

    def _locate(self, statement: int | None) -> Location | None:
        if statement is None or self._source is None:
            return None
        return self._source.locate(statement if statement >= 0 else ~statement)

    def _accepted(self, field: str, value: object) -> object:
        if field == "data_layout" and value is not None:
            parse_layout_string(expect(value, str, "a data layout"))
        return value

    def _touch(self) -> None:
        self.revision += 1

    def _summary(self) -> str:
        return f"{self.name}: {len(self.functions)} functions, {len(self.variables)} variables"
