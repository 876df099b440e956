import random
from pathlib import Path

import pytest
import support

import pyopt
from pyopt.analysis.dominators import dominator_tree
from pyopt.ir import I8, I32, VOID, Builder, ConstantInt, FunctionType, MDNode, MDString, Poison

SOURCE = """\
; header
@g = global i32 0 ; a global

define i32 @f(i32 %0) {
\t%2   =  add i32 1,  /* why */ %0   ; first
\t; about the next
\t%3 = mul i32 %2, %2 ; second
\t%4 = sub i32 %3, %0
\tret i32 %4
} ; end

declare void @unused() ; kept
"""


def edited(edit, source=SOURCE):
    module = pyopt.parse(source)
    edit(module, *module.functions[0].entry.instructions)
    pyopt.verify_module(module)
    text = pyopt.to_text(module, preserve=True)
    assert support.normal_form(text) == support.normal_form(module)
    return text


def test_only_the_changed_tokens_change():
    text = edited(lambda module, add, *_: add.swap_operands())
    assert text == SOURCE.replace("1,  /* why */ %0", "%0,  /* why */ 1")


def test_added_tokens_keep_the_spacing_around_them():
    text = edited(lambda module, add, *_: setattr(add, "flags", frozenset(["nsw"])))
    assert text == SOURCE.replace("add i32", "add nsw i32")


def test_a_changed_statement_keeps_its_spellings():
    source = """define void @f(i8** %p, float %"x") {
      %1 = fadd float 2.5,%"x"
      %2 = load i8*, i8** %p
      store float %1, float* bitcast (void (i8**, float)* @f to float*), !note !{!"\\41"}
      ret void
    }"""

    def edit(module, add, load, store, ret):
        add.swap_operands()
        load.align = store.align = 4

    lines = [line.strip() for line in edited(edit, source).splitlines()]
    assert lines[1:3] == ["%1 = fadd float %x,2.5", "%2 = load i8*, i8** %p, align 4"]
    assert lines[3].endswith('to float*), align 4, !note !{!"\\41"}')


def test_replacing_an_operand_changes_one_word():
    source = """declare i8 @g(i8, i8, [1 x i8]*)
    define i8 @f(i8 %a) {
      %x = call i8 (i8, i8, [1 x i8]*) @g(i8 255, i8 undef, [1 x i8]* align(2) undef)
      ret i8 %x
    }"""
    module = pyopt.parse(source)
    call = module.functions[1].entry.instructions[0]
    call.set_operand(2, Poison(call.operand(2).type))
    assert pyopt.to_text(module, preserve=True) == source.replace("undef)", "poison)")


def test_dropping_a_flag_that_was_written_out_of_order():
    source = "define i8 @f(i8 %a) {\n  %x = add nsw nuw nuw i8 %a, 1\n  ret i8 %x\n}"
    text = edited(lambda module, add, ret: setattr(add, "flags", frozenset(["nsw"])), source)
    assert "add nsw i8" in text


def test_gaps_in_numbers_stay_until_a_value_comes_or_goes():
    source = "define i8 @f(i8 %3) {\n\t%5 = add i8 1, %3\n\tret i8 %5\n}"
    text = edited(lambda module, add, ret: add.swap_operands(), source)
    assert text == source.replace("1, %3", "%3, 1")
    text = edited(lambda module, add, ret: Builder(add).freeze(Poison(I8)), source)
    assert text.split("\n")[1:3] == ["\t%2 = freeze i8 poison", "\t%3 = add i8 1, %0"]


def test_erasing_keeps_comments_and_renumbers():
    text = edited(lambda module, add, mul, *_: mul.replace_with(add))
    old = "%3 = mul i32 %2, %2 ; second\n\t%4 = sub i32 %3, %0\n\tret i32 %4"
    assert text == SOURCE.replace(old, "; second\n\t%3 = sub i32 %2, %0\n\tret i32 %3")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_new_lines_follow_the_file(newline):
    source = SOURCE.replace("\n", newline)
    text = edited(lambda m, add, mul, *_: Builder(mul).store(add, m.get_global("g")), source)
    assert text == source.replace("; first", f"; first{newline}\tstore i32 %2, ptr @g")


def test_a_moved_statement_takes_its_comment_along():
    source = "define void @f() {\n  %a = alloca i8 ; one\n  %b = alloca i8 ; two\n  ret void\n}"
    text = edited(lambda module, a, b, ret: b.insert_before(a), source)
    assert text.splitlines()[1:3] == ["  %b = alloca i8 ; two", "  %a = alloca i8 ; one"]


def test_globals_come_and_go():
    def edit(module, *_):
        module.get_function("unused").erase()
        module.get_global("g").name = "renamed"
        module.add_variable("new", I8, ConstantInt(I8, 1))

    expected = SOURCE.replace("declare void @unused() ", "").replace("@g", "@renamed")
    assert edited(edit).replace(" ; kept", "; kept") == expected.replace(
        "; a global\n", "; a global\n@new = global i8 1\n"
    )


def test_a_directive_lasts_as_long_as_it_holds():
    source = Path(__file__).with_name("samples").joinpath("directives.ll").read_text()
    text = edited(lambda module, add, first, *_: first.erase(), source)
    assert [line for line in text.splitlines() if "uselistorder" in line] == [
        "  uselistorder i32 %a, { 2, 0, 1 }",
        "uselistorder_bb @f, %next, { 1, 0 }",
    ]


def random_edit(rng, module):
    function = rng.choice([each for each in module.functions if each.blocks])
    movable = [i for i in function.instructions if i.opcode != "phi" and not i.opcode.is_pad]
    instruction = rng.choice(movable)
    if instruction.previous and instruction.previous.tail == "musttail":
        return
    kind = rng.randrange(9)
    if kind == 0 and instruction.type is not VOID:
        instruction.name = rng.choice(["", "a", "odd name"])
    elif kind == 1:
        Builder(instruction).freeze(Poison(I32), rng.choice(["", "x"]))
    elif kind == 2 and (instruction.opcode.is_binary or instruction.opcode.is_cast):
        instruction.replace_with(Poison(instruction.type))
    elif kind == 3:
        instruction.block.split_before(instruction, rng.choice(["", "rest"]))
    elif kind == 4:
        rng.choice(function.blocks[:]).name = rng.choice(["", "b"])
    elif kind == 5:
        instruction.metadata["note"] = MDNode([MDString("x"), rng.choice(module.globals[:1])])
    elif kind == 6:
        added = module.add_function(rng.choice(["", "added"]), FunctionType(VOID, [I8]))
        Builder(added.add_block()).ret()
        module.add_variable(rng.choice(["", "v"]), added.type, added, linkage="private")
    elif kind == 7 and not function.comdat and function.name != "f":
        function.name = rng.choice(["", "renamed"])
    elif kind == 8 and instruction.opcode.is_binary:
        first, tree = instruction.block.first_insertion_point, dominator_tree(function)
        if all(tree.is_available(operand, first) for operand in instruction.operands):
            instruction.insert_before(first)


@pytest.mark.parametrize("sample", ["instructions", "globals", "metadata", "older"])
@pytest.mark.parametrize("seed", range(8))
def test_all_three_printers_agree_after_random_edits(sample, seed):
    rng = random.Random(seed)
    module = pyopt.load(Path(__file__).with_name("samples") / f"{sample}.ll")
    for _ in range(25):
        random_edit(rng, module)
    pyopt.verify_module(module)
    expected = support.normal_form(pyopt.to_text(module, reprint=True))
    assert support.normal_form(module) == expected
    assert support.normal_form(pyopt.to_text(module, preserve=True)) == expected
