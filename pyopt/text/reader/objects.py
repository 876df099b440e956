"""Where the reader gets the objects that have names: the module, its structs and its globals."""

from __future__ import annotations

from typing import TypeVar

from pyopt.ir.globals import GlobalValue
from pyopt.ir.module import Module
from pyopt.ir.types import StructType

G = TypeVar("G", bound=GlobalValue)


class NewObjects:
    """Makes each of them anew. `text/reread.py` hands out those of an earlier module instead."""

    def module(self, name: str) -> Module:
        return Module(name)

    def struct(self, name: str | int) -> StructType:
        return StructType._identified(name)

    def global_value(self, blank: G, name: str | int) -> G:
        """The object for the global of this name, in the same state as the newly made `blank`."""
        return blank
