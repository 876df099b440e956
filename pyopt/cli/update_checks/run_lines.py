"""A test's RUN lines: finding them, expanding lit's substitutions, and running them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from pyopt.cli.driver.stale_checks import check_prefixes
from pyopt.diagnostics import Diagnostic, Location, PyoptError, shorten
from pyopt.pipeline.crashes import crash

_RUN = re.compile(r"\s*;+\s*RUN:(.*)")
_FILECHECK = re.compile(r"(?:^|\|)\s*(?:\S*/|%)?filecheck(?:-\d+)?(?!\S)([^|]*)$", re.IGNORECASE)
_INPUT_FILE = re.compile(r"(?:<|--?input-file[= ])\s*(\S+)")
# lit has `not` built in only where LLVM's tools are installed; a shell never has.
_PRELUDE = 'not() { if "$@"; then return 1; fi; }\n'


class Run(NamedTuple):
    """What one RUN line gives to FileCheck."""

    prefixes: list[str]
    output: str
    # Whether messages are mixed in with the IR.
    has_stderr: bool
    location: Location


def run_test(path: str, lines: list[str]) -> list[Run]:
    """Run every RUN line in order, as far as its FileCheck."""
    config, runs = _lit_config(Path(path).absolute()), []
    with tempfile.TemporaryDirectory() as scratch:
        for command, location in _commands(path, lines):
            check = _FILECHECK.search(command)
            if check is not None:
                saved = _INPUT_FILE.search(check[1])
                command = f"cat {saved[1]}" if saved else command[: check.start()]
            output = _execute(
                _substituted(command, path, scratch, config), config, scratch, location
            )
            if check is not None and "%s" in check[1]:
                prefixes = check_prefixes(check[1])
                # A NUL marks each folder, which will be another when lit runs the test.
                output = output.replace(scratch, "\0").replace(
                    str(Path(path).absolute().parent), "\0"
                )
                runs.append(Run(prefixes or ["CHECK"], output, "2>&1" in command, location))
    if not runs:
        raise PyoptError("no RUN line pipes its output to 'filecheck %s'", Location(path))
    return runs


def _commands(path: str, lines: list[str]) -> Iterator[tuple[str, Location]]:
    command, location = "", None
    for number, line in enumerate(lines, 1):
        if found := _RUN.match(line):
            location = location or Location(path, number, found.start(1) + 2, line.rstrip("\r\n"))
            command += found[1].strip()
            if command.endswith("\\"):
                command = command[:-1] + " "
            else:
                yield command, location
                command, location = "", None
    if location is not None:
        raise PyoptError("this RUN line ends in '\\', but none follows", location)


def _lit_config(test: Path) -> SimpleNamespace:
    """The substitutions and environment that the nearest lit.cfg.py and its local files set."""
    # The `pyopt` beside this Python is the one that belongs with this command.
    search_path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    environment = {**os.environ, "PATH": search_path}
    config = SimpleNamespace(environment=environment, substitutions=[], available_features=set())
    config.suffixes, config.excludes = set(), set()
    scripts: list[Path] = []
    for folder in test.parents:
        if (folder / "lit.local.cfg").is_file():
            scripts.append(folder / "lit.local.cfg")
        if root := next(filter(Path.is_file, [folder / "lit.cfg.py", folder / "lit.cfg"]), None):
            for script in [root, *reversed(scripts)]:
                _run_config(script, config)
            break
    return config


def _run_config(script: Path, config: SimpleNamespace) -> None:
    names = {"config": config, "lit_config": SimpleNamespace(params={}), "__file__": str(script)}
    try:
        exec(compile(script.read_bytes(), script, "exec", dont_inherit=True), names)
    except (Exception, SystemExit) as error:
        raise crash("cannot run this lit configuration", error, Location(str(script))) from None


def _substituted(command: str, path: str, scratch: str, config: SimpleNamespace) -> str:
    test = Path(path).absolute()
    own = {"s": test, "S": test.parent, "p": test.parent, "t": Path(scratch, f"{test.name}.tmp")}
    parts = command.split("%%")
    for pattern, text in config.substitutions:
        parts = [re.sub(pattern, text.replace("\\", "\\\\"), part) for part in parts]
    return "%".join(re.sub(r"%([sSpt])", lambda m: _escaped(own[m[1]]), part) for part in parts)


def _escaped(path: Path) -> str:
    return re.sub(r"[^\w/.:+,=@-]", lambda match: "\\" + match[0], path.as_posix())


def _execute(command: str, config: SimpleNamespace, folder: str, location: Location) -> str:
    bash = shutil.which("bash")
    shell = [bash, "-o", "pipefail"] if bash else ["sh"]
    done = subprocess.run(
        [*shell, "-c", _PRELUDE + command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=folder,
        env=config.environment,
        check=False,
    )
    output = done.stdout.decode("utf-8", "surrogateescape")
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip() or output.strip()
        notes = [Diagnostic("note", f"it printed:\n{shorten(said, 2000)}")] if said else []
        raise PyoptError(f"this command failed with status {done.returncode}", location, notes)
    return output
