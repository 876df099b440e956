"""What a Python program calls in place of the command: read a module, and run passes on it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, MutableMapping
from typing import TextIO

from pyopt.diagnostics import Diagnostic
from pyopt.ir import Function, Module
from pyopt.llvm.bitcode import decode_input
from pyopt.llvm.options import LLVMOptions
from pyopt.pipeline.files import write_files
from pyopt.pipeline.observer import Observer
from pyopt.pipeline.runner import Runner
from pyopt.pipeline.syntax import parse_pipeline
from pyopt.text.files import read_text
from pyopt.verify import verify_function, verify_module


def parse(text: str | bytes, name: str = "<string>", *, verify: bool = True) -> Module:
    """Read a module from its text, or from the bytes of a file. Raises PyoptError."""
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
