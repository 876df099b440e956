"""What becomes of attachments and debug records when code is merged or moved."""

import support

import pyopt

DEBUG_INFO = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3)
!6 = !DILocation(line: 2, scope: !3)
"""


def instructions(text, pipeline):
    return list(pyopt.parse(support.optimize(text, pipeline)).get_function("f").instructions)


def test_a_reused_load_keeps_only_the_promises_of_both():
    load, *_ = instructions(
        """define ptr @f(ptr %p) {
          %a = load ptr, ptr %p, !nonnull !0, !align !1
          %b = load ptr, ptr %p, !align !1
          store ptr %a, ptr %b
          ret ptr %b
        }
        !0 = !{}
        !1 = !{i64 8}""",
        "early-cse",
    )
    assert list(load.metadata) == ["align"]


def test_a_speculated_instruction_loses_its_line_and_its_variable():
    more, select, _ = instructions(
        """define i32 @f(i1 %c, i32 %x) !dbg !3 {
        entry:
          br i1 %c, label %then, label %join
        then:
          %more = add i32 %x, 1, !dbg !6
            #dbg_value(i32 %more, !5, !DIExpression(), !6)
          br label %join
        join:
          %r = phi i32 [ %more, %then ], [ %x, %entry ]
          ret i32 %r
        }"""
        + DEBUG_INFO,
        "simplifycfg",
    )
    assert select.opcode == "select" and more.debug_loc is None
    assert [str(record.values[0]) for record in more.debug_records] == ["i32 poison"]


def test_branch_weights_follow_a_switch_that_shrinks():
    _, branch, *_ = instructions(
        """define i32 @f(i32 %x) {
          switch i32 %x, label %rest [ i32 1, label %rest  i32 2, label %two ], !prof !0
        rest:
          ret i32 0
        two:
          ret i32 2
        }
        !0 = !{!"branch_weights", i32 1, i32 10, i32 100}""",
        "simplifycfg",
    )
    assert [weight.value for weight in branch.metadata["prof"].elements[1:]] == [100, 11]


def test_a_folded_latch_does_not_pass_its_promise_to_the_outer_loop():
    result = support.optimize(
        """define void @f() {
          br label %outer
        outer:
          br label %inner
        inner:
          br i1 false, label %inner, label %outer, !llvm.loop !0
        }
        !0 = distinct !{!0, !{!"llvm.loop.mustprogress"}}""",
        "sccp",
    )
    assert "!llvm.loop" not in result
