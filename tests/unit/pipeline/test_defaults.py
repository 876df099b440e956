"""The ordering rules of the default pipelines."""

from pathlib import Path

import pytest
import support

import pyopt
from pyopt.pipeline.defaults import PIPELINES
from pyopt.pipeline.syntax import parse_pipeline

# Some run of the first pass must come before some run of the second, if both are there.
RULES = [
    ("mem2reg", "sroa", "a slot whose address was spilled can be split only after that is undone"),
    ("mem2reg", "inline", "loads and stores would make callees look large"),
    ("simplifycfg", "inline", "so would branches that only lead on"),
    ("inline", "sroa", "a slot that was passed to the callee no longer escapes"),
    ("inline", "sccp", "constant arguments are now in the body"),
    ("sroa", "sccp", "sccp does not look into memory"),
    ("sccp", "simplifycfg", "sccp leaves branches on constants"),
    ("early-cse", "simplifycfg", "a repeated test becomes a constant"),
    ("inline", "simplifycfg", "inlining splits blocks"),
    ("inline", "globaldce", "callees lose their last call"),
]
LIT_TESTS = sorted(
    path
    for folder in ("specialize", "inline", "sroa", "globaldce")
    for path in Path(support.ROOT, "tests/lit", folder).glob("*.ll")
)


def names(pipeline):
    return [step.name for stage in parse_pipeline(pipeline) for step in stage]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_order(pipeline):
    order = names(pipeline)
    for first, second, reason in RULES:
        if first in order and second in order:
            assert second in order[order.index(first) :], reason
    assert order[-2:] == ["dce", "globaldce"], "every other pass leaves dead code"


def test_o2_has_every_pass_that_a_rule_names():
    assert {name for rule in RULES for name in rule[:2]} <= set(names("default<O2>"))


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_the_docs_spell_each_pipeline(pipeline):
    assert PIPELINES[pipeline] in Path(support.ROOT, "docs/passes/pipelines.md").read_text()


@pytest.mark.parametrize("path", LIT_TESTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_llvm_accepts_what_the_lit_tests_give(path):
    for piece in path.read_text().split("; -----\n"):
        # Printing drops the comments, which may mention undef.
        text = str(pyopt.parse(piece))
        for pipeline in (path.parent.name, "specialize<always>,default<O2>"):
            assert support.optimize(text, pipeline).count("undef") <= text.count("undef")
