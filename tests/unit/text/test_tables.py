import os
import subprocess
import sys

import pytest

from pyopt.text.syntax import tables

REAL = tables.load_tables()


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """One entry for each time that the tables are built, with an empty cache."""
    calls = []
    monkeypatch.setenv("PYOPT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tables, "build_tables", lambda grammar: calls.append(grammar) or REAL)
    return calls


def test_tables_are_built_once(builds):
    assert tables.load_tables() == tables.load_tables() == REAL
    assert len(builds) == 1


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-9], lambda d: d[:99] + b"?" + d[100:]]
)
def test_a_damaged_cache_is_rebuilt(builds, tmp_path, damage):
    tables.load_tables()
    (path,) = (tmp_path / "cache").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert tables.load_tables() == tables.load_tables() == REAL
    assert len(builds) == 2


def test_another_grammar_does_not_use_the_cache(builds, tmp_path, monkeypatch):
    tables.load_tables()
    (tmp_path / "grammar.lark").write_text(builds[0] + "\n// changed")
    monkeypatch.setattr(tables, "_GRAMMAR", str(tmp_path / "grammar.lark"))
    tables.load_tables()
    assert len(builds) == 2


def test_an_unwritable_cache_is_no_error(builds, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert tables.load_tables() == REAL


def test_many_first_runs_at_once(tmp_path):
    source = tmp_path / "in.ll"
    source.write_text("@g = global i8  1")
    command = [sys.executable, "-m", "pyopt", source]
    environment = {**os.environ, "PYOPT_CACHE_DIR": str(tmp_path / "cache")}
    runs = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    assert {run.communicate()[0] for run in runs} == {b"@g = global i8 1\n"}
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_the_grammar_and_the_opcode_table_name_the_same_operations():
    from pyopt.ir.opcodes import OPCODES

    starts = REAL.actions[REAL.start]
    top_level = {"source_filename", "target", "module", "attributes", "declare", "define"}
    others = {"uselistorder", "uselistorder_bb", "tail", "musttail", "notail", "}", *top_level}
    constants = {"blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth"}
    words = {word for word, terminal in REAL.fixed.items() if terminal in starts}
    assert words - others == set(OPCODES) - constants
