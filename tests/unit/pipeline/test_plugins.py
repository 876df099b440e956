import io
import os

import pytest
import support

import pyopt
from pyopt.pass_api.definition import DEFINED

OPTIONS = '''
    from typing import Literal
    @module_pass("show")
    def show(module, size: int = 1, *, on=False, scale: float | None = None, long_name="",
             mode: Literal["a", "b"] = "a"):
        """Shows its options."""
        report.output(repr((size, on, scale, long_name, mode)))
    '''
BREAKER = """
    @function_pass("touch")
    def touch(function):
        function.entry.name = "start"
        function.module.declare_function(f"for.{function.name}", ir.FunctionType(ir.VOID, []))

    @function_pass("break")
    def break_h(function):
        if function.name == "h":
            function.entry.terminator.erase()

    @function_pass("break-afar")
    def break_f(function):
        if function.name == "h":
            function.module.get_function("f").entry.terminator.erase()

    @module_pass("break-module")
    def break_module(module):
        module.get_function("g").entry.terminator.erase()
    """


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "(1, False, None, '', 'a')"),
        ("<size=0x10;on;scale=2;long-name=a,b;mode=b>", "(16, True, 2.0, 'a,b', 'b')"),
        ("<on;no-on;size=-3>", "(-3, False, None, '', 'a')"),
    ],
)
def test_parameters_are_options(cli, plugin, options, expected):
    done = cli(plugin(OPTIONS), f"-passes=show{options}", "-disable-output", "in.ll")
    assert done == (0, "", expected + "\n")


def test_other_keys_go_to_rest_but_never_to_a_typed_parameter(cli, plugin):
    flag = plugin("""
        @module_pass("show")
        def show(module, *, keep_all=False, **rest: str):
            report.output(repr((keep_all, rest)))
        """)
    assert cli(flag, "-passes=show<keep-all;a_b=1>", "in.ll").err == "(True, {'a_b': '1'})\n"
    assert "did you mean 'keep-all'?" in cli(flag, "-passes=show<keep_all=0>", "in.ll").err


def test_the_docstring_is_the_help(cli, plugin):
    listed = cli(plugin(OPTIONS), "-print-passes").out
    assert "show<size=INT;on;scale=FLOAT;long-name=STR;mode=a|b>" in listed
    assert "Shows its options." in listed


def test_peephole_rules_share_a_pass_and_its_options(cli, plugin):
    flag = plugin("""
        @pyopt.peephole("constants", "add")
        def add(inst, to: int = 0):
            return ir.ConstantInt(inst.type, to)

        @pyopt.peephole("constants", "mul")
        def multiply(inst):
            return inst.operands[1]
        """)
    done = cli(flag, "-passes=constants<to=7>", "in.ll")
    assert "ret i32 7" in done.out
    assert "mul" not in done.out


def test_a_plugin_may_use_dataclasses_decorators_and_its_neighbours(cli, plugin, folder):
    (folder / "neighbour_of_plugin.py").write_text("WORD = 'hello'")
    flag = plugin("""
        import dataclasses, functools, neighbour_of_plugin
        @dataclasses.dataclass
        class Box:
            word: "str"
        def logged(run):
            return functools.wraps(run)(lambda *a, **k: run(*a, **k))
        @module_pass("greet")
        @logged
        def greet(module, *, times: int):
            report.output(Box(neighbour_of_plugin.WORD).word * times)
        """)
    assert cli(flag, "-passes=greet<times=2>", "in.ll").err == "hellohello\n"
    assert "needs the option <times=INT>" in cli(flag, "-passes=greet", "in.ll").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(:", "plugin.py:3:7: error: cannot load this plugin"),
        ("import nowhere", "No module named 'nowhere'\nplugin.py:3:1: note: raised in"),
        ("raise SystemExit(0)", "cannot load this plugin: SystemExit"),
        ("@function_pass\ndef p(f): pass", "a pass needs a name"),
        ("@function_pass('p')\ndef p(): pass", "must take the function"),
        ("@function_pass('p')\ndef p(f): yield", "would never run"),
        ("@function_pass('p q')\ndef p(f): pass", "cannot name a pass"),
        ("@function_pass('dce')\ndef p(f): pass", "the name of a built-in pass"),
        ("@function_pass('p')\ndef p(f, x: list[str] = ()): pass", "3:1: error: the option 'x'"),
        ("@function_pass('p')\ndef p(f): report.warning(f, 'x')", "expected the text first"),
        ("@function_pass('p')\ndef p(f): report.warning('x', ir.TRUE)", "has no place"),
        ("@function_pass('p')\ndef p(f): report.remark('x', f, 'pass')", "a remark is 'passed'"),
        ("@function_pass('p')\ndef p(f): exit(0)", "pass 'p' failed on function 'f': SystemExit"),
        ("@function_pass('p')\ndef p(f): raise report.error('no')", "in.ll:1:1: error: no\n"),
    ],
)
def test_mistakes_in_a_plugin(cli, plugin, text, message, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())  # `exit` closes it.
    done = cli(plugin(text), "-passes=p", "in.ll")
    assert (done.status, done.out) == (1, "")
    assert message in done.err


def test_files_that_are_not_plugins(cli, plugin, folder):
    (folder / "pass.so").write_bytes(b"\x7fELF\0")
    assert "library is not loaded" in cli("-load-pass-plugin=pass.so", "in.ll").err
    assert "gone.py: error: cannot read" in cli("-load-pass-plugin=gone.py", "in.ll").err
    assert "warning: this plugin defines no pass" in cli(plugin(""), "in.ll").err


def test_a_plugin_that_only_gives_a_derivative_is_not_idle(cli, plugin, monkeypatch):
    monkeypatch.setattr("pyopt.passes.loop_adjoints.rules.table._added", {})
    rule = "import pyopt; pyopt.add_derivative('halve', 'g / 2')"
    first, second = plugin(rule, "a.py"), plugin(rule, "b.py")
    assert cli(first, first, second, "-Werror", "-disable-output", "in.ll") == (0, "", "")
    assert pyopt.load_plugin("a.py") == []


def test_two_plugins_may_not_define_one_name(cli, plugin):
    first, second = plugin(OPTIONS, "a.py"), plugin(OPTIONS, "b.py")
    assert cli(first, first, "in.ll").status == 0
    assert "b.py: error: 'show' is also defined by" in cli(first, second, "in.ll").err


def test_an_exception_shows_the_plugins_frames_only(cli, plugin):
    flag = plugin("""
        def helper(inst):
            inst.erase()
        @function_pass("erase")
        def run(function):
            helper(function.entry.instructions[0])
        """)
    lines = cli(flag, "-passes=erase", "in.ll").err.splitlines()
    assert lines[0].startswith("in.ll:1:1: error: pass 'erase' failed on function 'f': IRError:")
    assert lines[3:] == [
        *("plugin.py:4:5: note: raised in 'helper'", "    inst.erase()", "    ^"),
        "plugin.py:7:5: note: called from 'run'",
        *("    helper(function.entry.instructions[0])", "    ^"),
    ]


@pytest.mark.parametrize(
    ("pipeline", "culprit"),
    [
        ("sort-commutative,touch,break,dce,touch", "'break' made invalid IR in function 'h'"),
        ("sort-commutative,break-afar,verify", "'break-afar' made invalid IR"),
        ("sort-commutative,touch,break-module,globaldce", "'break-module' made invalid IR"),
    ],
)
def test_invalid_ir_is_blamed_on_the_pass_that_made_it(cli, plugin, pipeline, culprit):
    done = cli(plugin(BREAKER), f"-passes={pipeline}", "in.ll")
    assert (done.status, done.out) == (1, "")
    assert f"error: pass {culprit}" in done.err


def test_disable_verify_lets_broken_ir_through(cli, plugin):
    done = cli(plugin(BREAKER), "-passes=break", "-disable-verify", "in.ll")
    assert (done.status, done.out[-26:]) == (0, "  %dead = mul i32 2, %x\n}\n")


def test_built_in_passes_are_told_apart(cli, monkeypatch):
    def broken(function):
        if function.name == "f":
            function.entry.terminator.erase()

    cli("-passes=dce", "in.ll")
    monkeypatch.setattr(DEFINED["dce"], "run", broken)
    done = cli("-passes=sort-commutative,dce", "-opt-bisect-limit=2", "in.ll")
    assert "error: pass 'dce' made invalid IR in function 'f'" in done.err
    assert (done.status, done.err.count("BISECT")) == (1, 6)
    with pytest.raises(pyopt.PyoptError, match="pass 'sort-commutative' or 'dce' made invalid"):
        pyopt.run_passes(pyopt.load("in.ll"), "sort-commutative,dce")
    with pytest.raises(pyopt.PyoptError, match="pass 'dce' made invalid"):
        pyopt.run_passes(pyopt.load("in.ll"), "sort-commutative,dce", verify_each=True)


@pytest.mark.parametrize("path", ["in.ll", "./out.ll"])
def test_a_passes_file_cannot_take_the_place_of_the_ir(cli, folder, path):
    before = (folder / "in.ll").read_text()
    done = cli(f"-passes=spec-constants<props={path}>", "in.ll", "-o", "out.ll")
    assert done.err == f"{path}: error: a pass would write this file, which holds the IR\n"
    assert (done.status, os.listdir(), (folder / "in.ll").read_text()) == (1, ["in.ll"], before)


def test_one_file_for_several_inputs_gets_a_warning(cli, folder):
    (folder / "other.ll").write_text("")
    done = cli("-passes=spec-constants<props=a.prop>", "-disable-output", ".")
    assert done.err.startswith("a.prop: warning: this file was written for 2 inputs")


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("mem2reg<no-wran>", "did you mean 'no-warn'?"),
        ("set-spec-constants<tile>", "it takes keep-unset, KEY=VALUE"),
        ("spec-constants<props>", "the option <props=STR> needs a value"),
        ("spec-constants<props=>", "props= needs the name of a file"),
    ],
)
def test_advice_on_options(cli, pipeline, message):
    assert message in cli(f"-passes={pipeline}", "in.ll").err


def test_installed_packages(cli, folder, monkeypatch):
    (folder / "mine-1.dist-info").mkdir()
    (folder / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    points = "[pyopt.passes]\nbroken = broken_passes\nmine = installed_passes\n"
    (folder / "mine-1.dist-info/entry_points.txt").write_text(points)
    (folder / "broken_passes.py").write_text("1 / 0")
    (folder / "installed_passes.py").write_text(
        "import pyopt\npyopt.module_pass('hello')(lambda module: pyopt.report.output('hi'))"
    )
    monkeypatch.syspath_prepend(folder)
    assert cli("-passes=hello", "-disable-output", "in.ll") == (0, "", "hi\n")
    assert "error: cannot load the installed plugin" in cli("-passes=broken", "in.ll").err
    misspelt = cli("-passes=helo", "in.ll").err
    assert "did you mean 'hello'?" in misspelt
    assert "note: cannot load the installed plugin 'broken_passes': ZeroDivisionError" in misspelt


def test_a_passes_files_are_written_only_on_success(cli, plugin, folder):
    flag = plugin("""
        @module_pass("save")
        def save(module, *, fail=False):
            report.write_file("saved.txt", "é")
            if fail:
                report.warning("doubtful")
        """)
    assert cli(flag, "-passes=save<fail>", "-Werror", "in.ll").status == 1
    assert cli(flag, "-passes=save", "in.ll", "-o", "missing/out.ll").status == 1
    assert cli(flag, "-passes=save", "-diff", "in.ll").status == 0
    assert sorted(os.listdir()) == ["in.ll", "plugin.py"]
    pyopt.run_passes(pyopt.load("in.ll"), "save")
    assert (folder / "saved.txt").read_bytes() == "é".encode()


def test_the_library_hands_back_what_passes_report(plugin):
    plugin("""
        @function_pass("talk")
        def talk(function):
            report.count("functions")
            if function.name == "g":
                report.warning("warned")
                report.remark("remarked", function.entry.terminator, "missed")
                report.output("printed")
        """)
    assert pyopt.load_plugin("plugin.py") == ["talk"]
    module, counts, output = pyopt.load("in.ll"), {}, io.StringIO()
    found = pyopt.run_passes(module, "talk", remarks=True, statistics=counts, output=output)
    assert list(map(str, found)) == ["in.ll:6:1: warning: warned", "in.ll:7:3: remark: remarked"]
    assert (counts, output.getvalue()) == ({("talk", "functions"): 3}, "printed\n")


def test_a_pass_is_not_blamed_for_the_callers_edit(folder):
    module = pyopt.load("in.ll")
    module.get_function("g").entry.terminator.erase()
    with pytest.raises(pyopt.PyoptError) as caught:
        pyopt.run_passes(module, "sort-commutative")
    assert "made invalid IR" not in str(caught.value)


def test_optnone(cli, folder):
    (folder / "slow.ll").write_text(
        "define void @f(i8 %x) noinline optnone {\n  %d = add i8 1, %x\n  ret void\n}\n"
    )
    done = cli("-passes=dce,sort-commutative", "slow.ll")
    assert "%d = add i8 %x, 1" in done.out
    assert "warning: every function is 'optnone'" in done.err
    assert cli("-passes=sort-commutative", "slow.ll").err == ""


def test_the_exit_handler_of_a_plugin_runs(tmp_path):
    (tmp_path / "plugin.py").write_text(
        "import atexit, pyopt\n"
        "@pyopt.module_pass('note')\n"
        "def note(module):\n"
        "    atexit.register(print, 'at exit')\n"
    )
    done = support.run_pyopt("-load-pass-plugin=plugin.py", "-passes=note", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "at exit\n")


@pytest.mark.parametrize("path", ["json", "json/__init__.py", "json/inner/greet.py"])
def test_a_plugin_may_use_relative_imports(cli, folder, path):
    """The package has the name of one of Python's, which it neither hides nor is hidden by."""
    (folder / "json/inner").mkdir(parents=True)
    (folder / "json/__init__.py").write_text("from .inner import greet")
    (folder / "json/words.py").write_text("HELLO = 'hello'")
    (folder / "json/inner/__init__.py").write_text("")
    (folder / "json/inner/greet.py").write_text(
        "import pyopt\nfrom ..words import HELLO\n"
        "pyopt.module_pass('greet')(lambda module: pyopt.report.output(HELLO))"
    )
    done = cli(f"-load-pass-plugin={path}", "-passes=greet", "-disable-output", "in.ll")
    assert done == (0, "", "hello\n")
