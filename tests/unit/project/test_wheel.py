"""The built wheel works outside the checkout, with and without its extras. No network is used."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import support

REQUIRED = ["click", "lark", "rich", "markdown-it-py", "mdurl", "pygments"]
EXTRAS = ["llvmlite", "z3-solver"]
README = (support.ROOT / "README.md").read_text("utf-8")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the README's commands need a shell")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--isolated", "-q", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    junk = shutil.ignore_patterns("__pycache__")
    shutil.copytree(support.ROOT / "pyopt", folder / "pyopt", ignore=junk)
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(support.ROOT / name, folder)
    pip("wheel", "--no-index", "--no-deps", "--no-build-isolation", "-w", folder / "dist", folder)
    (built,) = (folder / "dist").iterdir()
    return built


def install(wheel, home, dependencies):
    """An environment with the wheel, and links to just these of our own packages."""
    venv.create(home, symlinks=True)
    pip("--python", home / "bin/python", "install", "--no-index", "--no-deps", wheel)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    for distribution in map(importlib.metadata.distribution, dependencies):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            (site / top).symlink_to(distribution.locate_file(top))
    return site


@pytest.mark.parametrize("extras", [[], EXTRAS], ids=["plain", "extras"])
def test_the_readme_works_from_the_wheel(wheel, tmp_path, extras):
    site = install(wheel, tmp_path / "venv", REQUIRED + extras)
    assert wheel.name.startswith("pyopt_ir-")
    assert (site / "pyopt/py.typed").exists()
    shutil.copytree(support.ROOT / "examples", tmp_path / "examples")
    for name, text in re.findall(r'(?s)title="(.+?)"\n(.*?)```', README):
        (tmp_path / name).write_text(text)
    (tmp_path / "in.bc").write_bytes(support.llvm_module("@g = global i8 1").as_bitcode())
    # No `opt` may be found, or it would stand in for the `llvm` extra.
    environment = {"PATH": f"{tmp_path}/venv/bin", "HOME": str(tmp_path)}
    commands = re.findall(r"(?m)^pyopt .*", README)
    assert len(commands) > 3
    for command in [*commands, "pyopt in.bc", "pyopt -print-passes", "pyopt -report=r.html"]:
        where = {"cwd": tmp_path, "env": environment, "input": ""}
        done = subprocess.run(command, shell=True, capture_output=True, text=True, **where)
        if not extras and ("-prove" in command or "in.bc" in command):
            assert (done.returncode, "install" in done.stderr) == (1, True), done.stderr
        else:
            assert done.returncode == 0, done.stderr
