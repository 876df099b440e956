"""The programs that can run LLVM's passes, and how they are found."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from pyopt.diagnostics import Location, PyoptError

_VERSIONED_NAME = re.compile(r"opt-(\d+)(?:\.exe)?")
_VERSION = re.compile(r"LLVM version ((\d+)\S*)")


class Engine:
    """A program that takes `opt`'s command line. `name` is what messages call it."""

    def __init__(self, command: Sequence[str], name: str, is_llvmlite: bool = False) -> None:
        self._command, self.name, self.is_llvmlite = list(command), name, is_llvmlite

    def run(
        self, arguments: Sequence[str], data: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        # Naming the frames of a crash takes seconds, and pyopt does not show them.
        environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
        command = [*self._command, *arguments]
        try:
            return subprocess.run(command, input=data, capture_output=True, env=environment)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise PyoptError(f"cannot run this program: {reason}", Location(self.name)) from None

    @cached_property
    def _version(self) -> re.Match[str] | None:
        return _VERSION.search(self.run(["--version"]).stdout.decode(errors="replace"))

    @property
    def major_version(self) -> int:
        """0 if the program does not say that it is LLVM's."""
        return int(self._version[2]) if self._version else 0

    def __str__(self) -> str:
        return f"{self.name} (LLVM {self._version[1]})" if self._version else self.name


def find_engines(program: str | None) -> list[Engine]:
    """The given program alone, or else each `opt` on PATH, newest first, and then llvmlite."""
    if program is not None:
        path = shutil.which(program)
        if path is None:
            raise PyoptError("-llvm-opt: there is no such program", Location(program))
        return [_opt_at(os.path.abspath(path))]
    engines = _on_path(tuple(os.get_exec_path()))
    return [*engines, _llvmlite()] if importlib.util.find_spec("llvmlite") else engines


@cache
def _opt_at(path: str) -> Engine:
    return Engine([path], path)


@cache
def _llvmlite() -> Engine:
    script = str(Path(__file__).with_name("llvmlite_opt.py"))
    return Engine([sys.executable, "-P", script], "llvmlite", is_llvmlite=True)


@cache
def _on_path(folders: tuple[str, ...]) -> list[Engine]:
    """Of two programs with one version, the one that PATH lists first comes first."""
    paths = [path for folder in folders for path in _programs_in(folder)]
    # `opt` is often a link to a program whose name gives the version, which saves asking it.
    versions = {
        os.path.realpath(path): int(named[1])
        for path in paths
        if (named := _VERSIONED_NAME.fullmatch(os.path.basename(path)))
    }
    found: dict[str, Engine] = {}
    for path in paths:
        found.setdefault(os.path.realpath(path), _opt_at(path))
    for real_path, engine in found.items():
        if real_path not in versions:
            versions[real_path] = _version_if_it_runs(engine)
    newest_first = sorted(found, key=lambda real_path: -versions[real_path])
    return [found[real_path] for real_path in newest_first if versions[real_path]]


def _version_if_it_runs(engine: Engine) -> int:
    try:
        return engine.major_version
    except PyoptError:
        return 0


def _programs_in(folder: str) -> Iterator[str]:
    try:
        names = sorted(name for name in os.listdir(folder or ".") if name.startswith("opt"))
    except OSError:
        return
    for name in names:
        if name in ("opt", "opt.exe") or _VERSIONED_NAME.fullmatch(name):
            path = os.path.abspath(os.path.join(folder, name))
            if os.path.isfile(path) and os.access(path, os.X_OK):
                yield path
