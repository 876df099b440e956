"""dot-cfg: writes each function's control-flow graph for Graphviz, and changes nothing.

define void @f(i1 %c) {                 digraph "CFG for 'f' function" {
entry:                            =>      b0 [label="entry:\\l  br i1 %c, ...\\l"];
  br i1 %c, label %a, label %b            b0 -> b1 [label="T"];
"""

from __future__ import annotations

import hashlib
import re

from pyopt.diagnostics import shorten
from pyopt.ir import Block, ConstantInt, Function
from pyopt.pass_api import report
from pyopt.pass_api.definition import function_pass

_WIDTH = 120
_LONGEST_NAME = 200


@function_pass("dot-cfg", optimization=False)
def dot_cfg(function: Function, *, prefix: str = "", func: str = "", only: bool = False) -> None:
    """Write each control-flow graph to PREFIX.FUNCTION.dot.

    With func=NAME, just that function's. With only, blocks are shown without instructions.
    """
    if func and func != function.name:
        return
    title = _quoted(f"CFG for '{function.name}' function")
    lines = [f"digraph {title} {{", f"  label={title};", '  node [shape=box, fontname="Courier"];']
    numbers = {block: number for number, block in enumerate(function.blocks)}
    for block, number in numbers.items():
        lines.append(f"  b{number} [label={_block_label(block, only)}];")
        for target, text in zip(block.successors, _edge_labels(block), strict=True):
            label = f" [label={_quoted(text)}]" if text else ""
            lines.append(f"  b{number} -> b{numbers[target]}{label};")
    path = f"{prefix}.{_file_name(function)}.dot"
    report.output(f"Writing '{path}'...")
    report.write_file(path, "\n".join([*lines, "}\n"]))


def _block_label(block: Block, only: bool) -> str:
    lines = str(block).split("\n")[: 1 if only else None]
    cut = (shorten(line, _WIDTH) for line in lines)
    # A string for each line, joined by `+`: Graphviz refuses one of over 16,384 characters.
    return "\n    + ".join(_quoted(line)[:-1] + '\\l"' for line in cut)


def _edge_labels(block: Block) -> list[str]:
    last, count = block.terminator, len(block.successors)
    if last.opcode == "switch":
        return ["default", *(_case_label(value) for value, _ in last.cases)]
    if last.opcode == "invoke":
        return ["", "unwind"]
    return ["T", "F"] if last.opcode == "br" and count == 2 else [""] * count


def _case_label(value: ConstantInt) -> str:
    return str(value).partition(" ")[2][:_WIDTH]


def _quoted(text: str) -> str:
    shown = "".join(each if each.isprintable() else "?" for each in text[: 20 * _WIDTH])
    return '"' + shown.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _file_name(function: Function) -> str:
    """The function's name if any file system can take it, or else a part of it and a digest."""
    name = function.name
    safe = re.sub(r"[^A-Za-z0-9_.$-]", "_", name)[:_LONGEST_NAME]
    if name and safe == name:
        return name
    whole = (name or str(function)).encode("utf-8", "surrogateescape")
    return f"{safe}.{hashlib.sha256(whole).hexdigest()[:12]}"
