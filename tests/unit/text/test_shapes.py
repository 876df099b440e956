"""The reader's and printer's short cuts must give what the long way gives."""

import random
import re
from pathlib import Path

import pytest
import support

import pyopt
from pyopt.text.reader.module import read_module

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.ll"))
each_sample = pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
WORD = re.compile(r'[%@$]?"[^"]*"|[-%@!$#\w.]+|\S')


def reprinted(text, by_grammar=False):
    """The module's text, or its error."""
    try:
        module = read_module(text, "in.ll", by_grammar=by_grammar)
        pyopt.verify_module(module)
        return pyopt.to_text(module, reprint=True)
    except pyopt.PyoptError as error:
        return error.diagnostic.message


def in_function(*lines, around=""):
    body = "".join(f"  {line}\n" for line in lines)
    return f"{around}define void @f(i32 %a, ptr %p) {{\n{body}  ret void\n}}\n"


@each_sample
def test_what_llvm_writes_is_read_by_lines(path):
    text = str(support.llvm_module(path.read_text()))
    assert not pyopt.parse(text)._source.is_split_by_grammar
    assert pyopt.parse(text + "\r")._source.is_split_by_grammar
    assert reprinted(text) == reprinted(text, by_grammar=True)


@each_sample
def test_a_changed_copy_of_a_line_reads_the_same_both_ways(path):
    rng, lines = random.Random(7), support.normal_form(path.read_text()).split("\n")
    words, valid = WORD.findall("\n".join(lines)), 0
    for _ in range(60):
        at = rng.choice([at for at, line in enumerate(lines) if len(line) > 9])
        site = rng.choice(list(WORD.finditer(lines[at])))
        word = rng.choice([site[0], rng.choice(words), "7", '"s"', "!0", ""])
        copy = lines[at][: site.start()] + word + lines[at][site.end() :]
        copy = re.sub(r"^(  %|define [^@]*@|declare [^@]*@|@)[\w.]+", r"\1copied", copy)
        text = "\n".join([*lines[: at + 1], copy, *lines[at + 1 :]])
        assert reprinted(text) == reprinted(text, by_grammar=True), copy
        if "\n" in reprinted(text):
            assert str(pyopt.parse(text)) == reprinted(text), copy
            valid += 1
    assert valid


@pytest.mark.parametrize(
    "lines",
    [
        ["%x = add i32 %a, 1", "%y = add i32 %a, -2", "%z = add i32 3, %a"],
        ["%x = getelementptr %T, ptr %p, i32 %a, i32 1", "%y = getelementptr %T, ptr %p, i32 2"],
        ["store i32 4, ptr %p, align 4", "store i32 8, ptr %p, align 8, !some !0, !more !1"],
        ["call void @f(i32 1, ptr @g)", "call void @f(i32 noundef %a, ptr byval(%T) align 4 %p)"],
        ["call void @f(i32 range(i32 0, 5) 1, ptr getelementptr (i8, ptr @g, i32 4))"],
        ["call void @f(i32 1, ptr %p) memory(none)", 'call void @f(i32 2, ptr %p) [ "b"(i32 3) ]'],
        ["call void %p({ i8, i8 } { i8 1, i8 2 }, <2 x i8> <i8 3, i8 4>, [1 x i8] [i8 5])"],
        ["call void (i32, ...) %p(i32 1, ptr %p)", "%x = call %T %p(%T zeroinitializer, i32 1)"],
        ['call void asm "mov %a; 5%", "r"(i32 %a)', 'call void asm "@g = !0", "r"(i32 %a)'],
    ],
    ids=lambda lines: lines[0],
)
def test_instructions_put_together_from_parts(lines):
    text = in_function(*lines, around="%T = type { i8, i32 }\n\n@g = global i32 0\n\n")
    text += "\n!0 = !{}\n!1 = !{!0}\n"
    assert not pyopt.parse(text)._source.is_split_by_grammar
    assert reprinted(text) == text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["%x = fadd float 1.0, 2.0", "%y = fadd float 1.0, 2"], "has no integer constant"),
        (["%x = getelementptr { i8 }, ptr %p, i32 0, i32 1"], "has no field 1"),
        (["call void () @f(i32 1)"], "takes 0 arguments, not 1"),
        (["call void @f(i32 1, void 2)"], "found '2'"),
        (["store i32 %a, ptr %p", 'store i32 "a", ptr %p'], "expected a value"),
        (["%x = add i32 %a, %a", "@y = add i32 %a, %a"], "unexpected 'add'"),
        (["fence seq_cst, !some !0", "fence seq_cst, !some %a"], "expected metadata"),
        (["\xa0"], "unexpected character"),
        (["store i32 %a, ptr %p", "store i32 %a, ptr \x02"], "unexpected character"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_shape_hides_no_mistake(lines, message):
    assert message in reprinted(in_function(*lines) + "!0 = !{}\n")


@pytest.mark.parametrize(
    "line",
    [
        "store %T zeroinitializer, ptr %p, !some !0",
        "store i32 1, ptr getelementptr (%T, ptr null, i1 true)",
        "call void @f(i32 %a, ptr byval(%T) %p)",
        "call void @f(i32 1, ptr byval(%T) %p)",
        "ret void\n}\n\ndefine void @T(i32 %a, ptr byval(%T) %p) {",
    ],
)
def test_a_part_keeps_its_own_named_type(line):
    text = in_function(line, line.replace("T", "U"), around="%T = type {}\n%U = type { i8 }\n\n")
    text += "\n!0 = !{}\n"
    assert reprinted(text) == text


@pytest.mark.parametrize(
    "variable",
    [
        "[2 x [2 x i8]] [[2 x i8] [i8 1, i8 -2], [2 x i8] zeroinitializer], align 1",
        "[3 x ptr] [ptr @g, ptr getelementptr (i8, ptr @later, i64 4), ptr @g]",
        "[2 x { [1 x i8] }] [{ [1 x i8] } { [1 x i8] [i8 2] }, { [1 x i8] } undef]",
        "{ [2 x i8], i8 } { [2 x i8] [i8 1, i8 2], i8 3 }, align 4",
        '[9 x i8] c"] [i8 1],", section "] [", align 2',
        '[2 x [2 x i8]] [[2 x i8] c"],", [2 x i8] c"[,"]',
        "[2 x i1] [i1 true, i1 false], !some !0",
        "[0 x i8] []",
    ],
)
def test_variables_put_together_from_parts(variable):
    text = f"@g = constant {variable}\n@later = constant {variable}\n\n!0 = !{{}}\n"
    assert not pyopt.parse(text)._source.is_split_by_grammar
    assert reprinted(text) == reprinted(text, by_grammar=True) == text


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("[2 x i8] [i8 1]", "has 2 elements, not 1"),
        ("[2 x i8] [i8 1, i16 1]", "element 1 must have type 'i8'"),
        ("[2 x i8] [i8 1, null]", "expected a type"),
        ("[2 x i8] [i8 1, i8 \u0661]", "unexpected character"),
        ("[1 x [1 x i8]] [[1 x i8] [i8 1] [i8 1]]", "found '['"),
        ('[2 x i8] c"abc"', "has type '[3 x i8]', not '[2 x i8]'"),
        ('[1 x i16] c"a"', "a string holds 'i8' or 'b8'"),
        ("[1 x ptr] [ptr @missing]", "use of undefined value '@missing'"),
    ],
)
def test_a_known_frame_hides_no_mistake(variable, message):
    assert message in reprinted(f"@ok = global [2 x i8] [i8 1, i8 1]\n@g = global {variable}\n")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["getelementptr %Pair, ptr %p, i32 0, i32 1", "%One"], "'%One' has no field 1"),
        (["alloca %Pair, align 4", "%Opaque"], "needs a type with a size"),
        (["alloca %Pair, align 4", "%Missing"], "use of undefined type '%Missing'"),
        (["alloca %Pair, align 4", "@Pair"], "expected a type"),
    ],
)
def test_another_named_type_is_checked_anew(lines, message):
    line, other = lines
    types = "%Pair = type { i8, i8 }\n%One = type { i8 }\n%Opaque = type opaque\n"
    text = in_function(f"%x = {line}", f"%y = {line.replace('%Pair', other)}", around=types)
    assert message in reprinted(text)


def test_another_named_type_is_kept_and_spelt_as_usual():
    types = "%A = type { i8 }\n%B = type { i16 }\n\n"
    text = in_function("%x = alloca %A, align 4", '%y = alloca %"B", align 4', around=types)
    assert str(pyopt.parse(text)) == reprinted(text) == text.replace('"', "")


def test_a_constant_argument_knows_its_call():
    module = pyopt.parse(
        in_function("call void @f(i32 %a, ptr getelementptr (i8, ptr @f, i1 true))")
    )
    call = module.functions[0].entry.instructions[0]
    assert call.arguments[1].users == [call]


def test_a_string_may_stand_where_another_header_has_a_name():
    text = 'declare void @f(ptr %p)\ndeclare void @g(ptr "p")\n'
    assert reprinted(text) == 'declare void @f(ptr)\n\ndeclare void @g(ptr "p")\n'
    assert not pyopt.parse(text)._source.is_split_by_grammar


@pytest.mark.parametrize("inside", ["a; b", "a:  ; preds = b", "a\n  ; b", "a\n!1 = b"])
def test_a_string_is_never_taken_for_a_comment_or_a_line(inside):
    nodes = f'!name = !{{!0}}\n\n!0 = !{{!"{inside}"}}'
    assert pyopt.parse(nodes).named_metadata["name"][0].elements[0].text == inside
    module = pyopt.parse(in_function(f'call void asm "{inside}", ""()'))
    assert module.functions[0].entry.instructions[0].callee.assembly == inside


def test_lines_keep_their_numbers_after_a_string_of_two_lines():
    module = pyopt.parse(in_function('call void asm "a\nb", ""()'))
    assert module.functions[0].entry.terminator.location.line == 4


# Many lines that are copied, so that the printer has learnt shapes before it meets the last.
LONG = "@g = global i32 0\n\n" + in_function(*(f"%v{n} = add i32 %a, {n}" for n in range(200)))


@pytest.mark.parametrize(
    "late",
    [
        "; Function Attrs: none\ndefine void @h() {\n  ret void\n}",
        "define void @h() {\na:\n; a note\n  br label %b\n\nb:   ; preds = %a\n  ret void\n}",
        "define void @h() {\n0:\n  br label %1\n1:\n  ret void\n}",
        "define void @h() {\n  ret void ; CHECK: ret\n}",
        'define void @h() {\n  ret void ; CHECK: "ret\n}',
        "define void @h() {\n  ; CHECK: ret\n  ret void\n}",
        "define void @h() {\n  br label %b\n  b: ; CHECK: b\n  ret void\n}",
        "define void @h() {\nret void\n}",
        "define void @h() {\n\tret void\n}",
        "define void @h() {\n    ret void\n}",
        "define void @h() {\n  %x=add i8 1, 2\n  ret void\n}",
        "define  void @h( ) { ; CHECK: h\n  ret void\n}",
        "@h = global  [2 x i8] [i8 1,i8 2]",
        "@h = global i32* null",
        "define void @h() {\n  %x = add nsw nuw i8 u0x1, 255\n  ret void\n}",
        "%late = type {i8 ,i8}",
        "$h = comdat any\n"
        + "".join(f"define void @{n}() comdat($h) {{\nret void\n}}\n" for n in "ih"),
        "%row = type [4 x i8]\ndefine void @h() {\n  %x = alloca %row\n  ret void\n}",
    ],
)
def test_the_end_of_a_long_file_prints_as_it_would_from_the_objects(late):
    assert str(pyopt.parse(LONG + late)) == reprinted(LONG + late)


@pytest.mark.parametrize(
    ("usual", "unusual"),
    [
        ("add i8 1, 2", "add i8 1, 255"),
        ("add i8 1, 2", "add i8 01, -0"),
        ("add i1 %c, %c", "add i1 %c, -1"),
        ("fence seq_cst, !a !0", "fence seq_cst, !b !0 ; comment"),
        ("call void @f(i32 1, ptr %p)", "call void @f(i32  1, ptr %p)"),
        ("call void @f(i32 1, ptr %p)", "call void @f(i32 4294967295, ptr %p)"),
        ("call void @f(i32 1, ptr %p)", "call ccc void @f(i32 1, ptr %p)"),
    ],
)
def test_a_line_is_not_copied_for_resembling_one_that_was(usual, unusual):
    lines = [f"%{n} = {line}" if "add" in line else line for n, line in ((1, usual), (2, unusual))]
    text = in_function("%c = freeze i1 true", *lines) + "\n!0 = !{}\n"
    assert str(pyopt.parse(text)) == reprinted(text) != text


@pytest.mark.parametrize("space", ["", "  ", "\t", "\n"])
def test_a_node_gets_the_usual_space_before_its_equals_sign(space):
    assert str(pyopt.parse(f"!0{space}= !{{}}\n")) == "!0 = !{}\n"


def test_a_declaration_drops_the_names_that_a_definition_keeps():
    text = in_function() + "\ndeclare void @g(i8)\n\ndeclare void @h(i32 %a, ptr %p)\n"
    assert str(pyopt.parse(text)).endswith("declare void @h(i32, ptr)\n")


def test_a_long_file_is_copied_only_where_it_is_unedited():
    module = pyopt.parse(
        LONG + "@h = global ptr @g\n@k = global i8 u0x1\n" + in_function().replace("@f", "@e")
    )
    module.get_global("g").name = "renamed"
    module.get_function("e").arguments[0].name = "b"
    module.functions[0].entry.instructions[150].swap_operands()
    assert str(module) == pyopt.to_text(module, reprint=True)


@pytest.mark.parametrize("preserve", [False, True])
def test_a_new_data_layout_moves_no_function(preserve):
    module = pyopt.parse(LONG + in_function("call void @f(i32 1, ptr %p)").replace("@f", "@e", 1))
    module.data_layout = "P1"
    again = pyopt.parse(pyopt.to_text(module, preserve=preserve))
    assert [function.type.address_space for function in again.functions] == [0, 0]


@pytest.mark.parametrize("word", ["x86_fp80", "fp128", "ppc_fp128", "x86_amx", "i8 u7x1"])
def test_a_node_is_checked_with_its_real_digits(word):
    with pytest.raises(pyopt.PyoptError, match="expected a value"):
        pyopt.parse(f"!0 = !DIBasicType(size: 32, {word})")
