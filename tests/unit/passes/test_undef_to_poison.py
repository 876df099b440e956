"""`pyopt -i tests/ -passes=undef-to-poison`, as a user runs it."""

import pytest
import support

from pyopt.cli.driver.stale_checks import stale_check_warning

UNTIDY = """\
; An undef in a comment stays.\r
@text = constant [5 x i8] c"undef"\r
define {i8*,float,i8} @"f"(i8* %"p") {\r
\t%5 = insertvalue {i8*,float,i8} {i8*   ???, float 1.0, i8 255}, i8* %"p", 0 ; undef\r
\t%9 = and i8 255,undef\r
\tstore i8 %9, i8* %p\r
\tret {i8*,float,i8} %5 }"""


def migrate(folder, *flags, passes="undef-to-poison"):
    return support.run_pyopt("-i", folder, f"-passes={passes}", *flags)


def test_only_the_replaced_words_change(tmp_path):
    (tmp_path / "deep").mkdir()
    changed, same = tmp_path / "deep" / "a.ll", tmp_path / "b.ll"
    changed.write_bytes(UNTIDY.replace("???", "undef").encode())
    same.write_text("; CHECK: undef\n@g = global i8 undef\n")
    written = same.stat().st_mtime_ns
    done = migrate(tmp_path)
    assert done.returncode == 0 and "warning" not in done.stderr
    assert changed.read_bytes() == UNTIDY.replace("???", "poison").encode()
    assert same.stat().st_mtime_ns == written


def test_a_freeze_adds_one_line_and_renumbers_nothing(tmp_path):
    path = tmp_path / "a.ll"
    path.write_text("define i8 @f(i8) {\n    %2 = and i8 %0, undef ; why\n    ret i8 %2\n}\n")
    migrate(path, passes="undef-to-poison<rest=freeze>")
    assert path.read_text() == (
        "define i8 @f(i8) {\n"
        "    %frozen = freeze i8 poison\n"
        "    %2 = and i8 %0, %frozen ; why\n"
        "    ret i8 %2\n}\n"
    )


@pytest.mark.parametrize(
    ("flags", "severity", "status", "operand"),
    [((), "warning", 0, "poison"), (("-Werror",), "error", 1, "undef")],
)
def test_check_lines_that_mention_undef_are_listed(tmp_path, flags, severity, status, operand):
    path = tmp_path / "a.ll"
    path.write_text(
        "; CHECK: freeze i8 undef\n"
        "define i8 @f() {\n"
        "  %x = freeze i8 undef\n"
        "  ret i8 %x ; CHECK-NOT: undef\n}\n"
    )
    done = migrate(tmp_path, *flags)
    assert f"{path}:1:20: {severity}: CHECK lines still mention undef: lines 1, 4" in done.stderr
    assert done.returncode == status
    assert f"= freeze i8 {operand}" in path.read_text()


@pytest.mark.parametrize(
    ("line", "is_stale"),
    [
        ("; CHECK-NEXT: ret i8 undef", True),
        (";; CHECK-COUNT-2:undef", True),
        ("; CHECK{LITERAL}: [[undef]]", True),
        ("; CHECK: {{undef|poison}}", True),
        ("; CHECK: {{undef$}}", True),
        ("; CHECK-spirv: undef", True),
        ("; gfx9-DAG: undef", True),
        ("; FROM-A-SUBSTITUTION: undef", True),
        ("; then CHECK: undef", True),
        ("; CHECK: i8 noundef %undef, @undef, !undef, undefined, undef.1, OpUndef", False),
        ("; RUN: pyopt -passes=lint-undef %s | grep undef", False),
        ("; COM: CHECK: undef", False),
        ("; TODO: drop this undef", False),
        ("; Note: undef is deprecated", False),
        ("  ret i8 undef ; CHECK: ret", False),
    ],
)
def test_what_counts_as_a_stale_check(line, is_stale):
    run = "; RUN: opt %s | FileCheck %s --check-prefixes=CHECK-spirv,gfx9\n"
    assert (stale_check_warning(run + line, "a.ll") is not None) == is_stale


def test_help_says_that_rest_poison_can_change_meaning():
    done = support.run_pyopt("-print-passes")
    assert "can change the meaning" in " ".join(done.stdout.split())
