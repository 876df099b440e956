"""globaldce: erases the functions, variables and aliases that nothing can reach.

    @table = internal constant ptr @helper
    define internal void @helper() { ... }      =>      define void @main() { ... }
    declare void @never_called()
    define void @main() { ... }

This is mark and sweep over the globals. The roots are those that another module may need.
"""

from __future__ import annotations

import re

from pyopt.ir import (
    Comdat,
    Constant,
    ConstantExpr,
    Function,
    GlobalAlias,
    GlobalValue,
    Instruction,
    MDNode,
    Module,
    Value,
)
from pyopt.pass_api import report
from pyopt.pass_api.definition import module_pass

# Another module that needs one of these has its own copy.
_DISCARDABLE = ("private", "internal", "linkonce", "linkonce_odr", "available_externally")
# These attachments keep a global alive. Other metadata may lose one that it mentions.
_NEEDED_METADATA = ("associated", "implicit.ref")
_WORD = re.compile("[A-Za-z0-9]+")


@module_pass("globaldce")
def globaldce(module: Module) -> None:
    """Erase unreachable globals that no other module can need, and unused declarations."""
    live = _live_globals(module)
    dead = [value for value in module.globals if value not in live]
    had_comdats = any(value.comdat for value in dead)
    for value in dead:
        value.drop_definition()
    for value in dead:
        report.count("functions erased" if isinstance(value, Function) else "other globals erased")
        value.erase()
    if had_comdats:
        module.remove_unused_comdats()


def _live_globals(module: Module) -> set[Value]:
    references = _references(module)
    groups: dict[Comdat | None, list[Value]] = {}
    comdats = _comdats(module)
    for value, comdat in comdats.items():
        groups.setdefault(comdat, []).append(value)
    groups.pop(None, None)
    assembly = _assembly_words(module)
    pending: list[Value] = [value for value in module.globals if _is_root(value, assembly)]
    live = set(pending)
    while pending:
        reached = pending.pop()
        found = references.get(reached, [])
        if isinstance(reached, GlobalValue):
            # The linker keeps or drops a comdat as a whole.
            found += groups.pop(comdats.get(reached), ())
            for kind, node in reached.metadata.pairs():
                if kind in _NEEDED_METADATA:
                    found += _mentioned(node)
        for each in found:
            if each not in live:
                live.add(each)
                pending.append(each)
    return live


def _references(module: Module) -> dict[Value, list[Value]]:
    """The globals, and the constants that mention one, which each global or constant uses.

    Going by use lists spares a look at the many instructions that mention no global.
    """
    references: dict[Value, list[Value]] = {}
    pending: list[Value] = list(module.globals)
    for used in pending:
        for user in used.users:
            holder = user.function if isinstance(user, Instruction) and user.parent else user
            if holder not in references:
                references[holder] = []
                if isinstance(holder, Constant) and not isinstance(holder, GlobalValue):
                    pending.append(holder)
            references[holder].append(used)
    return references


def _assembly_words(module: Module) -> set[str]:
    """The words of the module's assembly, also without the `L` or `l` of a private label."""
    words = set(_WORD.findall("\n".join(module.assembly)))
    return words | {word[1:] for word in words if word[0] in "Ll"}


def _is_root(value: GlobalValue, assembly: set[str]) -> bool:
    """`llvm.used` and the constructor lists are roots by their linkage, which is `appending`."""
    if value.is_declaration:
        # Debug records stand for the calls of these.
        return value.name.startswith("llvm.dbg.")
    if value.linkage not in _DISCARDABLE:
        return True
    # Comparing words spares us the symbol prefixes and quoting rules of each assembler.
    return bool(assembly and value.name) and assembly.issuperset(_WORD.findall(value.name))


def _comdats(module: Module) -> dict[Value, Comdat | None]:
    """The comdat of each global. An alias is in the comdat of what it names."""
    found: dict[Value, Comdat | None] = {
        value: value.comdat for value in module.globals if not isinstance(value, GlobalAlias)
    }
    for alias in module.aliases:
        path: list[Value] = []
        target: Value = alias
        while isinstance(target, GlobalAlias | ConstantExpr) and target not in found:
            if isinstance(target, GlobalAlias):
                found[target] = None
                path.append(target)
            target = target.operands[0]
        found.update(dict.fromkeys(path, found.get(target)))
    return found


def _mentioned(node: MDNode) -> list[Value]:
    """The constants in a node, with all that they are built from."""
    found = list(node.operands)
    for each in found:
        if isinstance(each, ConstantExpr):
            found += each.operands
    return found
