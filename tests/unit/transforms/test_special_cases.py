"""Exceptions, tokens, callbr and debug info: each utility handles them or refuses beforehand."""

import pytest
import support

import pyopt
from pyopt import IRError, analysis, transforms
from pyopt.ir import I32, TOKEN, TRUE, ConstantInt, Poison

PRELUDE = "declare i32 @g()\ndeclare i32 @personality(...)\n"


def parse(body, signature="i32 @f(i1 %c, ptr %p)", rest=""):
    """The function, and its blocks and instructions by name."""
    module = pyopt.parse(
        f"{PRELUDE}define {signature} personality ptr @personality {{\n{body}\n}}\n{rest}"
    )
    function = module.get_function("f")
    return function, {v.name: v for b in function.blocks for v in (b, *b.instructions)}


def checked(function):
    pyopt.verify_module(function.module)
    support.llvm_module(function.module)
    return str(function)


def refuses(function, reason, utility, *arguments):
    revision = function.module.revision
    with pytest.raises(IRError, match=reason):
        utility(*arguments)
    assert function.module.revision == revision


LANDING_PAD = """
entry:
  %a = invoke i32 @g() to label %loop unwind label %pad
loop:
  %b = invoke i32 @g() to label %loop unwind label %pad
pad:
  %from = phi i32 [ 0, %entry ], [ %a, %loop ]
  %caught = landingpad i32 cleanup
  %r = add i32 %from, %caught
  ret i32 %r"""


def test_a_landing_pad_is_copied_for_a_dedicated_exit():
    function, named = parse(LANDING_PAD)
    (loop,) = analysis.loops(function).preorder
    transforms.simplify_loop(loop)
    assert "%caught = phi i32" in checked(function)
    (exit,) = loop.exits
    assert exit.first_non_phi.opcode == "landingpad"
    assert exit.predecessors == [named["loop"]]
    assert loop.preheader.terminator.opcode == "br"


FUNCLETS = """
entry:
  invoke i32 @g() to label %loop unwind label %dispatch
loop:
  invoke i32 @g() to label %loop unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch []
  br label %inside
inside:
  catchret from %pad to label %after
after:
  ret i32 0"""


def test_funclets_are_refused_where_they_cannot_be_kept():
    function, named = parse(FUNCLETS)
    (loop,) = analysis.loops(function).preorder
    refuses(function, "'catchswitch'", transforms.simplify_loop, loop)
    refuses(function, "'catchswitch'", transforms.split_edge, named["loop"], named["dispatch"])
    refuses(function, "'catchpad'", transforms.clone_blocks, [named["handler"]])
    refuses(function, "'catchpad'", transforms.split_block, named["pad"])
    transforms.split_critical_edges(function)
    transforms.split_edge(named["inside"], named["after"])
    checked(function)


def test_a_call_in_a_funclet_gets_its_bundle():
    function, named = parse(FUNCLETS)
    then = transforms.insert_if_then(TRUE, named["inside"].terminator)
    then.call(function.module.get_function("g"), bundles=analysis.funclet_bundles(then.block))
    assert '@g() [ "funclet"(token %pad) ]' in checked(function)
    assert analysis.funclet_bundles(named["after"]) == analysis.funclet_bundles(named["loop"]) == []


def test_the_edges_of_callbr_are_split():
    function, named = parse("""
entry:
  %v = callbr i32 asm "", "=r,!i"() to label %next [label %join]
next:
  br label %join
join:
  %r = phi i32 [ %v, %entry ], [ 1, %next ]
  ret i32 %r""")
    (middle,) = transforms.split_critical_edges(function)
    assert named["r"].incoming_value(middle) is named["v"]
    checked(function)


def test_the_edges_of_indirectbr_are_refused():
    function, named = parse("""
entry:
  indirectbr ptr blockaddress(@f, %loop), [label %loop, label %end]
loop:
  br i1 %c, label %loop, label %end
end:
  ret i32 0""")
    (loop,) = analysis.loops(function).preorder
    for utility in (transforms.insert_preheader, transforms.simplify_loop):
        refuses(function, "jumps to the address", utility, loop)
    refuses(function, "address of %loop is taken", transforms.clone_blocks, loop.blocks)
    refuses(
        function,
        "jumps to an address",
        transforms.redirect_edge,
        named["entry"],
        named["end"],
        named["loop"],
    )


def test_nothing_goes_between_a_musttail_call_and_its_return():
    function, _ = parse("%r = musttail call i32 @g()\nret i32 %r", "i32 @f()")
    refuses(
        function,
        "followed by its 'ret'",
        transforms.insert_if_then,
        TRUE,
        function.entry.terminator,
    )


def test_allocas_stay_in_the_entry_block():
    function, named = parse("%v = call i32 @g()\n%a = alloca i32\n%b = alloca i8\nret i32 %v")
    transforms.split_block(named["v"])
    assert function.entry.instructions[:2] == [named["a"], named["b"]]
    checked(function)


@pytest.mark.parametrize("attribute", ["noduplicate", "convergent"])
def test_some_calls_are_not_cloned(attribute):
    function, _ = parse(f"%v = call i32 @g() {attribute}\nret i32 %v")
    refuses(function, attribute, transforms.clone_blocks, function.blocks)


def test_a_token_never_goes_through_a_phi():
    rest = "declare token @llvm.call.preallocated.setup(i32)\n"
    rest += "declare void @llvm.call.preallocated.teardown(token)"
    function, named = parse(
        """
entry:
  br label %loop
loop:
  %t = call token @llvm.call.preallocated.setup(i32 0)
  br i1 %c, label %loop, label %end
end:
  call void @llvm.call.preallocated.teardown(token %t)
  ret i32 0""",
        rest=rest,
    )
    (loop,) = analysis.loops(function).preorder
    assert transforms.form_lcssa(loop) == []
    refuses(function, "%t is a token", transforms.clone_blocks, loop.blocks)
    refuses(function, "uses a token", transforms.clone_blocks, [named["end"]])
    updater = transforms.SSAUpdater(TOKEN)
    updater.add_available_value(named["loop"], named["t"])
    refuses(function, "a token would need a phi", updater.value_at_start_of, named["loop"])


def test_an_invoke_has_no_value_where_it_unwinds():
    function, named = parse(LANDING_PAD)
    updater = transforms.SSAUpdater(I32)
    updater.add_available_value(named["entry"], named["a"])
    updater.add_available_value(named["loop"], named["b"])
    phi = updater.value_at_start_of(named["pad"])
    assert phi.incoming_value(named["entry"]) is Poison(I32)
    assert set(phi.incoming_value(named["loop"]).operands) == {named["a"], named["b"]}
    checked(function)


def test_a_loop_keeps_its_hints_when_its_latch_is_split():
    rest = '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.mustprogress"}'
    body = "entry:\nbr label %h\nh:\nbr i1 %c, label %h, label %end, !llvm.loop !0\nend:\nret i32 0"
    function, named = parse(body, rest=rest)
    transforms.split_edge(named["h"], named["end"])
    latch = transforms.split_edge(named["h"], named["h"])
    assert [block for block in function.blocks if block.terminator.metadata] == [latch]


def test_redirecting_checks_the_values_for_phis():
    function, named = parse("""
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ 1, %left ]
  ret i32 %r""")
    edge = named["entry"], named["left"], named["join"]
    refuses(function, "needs a value", transforms.redirect_edge, *edge)
    refuses(function, "other values", transforms.redirect_edge, *edge, [ConstantInt(I32, 1)])
    transforms.redirect_edge(*edge, [ConstantInt(I32, 0)])
    assert transforms.erase_unreachable_blocks(function) == 1
    assert "phi i32 [ 0, %entry ], [ 0, %entry ]" in checked(function)


def test_a_call_becomes_an_invoke_and_back():
    function, named = parse(
        LANDING_PAD.replace("%from = phi i32 [ 0, %entry ], [ %a, %loop ]", "").replace(
            "%from", "1"
        )
    )
    call = transforms.change_to_call(named["b"])
    assert "%b = call i32 @g()\n  br label %loop" in checked(function)
    transforms.change_to_invoke(call, named["pad"], "on")
    assert "to label %on unwind label %pad" in checked(function)


def test_the_result_of_an_invoke_is_stored_on_its_normal_edge():
    function, named = parse(LANDING_PAD)
    for name in ("from", "a", "caught"):
        transforms.demote_to_stack(named[name])
    assert "phi" not in checked(function)
    assert named["a"].successors[0].instructions[0].operand(0) is named["a"]
    refuses(function, "cannot be stored", transforms.demote_to_stack, named["pad"].terminator)


def test_the_heart_of_a_loop_stays_in_its_header():
    function, named = parse("""
entry:
  %outer = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  br label %loop""")
    header = named["loop"]
    refuses(function, "would leave its block", transforms.split_block, named["heart"])
    refuses(function, "no longer be", transforms.split_predecessors, header, header.predecessors)
    transforms.split_edge(header, header)
    checked(function)


def test_an_invoke_is_not_taken_for_a_branch():
    function, named = parse(LANDING_PAD)
    refuses(function, "not a branch", transforms.jump_to, named["a"], named["loop"])
    call = transforms.change_to_call(named["b"])
    refuses(function, "not an exception pad", transforms.change_to_invoke, call, named["loop"])
