"""`pyopt-cc` does what clang does, with the passes run on each source."""

import os
import shutil
import subprocess
import sys

import pytest
from support import CLANG, needs_clang

pytestmark = needs_clang

# The programs exit with 0 only if this pass has run on `answer`.
PLUGIN = """
@function_pass("mend")
def mend(function):
    if "answer" in function.name:
        function.entry.terminator.set_operand(0, ir.ConstantInt(ir.I32, 0))

@module_pass("refuse")
def refuse(module):
    raise report.error("no", module.functions[0])
"""
SOURCES = {
    "answer.h": "int answer(void);\n",
    "answer.c": '#include "answer.h"\nint answer(void) { return 1; }\n',
    "main.c": '#include "answer.h"\nint main(void) { return answer(); }\n',
    "bad.c": "int f(void) { return missing; }\n",
}


@pytest.fixture
def cc(folder, plugin):
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    (folder / "tmp").mkdir()
    load = plugin(PLUGIN)

    def run(*arguments, passes="mend", compiler=CLANG, stdin=""):
        command = [sys.executable, "-m", "pyopt.cli.cc.main", load, f"-passes={passes}", compiler]
        environment = {**os.environ, "TMPDIR": str(folder / "tmp")}
        done = subprocess.run(
            [*command, *arguments], input=stdin, capture_output=True, text=True, env=environment
        )
        assert "Traceback" not in done.stderr
        assert os.listdir("tmp") == []
        return done

    return run


def status_of(program):
    return subprocess.run([f"./{program}"]).returncode


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g -Wall -Werror -std=c11"])
def test_compile_and_link_at_once(cc, flags):
    done = cc(*flags.split(), "main.c", "answer.c", "-lm", "-o", "program")
    assert (done.returncode, done.stderr, status_of("program")) == (0, "", 0)


def test_objects_dependencies_and_response_files(cc, folder):
    (folder / "flags").write_text("-MMD -MP '-DTEXT=\"a $b\\\\n\"' -c main.c answer.c")
    assert cc("@flags").returncode == 0
    assert (folder / "answer.d").read_text().startswith("answer.o: answer.c answer.h\n")
    assert cc("main.o", "answer.o").returncode == 0
    assert status_of("a.out") == 0


def test_language_stdin_and_stdout(cc):
    done = cc("-xc++", "-", "-S", "-emit-llvm", "-o-", stdin="int answer() { return 1; }")
    assert "ret i32 0" in done.stdout


def test_without_passes_the_object_is_clangs(cc, folder):
    flags = ["-O2", "-g", "-fsanitize=address", "-c", "main.c", "-o", "main.o"]
    subprocess.run([CLANG, *flags], check=True)
    expected = (folder / "main.o").read_bytes()
    assert cc(*flags, passes="").returncode == 0
    assert (folder / "main.o").read_bytes() == expected


def test_objects_are_reproducible(cc, folder):
    (folder / "data.c").write_text("int table[4];")
    objects = set()
    for _ in range(2):
        assert cc("-fsanitize=address", "-frecord-command-line", "-c", "data.c").returncode == 0
        objects.add((folder / "data.o").read_bytes())
    assert len(objects) == 1
    assert b"-###" not in objects.pop()


def test_other_work_goes_through_untouched(cc, folder):
    (folder / "empty.s").write_text("")
    shutil.copy("answer.c", "conftest.c")
    for arguments in ("-E main.c", "--version", "-c empty.s", "-c conftest.c", "-MM main.c"):
        ours = cc(*arguments.split(), passes="refuse")
        theirs = subprocess.run([CLANG, *arguments.split()], capture_output=True, text=True)
        assert (ours.returncode, ours.stdout, ours.stderr) == (0, theirs.stdout, theirs.stderr)


@pytest.mark.parametrize("arguments", ["bad.c main.c -o program", "gone.c", "-nonsense main.c"])
def test_errors_are_the_compilers(cc, arguments):
    ours = cc(*arguments.split())
    theirs = subprocess.run([CLANG, *arguments.split()], capture_output=True, text=True)
    assert (ours.returncode, ours.stderr) == (theirs.returncode, theirs.stderr)
    assert not os.path.exists("program")


def test_a_pass_that_fails_leaves_nothing(cc, folder):
    (folder / "answer.o").write_text("stale")
    done = cc("-MD", "-c", "answer.c", passes="refuse")
    assert (done.returncode, done.stderr.partition(":")[0]) == (1, "answer.c as IR")
    assert sorted(path.name for path in folder.glob("answer.*")) == ["answer.c", "answer.h"]


def test_a_compiler_that_is_not_clang(cc):
    assert "is not clang" in cc("-c", "main.c", compiler="true").stderr
    assert cc("main.o", compiler="true").returncode == 0
    assert cc("-c", "exit 42", compiler="false").returncode == 1
    assert "error: cannot run this" in cc("-c", "main.c", compiler="./gone").stderr
