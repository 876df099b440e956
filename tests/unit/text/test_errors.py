import pytest
import support

import pyopt


def body(*lines, header="void @f(i32 %a, ptr %p, i1 %c)"):
    return "\n".join([f"define {header} {{", *lines, "}"])


def one(line):
    return body(line, "ret void")


PERSONALITY = "void @f() personality ptr @f"
# The text, the place of the error, and part of its message. LLVM rejects each of these too.
MISTAKES = [
    (one("%x = add i32 %a, %nope"), "2:18", "use of undefined value '%nope'"),
    (one("call void @nope()"), "2:11", "use of undefined value '@nope'"),
    (body("br label %nope"), "2:10", "use of undefined label '%nope'"),
    (one("%x = alloca %T"), "2:13", "use of undefined type '%T'"),
    (one("fence seq_cst, !note !7"), "2:22", "use of undefined metadata '!7'"),
    ("!0 = !{}\n!1 = !{!0, !2}", "2:12", "use of undefined metadata '!2'"),
    ("@g = global i8 0, comdat", "1:19", "use of undefined comdat '$g'"),
    ("@g = global ptr blockaddress(@f, %no)\n" + one(""), "1:34", "undefined label '%no'"),
    (one("%x = add i16 %a, 1"), "2:14", "'%a' has type 'i32', but is used as 'i16'"),
    (one("store i8 0, ptr addrspace(1) @f"), "2:30", "'@f' has type 'ptr'"),
    (one("%x = fadd i32 %a, %a"), "2:6", "needs floating-point operands"),
    (one("%x = trunc i32 %a to i64"), "2:6", "cannot trunc 'i32' to 'i64'"),
    (one("%x = bitcast ptr %p to i64"), "2:6", "cannot bitcast"),
    (one("%x = add nsww i32 %a, 1"), "2:6", "has no flag 'nsww'; did you mean 'nsw'?"),
    (one("%x = icmp olt i32 %a, 1"), "2:6", "has no predicate 'olt'"),
    (one("%x = select i32 %a, i8 0, i8 1"), "2:6", "needs an i1 condition"),
    (one("%x = extractvalue { i8 } undef, 1"), "2:6", "index 1 is outside"),
    (one("%x = getelementptr { i8 }, ptr %p, i32 0, i32 %a"), "2:6", "i32 constant"),
    (one("%x = load i8, ptr %p, align 3"), "2:6", "power of two"),
    (one("%x = load atomic i8, ptr %p, align 1"), "2:6", "memory ordering"),
    (one("%x = store i8 0, ptr %p"), "2:1", "no result to name"),
    (one("call void (i8) %p()"), "2:1", "takes 1 arguments, not 0"),
    (one("%x = loadx i8, ptr %p"), "2:6", "did you mean 'load'?"),
    (one("store i8 0 ptr %p"), "2:12", "expected ','"),
    (one("%x = add i32 %a,"), "3:1", "expected a value, found 'ret'"),
    (one("%a = add i32 1, 1"), "2:1", "'%a' is defined twice"),
    (body("%2 = add i32 1, 1", "%1 = add i32 1, 1"), "3:1", "numbered '%3' or higher"),
    (body("%x = add i32 1, 1", "next:", "ret void"), "3:1", "without a terminator"),
    (body("switch i32 %a, label %b [ i32 1, label %b i32 1, label %b ]"), "2:1", "two cases"),
    ("define void @f() {\nret void", "1:1", "no closing '}'"),
    ("ret void", "1:1", "belongs inside a function"),
    ("@g = global i8 0\n@g = global i8 1", "2:1", "'@g' is defined twice"),
    ("!0 = !{}\n!0 = !{}", "2:1", "'!0' is defined twice"),
    ("@g = global float 0x3FB999999999999A", "1:19", "cannot hold this number exactly"),
    ("@g = global [2 x i8] [i8 1]", "1:23", "has 2 elements, not 1"),
    ('@g = global [1 x i8] c"x', "1:23", "no closing quote"),
    ("@g = global i8", "1:1", "has an initializer unless"),
    ("%t = type { [1 x %t] }", "1:1", "contains itself"),
    ('target datalayout = "q"', "1:21", "layout"),
    ("@g = global i99999999999 0", "1:13", "from 1 to 8388608 bits"),
    # The verifier's rules.
    (body("ret i32 0"), "2:1", "returns 'void', not 'i32'"),
    (one("%x = add i32 %x, 1"), "2:1", "only a phi may use its own result"),
    (one("%x = add i32 %y, 1\n%y = add i32 1, 1"), "2:1", "does not dominate"),
    (
        body("br i1 %c, label %b, label %j", "b: %x = add i8 1, 1", "br label %j", "j:")[:-1]
        + "%y = add i8 %x, 1\nret void\n}",
        "6:1",
        "does not dominate",
    ),
    (
        body("e: br i1 %c, label %b, label %j", "b: %x = add i8 1, 1", "br label %j", "j:")[:-1]
        + "%y = phi i8 [ %x, %e ], [ %x, %b ]\nret void\n}",
        "6:1",
        "does not dominate",
    ),
    (body("e: br label %e"), "2:4", "entry block cannot be branched to"),
    (body("e: br label %b", "b: %x = phi i8 [ 0, %e ]", "br label %b"), "3:4", "lacks an entry"),
    (body("e: br label %b", "b: %x = phi i8 [ 0, %e ], [ 0, %b ]", "ret void"), "3:4", "too many"),
    (
        body("e: br i1 %c, label %b, label %b", "b: %x = phi i8 [ 0, %e ], [ 1, %e ]", "ret void"),
        "3:4",
        "two values for '%e'",
    ),
    (
        body("e: br label %b", "b: fence seq_cst", "%x = phi i8 [ 0, %e ]", "ret void"),
        "4:1",
        "a phi must come before",
    ),
    (body("resume i8 0"), "2:1", "personality"),
    (
        body("invoke void @f() to label %b unwind label %b", "b: ret void", header=PERSONALITY),
        "2:1",
        "must start with a pad",
    ),
    (
        body("br label %b", "b: landingpad i8 cleanup", "ret void", header=PERSONALITY),
        "2:1",
        "can only be unwound to",
    ),
    (
        body(
            "%x = invoke i8 @f() to label %a unwind label %b",
            "a: ret void",
            "b: landingpad i8 cleanup",
            "resume i8 %x",
            header=PERSONALITY,
        ),
        "5:1",
        "does not dominate",
    ),
    ("declare internal void @f()", "1:1", "cannot have 'internal' linkage"),
    ("@g = private hidden global i8 0", "1:1", "local linkage"),
    ("@g = appending global i8 0", "1:1", "not an array"),
    ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "1:1", "cycle of aliases"),
    (body("ret void", header="void @llvm.mine()"), "1:1", "cannot have a body"),
]


def error_in(text):
    with pytest.raises(pyopt.PyoptError) as caught:
        pyopt.parse(text, "in.ll")
    return caught.value.diagnostic


@pytest.mark.parametrize(("text", "place", "message"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_mistake(text, place, message):
    diagnostic = error_in(text)
    assert message in diagnostic.message
    assert str(diagnostic.location) == f"in.ll:{place}"
    assert diagnostic.location.source_line == text.split("\n")[diagnostic.location.line - 1]
    with pytest.raises(RuntimeError):
        support.llvm_module(text)


def nested(depth):
    return {
        "type": "@g = external global " + "[1 x " * depth + "i8" + "]" * depth,
        "constant": "@g = global ptr " + "getelementptr (i8, ptr " * depth + "@g" + ")" * depth,
        "struct": f"@g = global {'{' * depth}i8{'}' * depth} "
        + "".join("{" + "{" * n + "i8" + "}" * n + " " for n in reversed(range(min(depth, 300))))
        + "1"
        + "}" * depth,
        "node": "!0 = " + "!{" * depth + "}" * depth,
        "alias": "%0 = type i8\n" + "".join(f"%{n + 1} = type [1 x %{n}]\n" for n in range(depth)),
    }


@pytest.mark.parametrize("kind", nested(1))
def test_nesting_works_up_to_the_limit(kind):
    printed = pyopt.to_text(pyopt.parse(nested(127)[kind]), reprint=True)
    assert support.normal_form(printed) == support.normal_form(nested(127)[kind])
    assert "nested more than 128 deep" in error_in(nested(5000)[kind]).message


def test_chains_without_brackets_need_no_limit():
    structs = "".join(f"%s{n} = type {{ %s{n + 1} }}\n" for n in range(3000))
    text = f"{structs}%s3000 = type {{ i8{'*' * 3000} }}\n@g = global %s0 zeroinitializer"
    assert "%s3000 = type { ptr }" in str(pyopt.parse(text))


@pytest.mark.parametrize("missing", [1295, 1300, 2000, 10000])
def test_an_undefined_node_among_many(missing):
    nodes = "".join(f"!{n} = !{{!{n}, !999}}\n" for n in range(1294))
    assert str(pyopt.parse(nodes + "!1294 = !{!1294}")).endswith("!1294 = !{!1294}\n")
    assert str(error_in(nodes + f"!1294 = !{{!{missing}}}").location) == "in.ll:1295:11"


def test_aliases_cannot_double_without_end():
    aliases = "".join(f"%{n + 1} = type [1 x {{ %{n}, %{n} }}]\n" for n in range(50))
    assert "more than 10000 parts" in error_in("%0 = type i8\n" + aliases).message


def test_a_number_has_a_limit():
    assert "fit in 64 bits" in error_in(f"declare cc {'9' * 6000} void @f()").message
    assert "at most 100000 digits" in error_in("@g = global i8 " + "9" * 100_001).message


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"#include <stdio.h>\nint main() {}", "C or C++ source, not LLVM IR; run 'clang -S"),
        (b"module {\n  func.func @f() {\n  return\n }\n}", "mlir-translate --mlir-to-llvmir"),
        (b"fn main() {}", "rustc --emit=llvm-ir"),
        (b"\x7fELF\2\1\1", "machine code"),
        (b"BC\xc0\xde\1\2\3\4", "cannot read this bitcode"),
        (b"\xff\xfe@\0g", "not valid utf-16-le"),
    ],
)
def test_other_kinds_of_file(data, advice):
    assert advice in error_in(data).message
