"""LLVM as this machine has it: which passes it knows, and running them on a module's text."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.ir import Module
from pyopt.llvm.catalog import Catalog
from pyopt.llvm.engine import Engine, find_engines
from pyopt.llvm.failures import Failure
from pyopt.llvm.nesting import PIPELINE_NAMES, Level, LLVMStep, extended, single_passes, spell_steps
from pyopt.llvm.options import LLVMOptions
from pyopt.llvm.output import split_stdout, split_warnings
from pyopt.llvm.pipeline_text import Element, parse_elements
from pyopt.llvm.remarks import LLVMRemark, read_remarks
from pyopt.llvm.run_log import PassRun, RunLog

INSTALL_ADVICE = (
    "install LLVM so that 'opt' is on PATH, or pyopt's 'llvm' extra (pip install llvmlite)"
)
_BARE_INSTCOMBINE = re.compile(r"(?<=[(,])instcombine(?=[),])")
_NO_FIXPOINT = "no-verify-fixpoint"
# These compute or drop an analysis, which lasts only as long as the process.
_ANALYSIS_REQUESTS = ("require", "invalidate", "recompute-globalsaa")


class Request(NamedTuple):
    """The passes to run, and what is to be found out about the run."""

    steps: Sequence[LLVMStep] = ()
    flags: Sequence[str] = ()
    # With a limit, the runs of passes are logged, and only so many are made; -1 makes all.
    run_limit: int | None = None
    wants_times: bool = False
    wants_remarks: bool = False
    # The order of a value's uses sways some passes. It is kept for a process that follows.
    wants_use_list_orders: bool = False


class Result(NamedTuple):
    """The module's new text, and all else that came of a request."""

    text: str
    runs: list[PassRun]
    seconds: dict[str, float]
    remarks: list[LLVMRemark]
    warnings: list[Diagnostic]
    # What the passes printed.
    output: str


class Toolchain:
    """The first engine says which passes exist. The first that can read a module runs them."""

    def __init__(self, options: LLVMOptions) -> None:
        self.engines = find_engines(options.program)
        self._libraries = [f"-load-pass-plugin={os.path.abspath(p)}" for p in options.libraries]
        self._flags = [*self._libraries, *options.flags]

    @property
    def catalog(self) -> Catalog:
        return _catalog_of(self.engines[0]) if self.engines else Catalog("")

    def level_of(self, element: Element) -> Level | None:
        """The level of a pass, or None if LLVM has no such pass."""
        level = self.catalog.level_of(element)
        if level is not None or not self.engines:
            return level
        # The listing leaves out the passes of libraries, and older ones the pipelines too.
        may_load_library = any(flag.lstrip("-").startswith("load") for flag in self._flags)
        if may_load_library or element.name in (*PIPELINE_NAMES, *_ANALYSIS_REQUESTS):
            return next((level for level in Level if self._accepts(element, level)), None)
        return None

    def _accepts(self, element: Element, level: Level) -> bool:
        """Whether a pass can run at this level, tried on an empty module."""
        engine, flags = self.engines[0], [*self._flags, "-disable-output"]
        step = LLVMStep(element, extended((), level))
        if engine.run([*flags, *_passes_flags([step], engine)]).returncode == 0:
            return True
        done = engine.run(flags)
        if done.returncode:
            lines = Failure(engine, done.returncode, _decoded(done.stderr)).lines
            raise PyoptError(f"{engine} cannot start: {lines[0] if lines else 'it gave no reason'}")
        return False

    def expand(self, step: LLVMStep) -> list[LLVMStep]:
        """The single passes that a step stands for, or the step itself if LLVM does not tell."""
        if not step.is_compound:
            return [step]
        engine = self.engines[0]
        flags = [*self._flags, "-print-pipeline-passes", "-disable-verify", "-disable-output"]
        done = engine.run([*flags, *_passes_flags([step], engine)])
        if done.returncode:
            return [step]
        elements = parse_elements(_decoded(done.stdout).strip())
        steps = [each for element in elements for each in single_passes(element, ())]
        return [each for each in steps if each.name not in _ANALYSIS_REQUESTS]

    def run(self, request: Request, module: Module, text: str) -> Result:
        """Run passes on `text`, which is what `module` prints as. The module is left alone."""
        with tempfile.TemporaryDirectory(prefix="pyopt-") as folder:
            times, remarks = Path(folder, "times"), Path(folder, "remarks")
            flags = [*self._flags, *_flags_for(request, times, remarks)]
            stdout, stderr = self._call(flags, request.steps, module, text)
            time_report, remarks_text = _contents(times), _contents(remarks)
        printed, new_text = split_stdout(_decoded(stdout), module)
        log, messages = RunLog(lambda name: self.catalog.name_of_class(name)), stderr.splitlines()
        # Without a limit, any lines of a log are ones that the user's own flags have asked for.
        if request.run_limit is not None:
            messages = log.take_from(messages)
        warnings, said = split_warnings(messages, module, text)
        seconds, found = log.seconds_by_pass(time_report), list(read_remarks(remarks_text))
        return Result(new_text, log.runs, seconds, found, warnings, printed + said)

    def assemble(self, module: Module, text: str) -> bytes:
        """The bitcode of `text`, which is what `module` prints as."""
        return self._call(["-f"], (), module, text)[0]

    def disassemble(self, bitcode: bytes, name: str) -> str:
        start = Location(name, 1, 1)
        if not self.engines:
            message = f"this is LLVM bitcode; convert it with 'llvm-dis', or {INSTALL_ADVICE}"
            raise PyoptError(message, start)
        failures = []
        for engine in self.engines:
            done = engine.run(["-S", "-disable-verify"], bitcode)
            if done.returncode == 0:
                return _decoded(done.stdout)
            failures.append(Failure(engine, done.returncode, _decoded(done.stderr)))
        reason = failures[0].lines[0] if failures[0].lines else "it is damaged"
        raise PyoptError(f"cannot read this bitcode: {reason.rpartition('error: ')[2]}", start)

    def _call(
        self, flags: list[str], steps: Sequence[LLVMStep], module: Module, text: str
    ) -> tuple[bytes, str]:
        """The stdout and stderr of the first engine that can read the text."""
        if not self.engines:
            raise PyoptError(f"this needs LLVM; {INSTALL_ADVICE}")
        data = text.encode("utf-8", "surrogateescape")
        failures: list[Failure] = []
        for index, engine in enumerate(self.engines):
            done = engine.run([*flags, *_passes_flags(steps, engine)], data)
            if done.returncode == 0 and done.stdout:
                # What this engine has written, it is the best one to read.
                self.engines = self.engines[index:]
                return done.stdout, _decoded(done.stderr)
            failures.append(Failure(engine, done.returncode, _decoded(done.stderr)))
            # A crash is to be reported, and not hidden by another engine's success.
            if done.returncode != 1 or engine is self.engines[-1] or _can_read(engine, data):
                break
        first, last = failures[0], failures[-1]
        error = first.error(steps, module, text)
        if last is not first and not last.is_syntax_error:
            instead = last.error(steps, module, text).diagnostic._replace(severity="note")
            error.diagnostic = error.diagnostic._replace(notes=(*error.diagnostic.notes, instead))
        raise error


def _can_read(engine: Engine, data: bytes) -> bool:
    return engine.run(["-disable-verify", "-disable-output"], data).returncode == 0


def _flags_for(request: Request, times: Path, remarks: Path) -> list[str]:
    flags = ["-S", *request.flags]
    if request.run_limit is not None:
        flags += [f"-opt-bisect-limit={request.run_limit}", "-debug-pass-manager=quiet"]
    if request.wants_times:
        flags += ["-time-passes", f"-info-output-file={times}"]
    if request.wants_remarks:
        flags.append(f"-pass-remarks-output={remarks}")
    if request.wants_use_list_orders:
        flags.append("-preserve-ll-uselistorder")
    return flags


@cache
def _catalog_of(engine: Engine) -> Catalog:
    done = engine.run(["-print-passes"])
    catalog = Catalog(_decoded(done.stdout))
    if not catalog.levels:
        raise PyoptError(
            "this program does not list passes as LLVM's opt does", Location(engine.name)
        )
    return catalog


def _passes_flags(steps: Sequence[LLVMStep], engine: Engine) -> list[str]:
    if not steps:
        return []
    pipeline = f"module({spell_steps(steps)})"
    # Named alone, instcombine aborts if a second run would change anything. That serves LLVM's own
    # tests, and real code often trips it.
    if "instcombine" in pipeline and _catalog_of(engine).has_option("instcombine", _NO_FIXPOINT):
        pipeline = _BARE_INSTCOMBINE.sub(f"instcombine<{_NO_FIXPOINT}>", pipeline)
    return [f"-passes={pipeline}"]


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _contents(path: Path) -> str:
    return _decoded(path.read_bytes()) if path.exists() else ""
