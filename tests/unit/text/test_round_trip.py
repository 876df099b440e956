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


def test_a_line_that_looks_whole_may_go_on():
    text = "define void @f() {\n%a = alloca i32\n, align 16\ncall void @f()\ncold\nret void\n}"
    first, second, _ = pyopt.parse(text).functions[0].entry.instructions
    assert (first.align, "cold" in second.attributes) == (16, True)


def test_lines_of_one_shape_keep_their_own_types_and_constants():
    text = """
        %a = type { i8 }
        %b = type { double }
        @x = global i8 0
        @y = global i8 0
        define void @f(%a %a, %b %b) {
          %1 = extractvalue %a %a, 0
          %2 = extractvalue %b %b, 0
          %3 = ptrtoint ptr getelementptr (i8, ptr @x, i8 1) to i8
          %4 = ptrtoint ptr getelementptr (i8, ptr @y, i8 1) to i8
          call void asm "%one", ""()
          call void asm "%two", ""()
          ret void
        }"""
    found = list(pyopt.parse(text).functions[0].instructions)
    assert [str(each.type) for each in found[:2]] == ["i8", "double"]
    assert [each.operand(0).operands[0].name for each in found[2:4]] == ["x", "y"]
    assert [each.callee.assembly for each in found[4:6]] == ["%one", "%two"]


def test_a_metadata_argument_needs_no_dominance():
    text = "define void @f() {\ncall void @llvm.new(metadata i8 %x)\n%x = add i8 1, 1\nret void\n}"
    call, add, _ = pyopt.parse(text).functions[0].instructions
    assert (call.arguments[0].operands, add.users) == ((add,), [])


def test_newer_attributes_and_fields_pass_through():
    lines = [
        "declare novel(1, two: 3) i8 @f(ptr shiny deep(a(b))) future",
        '!0 = !DINovelty(kind: DW_NEW_one | DW_NEW_two, more: !0, note: "x")',
    ]
    assert pyopt.to_text(pyopt.parse("\n".join(lines)), reprint=True).split("\n")[::2] == lines


def test_expressions_of_llvm_15_are_kept():
    lines = [
        "@a = global i8 select (i1 icmp ult (ptr @a, ptr @b), i8 zext (i1 true to i8), i8 2)",
        "@b = global ptr getelementptr inbounds ({ i8 }, ptr @a, i32 0, inrange i32 0)",
        "@c = global x86_mmx undef",
    ]
    assert pyopt.to_text(pyopt.parse("\n".join(lines)), reprint=True).splitlines() == lines


def test_nothing_is_added_and_comments_go():
    assert str(pyopt.parse("")) == str(pyopt.parse("; only this")) == ""
    assert str(pyopt.parse("@g   = global i8 0 ; CHECK: g")) == "@g = global i8 0\n"


def test_odd_spacing_is_tidied_late_in_a_long_file():
    body = "".join(f"  %v{n} = add i32 %a, {n}\n" for n in range(300))
    text = f"define i32 @f(i32 %a) {{\n{body}  %z = mul  i32 %a,%a\n  ret i32 %z\n}}\n"
    assert str(pyopt.parse(text)) == text.replace("mul  i32 %a,%a", "mul i32 %a, %a")


@pytest.mark.parametrize("number", ["-" + "123456789" * 1000, "u0x" + "7F" * 99_000], ids=len)
def test_very_long_integers(number):
    text = f"@g = global i800000 {number}\n"
    assert pyopt.to_text(pyopt.parse(text), reprint=True) == text
