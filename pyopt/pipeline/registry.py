"""Finds a pass by name: among the built-in ones, those defined so far, and installed packages."""

from __future__ import annotations

import importlib

from pyopt.pass_api.definition import DEFINED, Pass
from pyopt.pass_api.names import ALIASES, BUILT_IN
from pyopt.pipeline.defaults import PIPELINES


def find_pass(name: str) -> Pass | None:
    """Installed packages are not searched: listing them is slow. See `plugins.load_installed`."""
    name = ALIASES.get(name, name)
    if name in BUILT_IN:
        importlib.import_module(f"pyopt.passes.{BUILT_IN[name]}")
    return DEFINED.get(name)


def pass_names() -> list[str]:
    return sorted({*BUILT_IN, *DEFINED, *ALIASES, *PIPELINES})


def all_passes() -> list[Pass]:
    found = (find_pass(name) for name in sorted({*BUILT_IN, *DEFINED}))
    return [each for each in found if each is not None]
