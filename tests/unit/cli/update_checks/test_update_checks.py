import re
import shutil
import subprocess
import sys

import pytest

from pyopt.cli.update_checks.main import main

LLVM_FILECHECK = shutil.which("FileCheck-22") or shutil.which("FileCheck")
CHECKERS = [
    pytest.param([sys.executable, "-m", "filecheck"], id="pypi"),
    pytest.param(
        [LLVM_FILECHECK],
        id="llvm",
        marks=pytest.mark.skipif(not LLVM_FILECHECK, reason="LLVM's FileCheck is not installed"),
    ),
]
RUN = "; RUN: pyopt -passes=sort-commutative %s | filecheck %s\n"
AWKWARD = r"""
%pair = type { i8, i8 }
@text = constant [17 x i8] c"%x {{a}} RUN\3A [[b"

define %pair @loop(i32 %run, ptr %"a b", i32) {
  %check = alloca [2 x [2 x i8]]
  store [1 x [1 x i8]] [[1 x i8] c"a"], ptr %check
  call void asm "CHECK\3A %x", ""()
  br label %END
END:
  %a.b = phi i32 [ ptrtoint (ptr @text to i32), %1 ], [ %a_b, %END ], [ %a_b, %END ]
  %a_b = add i32 16, %a.b
  switch i32 %run, label %END [ i32 1, label %END i32 2, label %2 ]
2:
  %3 = load %pair, ptr %"a b"
  ret %pair %3
}
"""


def update(folder, text, *flags):
    (folder / "t.ll").write_bytes(text.encode())
    assert main([*flags, "t.ll"]) == 0
    return (folder / "t.ll").read_bytes().decode()


def accepts(checker, output, *flags):
    done = subprocess.run([*checker, "t.ll", *flags], input=output, capture_output=True, text=True)
    assert done.returncode or not done.stderr
    return done.returncode == 0


def test_checks_are_written_above_each_function_and_replace_the_old(folder):
    body = "define i8 @f(i8 %x) {\n; CHECK: stale\n  %y = add i8 1, %x ; why\n  ret i8 %y\n}\n"
    text = update(folder, (RUN + body).replace("\n", "\r\n"))
    assert text.split("\r\n")[1:] == [
        RUN.strip(),
        "; CHECK-LABEL: define i8 @f(",
        "; CHECK-SAME: i8 [[X:%.*]]) {",
        "; CHECK-NEXT:    [[Y:%.*]] = add i8 [[X]], 1{{$}}",
        "; CHECK-NEXT:    ret i8 [[Y]]{{$}}",
        "; CHECK-NEXT:  }",
        *body.replace("; CHECK: stale\n", "").split("\n"),
    ]
    assert update(folder, text) == text


def test_trailing_checks_go_and_expectations_keep_their_line(folder):
    function = "; expected-warning @+1 {{x}}\ndefine void @f() {\n  ret void\n}\n"
    text = update(folder, RUN + function.replace("ret void", "ret void ; CHECK-NEXT: stale"))
    assert text.endswith("; CHECK-NEXT:  }\n" + function)


@pytest.mark.parametrize("checker", CHECKERS)
def test_checks_pin_the_meaning_but_not_the_names(cli, folder, checker):
    text = update(folder, RUN + AWKWARD, "-check-globals")
    assert len(re.findall(r"RUN:|END\.", text)) == 1
    output = cli("-passes=sort-commutative", "t.ll").out
    assert accepts(checker, output)
    assert accepts(checker, output.replace("%a_b", "%other").replace("END", "again"))
    grown = [("%a.b, 16", "%a.b, 160"), ("ret %pair %3", "ret %pair %3, !note !0")]
    for old, new in [*grown, ("i32 %run, l", "i32 %0, l"), ("{{a}}", "a")]:
        assert old in output
        assert not accepts(checker, output.replace(old, new))


@pytest.mark.parametrize("checker", CHECKERS)
def test_runs_share_a_prefix_where_they_agree(cli, folder, checker):
    runs = (
        "; RUN: pyopt -passes=sort-commutative %s \\\n"
        "; RUN:   | filecheck %s --check-prefixes=CHECK,SORT,IDLE\n"
        "; RUN: pyopt -passes=dce %s -o %t\n"
        "; RUN: FileCheck %s --check-prefix CHECK --check-prefix=DCE < %t\n"
    )
    text = update(folder, runs + (folder / "in.ll").read_text())
    labels = re.findall(r"; (\w+)-LABEL.*@(\w)", text)
    assert labels == [("SORT", "f"), ("DCE", "f"), ("CHECK", "g"), ("SORT", "h"), ("DCE", "h")]
    sorted_output = cli("-passes=sort-commutative", "t.ll").out
    assert accepts(checker, sorted_output, "--check-prefixes=CHECK,SORT,IDLE")
    assert accepts(checker, cli("-passes=dce", "t.ll").out, "--check-prefixes=CHECK,DCE")
    assert not accepts(checker, sorted_output, "--check-prefixes=CHECK,DCE")


@pytest.mark.parametrize("checker", CHECKERS)
def test_messages_and_the_suites_own_substitutions(cli, folder, checker):
    (folder / "lit.cfg.py").write_text(
        "config.substitutions.append(('%split', '-split-input-file'))"
    )
    run = "; RUN: not pyopt %split %s 2>&1 | filecheck %s\n"
    text = update(folder, run + "nonsense\n; -----\n" + (folder / "in.ll").read_text())
    assert str(folder) not in text
    done = cli("-split-input-file", folder / "t.ll")
    assert accepts(checker, done.err + done.out)
    assert not accepts(checker, done.out)


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ("", "t.ll: error: no RUN line"),
        (RUN.replace("sort-commutative", "nope"), "t.ll:1:8: error: this command failed"),
        (RUN + RUN.replace("sort-commutative", "dce"), "a --check-prefix of its own"),
        ("; RUN: pyopt \\\n", "none follows"),
    ],
)
def test_a_test_that_cannot_be_updated_is_left_alone(folder, capfd, runs, message):
    text = runs + (folder / "in.ll").read_text()
    (folder / "t.ll").write_text(text)
    assert main(["t.ll"]) == 1
    assert message in capfd.readouterr().err
    assert (folder / "t.ll").read_text() == text
