"""Makes a module of two small functions, and asks the prover about them."""

import re

import llvmlite.binding as llvm
import support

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


def joined(before, after):
    """One module with the `@f` of two texts that declare the same things, and those two."""
    definition = re.search(r"^define .*?^}", after, re.MULTILINE | re.DOTALL)[0]
    module = pyopt.parse(before + "\n" + definition.replace("@f(", "@after(", 1))
    return module, module.get_function("f"), module.get_function("after")


def optimized(text, *passes):
    """The text after these passes of LLVM's."""
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    manager, module = llvm.create_new_module_pass_manager(), support.llvm_module(text)
    for name in passes:
        getattr(manager, f"add_{name}_pass")()
    manager.run(module, builder)
    return str(module)
