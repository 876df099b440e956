"""Keeps docs/api.md in step with the public names, in both directions."""

import inspect
import os
import re
from importlib.resources import files

import pytest
from support import ROOT, run_pyopt

import pyopt
from pyopt import analysis, ir, report, transforms

PAGE = (ROOT / "docs/api.md").read_text("utf-8")
PROSE = re.sub(r"```.*?```", "", PAGE, flags=re.DOTALL)
SAMPLE = "define void @f() {\n  br label %loop\nloop:\n  br label %loop\n}"


def names_in(text):
    return set(re.findall(r"`(?:@|raise |pyopt\.)?(\w+)(?=[`(\[])", text))


def public(owner):
    return {name for name in dir(owner) if not name.startswith("_")}


def rows(prose=PROSE):
    """The name that each row of a table is about, and the names in the rest of the row."""
    subject = None
    for first, rest in re.findall(r"^\|(.*?)\|(.*)\|$", prose, re.MULTILINE):
        subject = min(names_in(first), default=None) if first.strip() else subject
        yield subject, names_in(rest)


def test_every_public_name_is_described():
    reporting = {
        name
        for name, value in vars(report).items()
        if inspect.isfunction(value) and value.__module__ == report.__name__ and name[0] != "_"
    }
    assert {*pyopt.__all__, *ir.__all__, *public(pyopt.Builder), *reporting} - names_in(
        PROSE
    ) == set()


def test_every_name_in_a_first_column_exists():
    subjects = {subject for subject, _ in rows() if subject}
    assert subjects - {*pyopt.__all__, *ir.__all__, *dir(report)} == set()
    assert all(getattr(pyopt, name) is not None for name in pyopt.__all__)


def test_every_member_described_exists():
    module = pyopt.parse(SAMPLE)
    function = module.functions[0]
    samples = {name: [getattr(ir, name)] for name in ir.__all__} | {
        "Module": [module],
        "Function": [function],
        "Opcode": [function.entry.terminator.opcode],
        "Details": [function.entry.terminator],
        "data_layout": [pyopt.data_layout(module)],
    }
    missing = {
        f"{subject}.{name}"
        for subject, names in rows()
        for name in names - {"None", "str", "in", *ir.__all__}
        if subject in samples and not any(hasattr(each, name) for each in samples[subject])
    }
    assert missing == set()


def prose_of(package):
    page = (ROOT / f"docs/{package.__name__.removeprefix('pyopt.')}.md").read_text("utf-8")
    return re.sub(r"```.*?```", "", page, flags=re.DOTALL)


@pytest.mark.parametrize("package", [analysis, transforms])
def test_the_toolkit_and_its_pages_agree(package):
    assert set(package.__all__) - names_in(prose_of(package)) == set()
    assert {subject for subject, _ in rows(prose_of(package))} - {None, *package.__all__} == set()
    # A submodule of the same name would shadow a public name once it was imported.
    assert not any(inspect.ismodule(getattr(package, name)) for name in package.__all__)


def test_the_members_of_the_toolkit_exist():
    function = pyopt.parse(SAMPLE).functions[0]
    samples = {
        "Loop": analysis.loops(function).preorder[0],
        "SSAUpdater": transforms.SSAUpdater(ir.I1),
    }
    samples["CallGraph"] = analysis.CallGraph(function.module)
    for name in (
        "ControlFlow",
        "DominatorTree",
        "PostDominatorTree",
        "ControlDependence",
        "Liveness",
    ):
        samples[name] = getattr(analysis, name)(function)
    for package in (analysis, transforms):
        for subject, names in rows(prose_of(package)):
            if inspect.isclass(described := getattr(package, subject or "", None)):
                members = names - {"None", "in", *package.__all__}
                sample = samples.get(subject, described)
                assert [name for name in members if not hasattr(sample, name)] == [], subject


def test_a_plain_run_does_not_import_the_toolkit():
    done = run_pyopt(
        "-O2",
        "-disable-output",
        ROOT / "examples/demo.ll",
        env={**os.environ, "PYTHONVERBOSE": "1"},
    )
    assert "pyopt.analysis.dominators" in done.stderr
    assert ".public" not in done.stderr


def test_analyses_are_cached_and_follow_edits():
    module = pyopt.parse(SAMPLE)
    function = module.functions[0]
    forest, graph = pyopt.loops(function), pyopt.call_graph(module)
    tree, flow = pyopt.dominator_tree(function), pyopt.control_flow(function)
    assert pyopt.loops(function).preorder[0] is forest.preorder[0]
    assert pyopt.call_graph(module).callees is graph.callees
    last = function.blocks[-1]
    assert tree.parent[last] is flow.predecessors[last][0] is function.entry
    middle = function.entry.split_before(function.entry.terminator)
    last.terminator.erase()
    pyopt.Builder(last).call(function)
    pyopt.Builder(last).ret()
    assert forest.preorder == []
    assert graph.is_recursive(function)
    assert (tree.parent[last], flow.predecessors[last]) == (middle, [middle])
    assert repr(tree) == "<DominatorTree of 3 blocks>"


def test_the_package_is_typed_and_points_to_ir():
    assert files("pyopt").joinpath("py.typed").is_file()
    with pytest.raises(AttributeError, match=r"it is 'pyopt\.ir\.ConstantInt'"):
        _ = pyopt.ConstantInt
