"""The names in a pipeline that are not pyopt's: LLVM's passes, and mistakes."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.diagnostics import Diagnostic, PyoptError, closest_word, shorten
from pyopt.llvm.nesting import Level
from pyopt.llvm.options import LLVMOptions
from pyopt.llvm.pipeline_text import Element
from pyopt.llvm.toolchain import INSTALL_ADVICE, Toolchain
from pyopt.pipeline.plugins import load_installed
from pyopt.pipeline.registry import pass_names


class LLVMNames:
    """Answers the questions about LLVM that come up while one pipeline is read."""

    def __init__(self, options: LLVMOptions) -> None:
        self._toolchain = Toolchain(options)
        self._has_loaded: set[str] = set()
        # Why some installed plugin could not be loaded, which may explain an unknown name.
        self._problems: dict[Diagnostic, None] = {}

    def load_installed_passes(self, wanted: str) -> None:
        """The pass of an installed package comes before one of LLVM's with the same name."""
        if wanted not in self._has_loaded:
            self._has_loaded.add(wanted)
            self._problems.update(dict.fromkeys(load_installed(wanted)))

    def level_of(self, element: Element, in_llvm: bool) -> Level:
        level = self._toolchain.level_of(element)
        if level is None:
            raise self._unknown(element, in_llvm)
        return level

    def with_advice_on_namesake(self, error: PyoptError, element: Element) -> PyoptError:
        """An error in the options of pyopt's pass, with a note if LLVM has a pass of that name."""
        if self._toolchain.catalog.level_of(element) is not None:
            advice = f"'{element.name}' is pyopt's pass; for LLVM's, write llvm({shorten(element)})"
            notes = (*error.diagnostic.notes, Diagnostic("note", advice))
            error.diagnostic = error.diagnostic._replace(notes=notes)
        return error

    def _unknown(self, element: Element, in_llvm: bool) -> PyoptError:
        name, own = shorten(element.head), pass_names()
        if in_llvm and element.head in own and self._toolchain.engines:
            return PyoptError(f"only pyopt has a pass '{name}' here; move it out of llvm(...)")
        known = [*self._toolchain.catalog.names, *([] if in_llvm else own)]
        close = closest_word(element.head, known) or closest_word(element.name, known)
        message = f"unknown pass '{name}'"
        if not self._toolchain.engines:
            message += f"; for LLVM's passes, {INSTALL_ADVICE}"
        if close:
            message += f"; did you mean '{close}'?"
        notes = list(self._advice(close, own))
        for problem in self._problems:
            notes += [problem._replace(severity="note", notes=()), *problem.notes]
        return PyoptError(message, None, notes)

    def _advice(self, close: str | None, own: list[str]) -> Iterator[Diagnostic]:
        """Notes on an unknown name, given the known one that is closest to it."""
        engine = next(iter(self._toolchain.engines), None)
        if close is None:
            yield Diagnostic("note", "-print-passes lists the passes")
        elif close not in own:
            yield Diagnostic("note", f"'{close}' is LLVM's pass, and runs in {engine}")
        if engine is not None and engine.is_llvmlite:
            advice = "llvmlite has only some of LLVM's passes; for all, install LLVM's 'opt'"
            yield Diagnostic("note", advice)
