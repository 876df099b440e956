import random
import shutil
import subprocess

import pytest
from support import run_pyopt

from pyopt.cli.output.line_diff import changes

SORT = "-passes=sort-commutative"


def edited(lines, generator, alphabet):
    new = lines.copy()
    for _ in range(generator.randrange(20)):
        at = generator.randrange(len(new) + 1)
        added = [str(generator.randrange(alphabet)) for _ in range(generator.randrange(3))]
        new[at : at + generator.randrange(3)] = added
    return new


@pytest.mark.parametrize("alphabet", [2, 30, 10**6])
def test_changes_turn_the_old_lines_into_the_new(alphabet):
    generator = random.Random(alphabet)
    for _ in range(100):
        old = [str(generator.randrange(alphabet)) for _ in range(generator.randrange(300))]
        new, rebuilt = edited(old, generator, alphabet), old.copy()
        for start, end, new_start, new_end in reversed(changes(old, new)):
            rebuilt[start:end] = new[new_start:new_end]
        assert rebuilt == new


def test_scattered_edits_in_repetitive_text_stay_small():
    old = ["load", "add", "store", "call"] * 20_000
    new = ["sub" if index % 400 == 1 else line for index, line in enumerate(old)]
    assert changes(old, new) == [(i, i + 1, i, i + 1) for i in range(1, len(old), 400)]


def test_diff_shows_what_in_place_would_do(cli, folder):
    old = (folder / "in.ll").read_text()
    assert cli("-diff", "-passes=dce", "-i", "in.ll") == (
        1,
        "--- in.ll\n+++ in.ll\n@@ -8,6 +8,5 @@\n }\n \n define i32 @h(i32 %x) {\n"
        "-  %dead = mul i32 2, %x\n   ret i32 %x\n }\n",
        "",
    )
    assert (folder / "in.ll").read_text() == old
    assert cli("-diff", "-passes=verify", "in.ll") == (0, "", "")


@pytest.mark.skipif(shutil.which("patch") is None, reason="patch is not installed")
def test_patch_applies_the_diff(cli, folder):
    text = (folder / "in.ll").read_bytes()
    saved = {
        "crlf.ll": text.replace(b"\n", b"\r\n"),
        "no end.ll": text.rstrip(),
        "mark.ll": b"\xef\xbb\xbf" + text,
        "latin.ll": text.replace(b"kept", b"\xe9\x0c"),
    }
    for copy in ("a", "b"):
        (folder / copy).mkdir()
        for name, data in saved.items():
            (folder / copy / name).write_bytes(data)
    diff = run_pyopt("-diff", SORT, "-j2", "a", stdin=b"")
    assert (diff.returncode, diff.stderr) == (1, b"")
    subprocess.run(["patch", "-s", "--binary", "-p0"], input=diff.stdout, check=True)
    cli("-i", SORT, "b")
    for name, data in saved.items():
        assert (folder / "a" / name).read_bytes() == (folder / "b" / name).read_bytes() != data
