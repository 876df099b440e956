"""Runs the commands and code in the documents, as a reader would, in a folder of their own.

A block with `title="name"` is saved under that name, and any other Python block is run. Each line
of an `sh` block must succeed. In a `console` block, the output must be what follows each `$` line,
where `...` stands for any text.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import ROOT

DOCUMENTS = [
    "README.md",
    "docs/analysis.md",
    "docs/api.md",
    "docs/builds.md",
    "docs/command-line.md",
    "docs/differentiation-tutorial.md",
    "docs/input-and-output.md",
    "docs/match.md",
    "docs/llvm.md",
    "docs/migrating-tests.md",
    "docs/passes/clean-up.md",
    "docs/passes/loop-adjoints.md",
    "docs/passes/loop-adjoints-modes.md",
    "docs/passes/loop-adjoints-speed.md",
    "docs/passes/mem2reg.md",
    "docs/passes/sort-commutative.md",
    "docs/passes/undef-to-poison.md",
    "docs/testing-passes.md",
    "docs/verifier.md",
    "docs/transforms.md",
    "docs/writing-passes.md",
    "examples/gradient_descent/README.md",
    "examples/plugin/README.md",
]
# The programs that the documents use and that may be missing, with their names on PATH.
TOOLS = {"clang": "clang-22", "llvm-reduce": "llvm-reduce-22", "cargo": "cargo"}
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
# These need the network, or set up what the tests already run in.
SETS_UP = re.compile(r"(?:\S*/)?(?:pip|git|cd|source|\.|python3? -m (?:pip|venv)) ")
pytestmark = pytest.mark.skipif(shutil.which("bash") is None, reason="bash is not installed")


def install_example(site):
    """What `pip install examples/plugin` would leave, without its need for the network."""
    source = ROOT / "examples/plugin"
    settings = tomllib.loads((source / "pyproject.toml").read_text())
    project = settings["project"]
    for package in settings["tool"]["setuptools"]["packages"]:
        shutil.copytree(source / package, site / package)
    record = site / f"example-{project['version']}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\n")
    for group, points in project["entry-points"].items():
        lines = [f"[{group}]", *(f"{name} = {module}" for name, module in points.items())]
        (record / "entry_points.txt").write_text("\n".join(lines))


class Reader:
    def __init__(self, folder):
        self.folder, self.commands_run = folder, 0
        for name in ("examples", "benchmarks"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "examples/plugin/primes.c", folder / "prog.c")
        install_example(folder / "site")
        (folder / "bin").mkdir()
        for name, installed_as in TOOLS.items():
            if tool := shutil.which(installed_as):
                (folder / "bin" / name).symlink_to(tool)
        path = [str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
        self.environment = {**os.environ, "PATH": os.pathsep.join(path)}
        self.environment["PYTHONPATH"] = str(folder / "site")

    def execute(self, command, folder=None):
        self.commands_run += 1
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        where = {"cwd": folder or self.folder, "env": self.environment}
        done = subprocess.run(command, text=True, **streams, **where)
        return done.returncode, done.stdout

    def shell(self, line, expected=None):
        if SETS_UP.match(line):
            return
        for name, installed_as in TOOLS.items():
            if name in line and not shutil.which(installed_as):
                pytest.skip(f"{installed_as} is missing, so only the commands before it were run")
        if line.startswith("make "):
            # `make test` would run this very test.
            status, output = self.execute(["bash", "-c", f"make -n {line[5:]}"], ROOT)
            assert status == 0, output
            for step in re.findall(r"^\.venv/bin/(pyopt .*)", output, re.MULTILINE):
                self.shell(step)
            return
        status, output = self.execute(["bash", "-o", "pipefail", "-c", line])
        may_fail = re.search(r"^refuted:|error:|^\+\+\+ ", expected or "", re.MULTILINE)
        assert status == bool(may_fail), f"{line}\n{output}"
        if expected is not None:
            # Only a slow machine shows progress.
            output = re.sub(r"(?m)^prover: at .*\n", "", output)
            parts = re.split(r"(^\.\.\.\n|\.\.\.)", expected, flags=re.MULTILINE)
            wildcards = {"...\n": r"(?:.*\n)*?", "...": ".*"}
            pattern = "".join(wildcards.get(part) or re.escape(part) for part in parts)
            assert re.fullmatch(pattern, output), f"{line}\n{output}"

    def follow(self, language, title, text):
        if title:
            (self.folder / title).parent.mkdir(exist_ok=True)
            (self.folder / title).write_text(text)
        elif language == "python":
            status, output = self.execute([sys.executable, "-c", text])
            assert status == 0, output
        elif language == "sh":
            for line in filter(None, text.replace("\\\n", "").splitlines()):
                self.shell(line)
        elif language == "console":
            for entry in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                self.shell(*entry.split("\n", 1))


@pytest.mark.parametrize("document", DOCUMENTS)
def test_document(document, tmp_path):
    reader = Reader(tmp_path)
    for block in BLOCK.findall((ROOT / document).read_text("utf-8")):
        reader.follow(*block)
    assert reader.commands_run


PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_example_passes_are_short():
    passes = (ROOT / "examples/plugin/example_passes").glob("[a-z]*.py")
    assert [len(path.read_text().splitlines()) < 40 for path in passes] == [True] * 3
