"""Passes from outside: a Python file, or an installed package with a `pyopt.passes` entry point."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import ModuleType

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.pass_api.definition import DEFINED, REGISTERED, Registration
from pyopt.pass_api.names import BUILT_IN
from pyopt.pipeline.crashes import crash
from pyopt.pipeline.files import file_error

ENTRY_POINT_GROUP = "pyopt.passes"

# The source of each file that has run, and what it registered.
_loaded: dict[str, tuple[bytes, list[Registration]]] = {}
# The file that defined each pass.
_owners: dict[str, str] = {}


def load_file(path: str) -> list[str]:
    """As `run_file`, but returns only the names of the plugin's passes."""
    return _pass_names(run_file(path))


def run_file(path: str) -> list[Registration]:
    """Run a plugin, unless the same text has run before. Returns all that it registered."""
    try:
        with open(path, "rb") as file:
            source = file.read()
    except (OSError, ValueError) as error:
        raise file_error("cannot read this plugin", error, path) from None
    if b"\0" in source:
        raise PyoptError("a plugin is a Python file; pyopt cannot load a library", Location(path))
    real_path = os.path.realpath(path)
    if real_path not in _loaded or _loaded[real_path][0] != source:
        added = _registered_by(lambda: _execute(source, path), "this plugin", Location(path))
        for name in _pass_names(added):
            if _owners.setdefault(name, real_path) != real_path:
                raise PyoptError(f"'{name}' is also defined by {_owners[name]}", Location(path))
        _loaded[real_path] = source, added
    return _loaded[real_path][1]


def load_installed(wanted: str | None = None) -> list[Diagnostic]:
    """Import the entry point named `wanted`, or failing that all. Returns what went wrong.

    They never displace a pass that is already defined.
    """
    from importlib.metadata import entry_points

    problems = []
    points = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda p: (p.name, p.value))
    for point in [point for point in points if point.name == wanted] or points:
        earlier = dict(DEFINED)
        try:
            _registered_by(point.load, f"the installed plugin '{point.value}'", None)
        except PyoptError as error:
            if point.name == wanted:
                raise
            problems.append(error.diagnostic._replace(severity="warning"))
        finally:
            DEFINED.update(earlier)
    return problems


def _pass_names(registrations: list[Registration]) -> list[str]:
    return [name for kind, name in registrations if kind == "pass"]


def _registered_by(
    load: Callable[[], object], what: str, location: Location | None
) -> list[Registration]:
    first = len(REGISTERED)
    try:
        load()
    except SyntaxError as error:
        line = (error.text or "").rstrip("\r\n") or None
        place = Location(error.filename or what, error.lineno or 0, error.offset or 1, line)
        raise PyoptError(f"cannot load {what}: {error.msg}", place) from None
    except (Exception, SystemExit) as error:
        raise crash(f"cannot load {what}", error, location) from error
    # A plugin may be the first to import a built-in pass.
    added = dict.fromkeys(REGISTERED[first:])
    return [(kind, name) for kind, name in added if kind != "pass" or name not in BUILT_IN]


def _execute(source: bytes, path: str) -> None:
    folder, file_name = os.path.split(os.path.realpath(path))
    # Last, so that the plugin can import its neighbours but they hide nothing.
    if folder not in sys.path:
        sys.path.append(folder)
    module = ModuleType(f"pyopt_plugin_{len(_loaded)}_{os.path.splitext(file_name)[0]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
