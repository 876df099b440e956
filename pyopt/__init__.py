"""LLVM's `opt`, in Python. Types, constants and the other IR classes are in `pyopt.ir`."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable, MutableMapping
from typing import TYPE_CHECKING, TextIO

from pyopt import ir
from pyopt.diagnostics import Diagnostic, IRError, Location, PyoptError
from pyopt.ir import Builder, Function, Module, display
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass, module_pass
from pyopt.verify import verify_function, verify_module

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
    from pyopt.analysis.effects import (
        has_side_effects,
        is_speculatable,
        is_trivially_dead,
        may_read_memory,
        may_write_memory,
    )
    from pyopt.analysis.views import call_graph, control_flow, dominator_tree, loops
    from pyopt.ir.clone import clone_function
    from pyopt.ir.data_layout import data_layout
    from pyopt.ir.fold import fold
    from pyopt.pass_api.loop_pass import loop_pass
    from pyopt.pass_api.peephole import peephole
    from pyopt.passes.loop_adjoints import add_derivative
else:
    # Imported on first use, since every run of the command pays for what is imported here.
    _LAZY = {
        "add_derivative": "passes.loop_adjoints",
        "call_graph": "analysis.views",
        "clone_function": "ir.clone",
        "control_flow": "analysis.views",
        "data_layout": "ir.data_layout",
        "dominator_tree": "analysis.views",
        "fold": "ir.fold",
        "has_side_effects": "analysis.effects",
        "is_speculatable": "analysis.effects",
        "is_trivially_dead": "analysis.effects",
        "loop_pass": "pass_api.loop_pass",
        "loops": "analysis.views",
        "may_read_memory": "analysis.effects",
        "may_write_memory": "analysis.effects",
        "peephole": "pass_api.peephole",
    }

    def __getattr__(name):
        if name in ("analysis", "match", "transforms"):
            return importlib.import_module(f"pyopt.{name}")
        if name not in _LAZY:
            hint = f"; it is 'pyopt.ir.{name}'" if name in ir.__all__ else ""
            raise AttributeError(f"module 'pyopt' has no attribute '{name}'{hint}")
        found = globals()[name] = getattr(importlib.import_module(f"pyopt.{_LAZY[name]}"), name)
        return found

    def __dir__():
        return __all__


def parse(text: str | bytes, name: str = "<string>", *, verify: bool = True) -> Module:
    """Read a module from its text, or from the bytes of a file. Raises PyoptError."""
    from pyopt.llvm.bitcode import decode_input
    from pyopt.text.files import read_text

    if isinstance(text, bytes):
        module = read_text(decode_input(text, name)[0], name)
    elif isinstance(text, str):
        module = read_text(text.removeprefix("\ufeff"), name)
    else:
        raise TypeError(f"parse takes text or bytes, not {type(text).__name__}; load takes a path")
    if verify:
        verify_module(module)
    return module


def load(path: str | os.PathLike[str], *, verify: bool = True) -> Module:
    """Read a module from a file of text or bitcode. Raises PyoptError or OSError."""
    with open(path, "rb") as file:
        return parse(file.read(), os.fspath(path), verify=verify)


def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file as `-load-pass-plugin` does. Returns the names of its passes."""
    from pyopt.pipeline.plugins import load_file

    return list(load_file(os.fspath(path)))


def run_passes(
    module: Module | Function,
    pipeline: str,
    *,
    remarks: bool = False,
    verify_each: bool = False,
    statistics: MutableMapping[tuple[str, str], int] | None = None,
    output: TextIO | None = None,
    llvm_opt: str | os.PathLike[str] | None = None,
    llvm_flags: Iterable[str] = (),
) -> list[Diagnostic]:
    """Run a pipeline, as given to `-passes`, and verify the result. Raises PyoptError.

    Given a function, it runs a pipeline of function passes on that function alone.

    Returns the warnings, and with `remarks` those too. What the passes count is added to
    `statistics`, by pass and description. What they print goes to `output`, or else to stderr.

    `llvm_opt` and `llvm_flags` are `-llvm-opt` and `-Xopt`. After one of LLVM's passes, globals
    are the same objects as before, but blocks and instructions must be looked up again.
    """
    from pyopt.llvm.options import LLVMOptions
    from pyopt.pipeline.files import write_files
    from pyopt.pipeline.observer import Observer
    from pyopt.pipeline.runner import Runner
    from pyopt.pipeline.syntax import parse_pipeline

    if not isinstance(module, Module | Function) or not isinstance(pipeline, str):
        raise TypeError("write run_passes(pyopt.parse(text), 'first-pass,second-pass')")
    found: list[Diagnostic] = []

    class Collector(Observer):
        """Gathers what the run has to say, for the caller."""

        def diagnostic(self, diagnostic: Diagnostic) -> None:
            found.append(diagnostic)

        def wants_any_remarks(self) -> bool:
            return remarks

        def statistic(self, pass_name: str, what: str, amount: int) -> None:
            if statistics is not None:
                statistics[pass_name, what] = statistics.get((pass_name, what), 0) + amount

        def output(self, text: str) -> None:
            (output or sys.stderr).write(text if text.endswith("\n") else text + "\n")

    options = LLVMOptions(None if llvm_opt is None else os.fspath(llvm_opt), tuple(llvm_flags))
    stages = parse_pipeline(pipeline, options)
    runner = Runner(stages, [Collector()], verify_each=verify_each, llvm_options=options)
    # Otherwise a pass would be blamed for the caller's own edits.
    if isinstance(module, Function):
        verify_function(module)
    else:
        found += verify_module(module, thorough=verify_each)
    runner.run(module)
    write_files(runner.files)
    return found


def to_text(module: Module, *, preserve: bool = False, reprint: bool = False) -> str:
    """The module's text: as `str(module)`, or as `-preserve-text` or `-reprint` give it."""
    if preserve and not reprint:
        from pyopt.text.preserve.module import print_preserving

        return print_preserving(module)
    from pyopt.text.printer.module import print_module

    return print_module(module, reprint)


def _render(item: object) -> str:
    from pyopt.text.printer.render import render

    return render(item)


display.render = _render
