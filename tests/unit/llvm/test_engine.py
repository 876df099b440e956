"""Which program runs LLVM's passes, and what the user is told when it fails."""

import shutil
import subprocess
import sys

import pytest

import pyopt

TWICE = "define i8 @twice(i8 noundef %x) {\n  %r = add i8 %x, %x\n  ret i8 %r\n}\n"
CANNOT_READ = 'echo "opt: <stdin>:2:3: error: too new" >&2; exit 1'


@pytest.fixture(autouse=True)
def twice(folder):
    (folder / "twice.ll").write_text(TWICE)


@pytest.fixture
def no_llvm(programs, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)


def test_neighbours_share_a_process(cli, fake_opt, folder):
    fake_opt('echo "$@" >> calls; exec $opt "$@"')
    assert cli("-passes=gvn,adce,globalopt,dce,llvm(dce)", "in.ll").status == 0
    assert (folder / "calls").read_text().splitlines() == [
        "-S -passes=module(function(gvn,adce),globalopt)",
        "-S -passes=module(function(dce))",
    ]


def test_our_own_passes_start_no_process(cli, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert cli("-O2", "-time-passes", "in.ll").status == 0


def test_the_newest_opt_that_can_read_the_module_runs(cli, fake_opt, folder):
    fake_opt(f"echo 100 >> calls; {CANNOT_READ}", "opt-100")
    fake_opt('echo 30 >> calls; exec $opt "$@"', "opt-30")
    fake_opt('echo 9 >> calls; exec $opt "$@"', "opt-9")
    fake_opt('echo plain >> calls; exec $opt "$@"', "opt")
    assert "shl i8 %x, 1" in cli("-passes=instcombine", "twice.ll").out
    assert (folder / "calls").read_text().split() == ["100", "100", "30"]
    assert "bin/opt-100 (LLVM " in cli("-version").out


def test_an_older_opt_reads_what_newer_ones_have_dropped(cli, opt, folder):
    if not shutil.which("opt-15"):
        pytest.skip("opt-15 is not installed")
    masked = "@g = global i8 0\n@low = global i64 and (i64 ptrtoint (ptr @g to i64), i64 7)\n"
    (folder / "old.ll").write_text(masked + TWICE)
    done = cli("-passes=instcombine,loop(indvars,loop-deletion)", "-print-changed=quiet", "old.ll")
    assert "IR Dump After instcombine on twice" in done.err
    assert "shl i8 %x, 1" in done.out


def test_instcombine_does_not_insist_on_a_fixed_point(cli, fake_opt, folder):
    fake_opt('echo "$@" >> calls; exec $opt "$@"')
    assert cli("-passes=instcombine,instcombine<verify-fixpoint>", "in.ll").status == 0
    assert (
        "(instcombine<no-verify-fixpoint>,instcombine<verify-fixpoint>)"
        in (folder / "calls").read_text()
    )


def test_a_named_opt_is_the_only_one_tried(cli, fake_opt):
    done = cli(f"-llvm-opt={fake_opt(CANNOT_READ)}", "-passes=gvn", "twice.ll")
    assert done.err.startswith("twice.ll:2:3: error: ")
    assert "cannot read the module: too new" in done.err
    assert "no such program" in cli("-llvm-opt=./gone", "-passes=gvn", "twice.ll").err


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("kill -9 $$", "died of SIGKILL in pass 'gvn' or 'adce'\n"),
        ("exit 3", "failed with status 3 in pass 'gvn' or 'adce'\n"),
        ("exit 0", "failed with status 0"),
        ("echo nonsense", "pyopt cannot read what LLVM has written"),
    ],
)
def test_an_engine_that_fails_harms_no_file(cli, fake_opt, folder, script, message):
    fake_opt(script)
    done = cli("-passes=gvn,adce", "-i", "-reprint", "twice.ll")
    assert done.status == 1
    assert message in done.err
    assert (folder / "twice.ll").read_text() == TWICE


def test_a_crash_is_placed_at_its_pass_and_function(cli, opt):
    done = cli(f"-llvm-opt={opt}", "-passes=gvn,trigger-crash-function,adce", "twice.ll")
    assert done.err.startswith("twice.ll:1:1: error: ")
    assert "in pass 'trigger-crash-function' on function 'twice'\n" in done.err


def test_a_miscompile_is_refuted_at_its_pass(cli, fake_opt):
    sed = f'{sys.executable} -c \'import sys; print(sys.stdin.read().replace("x, 1", "x, 2"))\''
    fake_opt(f'$opt "$@" | {sed}')
    done = cli("-passes=gvn,instcombine,adce", "-prove", "twice.ll")
    assert (done.status, done.out) == (1, "")
    assert done.err.startswith("refuted: @twice after instcombine")


@pytest.mark.parametrize("flag", ["-passes=instcombine,sort-commutative", "-O3"])
def test_llvmlite_stands_in_for_opt(cli, programs, flag):
    done = cli(flag, "-prove", "twice.ll")
    assert "shl i8 %x, 1" in done.out
    assert "source_filename" not in done.out
    assert "refuted:" not in done.err


def test_llvmlite_is_watched_too(cli, programs):
    done = cli("-passes=adce,instcombine", "-opt-bisect-limit=1", "-time-passes", "twice.ll")
    assert "add i8 %x, %x" in done.out
    assert "BISECT: NOT running pass (2) instcombine on twice\n" in done.err
    assert " 1  adce\n" in done.err


def test_llvmlite_takes_any_bytes_and_any_target(cli, programs, folder):
    text = f'target triple = "spir64"\n@s = constant [1 x i8] c"\xe9"\n{TWICE}'
    (folder / "odd.ll").write_bytes(text.encode("latin-1"))
    done = cli("-passes=instcombine", "-Werror", "odd.ll")
    assert 'c"\\E9"' in done.out
    assert "note: LLVM has no back end for 'spir64'" in done.err


def test_llvmlite_verifies(cli, programs, folder):
    (folder / "bad.ll").write_text("; a comment\n" + TWICE.replace("%x, %x", "%x, %r"))
    done = cli("-passes=llvm(verify)", "-disable-verify", "bad.ll")
    assert done.err.startswith("bad.ll:3:3: error: LLVM's verifier rejects the module: Only PHI")


def test_what_llvmlite_lacks(cli, programs):
    assert "LLVM's passes run in llvmlite" in cli("-version").out
    assert "llvmlite has only some of LLVM's passes" in cli("-passes=licm", "twice.ll").err
    assert "install LLVM" in cli("-passes=loop-unroll<O3>", "twice.ll").err
    assert "install LLVM" in cli("-strip-debug", "twice.ll").err


def test_every_pass_listed_for_llvmlite_runs(cli, programs):
    listing = cli("-print-passes").out.partition("LLVM's module passes")[2]
    names = [line.strip() for line in listing.splitlines() if line.startswith("  ")]
    assert len(names) > 40
    assert cli(f"-passes=llvm({','.join(names)})", "twice.ll").status == 0


@pytest.mark.parametrize("flag", ["-passes=instcombine", "-O3", "-emit-bitcode", "-strip-debug"])
def test_without_llvm_the_error_says_what_to_install(cli, no_llvm, flag):
    done = cli(flag, "twice.ll")
    assert done.status == 1
    assert "install LLVM so that 'opt' is on PATH, or pyopt's 'llvm' extra" in done.err


def test_bitcode_without_llvm(no_llvm):
    with pytest.raises(pyopt.PyoptError, match="llvm-dis"):
        pyopt.parse(b"BC\xc0\xde")


def test_bitcode_goes_out_and_comes_back_through_llvmlite(cli, programs, folder):
    assert cli("-emit-bitcode", "twice.ll", "-o", "out.bc") == (0, "", "")
    assert (folder / "out.bc").read_bytes().startswith(b"BC\xc0\xde")
    assert TWICE in str(pyopt.load("out.bc"))


def test_bitcode_is_withheld_from_a_terminal(cli, monkeypatch):
    monkeypatch.setattr("os.isatty", lambda descriptor: True)
    assert cli("-emit-bitcode", "twice.ll")[:2] == (1, "")
