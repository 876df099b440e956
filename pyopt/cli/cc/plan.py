"""The commands that clang's driver would run, and how to cut a compile in two at the IR."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import PurePath
from typing import NamedTuple

from pyopt.cli.output.reporter import uses_colour

_WORD = r'"((?:[^"\\]|\\.)*)"'
_COMMAND = re.compile(rf"^(?: {_WORD})+$", re.MULTILINE | re.DOTALL)
_VERSION = re.compile(r"clang version (\d+)")
# The actions of clang's front end that generate code.
_ACTIONS = ("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc")
_LANGUAGES = re.compile(r"(?:objective-)?c(?:\+\+)?(?:-cpp-output)?|cpp-output|cuda|hip|cl")
# The files with which Autoconf and CMake try the compiler.
_PROBE_FOLDERS = {"CMakeScratch", "CMakeTmp"}
_PROBE_NAMES = re.compile(r"conftest|CMake(?:C|CXX)Compiler(?:Id|ABI)")


class Command(NamedTuple):
    """One run of the front end, the assembler or the linker."""

    words: list[str]

    def value_of(self, flag: str) -> str | None:
        return self.words[self.words.index(flag) + 1] if flag in self.words[:-1] else None

    @property
    def source(self) -> str:
        """The input of a front end's command, which ends in `-x LANGUAGE INPUT`."""
        return self.words[-1]

    @property
    def compiles_source(self) -> bool:
        words = self.words
        if words[1:2] != ["-cc1"] or words[-3:-2] != ["-x"] or is_probe(self.source):
            return False
        return _LANGUAGES.fullmatch(words[-2]) is not None and any(a in words for a in _ACTIONS)

    def to_ir(self, path: str) -> Command:
        """The first half: the source as IR that no pass has touched, and the dependency file."""
        words = _without(self.words[:-3], *_ACTIONS, "-emit-llvm-uselists")
        words = _without_valued(words, "-o", "-split-dwarf-output", "-opt-record-file")
        # At -O0, clang would mark each function so that optimizations skip it.
        untouched = ["-emit-llvm", "-disable-llvm-passes", "-disable-O0-optnone"]
        return Command([*words, *untouched, "-o", path, *self.words[-3:]])

    def from_ir(self) -> Command:
        """The second half: LLVM's passes and code generation, as the user's flags ask.

        It reads the IR from stdin, since the name of a temporary file could end up in the object.
        """
        # LLVM's reader of text needs the names of values.
        words = _without(self.words[:-3], "-discard-value-names", "-v")
        words = _without_valued(words, "-dependency-file", "-serialize-diagnostic-file")
        return Command([*words, "-x", "ir", "-"])


class Plan(NamedTuple):
    """What the driver answered. `version` is None if the compiler is not clang."""

    is_refused: bool
    version: int | None
    commands: list[Command]
    warnings: str

    def matching_opt(self) -> str | None:
        """An `opt` of the compiler's own version, since it could not read a newer one's output."""
        compiler = next(command.words[0] for command in self.commands if command.compiles_source)
        beside = shutil.which("opt", path=os.path.dirname(os.path.realpath(compiler)))
        return shutil.which(f"opt-{self.version}") or beside


def make_plan(command_line: list[str], temporary_folder: str) -> Plan:
    """Ask the driver. The commands will keep their intermediate files in `temporary_folder`."""
    flags = ["-###", "-fcolor-diagnostics"] if uses_colour(sys.stderr) else ["-###"]
    done = subprocess.run(
        with_flags(command_line, flags),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**os.environ, "TMPDIR": temporary_folder},
    )
    # With -frecord-command-line, the commands quote the driver's own.
    answer = os.fsdecode(done.stderr).replace(f" {' '.join(flags)} ", " ")
    commands = [Command(_unquoted(line[0])) for line in _COMMAND.finditer(answer)]
    messages = _COMMAND.sub("", answer).splitlines(keepends=True)
    version = _VERSION.search(answer)
    return Plan(
        # Up to version 16, the driver exits with 0 here even after an error.
        done.returncode != 0 or any("error: " in line for line in messages),
        int(version[1]) if version else None,
        commands,
        "".join(line for line in messages if "warning: " in line or "note: " in line),
    )


def with_flags(command_line: list[str], flags: list[str]) -> list[str]:
    """The command line with flags ahead of its own, but after a compiler like `ccache clang`."""
    own_flags = (index for index, word in enumerate(command_line) if word.startswith(("-", "@")))
    place = next(own_flags, len(command_line))
    return [*command_line[:place], *flags, *command_line[place:]]


def is_probe(source: str) -> bool:
    """Whether this file only tests the compiler. A pass must not sway what such a test finds."""
    path = PurePath(source)
    return bool(_PROBE_NAMES.fullmatch(path.stem) or _PROBE_FOLDERS.intersection(path.parts))


def _unquoted(line: str) -> list[str]:
    words = re.findall(_WORD, line, re.DOTALL)
    return [re.sub(r"\\(.)", r"\1", word, flags=re.DOTALL) for word in words]


def _without(words: list[str], *flags: str) -> list[str]:
    return [word for word in words if word not in flags]


def _without_valued(words: list[str], *flags: str) -> list[str]:
    kept = []
    remaining = iter(words)
    for word in remaining:
        if word in flags:
            next(remaining, None)
        else:
            kept.append(word)
    return kept
