"""Lets a package offer the names of its `public` module without importing it until one is used.

Every run of the command imports `pyopt.analysis` and `pyopt.transforms` for a few of their modules,
and should not pay for the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from pyopt.diagnostics import did_you_mean


def export_lazily(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and the `__dir__` for a package."""

    def public_names() -> list[str]:
        return list(import_module(f"{package}.public").__all__)

    def look_up(name: str) -> object:
        from importlib.util import find_spec

        if name == "__all__":
            return public_names()
        # `from package import submodule` asks for the attribute before it imports the submodule.
        if name.startswith("_") or find_spec(f"{package}.{name}") is not None:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        if name not in public_names():
            hint = did_you_mean(name, public_names())
            raise AttributeError(f"module '{package}' has no attribute '{name}'{hint}")
        found = vars(import_module(package))[name] = vars(import_module(f"{package}.public"))[name]
        return found

    return look_up, public_names
