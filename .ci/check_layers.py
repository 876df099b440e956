"""Fails if an import points up the layers, or if a pass reaches into the object model."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

# A layer may import itself and those after it.
LAYERS = [
    "cli",
    "pipeline",
    "llvm",
    "passes",
    "pass_api",
    "prove",
    "text",
    "transforms",
    "match",
    "verify",
    "analysis",
    "ir",
    "diagnostics",
]


def imported_layers(tree: ast.AST) -> Iterator[tuple[int, str]]:
    """The line and layer of each import from the package; "" is the package's own facade."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = ["pyopt.<relative>" if node.level else node.module or ""]
        else:
            continue
        for package, _, rest in (name.partition(".") for name in names):
            if package == "pyopt":
                yield node.lineno, rest.partition(".")[0]


def private_attributes(tree: ast.AST) -> Iterator[tuple[int, str]]:
    """Private attributes that the file uses but does not itself define."""
    nodes = list(ast.walk(tree))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {a.attr for a in attributes if isinstance(a.value, ast.Name) and a.value.id == "self"}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {"_replace", "_asdict", "_fields"}
    for node in attributes:
        if node.attr.startswith("_") and not node.attr.endswith("__") and node.attr not in own:
            yield node.lineno, node.attr


def problems(package: Path) -> Iterator[str]:
    for path in sorted(package.rglob("*.py")):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        if layer.startswith("__"):
            continue
        if layer not in LAYERS:
            yield f"{path}: '{layer}' is not a known layer"
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        allowed = set(LAYERS[LAYERS.index(layer) :]) | ({""} if layer == "cli" else set())
        if layer == "passes":
            allowed.remove("text")
            for line, name in private_attributes(tree):
                yield f"{path}:{line}: a pass may not use the private attribute '{name}'"
        for line, target in imported_layers(tree):
            if target not in allowed:
                yield f"{path}:{line}: '{layer}' may not import '{target or 'pyopt'}'"


if __name__ == "__main__":
    found = list(problems(Path(sys.argv[1] if len(sys.argv) > 1 else "pyopt")))
    print("\n".join(found) or "imports point down the layers")
    sys.exit(bool(found))
