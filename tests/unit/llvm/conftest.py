import shutil

import pytest


@pytest.fixture
def opt():
    """The path of LLVM 22's `opt`."""
    return shutil.which("opt-22") or pytest.skip("opt-22 is not installed")


@pytest.fixture
def programs(folder, monkeypatch):
    """Empties PATH, and gives a function that puts a shell script on it."""
    if not shutil.which("sh"):
        pytest.skip("needs a POSIX shell")
    (folder / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder / "bin"))

    def add(name, script):
        path = folder / "bin" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    return add


@pytest.fixture
def fake_opt(opt, programs):
    """Puts an `opt` on PATH that answers questions truly, and runs a script in place of passes."""

    def add(script, name="opt"):
        questions = f'case "$*" in *version*|*print-passes*) exec {opt} "$@";; esac'
        return programs(name, f"{questions}\nopt={opt}\n{script}")

    return add
