"""Checks which parts of the package import which.

It fails if an import points up the layers, if a pass imports a submodule of another pass or uses
private parts of the object model, or if the prover shares the optimizer's reasoning.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

# A layer may import itself and those after it.
LAYERS = [
    "cli",
    "api",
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
    "display",
    "diagnostics",
]
# The prover has its own semantics, so that a mistake in the optimizer's cannot prove itself. Of the
# layers below it, it may use the object model without these modules, and only these analyses.
NOT_FOR_THE_PROVER = ("ir.fold", "ir.constant_memory", "ir.pointer_steps", "transforms", "match")
ANALYSES_FOR_THE_PROVER = (
    "analysis.cfg",
    "analysis.dominators",
    "analysis.natural_loops",
    "analysis.scc",
)


def imports(tree: ast.AST) -> Iterator[tuple[int, str, list[str]]]:
    """The line, module and names of each import from the package. Its facade is the module ""."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules, names = [alias.name for alias in node.names], []
        elif isinstance(node, ast.ImportFrom):
            modules = ["pyopt.<relative>" if node.level else node.module or ""]
            names = [alias.name for alias in node.names]
        else:
            continue
        for package, _, module in (each.partition(".") for each in modules):
            if package == "pyopt":
                yield node.lineno, module, names


def submodules(package: Path, module: str, names: list[str]) -> list[str]:
    """The modules that `from module import names` loads."""
    folder = package.joinpath(*module.split("."))
    found = [name for name in names if (folder / name).is_dir() or (folder / f"{name}.py").exists()]
    return [f"{module}.{name}" for name in found] or [module]


def is_within(module: str, parents: tuple[str, ...]) -> bool:
    return any(module == parent or module.startswith(f"{parent}.") for parent in parents)


def broken_rule(importer: list[str], module: str) -> str | None:
    """What is wrong with importing `module` into the module whose name has these parts."""
    layer, target = importer[0], module.split(".")
    allowed = set(LAYERS[LAYERS.index(layer) :])
    if layer == "cli":
        allowed.add("")
    if layer == "passes":
        allowed.remove("text")
    if target[0] not in allowed:
        return f"'{layer}' may not import '{target[0] or 'pyopt'}'"
    if layer == target[0] == "passes" and len(target) > 2 and target[1] != importer[1]:
        return f"a pass may not import '{module}', which is internal to another pass"
    if layer == "prove":
        is_reasoning = target[0] == "analysis" and not is_within(module, ANALYSES_FOR_THE_PROVER)
        if is_reasoning or is_within(module, NOT_FOR_THE_PROVER):
            return f"the prover may not share '{module}' with the optimizer"
    return None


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
        importer = list(path.relative_to(package).with_suffix("").parts)
        layer = importer[0]
        if layer.startswith("__"):
            continue
        if layer not in LAYERS:
            yield f"{path}: '{layer}' is not a known layer"
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        if layer == "passes":
            for line, name in private_attributes(tree):
                yield f"{path}:{line}: a pass may not use the private attribute '{name}'"
        for line, module, names in imports(tree):
            for each in submodules(package, module, names) if module else [""]:
                if rule := broken_rule(importer, each):
                    yield f"{path}:{line}: {rule}"


if __name__ == "__main__":
    found = list(problems(Path(sys.argv[1] if len(sys.argv) > 1 else "pyopt")))
    print("\n".join(found) or "imports point down the layers")
    sys.exit(bool(found))
