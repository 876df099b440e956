import subprocess
import sys

import pytest
from support import ROOT, run_pyopt

from pyopt.cli.flags import FLAGS, parse_arguments
from pyopt.pass_api.names import BUILT_IN
from pyopt.pipeline.options import parse_options
from pyopt.pipeline.registry import find_pass, pass_names
from pyopt.pipeline.steps import spell_pipeline
from pyopt.pipeline.syntax import parse_pipeline


@pytest.mark.parametrize(
    "words", ["-passes=dce", "--passes=dce", "-passes dce", "-p dce", "-p=dce", "-p x --p dce"]
)
def test_spellings_of_a_value(words):
    settings = parse_arguments([*words.split(), "in.ll"])
    assert (settings.passes, settings.inputs) == ("dce", ("in.ll",))


def test_switches_lists_and_optional_values():
    words = "-stats=false -verify-each=1 -print-changed a.ll -print-after=a,b -print-after c -j3"
    settings = parse_arguments([*words.split(), "--", "-b.ll"])
    assert (settings.stats, settings.verify_each, settings.jobs) == (False, True, 3)
    assert (settings.print_changed, settings.print_after) == ("verbose", ("a,b", "c"))
    assert settings.inputs == ("a.ll", "-b.ll")


def test_response_files(cli, folder):
    (folder / "flags").write_text("-passes 'sort-commutative'\nin.ll")
    assert "add i32 %x, 1" in cli("@flags").out
    (folder / "loop").write_text("@loop")
    assert "include each other" in cli("@loop").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-pases=dce", "did you mean '-passes'?"),
        ("-instcombine", "write '-passes=instcombine'"),
        ("-dce", "write '-passes=dce'"),
        ("-unroll-count=2", "is written -Xopt=-unroll-count"),
        ("-o", "'-o' needs a value"),
        ("-j=x", "bad value for '-jobs'"),
        ("-print-changed=dif", "bad value for '-print-changed'"),
        ("-passes=sort-comutative", "did you mean 'sort-commutative'?"),
        ("-passes=sort-commutative<tie=keep>", "did you mean 'ties'?"),
        ("-passes=sort-commutative<ties=positon>", "did you mean 'position'?"),
        ("-passes=dce,", "expected a pass name at column 5"),
        ("-passes=function()", "expected a pass name at column 10"),
        ("-passes=function(dce", "expected ',' or ')'"),
        ("-passes=dce)", "expected ','"),
        ("-passes=function(globaldce)", "is a module pass"),
        ("-O1 -passes=dce", "give one -O level"),
        ("-i", "cannot rewrite stdin"),
        ("-i in.ll -o x", "cannot be used together"),
        ("in.ll in.ll", "several files"),
        ("-pass-remarks=(", "bad regular expression"),
        ("-prove-timeout=nan", "above 0"),
        ("-report in.ll", "would overwrite IR"),
        ("in.ll -report=x -o x", "a file of its own"),
        ("missing.ll", "missing.ll: error: cannot read this file"),
    ],
)
def test_mistakes(cli, words, message):
    done = cli(*words.split())
    assert (done.status, done.out) == (1, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("dce,sccp", "function(dce,sccp)"),
        ("dce,function(sccp),dce", "function(dce,sccp,dce)"),
        ("function(dce),function(sccp)", "function(dce),function(sccp)"),
        ("function(dce,function(sccp)),dce", "function(dce,sccp),function(dce)"),
        ("globaldce,dce,sccp", "globaldce,function(dce),function(sccp)"),
        ("dce,globaldce", "function(dce),globaldce"),
        ("module(function(dce,verify,sccp))", "function(dce),verify,function(sccp)"),
        ("print<loops>,dot-cfg<only>", "function(print<loops>,dot-cfg<only>)"),
    ],
)
def test_stages_are_as_in_opt(cli, text, expanded):
    assert cli("-print-pipeline-passes", f"-passes={text}") == (0, expanded + "\n", "")
    assert spell_pipeline(parse_pipeline(expanded)) == expanded


@pytest.mark.parametrize("level", ["O1", "O2"])
def test_levels(cli, level):
    expanded = cli("-print-pipeline-passes", f"-{level}").out
    assert expanded == spell_pipeline(parse_pipeline(f"default<{level}>")) + "\n"
    assert "mem2reg" in expanded


def test_every_flag_has_help_and_documentation(cli):
    usage, page = cli("-help").out, (ROOT / "docs/command-line.md").read_text("utf-8")
    for name in (flag.spellings[0] for flag in FLAGS):
        assert f"-{name}" in usage
        assert f"`-{name}" in page


def test_print_passes_lists_every_name(cli):
    done = cli("-print-passes")
    assert [name for name in pass_names() if f"  {name}" not in done.out] == []
    assert "sort-commutative<ties=keep|position>" in done.out


def test_an_ordinary_run_imports_nothing_heavy(folder):
    arguments = ["-passes=sort-commutative", "in.ll"]
    assert run_pyopt(*arguments).returncode == 0  # Fills the cache of parser tables.
    script = (
        "import sys; before = set(sys.modules); from pyopt.cli.main import main;"
        "main(sys.argv[1:]); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    heavy = {"rich", "lark", "z3", "subprocess", "importlib.metadata"}
    imported = set(done.stderr.split())
    assert "pyopt.cli.driver.job" in imported
    unneeded = {"difflib", "traceback", "pyopt.pipeline.plugins", "pyopt.pipeline.options"}
    assert imported & (heavy | unneeded) == set()


def test_no_built_in_pass_requires_an_option():
    """The pipeline's parser counts on this."""
    for name in BUILT_IN:
        assert parse_options(find_pass(name), "") == {}


@pytest.mark.parametrize("flags", [["-i"], ["-o", "in.ll"]])
def test_disable_output_says_what_it_overrides(cli, folder, flags):
    before = (folder / "in.ll").read_text()
    done = cli("-passes=dce", "-disable-output", *flags, "in.ll")
    assert done.err == f"pyopt: warning: {flags[0]} is ignored because of -disable-output\n"
    assert (folder / "in.ll").read_text() == before


@pytest.mark.parametrize("mode", ["", "=quiet", "=verbose", "=true"])
def test_modes_of_the_pass_log(cli, mode):
    assert "Running pass: dce on f" in cli("-passes=dce", f"-debug-pass-manager{mode}", "in.ll").err


def test_posix_classes_in_remark_patterns(cli, plugin):
    flag = plugin("module_pass('say-2')(lambda module: report.remark('said'))")
    arguments = flag, "-passes=say-2", "in.ll"
    assert "said" in cli(*arguments, "-pass-remarks=^[[:alpha:]]+[[:punct:]][x[:digit:]]$").err
    assert cli(*arguments, "-pass-remarks=[[:upper:]]").err == ""
    assert "no class '[:vowel:]'" in cli(*arguments, "-pass-remarks=[[:vowel:]]").err
