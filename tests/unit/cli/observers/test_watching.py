import os
import shutil
import subprocess
import sys

import pytest

REMARKS = """
    @function_pass("talk")
    def talk(function):
        if function.name == "f":
            for kind in ("passed", "missed", "analysis"):
                report.remark(f"it's {kind}", function.entry.terminator, kind)
    """


def test_an_edit_that_is_undone_is_no_change(cli, plugin):
    flag = plugin("""
        @function_pass("undo")
        def undo(function):
            function.entry.name = "x"
            function.entry.name = ""
        """)
    assert cli(flag, "-passes=undo", "-print-changed=quiet", "in.ll").err == ""


def test_time_is_charged_to_the_pass_that_took_it(cli, plugin, monkeypatch):
    monkeypatch.setattr("pyopt.pipeline.runner.perf_counter", lambda: float(os.environ["CLOCK"]))
    monkeypatch.setenv("CLOCK", "0")
    flag = plugin("""
        import os
        @function_pass("slow")
        def slow(function):
            os.environ["CLOCK"] = str(int(os.environ["CLOCK"]) + 2)
        """)
    table = cli(flag, "-passes=dce,slow", "-time-passes", "in.ll").err
    assert [line.split() for line in table.splitlines()[2:5]] == [
        ["6.0000", "100.0%", "3", "slow"],
        ["0.0000", "0.0%", "3", "dce"],
        ["6.0000", "100.0%", "6", "Total"],
    ]


@pytest.mark.parametrize("kind", ["passed", "missed", "analysis"])
def test_each_remark_flag_shows_its_kind(cli, plugin, kind):
    flag = "-pass-remarks" if kind == "passed" else f"-pass-remarks-{kind}"
    arguments = plugin(REMARKS), "-passes=talk", "in.ll"
    assert (
        cli(*arguments, f"{flag}=al").err == f"in.ll:3:3: remark: it's {kind}\n  ret i32 %y\n  ^\n"
    )
    assert cli(*arguments, f"{flag}=^al").err == ""


def test_remarks_file(cli, plugin, folder):
    arguments = plugin(REMARKS), "-passes=talk", "in.ll", "-pass-remarks-output=r.yaml"
    assert cli(*arguments).err == ""
    assert (folder / "r.yaml").read_text().split("...\n")[1] == (
        "--- !Missed\nPass: 'talk'\nName: Remark\nDebugLoc: { File: 'in.ll', Line: 3, Column: 3 }\n"
        "Function: 'f'\nArgs:\n  - String: 'it''s missed'\n"
    )
    cli(*arguments, "-pass-remarks-filter=other")
    assert (folder / "r.yaml").read_text() == ""


AWKWARD = r"""
define void @"../a/\22b\5C"(i8 %x) {
"<&\22\5Cn":
  switch i8 %x, label %0 [ i8 -1, label %0 ]
0:
  ret void
}
"""


def test_dot_cfg_keeps_awkward_names_harmless(cli, folder):
    (folder / "odd.ll").write_text(AWKWARD)
    assert cli("-passes=dot-cfg<prefix=cfg>", "odd.ll").status == 0
    (path,) = folder.glob("cfg.*.dot")
    assert 'b0 -> b1 [label="default"];\n  b0 -> b1 [label="-1"];' in path.read_text()
    if shutil.which("dot") is None:
        pytest.skip("Graphviz is not installed")
    drawn = subprocess.run(["dot", "-Tsvg", path], capture_output=True, text=True, check=True)
    assert drawn.stderr == ""
    assert r"&quot;&lt;&amp;\22\\n&quot;:" in drawn.stdout.replace(r"\5C", r"\\")


def on_a_terminal(*arguments, **environment):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    kept = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    process = subprocess.Popen(
        [sys.executable, "-m", "pyopt", *arguments],
        stdout=theirs,
        stderr=theirs,
        env={**kept, "TERM": "xterm", **environment},
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises((OSError, EOFError)):
        while chunk := terminal.read(4096):
            shown += chunk
        raise EOFError
    process.wait()
    return shown.decode()


def test_colour_and_tables_on_a_terminal(folder, plugin):
    flag = plugin("module_pass('markup')(lambda module: report.count('[red]x\\x1b[2J'))")
    flags = flag, "-passes=dce,markup", "-print-changed=diff", "-stats", "-diff", "in.ll"
    shown = on_a_terminal(*flags)
    assert shown.count("\x1b[31m-  %dead = mul i32 2, %x") == 2
    assert "│" in shown
    assert "[red]x?[2J" in shown
    plain = on_a_terminal(*flags, NO_COLOR="1")
    assert "\x1b" not in plain
    assert "=== Statistics collected ===" in plain


def test_progress_bar_and_coloured_errors(folder):
    (folder / "bad.ll").write_text("[bold]nonsense\n")
    shown = on_a_terminal("-disable-output", ".")
    assert "2/2" in shown
    assert "\x1b[1;31merror: " in shown
    assert "[bold]nonsense" in shown
