"""Reads types and attributes from parse trees."""

from __future__ import annotations

from pyopt.diagnostics import IRError, shorten
from pyopt.ir.attributes import NO_ATTRIBUTES, Attribute, AttributeGroup, AttributeSet
from pyopt.ir.module import Module
from pyopt.ir.types import (
    LABEL,
    PTR,
    VOID,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    SpecialType,
    StructType,
    TargetType,
    Type,
    VectorType,
    member_types,
)
from pyopt.text.literals import join_tokens, read_integer, read_name, read_string
from pyopt.text.source import ReadError
from pyopt.text.syntax.parser import MAX_NESTING, Tree

_MOST_PARTS_IN_AN_ALIAS = 10_000
_UNSPACED_ATTRIBUTES = ("allocsize", "vscale_range")
_CONVENTION_PREFIXES = ("spir_", "ptx_", "amdgpu_", "aarch64_", "riscv_", "cheriot_", "graalcc")


def first_token(tree: Tree | int) -> int | None:
    """The index of the first token that a tree kept, to point an error at."""
    while not isinstance(tree, int):
        if len(tree) < 2:
            return None
        tree = tree[1]
    return tree


def is_calling_convention(attribute: Attribute) -> bool:
    name = attribute.name
    is_numbered = name.startswith("cc") and name[2:].isdigit()
    known = name.endswith("cc") or is_numbered or name.startswith(_CONVENTION_PREFIXES)
    return known and not attribute.is_string


class TypeReader:
    """Reads parts of the current statement. Set `tokens` to its tokens first."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.tokens: list[str] = []
        self.named_types: dict[str | int, Type] = {}
        self._alias_extents: dict[Type, tuple[int, int]] = {}
        self._attribute_sets: dict[tuple[str, ...], AttributeSet] = {}
        self._known: dict[str, Type] = {}

    def integer(self, index: int) -> int:
        """A count, size, index or the like."""
        value = self.wide_integer(index)
        if value.bit_length() > 64:
            raise ReadError("this number must fit in 64 bits", index)
        return value

    def wide_integer(self, index: int) -> int:
        try:
            return read_integer(self.tokens[index])
        except IRError as error:
            raise ReadError(str(error), index) from None

    def define_alias(self, name: str | int, type: Type) -> None:
        """Define `%name = type i32`.

        The printer spells an alias out, so a chain of them must not build up a vast type.
        """
        depth, size = self._alias_extents[type] = self._extent(type)
        if depth > MAX_NESTING:
            raise IRError(f"types are nested more than {MAX_NESTING} deep")
        if size > _MOST_PARTS_IN_AN_ALIAS:
            raise IRError(f"this type has more than {_MOST_PARTS_IN_AN_ALIAS} parts")
        self.named_types[name] = type

    def _extent(self, type: Type) -> tuple[int, int]:
        """How deep a type is, and how many types are spelt in it."""
        if type in self._alias_extents or (isinstance(type, StructType) and not type.is_literal):
            return self._alias_extents.get(type, (0, 1))
        inner = member_types(type)
        if isinstance(type, FunctionType | TargetType):
            inner = type.types if isinstance(type, TargetType) else (type.result, *type.parameters)
        depths, sizes = zip((0, 0), *map(self._extent, inner), strict=True)
        return 1 + max(depths), 1 + sum(sizes)

    def type(self, tree: Tree) -> Type:
        if tree == ("pointer_type",):
            return PTR
        if len(tree) == 2 and tree[1].__class__ is int:
            found = self._known.get(self.tokens[tree[1]])
            if found is not None:
                return found
        try:
            return self._type(tree)
        except IRError as error:
            raise ReadError(str(error), first_token(tree)) from None

    def _type(self, tree: Tree) -> Type:
        kind = tree[0]
        if kind == "pointer_type":
            return PointerType(self.address_space(tree[1])) if len(tree) > 1 else PTR
        if kind in ("integer_type", "byte_type", "simple_type", "named_type"):
            token = self.tokens[tree[1]]
            found = self._known[token] = self._one_word_type(kind, token)
            return found
        if kind in ("void_type", "label_type"):
            return VOID if kind == "void_type" else LABEL
        if kind == "array_type":
            return ArrayType(self.type(tree[2]), self.integer(tree[1]))
        if kind in ("vector_type", "scalable_vector_type"):
            return VectorType(self.type(tree[2]), self.integer(tree[1]), kind != "vector_type")
        if kind in ("struct_type", "packed_struct_type"):
            return StructType(map(self.type, tree[1:]), kind != "struct_type")
        if kind == "typed_pointer_type":
            self._check_pointee(tree[1])
            return PointerType(self.address_space(tree[2])) if len(tree) > 2 else PTR
        if kind == "function_type":
            if tree[1][0] == "function_type":
                raise IRError("a function cannot return a function")
            parameters, is_vararg = self.without_ellipsis(tree[2:])
            return FunctionType(self.type(tree[1]), map(self.type, parameters), is_vararg)
        types = [self.type(child) for child in tree[2:] if not isinstance(child, int)]
        integers = [self.integer(child) for child in tree[2:] if isinstance(child, int)]
        return TargetType(read_string(self.tokens[tree[1]]), types, integers)

    def _one_word_type(self, kind: str, token: str) -> Type:
        if kind == "integer_type":
            return IntType(read_integer(token[1:]))
        if kind == "byte_type":
            return ByteType(read_integer(token[1:]))
        if kind == "simple_type":
            return FloatType(token) if token in FloatType._FORMATS else SpecialType(token)
        return self.named_type(token)

    def named_type(self, token: str) -> Type:
        found = self.named_types.get(read_name(token)) if token[0] == "%" else None
        if found is None:
            raise IRError(f"use of undefined type '{shorten(token)}'")
        return found

    def _check_pointee(self, tree: Tree) -> None:
        # Stars and parameter lists nest without brackets, so no limit bounds this chain.
        is_result = False
        while tree[0] in ("typed_pointer_type", "function_type"):
            is_result = tree[0] == "function_type"
            if is_result:
                for parameter in self.without_ellipsis(tree[2:])[0]:
                    self.type(parameter)
            tree = tree[1]
        pointee = self.type(tree)
        if isinstance(pointee, SpecialType) and pointee.name != "x86_mmx" and not is_result:
            raise IRError(f"there is no pointer to '{pointee}'; write 'ptr'")

    def without_ellipsis(self, trees: Tree) -> tuple[Tree, bool]:
        is_vararg = bool(trees) and trees[-1][0] == "ellipsis"
        rest = trees[:-1] if is_vararg else trees
        if ("ellipsis",) in rest:
            raise ReadError("'...' must come last", "...")
        return rest, is_vararg

    def address_space(self, tree: Tree) -> int:
        token = self.tokens[tree[1]]
        if token[0] != '"':
            return self.integer(tree[1])
        space = self.module._address_spaces().get(read_string(token))
        if space is None:
            raise ReadError(f"the data layout names no address space {shorten(token)}", tree[1])
        return space

    def attribute(self, tree: Tree) -> Attribute | AttributeGroup:
        name = self.tokens[tree[1]]
        argument = tree[2] if len(tree) > 2 else None
        if name[0] == "#":
            # LLVM ignores a group that is never defined.
            number = int(name[1:])
            return self.module._attribute_groups.get(number) or AttributeGroup(number)
        if name[0] == '"':
            value = read_string(self.tokens[argument]) if argument is not None else ""
            return Attribute(read_string(name), value or None, is_string=True)
        if argument is None:
            return Attribute(name)
        if isinstance(argument, int):
            return Attribute(name, self.integer(argument))
        if argument[0] != "group":
            return Attribute(name, self.type(argument))
        inside = self.tokens[argument[1] + 1 : argument[-1]]
        if len(inside) == 1 and inside[0].isdigit():
            return Attribute(name, self.integer(argument[2]))
        if name in _UNSPACED_ATTRIBUTES:
            return Attribute(name, "".join(inside))
        text = join_tokens(inside)
        return Attribute(name, text.replace(" | ", "|") if name == "denormal_fpenv" else text)

    def attributes(self, trees: Tree | list[Tree]) -> AttributeSet:
        """The set for attributes that follow each other in the text."""
        if not trees:
            return NO_ATTRIBUTES
        # Sets are shared, by their tokens. The last token is not in the tree if it ends a type.
        last = trees[-1][-1]
        if last.__class__ is tuple and last[0] != "group":
            return AttributeSet(map(self.attribute, trees))
        key = tuple(self.tokens[trees[0][1] : 1 + (last if last.__class__ is int else last[-1])])
        found = self._attribute_sets.get(key)
        if found is None:
            found = self._attribute_sets[key] = AttributeSet(map(self.attribute, trees))
        return found

    def convention_and_attributes(self, trees: list[Tree]) -> tuple[str, AttributeSet]:
        """Split the words before a return type into the calling convention and the rest."""
        convention, rest = "", []
        for attribute in map(self.attribute, trees):
            if isinstance(attribute, AttributeGroup) or not is_calling_convention(attribute):
                rest.append(attribute)
            elif attribute.value is None:
                convention = attribute.name
            elif attribute.name == "cc":
                convention = f"cc{attribute.value}"
            else:
                convention = f"{attribute.name}({attribute.value})"
        if convention in ("ccc", "cc0"):
            convention = ""
        return convention, AttributeSet(rest) if rest else NO_ATTRIBUTES
