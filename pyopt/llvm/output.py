"""Sorts what an engine has written: the module, what passes printed, and warnings."""

from __future__ import annotations

import re

from pyopt.diagnostics import Diagnostic, Location
from pyopt.ir import Module
from pyopt.llvm.failures import rejection

_MODULE_START = re.compile(r"^; ModuleID = .*\n", re.MULTILINE)
_STDIN_AS_SOURCE = re.compile(r'\Asource_filename = "<(?:stdin|string)>"\n')
_USE_LIST_ORDER = re.compile(r"\n?\n; uselistorder directives|\n *uselistorder(?:_bb)? .*")
# The order of a constant's uses counts uses that the text does not show, so it may not read back.
_CONSTANT_ORDER = re.compile(r"\n *uselistorder (?!.* %[^ ]+, \{ [\d, ]+ \}$).*", re.MULTILINE)
_NO_TARGET = re.compile(r"WARNING: failed to create target machine for ('.*?')")
_WARNING = re.compile(r"(?:\S*opt\S*: )?warning: (.*)")


def split_stdout(stdout: str, module: Module) -> tuple[str, str]:
    """What passes printed ahead of the module, and the module without the names that LLVM adds."""
    *printed, text = _MODULE_START.split(stdout)
    if module.source_filename is None:
        text = _STDIN_AS_SOURCE.sub("", text)
    return "".join(printed), _CONSTANT_ORDER.sub("", text)


def without_use_list_orders(text: str) -> str:
    return _USE_LIST_ORDER.sub("", text)


def split_warnings(lines: list[str], module: Module, text: str) -> tuple[list[Diagnostic], str]:
    """LLVM's warnings about a module that was sent as `text`, and the rest of these lines."""
    warnings: list[Diagnostic] = []
    others: list[str] = []
    for line in lines:
        warning = _WARNING.fullmatch(line)
        if no_target := _NO_TARGET.search(line):
            # This is usual for GPU code, and the passes still run, so -Werror is not to fail on it.
            message = f"LLVM has no back end for {no_target[1]}, so its passes do not tune for it"
            warnings.append(Diagnostic("note", message, Location(module.name)))
        elif warning is None:
            others.append(line)
        elif "ignoring invalid debug info" in line and others:
            # The lines so far are the verifier's reasons.
            found = rejection("LLVM drops the debug info, which is invalid", others, module, text)
            warnings.append(found.diagnostic._replace(severity="warning"))
            others = []
        else:
            warnings.append(Diagnostic("warning", f"LLVM: {warning[1]}", Location(module.name)))
    return warnings, "".join(f"{line}\n" for line in others)
