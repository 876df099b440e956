import sys
import textwrap
from typing import NamedTuple

import pytest

from pyopt.cli.main import main
from pyopt.pass_api.definition import DEFINED
from pyopt.pipeline import plugins

# sort-commutative changes @f and @h, and dce changes @h.
MODULE = """\
define i32 @f(i32 %x) {
  %y = add i32 1, %x ; kept
  ret i32 %y
}

define void @g() {
  ret void
}

define i32 @h(i32 %x) {
  %dead = mul i32 2, %x
  ret i32 %x
}
"""


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, new for each test, with `in.ll` in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.ll").write_text(MODULE)
    return tmp_path


@pytest.fixture(autouse=True)
def forget_plugins(monkeypatch):
    monkeypatch.setattr(plugins, "_loaded", {})
    monkeypatch.setattr(plugins, "_owners", {})
    monkeypatch.setattr("sys.path", sys.path.copy())
    monkeypatch.setattr("signal.signal", lambda *_: None)
    earlier = set(DEFINED)
    yield
    for name in set(DEFINED) - earlier:
        if not DEFINED[name].is_built_in:
            del DEFINED[name]


@pytest.fixture
def cli(folder, capfd):
    """The command, run in this process."""

    def run(*arguments):
        return Done(main(list(map(str, arguments))), *capfd.readouterr())

    return run


@pytest.fixture
def plugin(folder):
    """Saves a plugin, whose own text starts on line 3, and gives the flag that loads it."""

    def save(text, name="plugin.py"):
        imports = (
            "import pyopt\nfrom pyopt import Builder, function_pass, ir, module_pass, report\n"
        )
        (folder / name).write_text(imports + textwrap.dedent(text).lstrip("\n"))
        return f"-load-pass-plugin={name}"

    return save
