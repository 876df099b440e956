"""@loop_pass: the order of loops, their form, options and faults."""

import pytest
from graphs import function_of

import pyopt
from pyopt import analysis, loop_pass, transforms

# Two loops in an outer one, and one after it.
NEST = [[1], [2], [2, 3], [3, 4], [1, 5], [5, 6], []]


def test_inner_loops_come_first_and_are_simplified():
    seen = []

    @loop_pass("mine")
    def visit(loop, *, mark: str = ""):
        assert loop.preheader and loop.latch
        seen.append(mark + loop.header.name)

    pyopt.run_passes(function_of(NEST).module, "mine<mark=@>")
    assert seen == ["@b2", "@b3", "@b1", "@b5"]


def test_new_and_deleted_loops_are_not_visited():
    seen = []

    @loop_pass("mine")
    def visit(loop):
        seen.append(loop.header.name)
        function = loop.function
        transforms.insert_counted_loop(function.arguments[0], loop.header.terminator)
        if loop.header.name == "b2":
            last = analysis.loops(function).top_level[-1]
            transforms.jump_to(last.header.terminator, last.exits[0])

    pyopt.run_passes(function_of(NEST).module, "mine")
    assert seen == ["b2", "b3", "b1"]


def test_loops_are_closed_on_request():
    loop_pass("mine", lcssa=True)(lambda loop: None)
    module = pyopt.parse("""define i32 @f(i32 %x, i1 %c) {
        entry: br label %h
        h: %y = add i32 %x, 1  br i1 %c, label %h, label %end
        end: ret i32 %y }""")
    pyopt.run_passes(module, "mine")
    assert "ret i32 %y.lcssa" in str(module)


def test_a_loop_that_cannot_be_simplified_gets_a_remark():
    loop_pass("mine")(lambda loop: 1 // 0)
    module = pyopt.parse("define void @f(ptr %p) { indirectbr ptr %p, [label %h]  h: br label %h }")
    (remark,) = pyopt.run_passes(module, "mine", remarks=True)
    assert "cannot be simplified" in remark.message


def test_an_exception_is_placed_at_the_header():
    loop_pass("mine")(lambda loop: 1 // 0)
    with pytest.raises(pyopt.PyoptError, match="ZeroDivisionError") as raised:
        pyopt.run_passes(function_of(NEST).module, "mine")
    assert raised.value.diagnostic.location.source_line == "b2:"
