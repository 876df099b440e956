"""Keeps docs/api.md in step with the public names, in both directions."""

import inspect
import re
from importlib.resources import files

import pytest
from support import ROOT

import pyopt
from pyopt import ir, report

PAGE = (ROOT / "docs/api.md").read_text("utf-8")
PROSE = re.sub(r"```.*?```", "", PAGE, flags=re.DOTALL)
SAMPLE = "define void @f() {\n  br label %loop\nloop:\n  br label %loop\n}"


def names_in(text):
    return set(re.findall(r"`(?:@|raise |pyopt\.)?(\w+)(?=[`(\[])", text))


def public(owner):
    return {name for name in dir(owner) if not name.startswith("_")}


def rows():
    """The name that each row of a table is about, and the names in the rest of the row."""
    subject = None
    for first, rest in re.findall(r"^\|(.*?)\|(.*)\|$", PROSE, re.MULTILINE):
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
        "control_flow": [pyopt.control_flow(function)],
        "dominator_tree": [pyopt.dominator_tree(function)],
        "loops": [pyopt.loops(function), *pyopt.loops(function).preorder],
        "call_graph": [pyopt.call_graph(module)],
        "data_layout": [pyopt.data_layout(module)],
    }
    missing = {
        f"{subject}.{name}"
        for subject, names in rows()
        for name in names - {"None", "str", "in", *ir.__all__}
        if subject in samples and not any(hasattr(each, name) for each in samples[subject])
    }
    assert missing == set()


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
