"""What the prover has no exact model for, but both sides do alike."""

import pytest
from prove.pairs import PRELUDE, verdict_on

DECLARATIONS = """
declare i32 @personality(...)
declare void @borrow(ptr captures(none))
declare ptr @find()
@mine = thread_local global i8 0
@alias = alias i8, ptr @g
@other_alias = alias i8, ptr @h
!10 = distinct !{!10}
!11 = distinct !{!11, !10}
!12 = !{!11}
!13 = !{i64 0, i64 1, !1, i64 1, i64 1, !5}
"""


def check(status, header, source, target, target_header=None):
    verdict = verdict_on(header, source, target, target_header, PRELUDE + DECLARATIONS)
    assert verdict.status == status, verdict.detail


def load(metadata="", pointer="%p"):
    return f"%r = load i8, ptr {pointer}{metadata}; ret i8 %r"


P, PQ = "i8 (ptr %p)", "i8 (ptr %p, ptr dereferenceable(1) %q)"
NOALIAS = PQ.replace("ptr %p", "ptr noalias %p")
CHAR, OTHER, SCOPE = ", !tbaa !1", ", !tbaa !5", ", !alias.scope !12"
CALL = "call void @touch(ptr %p);"
FILL = "call void @llvm.memset(ptr {}, i8 0, i64 {}, i1 0), !tbaa.struct !13; ret i8 0"
PRIVATE = "%p = alloca i8; store i8 1, ptr %p, !tbaa !1;"

# fmt: off
TAGS = [
    ("proved", P, load(CHAR), load(CHAR)),
    ("proved", P, "%a = load i8, ptr %p, !tbaa !1;" + load(OTHER), load(CHAR)),
    ("unknown", P, load(), load(CHAR)),
    ("unknown", P, load(CHAR), load(OTHER)),
    ("unknown", PQ, load(CHAR), "%a = load i8, ptr %q, !tbaa !1;" + load(CHAR)),
    ("proved", PQ, load(CHAR), "%a = load i8, ptr %q;" + load(CHAR)),
    ("unknown", P, "store i8 1, ptr %p;" + load(CHAR), "store i8 1, ptr %p, !tbaa !1; ret i8 1"),
    ("unknown", P, "%a = load i8, ptr %p;" + CALL + load(CHAR),
     "%a = load i8, ptr %p, !tbaa !1;" + CALL + load()),
    ("proved", "i8 ()", "ret i8 1", PRIVATE + load(CHAR)),
    ("unknown", "i8 ()", "ret i8 1", PRIVATE + load(OTHER)),
    ("unknown", "i8 ()", "ret i8 1", PRIVATE + load(", !invariant.load !4")),
    ("proved", P, load(", !invariant.load !4"), load(", !invariant.load !4")),
    ("proved", P, FILL.format("%p", 2), FILL.format("%p", 2)),
    # The same list of fields, from another start, gives each byte another type.
    ("unknown", P, FILL.format("%p", 2),
     "store i8 0, ptr %p; %q = getelementptr i8, ptr %p, i64 1;" + FILL.format("%q", 1)),
    ("proved", P, load(SCOPE), load(SCOPE)),
    ("unknown", P, load(), load(SCOPE)),
]

ATTRIBUTES = [
    ("proved", NOALIAS, CALL + load("", "%q"), CALL + load("", "%q")),
    ("unknown", PQ, CALL + load(), CALL + load(), NOALIAS),
    ("unknown", NOALIAS, CALL + load(), "%a = load i8, ptr %q;" + CALL + load()),
    ("unknown", NOALIAS, "store i8 1, ptr %p; ret i8 0",
     "store i8 1, ptr %p; %a = load i8, ptr %q; ret i8 0"),
    ("proved", "i8 (ptr noalias readonly %p)", CALL + load(), CALL + load()),
    ("unknown", "i8 (ptr noalias %p)", CALL + load(), CALL + load(),
     "i8 (ptr noalias readonly %p)"),
    ("proved", "i8 (ptr %p) memory(read)", CALL + load(), CALL + load()),
    ("unknown", P, CALL + load(), CALL + load(), "i8 (ptr %p) memory(read)"),
    ("proved", P, "call void @borrow(ptr %p); ret i8 0", "call void @borrow(ptr %p); ret i8 0",
     "i8 (ptr captures(none) %p)"),
    ("unknown", P, CALL + "ret i8 0", CALL + "ret i8 0", "i8 (ptr captures(none) %p)"),
    ("proved", "void (ptr dead_on_unwind writable sret(i8) %p)", "store i8 1, ptr %p; ret void",
     "store i8 1, ptr %p; ret void"),
    ("unknown", "void (ptr dead_on_return %p)", "store i8 1, ptr %p; ret void", "ret void"),
    ("unknown", "void (ptr byval(i8) %p)", "store i8 1, ptr %p; ret void",
     "tail call void @llvm.memset(ptr %p, i8 1, i64 1, i1 0); ret void"),
    ("proved", "dereferenceable(1) ptr ()", "%r = call ptr @find(); ret ptr %r",
     "%r = call ptr @find(); ret ptr %r"),
]

ALLOCAS = [
    ("proved", "void ()", "%p = alloca i8, align 1;" + CALL + "ret void",
     "%p = alloca i8, align 8;" + CALL + "ret void"),
    ("unknown", "void ()", "%p = alloca i8, align 8;" + CALL + "ret void",
     "%p = alloca i8, align 1;" + CALL + "ret void"),
    ("proved", "i8 ()", "ret i8 1", "%p = alloca i8;"
     "call void @llvm.lifetime.start(ptr nonnull %p); store i8 1, ptr %p;" + load()),
    # A pointer into no object is still that after a trip through memory.
    ("proved", "ptr (ptr %p)", "%a = alloca ptr; %b = alloca ptr; store ptr %p, ptr %a;"
     "call void @llvm.memcpy(ptr %b, ptr %a, i64 8, i1 0); %r = load ptr, ptr %b; ret ptr %r",
     "ret ptr %p"),
    ("refuted", "i8 (i1 %c, ptr %q)", "%a = alloca i8; store i8 1, ptr %a;"
     "%p = select i1 %c, ptr %a, ptr %q; store i8 2, ptr %p;" + load("", "%a"),
     "br i1 %c, label %t, label %f; f: store i8 2, ptr %q; br label %t; t: ret i8 1"),
]

ATOMIC = "%r = atomicrmw add ptr %p, i8 1 seq_cst;"
STORE = "store i8 1, ptr @g;"
ASSEMBLY = 'call void asm sideeffect "nop", ""(); ret i8 0'
THREAD_LOCAL = "%t = call ptr @llvm.threadlocal.address(ptr @mine);"
OPAQUE = [
    ("proved", P, ATOMIC + "ret i8 %r", ATOMIC + "ret i8 %r"),
    ("unknown", P, ATOMIC + "ret i8 %r", ATOMIC.replace("seq_cst", "monotonic") + "ret i8 %r"),
    ("unknown", P, ATOMIC + "ret i8 %r", ATOMIC.replace("i8 1", "i8 2") + "ret i8 %r"),
    ("unknown", P, STORE + "fence release; ret i8 0", "fence release;" + STORE + "ret i8 0"),
    ("unknown", P, "fence acquire;" + load(), "%r = load i8, ptr %p; fence acquire; ret i8 %r"),
    ("unknown", P, STORE + "fence release; ret i8 0",
     STORE + "fence release;" + STORE + "ret i8 0"),
    ("unknown", "i8 ()",
     "%p = alloca i8; store i8 1, ptr %p; store volatile i8 2, ptr %p;" + load(),
     "%p = alloca i8; store i8 1, ptr %p; store volatile i8 2, ptr %p; ret i8 1"),
    ("proved", P, THREAD_LOCAL + load("", "%t"), THREAD_LOCAL + load("", "%t")),
    ("unknown", P, THREAD_LOCAL + load("", "%t"), load("", "@mine")),
    ("proved", P, ASSEMBLY, ASSEMBLY),
    ("unknown", P, ASSEMBLY, ASSEMBLY.replace("nop", "hlt")),
    ("proved", P, load("", "@alias"), load("", "@alias")),
    ("unknown", P, load("", "@alias"), load("", "@other_alias")),
    ("unknown", P, load("", "@alias"), load("", "@g")),
]
# fmt: on


def invoke(handler="", clauses="cleanup", result="0"):
    return (
        f"invoke void @use(i8 0) to label %on unwind label %pad; on: ret i8 {result};"
        f"pad: %e = landingpad {{ptr, i32}} {clauses}; {handler} resume {{ptr, i32}} %e"
    )


THROWS, PLAIN = "i8 () personality ptr @personality", "call void @use(i8 0); ret i8 0"
NEVER_THROWS = PLAIN.replace(");", ") nounwind;")
EXCEPTIONS = [
    ("proved", THROWS, invoke(STORE), invoke(STORE)),
    ("refuted", THROWS, invoke(STORE), invoke(STORE, result="1")),
    ("unknown", THROWS, invoke(STORE), invoke(STORE.replace("1", "2"))),
    ("unknown", THROWS, invoke(STORE), invoke(STORE, "catch ptr null")),
    ("unknown", THROWS, invoke(STORE), invoke(STORE), "i8 () personality ptr @find"),
    ("unknown", THROWS, invoke(STORE), invoke(STORE).replace("i32} %e", "i32} poison")),
    ("unknown", THROWS, invoke(STORE), PLAIN),
    ("unknown", THROWS, invoke("", "filter [0 x ptr] zeroinitializer"), PLAIN),
    ("proved", THROWS, invoke(), PLAIN),
    ("unknown", THROWS, PLAIN, NEVER_THROWS),
    ("proved", THROWS, NEVER_THROWS, PLAIN),
    ("proved", "i8 () nounwind", PLAIN, NEVER_THROWS),
    ("unknown", THROWS.replace("()", "() nounwind"), invoke("unreachable; x:"), PLAIN),
]


@pytest.mark.parametrize("case", TAGS)
def test_a_tag_needs_a_like_access_in_the_source(case):
    check(*case)


@pytest.mark.parametrize("case", ATTRIBUTES)
def test_attributes_that_both_sides_have(case):
    check(*case)


@pytest.mark.parametrize("case", ALLOCAS)
def test_allocas(case):
    check(*case)


@pytest.mark.parametrize("case", OPAQUE)
def test_atomics_assembly_and_aliases(case):
    check(*case)


@pytest.mark.parametrize("case", EXCEPTIONS)
def test_exceptions(case):
    check(*case)
