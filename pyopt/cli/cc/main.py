"""The `pyopt-cc` command."""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from typing import Any, NoReturn

from pyopt.cli.cc import build
from pyopt.cli.cc.plan import is_probe, make_plan, with_flags
from pyopt.cli.flag_syntax import parse_flags
from pyopt.cli.flags import FLAGS, Settings
from pyopt.cli.main import run_command
from pyopt.cli.output.reporter import stderr_reporter
from pyopt.cli.termination import unwind_on_termination
from pyopt.diagnostics import PyoptError
from pyopt.pipeline.files import file_error

_USAGE = """\
Usage: pyopt-cc [PYOPT FLAGS] COMPILER ARGUMENTS...

Compile with clang, and run pyopt on the IR of each C or C++ source before LLVM optimizes it.
'pyopt -help' lists the flags. For example:

  make CC='pyopt-cc -passes=loop-adjoints clang'
"""
# These would keep the IR from going on to the compiler.
_FLAGS_FOR_FILES = (
    *("output", "in_place", "diff", "disable_output", "emit_bitcode", "split_input_file"),
    *("prove_pair", "prove_against", "verify_diagnostics"),
)
_QUESTIONS = ("version", "print_passes", "print_pipeline_passes")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".i", ".ii")
_FLAGS_WITHOUT_CODE = {"-E", "-M", "-MM", "-fsyntax-only"}


def run() -> NoReturn:
    run_command(main)


def main(arguments: list[str]) -> int:
    reporter = stderr_reporter(Settings())
    try:
        values, command_line = parse_flags(FLAGS, arguments, interspersed=False)
        if values.get("help"):
            sys.stdout.write(_USAGE)
            return 0
        if any(map(values.get, _QUESTIONS)):
            return 0 if _run_pyopt(Settings(**values)) else 1
        _check_arguments(values, command_line)
        unwind_on_termination()
        return _compile(values, command_line)
    except BrokenPipeError:
        raise
    except OSError as error:
        reporter.exception(file_error("cannot run this", error, error.filename or "pyopt-cc"))
    except Exception as error:
        reporter.exception(error)
    return 1


def _check_arguments(values: dict[str, Any], command_line: list[str]) -> None:
    if not command_line:
        raise PyoptError("name a compiler: pyopt-cc [PYOPT FLAGS] COMPILER ARGUMENTS...")
    for flag in FLAGS:
        if flag.name in _FLAGS_FOR_FILES and values.get(flag.name):
            advice = "the compiler's flags go after its name"
            raise PyoptError(f"pyopt-cc cannot take -{flag.spellings[-1]}; {advice}")


def _compile(values: dict[str, Any], command_line: list[str]) -> int:
    if "-###" in command_line:
        return build.run(command_line)
    with tempfile.TemporaryDirectory(prefix="pyopt-cc-") as folder:
        plan = make_plan(command_line, folder)
        if not plan.is_refused and any(command.compiles_source for command in plan.commands):
            sys.stderr.write(plan.warnings)
            if any(word.startswith("-MJ") for word in command_line):
                # The driver itself writes the entry for a compilation database.
                build.run(with_flags(command_line, ["-fdriver-only", "-w"]))
            values.setdefault("llvm_opt", plan.matching_opt())
            return build.build(plan, partial(_transform, values), folder)
    skips_pyopt = plan.version is None and _seems_to_compile(command_line)
    # If the driver has refused the arguments, running it shows why, with its own status.
    status = 0 if skips_pyopt and not plan.is_refused else build.run(command_line)
    if skips_pyopt and status == 0:
        raise PyoptError(f"'{command_line[0]}' is not clang, so it gives no IR to run passes on")
    return status


def _seems_to_compile(command_line: list[str]) -> bool:
    sources = [word for word in command_line if word.endswith(_SOURCE_SUFFIXES)]
    return bool(sources) and not (_FLAGS_WITHOUT_CODE & {*command_line} or is_probe(sources[0]))


def _transform(values: dict[str, Any], source: str, before: str, after: str) -> bool:
    # Messages outlive the temporary file, so they name it after its source.
    return _run_pyopt(Settings((before,), f"{source} as IR", **{**values, "output": after}))


def _run_pyopt(settings: Settings) -> bool:
    # Imported here, since many of a build's commands compile nothing.
    from pyopt.cli.command import carry_out

    return carry_out(settings)


if __name__ == "__main__":
    run()
