"""Which checks a run of passes leads to, and what the command line makes of them."""

import itertools
import subprocess
import sys

import pytest
import support

import pyopt
from pyopt.cli.flags import Settings
from pyopt.cli.observers import proving
from pyopt.cli.output.reporter import Reporter
from pyopt.ir import I8, ConstantInt, FunctionType, MDNode
from pyopt.pass_api.definition import Pass
from pyopt.pipeline.proving import Prover
from pyopt.pipeline.runner import Runner
from pyopt.pipeline.steps import OwnStep
from pyopt.pipeline.syntax import parse_pipeline
from pyopt.prove.snapshot import Snapshot

MODULE = """
@limit = constant i8 3
@pointer = constant ptr @limit
declare void @outside()
define internal i8 @helper(i8 %x) {
  ret i8 %x
}
define i8 @main(i8 %x) {
  %a = call i8 @helper(i8 1)
  ret i8 %a
}
define i8 @reader() {
  %p = load ptr, ptr @pointer
  %a = load i8, ptr %p
  ret i8 %a
}
define i8 @plain(i8 %x) {
  ret i8 %x
}
"""


def results_of(edit, level="module"):
    """The (status, function) of each check after a pass that calls `edit` on the module once."""
    module, results = pyopt.parse(MODULE), []

    def run(unit):
        if unit is module or unit.name == "plain":
            edit(module)

    step = OwnStep(Pass("edit", level, run, False), {}, "edit")
    Runner([[step]], [Prover(30, results.append)], verify_each=True).run(module)
    return [(r.verdict.status, r.function and r.function.name) for r in results]


def return_constant(module, name, value):
    module.get_function(name).entry.terminator.set_operand(0, ConstantInt(I8, value))


@pytest.mark.parametrize("level", ["module", "function"])
def test_a_wrong_edit_is_refuted(level):
    assert results_of(lambda m: return_constant(m, "plain", 1), level) == [("refuted", "plain")]


def test_a_function_pass_that_edits_another_function_is_seen():
    assert results_of(lambda m: return_constant(m, "reader", 4), "function") == [
        ("unknown", "reader")
    ]


def test_knowledge_of_callers_or_callees_is_not_refuted():
    assert results_of(lambda m: return_constant(m, "helper", 1)) == [("unknown", "helper")]
    assert results_of(lambda m: return_constant(m, "main", 1)) == [("proved", "main")]


def test_a_fault_in_an_internal_function_is_refuted_if_a_caller_shows_it():
    assert results_of(lambda m: return_constant(m, "helper", 2)) == [("refuted", "helper")]


def test_a_changed_global_spoils_only_the_functions_that_reach_it():
    def edit(module):
        module.get_global("limit").initializer = ConstantInt(I8, 4)
        module.get_function("reader").entry.instructions.first.name = "renamed"
        module.get_function("plain").arguments[0].name = "renamed"

    assert results_of(edit) == [("unknown", "reader"), ("proved", "plain"), ("unknown", None)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda m: m.get_function("plain").erase(),
        lambda m: m.get_function("plain").drop_definition(),
        lambda m: setattr(m.get_function("plain"), "linkage", "internal"),
        lambda m: setattr(m.get_function("outside"), "name", "elsewhere"),
        lambda m: setattr(m, "data_layout", "E"),
        lambda m: m.add_variable("new", I8, ConstantInt(I8, 0)),
        lambda m: m.named_metadata.update(notes=[MDNode()]),
    ],
)
def test_other_changes_are_unknown(edit):
    assert [status for status, _ in results_of(edit)] == ["unknown"]


def test_a_new_declaration_is_no_change():
    assert results_of(lambda m: m.declare_function("fresh", FunctionType(I8, []))) == []


def test_a_snapshot_does_not_show_in_the_module():
    module = pyopt.parse(MODULE)
    users = [value.users for value in module.globals]
    bodies = [Snapshot(function) for function in module.functions if not function.is_declaration]
    assert module.revision == 0
    assert [value.users for value in module.globals] == users
    return_constant(module, "plain", 1)
    assert bodies[-1].blocks[0].nodes[0].operands == bodies[-1].arguments


def test_a_long_run_shows_progress_and_ends_with_the_counts(monkeypatch):
    clock = itertools.count(step=3)
    monkeypatch.setattr(proving, "monotonic", lambda: next(clock))
    body = "(i8 %x) {\n %r = add i8 1, %x\n ret i8 %r\n}\n"
    module = pyopt.parse("".join(f"define i8 @f{n}{body}" for n in range(3)))
    lines = []
    pipeline, reporter = (
        parse_pipeline("sort-commutative"),
        Reporter(Settings(), lines.append, False),
    )
    Runner(pipeline, [proving.proving_observer(Settings(), reporter, pipeline)]).run(module)
    assert lines == [
        "proved: @f0 after sort-commutative\n",
        "prover: at function 2 of 3; so far 1 proved, 0 refuted, 0 unknown\n",
        "proved: @f1 after sort-commutative\n",
        "proved: @f2 after sort-commutative\n",
        "prover: 3 proved, 0 refuted, 0 unknown\n",
    ]


@pytest.mark.parametrize("flag", ["-prove", "-prove-pair=main,plain", "-S"])
def test_without_z3_only_proving_fails_and_says_what_to_install(flag):
    script = "import sys; sys.modules['z3'] = None; from pyopt.cli.main import run; run()"
    command = [sys.executable, "-c", script, flag]
    done = subprocess.run(command, input=MODULE, capture_output=True, text=True)
    assert done.returncode == (flag != "-S")
    assert ("pip install '.[prove]'" in done.stderr) == (flag != "-S")


@support.needs_clang
def test_sorting_optimized_cpp_is_proved():
    source = """
        #include <map>
        #include <vector>
        double weigh(const std::vector<int> &items, double scale) {
          std::map<int, int> counts;
          for (int item : items) counts[item % 7] += item;
          double total = 0;
          for (auto [key, count] : counts) total = scale * total + key * count;
          return total;
        }"""
    text = support.emit_ir(source, "-O2", language="c++")
    done = support.run_pyopt("-prove", "-Werror", "-passes=sort-commutative", stdin=text)
    assert done.returncode == 0
    assert "proved: @_Z5weigh" in done.stderr
