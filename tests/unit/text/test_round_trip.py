import random
import re
from pathlib import Path

import pytest
import support

import pyopt

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.ll"))
each_sample = pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
TOKEN = re.compile(r'[%@$]?"[^"]*":?|[-+%@!$#^\w.\\]+:?|;.*|\S')


@each_sample
@pytest.mark.parametrize("reprint", [False, True])
def test_llvm_sees_no_change(path, reprint):
    printed = pyopt.to_text(pyopt.load(path), reprint=reprint)
    assert support.normal_form(printed) == support.normal_form(path.read_text())


@each_sample
def test_preserving_gives_the_source(path):
    assert pyopt.to_text(pyopt.load(path), preserve=True) == path.read_text()


@each_sample
def test_layout_is_that_of_llvm(path):
    expected = support.normal_form(path.read_text()).replace(" \n", "\n")
    printed = pyopt.to_text(pyopt.parse(expected), reprint=True)
    assert list(filter(None, printed.split("\n"))) == list(filter(None, expected.split("\n")))


@each_sample
@pytest.mark.parametrize("seed", range(3))
def test_any_spacing_reads_the_same(path, seed):
    rng, gaps = random.Random(seed), [" ", "\n", "\t", "\r\n", " /* } */ ", ' ; "\n', "\r"]
    tokens = [token for token in TOKEN.findall(path.read_text()) if token[0] != ";"]
    scrambled = "".join(token + rng.choice(gaps[: 1 + 3 * seed]) for token in tokens)
    expected = pyopt.to_text(pyopt.load(path), reprint=True)
    assert pyopt.to_text(pyopt.parse(scrambled), reprint=True) == expected
    assert support.normal_form(pyopt.parse(scrambled)) == support.normal_form(expected)


@each_sample
def test_opcodes_and_types_are_those_of_llvm(path):
    text = support.normal_form(path.read_text())
    functions = support.llvm_module(text).functions
    theirs = [i for f in functions for b in f.blocks for i in b.instructions]
    ours = [i for f in pyopt.parse(text).functions for b in f.blocks for i in b.instructions]
    expected = [(i.opcode, str(i.type).split(" = type")[0]) for i in theirs]
    assert [(i.opcode, str(i.type)) for i in ours] == expected


@each_sample
def test_damaged_text_gets_a_located_error_or_reads(path):
    rng, text = random.Random(1), path.read_text()
    matches, errors = list(TOKEN.finditer(text)), 0
    for _ in range(40):
        site, other = rng.choice(matches), rng.choice([rng.choice(matches)[0], "", '"', "\0"])
        try:
            pyopt.to_text(
                pyopt.parse(text[: site.start()] + other + text[site.end() :]), reprint=True
            )
        except pyopt.PyoptError as error:
            assert error.diagnostic.location.line > 0
            errors += 1
    assert errors > 10


def test_a_metadata_argument_needs_no_dominance():
    text = "define void @f() {\ncall void @llvm.new(metadata i8 %x)\n%x = add i8 1, 1\nret void\n}"
    call, add, _ = pyopt.parse(text).functions[0].instructions
    assert (call.arguments[0].operands, add.users) == ((add,), [])


def test_an_empty_module_prints_as_nothing():
    assert str(pyopt.parse("")) == str(pyopt.parse("; only this")) == ""


@pytest.mark.parametrize("number", ["-" + "123456789" * 1000, "u0x" + "7F" * 99_000], ids=len)
def test_very_long_integers(number):
    text = f"@g = global i800000 {number}\n"
    assert pyopt.to_text(pyopt.parse(text), reprint=True) == text
