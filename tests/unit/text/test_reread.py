import pyopt
from pyopt.text.reread import reread

OLD = """\
%pair = type { i8, i8 }

@table = global [1 x ptr] [ptr getelementptr (i8, ptr @same, i64 1)]

define i8 @same(ptr byval(%pair) %p) #0 {
  %x = load i8, ptr %p, align 1, !range !0
  ret i8 %x
}

define i8 @edited(ptr %p) {
  %x = load i8, ptr %p, align 1, !range !1
  ret i8 %x
}

declare void @dropped()

declare void @retyped()

attributes #0 = { nounwind }

!0 = !{i8 0, i8 2}
!1 = !{i8 0, i8 3}
"""
NEW = (
    OLD.replace("#0", "#7")
    .replace("!0", "!5")
    .replace("i8 3}", "i8 4}")
    .replace("@dropped", "@added")
    .replace("@retyped()", "@retyped(i8)")
)


def test_what_keeps_its_identity_and_revision():
    module = pyopt.parse(OLD)
    table, same, edited, dropped, retyped = module.globals
    initializer, structs = table.initializer, module.structs
    reread(module, OLD, NEW, "new.ll")
    pyopt.verify_module(module)
    assert str(module) == NEW
    assert module.globals[:3] == [table, same, edited]
    assert (table.initializer, module.structs) == (initializer, structs)
    assert (dropped.is_erased, retyped.is_erased) == (True, True)
    assert [function.revision for function in module.functions] == [0, 1, 1, 1]
    assert len(same.users) == 1
    assert (module.name, str(edited.location)) == ("<string>", "new.ll:10:1")


def test_a_struct_with_another_body_is_another_type():
    module = pyopt.parse(OLD)
    (pair,) = module.structs
    reread(module, OLD, OLD.replace("{ i8, i8 }", "{ i16 }"), "new.ll")
    assert (len(pair.elements), len(module.structs[0].elements)) == (2, 1)
