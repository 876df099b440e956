"""LLVM's `opt`, in Python. Types, constants and the other IR classes are in `pyopt.ir`."""

import importlib
from typing import TYPE_CHECKING

from pyopt import display
from pyopt.diagnostics import Diagnostic, IRError, Location, PyoptError

__version__ = "0.1.0"
__all__ = [
    "Builder",
    "Diagnostic",
    "IRError",
    "Location",
    "PyoptError",
    "add_derivative",
    "call_graph",
    "clone_function",
    "control_flow",
    "data_layout",
    "dominator_tree",
    "fold",
    "function_pass",
    "has_side_effects",
    "ir",
    "is_speculatable",
    "is_trivially_dead",
    "load",
    "load_plugin",
    "loop_pass",
    "loops",
    "may_read_memory",
    "may_write_memory",
    "module_pass",
    "parse",
    "peephole",
    "report",
    "run_passes",
    "to_text",
    "verify_module",
]

if TYPE_CHECKING:
    from pyopt import ir
    from pyopt.analysis.effects import (
        has_side_effects,
        is_speculatable,
        is_trivially_dead,
        may_read_memory,
        may_write_memory,
    )
    from pyopt.analysis.views import call_graph, control_flow, dominator_tree, loops
    from pyopt.api import load, load_plugin, parse, run_passes
    from pyopt.ir import Builder
    from pyopt.ir.clone import clone_function
    from pyopt.ir.data_layout import data_layout
    from pyopt.ir.fold import fold
    from pyopt.pass_api import report
    from pyopt.pass_api.definition import function_pass, module_pass
    from pyopt.pass_api.loop_pass import loop_pass
    from pyopt.pass_api.peephole import peephole
    from pyopt.passes.loop_adjoints import add_derivative
    from pyopt.text.files import to_text
    from pyopt.verify import verify_module
else:
    # All is imported on first use. The command starts by importing this file, and would otherwise
    # pay for what it does not need, and before it has paused the garbage collector.
    _NAMES = {
        "analysis.effects": (
            *("has_side_effects", "is_speculatable", "is_trivially_dead"),
            *("may_read_memory", "may_write_memory"),
        ),
        "analysis.views": ("call_graph", "control_flow", "dominator_tree", "loops"),
        "api": ("load", "load_plugin", "parse", "run_passes"),
        "ir": ("Builder", "Module"),
        "ir.clone": ("clone_function",),
        "ir.data_layout": ("data_layout",),
        "ir.fold": ("fold",),
        "pass_api.definition": ("function_pass", "module_pass"),
        "pass_api.loop_pass": ("loop_pass",),
        "pass_api.peephole": ("peephole",),
        "passes.loop_adjoints": ("add_derivative",),
        "text.files": ("to_text",),
        "verify": ("verify_module",),
    }
    _HOMES = {name: module for module, names in _NAMES.items() for name in names}
    _MODULES = {name: name for name in ("analysis", "ir", "match", "transforms", "verify")}
    _MODULES["report"] = "pass_api.report"

    def __getattr__(name):
        if name in _MODULES:
            found = importlib.import_module(f"pyopt.{_MODULES[name]}")
        elif name in _HOMES:
            found = getattr(importlib.import_module(f"pyopt.{_HOMES[name]}"), name)
        else:
            is_in_ir = name in importlib.import_module("pyopt.ir").__all__
            hint = f"; it is 'pyopt.ir.{name}'" if is_in_ir else ""
            raise AttributeError(f"module 'pyopt' has no attribute '{name}'{hint}")
        globals()[name] = found
        return found

    def __dir__():
        return __all__


def _render(item: object) -> str:
    from pyopt.text.printer.render import render

    return render(item)


display.render = _render
