"""LLVM must agree with the verdict of each case in tests/lit/verifier."""

import shutil
import subprocess

import pytest
import support

CASES = support.ROOT / "tests" / "lit" / "verifier"
FILES = sorted(path for path in CASES.glob("*.ll") if path.name != "edits.ll")


@pytest.mark.skipif(shutil.which("llvm-as-22") is None, reason="LLVM 22 is not installed")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_llvm_complains_of_the_same_cases(path):
    for case in path.read_text().split("; -----\n"):
        command = ["llvm-as-22", "-disable-output"]
        done = subprocess.run(command, input=case, capture_output=True, text=True)
        assert bool(done.stderr) == ("; expected-" in case), case
        if "; expected-error" in case:
            assert done.returncode != 0, case
