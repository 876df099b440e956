"""What the runner does around a pass: results, broken IR, optnone and single functions."""

import pytest

import pyopt

OPTNONE = "define void @f(i8 %x) noinline optnone {\n  %d = add i8 1, %x\n  ret void\n}\n"


def test_a_returned_module_replaces_the_contents(cli, plugin):
    flag = plugin("""
        @module_pass("anew")
        def anew(module):
            return pyopt.parse(str(module).replace("mul i32 2", "mul i32 3") + "declare void @k()")
        """)
    done = cli(flag, "-passes=anew,sort-commutative", "in.ll")
    assert "mul i32 %x, 3" in done.out
    assert done.out.endswith("declare void @k()\n")
    refused = cli(flag, "-passes=anew", "-i", "in.ll")
    assert "pass 'anew' replaced the whole module, and its comments with it" in refused.err


def test_a_returned_module_is_verified(cli, plugin):
    flag = plugin("""
        @module_pass("anew")
        def anew(module):
            return pyopt.parse("define i8 @k() {\\n ret void\\n}", verify=False)
        """)
    done = cli(flag, "-passes=anew", "in.ll")
    assert done.status == 1
    assert "pass 'anew' made invalid IR" in done.err


@pytest.mark.parametrize("result", ["other", "other.functions[0]"])
def test_a_function_pass_cannot_return_other_ir(cli, plugin, result):
    flag = plugin(f"""
        other = pyopt.parse("declare void @k()")
        function_pass("anew")(lambda function: {result})
        """)
    assert "error: pass 'anew' returned a" in cli(flag, "-passes=anew", "in.ll").err


@pytest.mark.parametrize("flag", ["-print-after-all", "-print-after=cut", "-print-changed"])
def test_the_ir_that_a_pass_broke_is_shown(cli, plugin, flag):
    load = plugin("function_pass('cut')(lambda function: function.entry.terminator.erase())")
    done = cli(load, "-passes=cut", flag, "in.ll")
    shown = "IR Dump After cut on f ***\ndefine i32 @f(i32 %x) {\n  %y = add i32 1, %x\n}\n"
    assert shown in done.err
    assert "pass 'cut' made invalid IR" in done.err


def test_no_optnone_warning_after_a_module_pass_changed_a_function(cli, plugin, folder):
    (folder / "slow.ll").write_text(OPTNONE)
    flag = plugin("module_pass('trim')(lambda module: module.functions[0].find('add')[0].erase())")
    assert cli(flag, "-passes=trim,dce", "slow.ll").err == ""
    assert "every function is 'optnone'" in cli("-passes=globaldce,dce", "slow.ll").err


def test_passes_run_on_one_function(folder):
    module = pyopt.load("in.ll")
    pyopt.run_passes(module.get_function("h"), "sort-commutative")
    assert "add i32 1, %x" in str(module)
    assert "mul i32 %x, 2" in str(module)
    with pytest.raises(pyopt.PyoptError, match="'globaldce' works on a whole module"):
        pyopt.run_passes(module.get_function("h"), "dce,globaldce")
    assert "mul" in str(module)
