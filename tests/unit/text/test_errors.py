"""Columns, limits and files that are not IR. The other errors are in `tests/lit/reader`."""

import pytest
import support

import pyopt

ERROR_FILES = [
    *sorted(support.ROOT.glob("tests/lit/reader/*-errors.ll")),
    support.ROOT / "tests/lit/verifier/ssa-and-linkage.ll",
]


def error_in(text):
    with pytest.raises(pyopt.PyoptError) as caught:
        pyopt.parse(text, "in.ll")
    return caught.value.diagnostic


@pytest.mark.parametrize("path", ERROR_FILES, ids=lambda path: path.stem)
def test_llvm_rejects_what_the_lit_cases_reject(path):
    for case in path.read_text().split("; -----\n"):
        with pytest.raises(RuntimeError):
            support.llvm_module(case)


@pytest.mark.parametrize(
    ("line", "token"),
    [
        ("%x = add i32 %a, %nope", "%nope"),
        ("%x = add i16 1, %a", "%a"),
        ("%x = alloca %T", "%T"),
        ("fence seq_cst, !note !7", "!7"),
        ("%x = trunc i32 %a to i64", "trunc"),
        ("%x = loadx i8, ptr null", "loadx"),
        ("store i8 0 ptr null", "ptr"),
        ("store float 0x3FB999999999999A, ptr null", "0x"),
    ],
)
def test_an_error_points_at_its_token(line, token):
    location = error_in(f"define void @f(i32 %a) {{\n{line}\nret void\n}}").location
    assert location == ("in.ll", 2, line.index(token) + 1, line)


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
