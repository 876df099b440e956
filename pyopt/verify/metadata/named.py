"""The named metadata that LLVM reads: module flags, and lists such as `!llvm.ident`."""

from __future__ import annotations

from pyopt.diagnostics import PyoptError, shorten
from pyopt.ir import Constant, ConstantInt, Function, MDNode, MDString, Module
from pyopt.ir.metadata import Item
from pyopt.verify.errors import invalid, named_metadata_location, node_location, placed, require
from pyopt.verify.metadata import are_strings, element, is_same_metadata, string_of
from pyopt.verify.queries import strip_casts

_FLAGS = "llvm.module.flags"
# A flag starts with how the linker merges it with another module's.
_ERROR, _WARNING, _REQUIRE, _OVERRIDE, _APPEND, _APPEND_UNIQUE, _MAX, _MIN = range(1, 9)
_INTEGER_FLAGS = ("wchar_size", "SemanticInterposition")
_PAIRED_FLAGS = {"aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"}


def check_named_metadata(module: Module) -> None:
    lists = module.named_metadata
    values: dict[str, Item] = {}
    for name in (_FLAGS, "llvm.ident", "llvm.commandline"):
        for node in lists.get(name, ()):
            try:
                if name == _FLAGS:
                    _check_flag(module, node, values)
                else:
                    is_string = len(node.elements) == 1 and are_strings(node.elements)
                    require(is_string, f"an entry of '!{name}' must hold one string")
            except PyoptError as error:
                raise placed(
                    error, node_location(node) or named_metadata_location(module, name)
                ) from None
    if len(_PAIRED_FLAGS & values.keys()) == 1:
        message = (
            f"a module needs both or neither of the flags {' and '.join(sorted(_PAIRED_FLAGS))}"
        )
        raise invalid(message, named_metadata_location(module, _FLAGS))
    if "llvm.errno.tbaa" in lists:
        _check_errno_tags(module)


def lists_debug_info(module: Module) -> bool:
    """Whether the named metadata announces debug info, or holds debug nodes."""
    if module.flag("Debug Info Version") is not None:
        return True
    for name, nodes in module.named_metadata.items():
        if name.startswith("llvm.dbg.") or any(node.kind for node in nodes):
            return True
    return False


def _check_flag(module: Module, flag: MDNode, values: dict[str, Item]) -> None:
    behaviour, name, value = element(flag, 0), string_of(element(flag, 1)), element(flag, 2)
    if len(flag.elements) != 3 or not isinstance(behaviour, ConstantInt) or name is None:
        raise invalid("a module flag must hold a number, a name and a value")
    require(_ERROR <= behaviour.value <= _MIN, "a module flag's behaviour is a number from 1 to 8")
    subject = f'the module flag "{shorten(name)}"'
    if behaviour.value == _REQUIRE:
        _check_requirement(module, value, subject)
        return
    require(name not in values, f"{subject} is given twice")
    values[name] = value
    if behaviour.value in (_MAX, _MIN) or name in _INTEGER_FLAGS:
        require(isinstance(value, ConstantInt), f"{subject} must be an integer")
    if behaviour.value == _MIN:
        require(
            isinstance(value, ConstantInt) and value.signed >= 0, f"{subject} cannot be negative"
        )
    if behaviour.value in (_APPEND, _APPEND_UNIQUE):
        require(isinstance(value, MDNode), f"{subject} must be a list, to be appended to")
    if name == "Linker Options":
        require(
            "llvm.linker.options" in module.named_metadata,
            f"{subject} is now '!llvm.linker.options'",
        )
    elif name == "CG Profile" and isinstance(value, MDNode):
        require(
            all(map(_is_call_count, value.elements)),
            f"{subject} must list a caller, a callee and a count",
        )


def _check_requirement(module: Module, pair: Item, subject: str) -> None:
    if (
        not isinstance(pair, MDNode)
        or len(pair.elements) != 2
        or not are_strings(pair.elements[:1])
    ):
        raise invalid(f"{subject} must hold the name and the value that it requires")
    name, wanted = pair.elements
    assert isinstance(name, MDString)
    flags = module.named_metadata[_FLAGS]
    is_met = any(element(f, 1) is name and is_same_metadata(element(f, 2), wanted) for f in flags)
    require(is_met, f'{subject} requires a value that "{shorten(name.text)}" does not have')


def _is_call_count(edge: Item) -> bool:
    if not isinstance(edge, MDNode) or len(edge.elements) != 3:
        return False
    *ends, count = edge.elements
    return all(map(_is_function_or_null, ends)) and isinstance(count, ConstantInt)


def _is_function_or_null(item: Item) -> bool:
    return item is None or (isinstance(item, Constant) and isinstance(strip_casts(item), Function))


def _check_errno_tags(module: Module) -> None:
    from pyopt.verify.metadata.tbaa import TBAAChecker

    tags = module.named_metadata["llvm.errno.tbaa"]
    try:
        require(tags, "'!llvm.errno.tbaa' must list at least one tag")
        for tag in tags:
            TBAAChecker().check_tag(tag)
    except PyoptError as error:
        raise placed(error, named_metadata_location(module, "llvm.errno.tbaa")) from None
