"""Has Graphviz lay out control-flow graphs, for the page to draw.

Graphviz is told only the sizes of the boxes and how they are joined, and it answers with
coordinates. None of the user's text passes through it, so none can come back as markup.
"""

from __future__ import annotations

import shutil
import subprocess
from typing import Any, NamedTuple

from pyopt.ir import Block, Function

# Beyond these, a drawing is of no use and slow to lay out.
_MOST_BLOCKS = 150
_MOST_EDGES = 300
_SECONDS_FOR_ALL = 60
# Graphviz measures in inches, and the page in points. graph.js has the same font and limit.
_POINTS_PER_INCH = 72
_CHARACTER_WIDTH, _PADDING, _BOX_HEIGHT = 6.7, 14, 20
_LONGEST_LABEL = 18


class Graph(NamedTuple):
    """The length of each block's label, and each edge as its two blocks and its own label."""

    label_lengths: tuple[int, ...]
    edges: tuple[tuple[int, int, str], ...]


class Graphs:
    """The distinct graphs of a run. Most versions of most functions share theirs with others."""

    def __init__(self) -> None:
        self._numbers: dict[Graph, int] = {}

    def add(self, function: Function, label_lengths: list[int]) -> int | None:
        """The number of the function's graph, or None if it is too large to draw."""
        numbers = {block: number for number, block in enumerate(function.blocks)}
        edges = dict.fromkeys(
            (number, numbers[target], label)
            for block, number in numbers.items()
            for target, label in _edges_from(block)
            if target in numbers
        )
        if len(numbers) > _MOST_BLOCKS or len(edges) > _MOST_EDGES:
            return None
        lengths = tuple(min(length, _LONGEST_LABEL) for length in label_lengths)
        return self._numbers.setdefault(Graph(lengths, tuple(edges)), len(self._numbers))

    def layouts(self, wanted: set[int]) -> dict[int, dict[str, Any]] | None:
        """The drawings of these graphs, as far as Graphviz gets; None if it is not installed."""
        program = shutil.which("dot")
        if program is None:
            return None
        graphs = {number: graph for graph, number in self._numbers.items() if number in wanted}
        source = "".join(map(_in_dot, graphs.values())).encode()
        try:
            command = [program, "-Tplain"]
            done = subprocess.run(
                command, input=source, capture_output=True, timeout=_SECONDS_FOR_ALL
            )
            output = done.stdout
        except subprocess.TimeoutExpired as timeout:
            output = timeout.stdout or b""
        *finished, _ = output.decode(errors="replace").replace("\\\n", "").split("stop\n")
        return dict(zip(graphs, map(_read_layout, finished), strict=False))


def _edges_from(block: Block) -> list[tuple[Block, str]]:
    """A pass that failed may have left a block without a terminator."""
    if not block.is_terminated:
        return []
    targets = block.successors
    labels = {"br": ("T", "F"), "invoke": ("", "unwind")}.get(block.terminator.opcode)
    if labels is None or len(targets) != 2:
        return [(target, "") for target in targets]
    return list(zip(targets, labels, strict=True))


def _in_dot(graph: Graph) -> str:
    lines = [
        # The limits stop the search for a good layout early, which saves most of the time.
        "digraph { nslimit=3; mclimit=0.2;",
        "nodesep=0.3; ranksep=0.25; edge [fontsize=9, arrowsize=0.6];",
        f'node [shape=box, fixedsize=true, label="", height={_BOX_HEIGHT / _POINTS_PER_INCH:.3f}];',
    ]
    for number, length in enumerate(graph.label_lengths):
        width = (length * _CHARACTER_WIDTH + _PADDING) / _POINTS_PER_INCH
        lines.append(f"{number} [width={width:.3f}];")
    for source, target, label in graph.edges:
        lines.append(f"{source} -> {target}" + (f' [label="{label}"];' if label else ";"))
    return "\n".join([*lines, "}\n"])


def _read_layout(text: str) -> dict[str, Any]:
    """Read one graph in the "plain" format. Its y axis points up, and the page's down."""
    (_, _, *size), *rows = map(str.split, text.splitlines())
    width, height = map(_points, size)

    def positions(words: list[str]) -> list[int]:
        pairs = zip(words[::2], words[1::2], strict=True)
        return [each for x, y in pairs for each in (_points(x), height - _points(y))]

    boxes: dict[int, list[int]] = {}
    edges = []
    for kind, *words in rows:
        if kind == "node":
            boxes[int(words[0])] = [*positions(words[1:3]), *map(_points, words[3:5])]
        else:
            # The two ends, a count of control points, those, any label with its place, and a style.
            end = 3 + 2 * int(words[2])
            label = words[end:-2]
            placed_label = [label[0], *positions(label[1:])] if label else None
            edges.append({"curve": positions(words[3:end]), "label": placed_label})
    return {"size": [width, height], "boxes": [boxes[n] for n in sorted(boxes)], "edges": edges}


def _points(inches: str) -> int:
    return round(float(inches) * _POINTS_PER_INCH)
