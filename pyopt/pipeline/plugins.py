"""Passes from outside: a Python file or package, or one installed with an entry point."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from types import ModuleType

from pyopt.diagnostics import Diagnostic, Location, PyoptError
from pyopt.ir.guards import restore_guards
from pyopt.pass_api.definition import DEFINED, REGISTERED, Registration
from pyopt.pass_api.names import BUILT_IN
from pyopt.pipeline.crashes import crash
from pyopt.pipeline.files import file_error

ENTRY_POINT_GROUP = "pyopt.passes"
_PACKAGE_FILE = "__init__.py"

# The source of each file that has run, and what it registered.
_loaded: dict[str, tuple[bytes, list[Registration]]] = {}
# The file that defined each pass.
_owners: dict[str, str] = {}
_package_numbers = count()


def load_file(path: str) -> list[str]:
    """As `run_file`, but returns only the names of the plugin's passes."""
    return _pass_names(run_file(path))


def run_file(path: str) -> list[Registration]:
    """Run a plugin's file or package, unless it has run before and is unchanged.

    Returns all that it has registered: its passes and its derivatives.
    """
    if os.path.isdir(path):
        path = os.path.join(path, _PACKAGE_FILE)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except (OSError, ValueError) as error:
        raise file_error("cannot read this plugin", error, path) from None
    if b"\0" in source:
        raise PyoptError("this plugin is not Python's source text", Location(path))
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
    restore_guards()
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
    """Run a plugin's source as a module in its own package, so that relative imports work."""
    file = Path(path).resolve()
    packages = list(takewhile(lambda folder: (folder / _PACKAGE_FILE).is_file(), file.parents))
    root = packages[-1].parent if packages else file.parent
    # Last, so that the plugin can import its neighbours by name but they hide nothing.
    for folder in (root,) if file.name == _PACKAGE_FILE else (file.parent, root):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    package = ".".join([_package_for(root), *(folder.name for folder in reversed(packages))])
    if file.name == _PACKAGE_FILE:
        module = ModuleType(package)
        module.__path__ = [str(file.parent)]
    else:
        module = ModuleType(f"{package}.{file.stem}")
    module.__file__, module.__package__ = path, package
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)


@cache
def _package_for(folder: Path) -> str:
    """Make a package of what is in a folder, under a name that hides nothing. Returns the name."""
    package = ModuleType(f"pyopt_plugins_{next(_package_numbers)}")
    package.__path__ = [str(folder)]
    sys.modules[package.__name__] = package
    return package.__name__
