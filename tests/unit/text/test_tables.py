import functools
import os
import subprocess
import sys
from pathlib import Path

import lark
import pytest
from support import ROOT

from pyopt.text.syntax import from_lark, parser, tables

REAL = tables.load_tables()


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """One entry for each time that the tables are built, with an empty cache."""
    calls = []
    monkeypatch.setenv("PYOPT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(from_lark, "build_tables", lambda grammar: calls.append(grammar) or REAL)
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


@functools.cache
def larks_own_parser():
    grammar = Path(tables._GRAMMAR).read_text()
    return lark.Lark(grammar, parser="lalr", lexer="basic", maybe_placeholders=False)


def tree_from_lark(tokens, kinds):
    """The statement as Lark parses it. Each token carries its index, as the driver's leaves do."""
    session = larks_own_parser().parse_interactive()
    for index, (text, kind) in enumerate(zip(tokens, kinds, strict=True)):
        try:
            session.feed_token(lark.Token(kind, text, start_pos=index))
        except lark.UnexpectedToken:
            # Keywords are soft.
            session.feed_token(lark.Token("WORD", text, start_pos=index))
    (statement,) = session.feed_eof().children
    return as_tuples(statement.children[0])


def as_tuples(tree):
    if isinstance(tree, lark.Token):
        return tree.start_pos
    return (tree.data, *map(as_tuples, tree.children))


SAMPLES = [*Path(__file__).with_name("samples").glob("*.ll"), ROOT / "tests/lit/reader/llvm-23.ll"]


@pytest.mark.parametrize("path", sorted(SAMPLES), ids=lambda path: path.stem)
def test_the_driver_builds_the_same_trees_as_lark(path):
    code = parser.blank_comments(path.read_text())
    spans = parser.statement_spans(code)
    assert len(spans) > 10
    for start, end in spans:
        tokens, kinds = parser.tokenize(code[start:end])
        assert parser.parse_tokens(tokens, kinds).tree == tree_from_lark(tokens, kinds), tokens
