"""Makes a module of two small functions, and asks the prover about them."""

import pyopt
from pyopt.prove.check import check_refinement
from pyopt.prove.snapshot import Snapshot

PRELUDE = """
@g = global i8 0
@h = global i8 0
%opaque = type opaque
@unsized = external global %opaque
@table = constant [4 x i8] c"\\01\\02\\04\\08"
declare void @use(i8)
declare void @other(i8)
declare void @touch(ptr)
declare i8 @get()
declare i8 @answer(i8)
declare void @aligned() align 4
declare i8 @pure(i8) memory(none) nounwind willreturn
declare void @stop() noreturn
declare i64 @strlen(ptr)
define i8 @five() {
  ret i8 5
}
!0 = !{i8 0, i8 4}
!1 = !{!2, !2, i64 0}
!2 = !{!"char", !3, i64 0}
!3 = !{!"root"}
!4 = !{}
!5 = !{!6, !6, i64 0}
!6 = !{!"other", !3, i64 0}
!7 = !{!2, !2, i64 0, i64 1}
"""


def verdict_on(header, source, target, target_header=None, prelude=PRELUDE):
    """A header is `result (parameters) attributes`, and `;` separates instructions."""
    text = prelude
    for name, head, body in ("src", header, source), ("tgt", target_header or header, target):
        result, _, rest = head.partition(" (")
        text += f"define {result} @{name}({rest} {{\n" + body.replace(";", "\n") + "\n}\n"
    module = pyopt.parse(text)
    bodies = (Snapshot(module.get_function(name)) for name in ("src", "tgt"))
    return check_refinement(module, *bodies, timeout=60)
