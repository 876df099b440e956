"""The text of `-help`, `-version` and `-print-passes`."""

from __future__ import annotations

import inspect
from typing import Any

import click

import pyopt
from pyopt.cli.flag_syntax import Flag
from pyopt.cli.flags import SECTIONS
from pyopt.llvm.nesting import Level
from pyopt.llvm.options import LLVMOptions
from pyopt.llvm.toolchain import INSTALL_ADVICE, Toolchain
from pyopt.pass_api.names import ALIASES
from pyopt.pipeline.defaults import PIPELINES
from pyopt.pipeline.options import spell_options
from pyopt.pipeline.registry import all_passes

_WIDTH = 100


def usage() -> str:
    page = click.HelpFormatter(width=_WIDTH)
    page.write_usage("pyopt", "[FLAGS] [FILE|-]")
    page.write_usage("pyopt", "-i [FLAGS] FILE_OR_FOLDER...", prefix="       ")
    page.write_paragraph()
    page.write_text("Run passes on LLVM IR. Flags take one dash or two; @FILE reads more of them.")
    for title, flags in SECTIONS.items():
        with page.section(title):
            rows = [(_spelling(flag).ljust(28), flag.help) for flag in flags]
            page.write_dl(rows, col_max=34)
    return page.getvalue()


def _spelling(flag: Flag[Any]) -> str:
    names = ", ".join(f"-{name}" for name in reversed(flag.spellings))
    if not flag.metavar:
        return names
    return f"{names}={flag.metavar}" if flag.implied is None else f"{names}[={flag.metavar}]"


def version(options: LLVMOptions) -> str:
    engine = _engine_line(Toolchain(options))
    return f"pyopt {pyopt.__version__}, for the text of LLVM 15 to 23\n{engine}\n"


def _engine_line(toolchain: Toolchain) -> str:
    if not toolchain.engines:
        return f"LLVM's passes are not available: {INSTALL_ADVICE}"
    return f"LLVM's passes run in {toolchain.engines[0]}"


def pass_list(options: LLVMOptions) -> str:
    page = click.HelpFormatter(width=_WIDTH)
    passes = all_passes()
    for level in ("module", "function"):
        rows = []
        for each in (each for each in passes if each.level == level):
            spelt = ";".join(spell_options(each))
            name = f"{each.name}<{spelt}>" if spelt else each.name
            rows.append((name, inspect.cleandoc(each.help)))
        with page.section(f"{level.capitalize()} passes"):
            page.write_dl(rows)
    for title, table in (("Aliases", ALIASES), ("Pipelines", PIPELINES)):
        if table:
            with page.section(title):
                page.write_dl([(name, text.replace(",", ", ")) for name, text in table.items()])
    _write_llvm_passes(page, Toolchain(options))
    return page.getvalue()


def _write_llvm_passes(page: click.HelpFormatter, toolchain: Toolchain) -> None:
    page.write_paragraph()
    page.write(_engine_line(toolchain) + "\n")
    for level in Level:
        entries = toolchain.catalog.entries[level]
        if entries:
            with page.section(f"LLVM's {level.name.lower()} passes"):
                page.write("".join(f"  {entry}\n" for entry in entries))
