"""Adding globals to a module, and linking another module in."""

import re
from ctypes import c_int32

import pytest
import support

import pyopt
from pyopt import IRError, transforms
from pyopt.ir import DOUBLE, I32, I64, PTR, VectorType

SAMPLES = sorted((support.ROOT / "tests/unit/text/samples").glob("*.ll"))
HOOKS = "define void @a() {\nret void\n}\ndefine void @b() {\nret void\n}\n"


def linked(*texts):
    destination, *sources = map(pyopt.parse, texts)
    for source in sources:
        before = str(source)
        transforms.link_module(destination, source)
        assert str(source) == before
    pyopt.verify_module(destination)
    support.llvm_module(destination)
    return destination


def test_constructors_and_destructors_are_appended():
    module = pyopt.parse(HOOKS)
    a, b = module.functions
    transforms.append_to_global_ctors(a)
    transforms.append_to_global_ctors(b, priority=101)
    transforms.append_to_global_dtors(b)
    text = support.normal_form(module)
    assert re.findall(r"@llvm\.global_(\w+) = appending global \[(\d)", text) == [
        ("ctors", "2"),
        ("dtors", "1"),
    ]
    assert (
        "{ i32 65535, ptr @a, ptr null }, { i32, ptr, ptr } { i32 101, ptr @b, ptr null }" in text
    )


def test_used_globals_are_listed_once_and_survive():
    module = pyopt.parse("@x = internal addrspace(1) global i8 0\n@y = internal global i8 0")
    x, y = module.variables
    transforms.append_to_used(x)
    transforms.append_to_used(x, y)
    pyopt.run_passes(module, "globaldce")
    entries = '[ptr addrspacecast (ptr addrspace(1) @x to ptr), ptr @y], section "llvm.metadata"'
    assert entries in support.normal_form(module)


def test_a_string_is_closed_with_a_zero():
    string = transforms.add_global_string(pyopt.parse(""), "é\n")
    assert (
        str(string) == '@.str = private unnamed_addr constant [4 x i8] c"\\C3\\A9\\0A\\00", align 1'
    )


@pytest.mark.parametrize(
    ("name", "types", "declared"),
    [
        ("llvm.trap", [], "void @llvm.trap()"),
        ("llvm.sqrt", [VectorType(DOUBLE, 2)], "<2 x double> @llvm.sqrt.v2f64(<2 x double>)"),
        ("llvm.memset", [PTR, I64], "void @llvm.memset.p0.i64(ptr, i8, i64, i1)"),
        ("llvm.sadd.with.overflow", [I32], "{ i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)"),
    ],
)
def test_an_intrinsic_by_name_and_types(name, types, declared):
    module = pyopt.parse("")
    assert transforms.declare_intrinsic(module, name, *types) is transforms.declare_intrinsic(
        module, name, *types
    )
    assert str(module).strip() == f"declare {declared}"
    support.llvm_module(module)


@pytest.mark.parametrize("arguments", [("llvm.sqrt", I32), ("llvm.sqrt",), ("llvm.no.such",)])
def test_an_intrinsic_that_does_not_exist_is_refused(arguments):
    with pytest.raises(IRError, match=arguments[0]):
        transforms.declare_intrinsic(pyopt.parse(""), *arguments)


def test_callers_lose_their_promises_too():
    module = pyopt.parse(
        "define void @a() memory(none) nounwind {\nret void\n}\n"
        "define void @b() readnone {\ncall void @a() readnone\nret void\n}\n"
        "define void @c() memory(none) {\nret void\n}"
    )
    transforms.drop_memory_promises(module.functions[0])
    owners = [*module.functions, *module.functions[1].find("call")]
    assert [[a.name for a in each.attributes] for each in owners] == [
        ["nounwind"],
        [],
        ["memory"],
        [],
    ]


def function(name, result, linkage=""):
    return f"define {linkage} i32 @{name}() {{\nret i32 {result}\n}}\n"


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ("declare i32 @v()", function("v", 2), 2),
        (function("v", 1), "declare i32 @v()", 1),
        (function("v", 1, "weak"), function("v", 2), 2),
        (function("v", 1), function("v", 2, "weak"), 1),
        (function("v", 1, "weak"), function("v", 2, "weak"), 1),
        (function("v", 1, "linkonce"), function("v", 2, "weak"), 2),
        (function("v", 1, "available_externally"), function("v", 2, "linkonce_odr"), 2),
        (function("v", 1, "internal"), function("v", 2), 1),
        (function("v", 1), function("v", 2, "internal"), 1),
    ],
)
def test_which_definition_a_caller_gets(first, second, winner):
    caller = "\ndefine i32 @f() {\n%r = call i32 @v()\nret i32 %r\n}"
    module = linked(first + caller, second)
    assert support.jit(module, "f", c_int32)() == winner
    assert not module.get_function("v").has_local_linkage


def test_structs_are_shared_only_if_they_are_alike():
    module = linked(
        "%same = type { i32 }\n%other = type { i8 }\n@x = global %other zeroinitializer\n"
        "declare i32 @take(%same)\n"
        "define i32 @f() {\n%r = call i32 @take(%same { i32 5 })\nret i32 %r\n}",
        "%same = type { i32 }\n%other = type { %same, i64 }\n@y = global %other zeroinitializer\n"
        "define i32 @take(%same %s) {\n%r = extractvalue %same %s, 0\nret i32 %r\n}",
    )
    assert len(module.structs) == 3
    assert module.get_function("f").find("call")[0].called_function is module.get_function("take")
    assert support.jit(module, "f", c_int32)() == 5


def flag(behaviour, value):
    return f'!llvm.module.flags = !{{!0}}\n!0 = !{{i32 {behaviour}, !"k", i32 {value}}}'


@pytest.mark.parametrize(("first", "second", "value"), [(7, 7, 2), (8, 8, 1), (2, 2, 1), (1, 4, 2)])
def test_module_flags_follow_their_behaviour(first, second, value):
    assert linked(flag(first, 1), flag(second, 2)).flag("k").value == value


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (function("v", 1), function("v", 2), "'@v' is defined in both"),
        (flag(1, 1), flag(1, 2), "module flag 'k'"),
        ('target datalayout = "e"', 'target datalayout = "E"', "data layouts"),
        ("@x = external global i8", "@x = addrspace(1) global i8 0", "address spaces"),
    ],
)
def test_a_conflict_is_refused_before_any_change(first, second, reason):
    module = pyopt.parse(first)
    with pytest.raises(IRError, match=reason):
        transforms.link_module(module, pyopt.parse(f"{second}\n@extra = global i8 0"))
    assert module.revision == 0


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_all_of_the_syntax_is_copied(path):
    source, module = pyopt.load(path), pyopt.parse("")
    transforms.link_module(module, source)
    pyopt.verify_module(module)
    for original, copy in zip(source.functions, module.functions, strict=True):
        assert [each.opcode for each in copy.instructions] == [
            each.opcode for each in original.instructions
        ]
    assert {each.name for each in pyopt.parse(str(module)).globals} >= {
        each.name for each in source.globals
    }


@support.needs_clang
def test_two_cpp_files_with_debug_info_run_as_one(tmp_path):
    shared = """extern "C" int printf(const char *, ...);
        struct Noisy { int n; Noisy(int n) : n(n) { printf("%d ", n); } };
        inline int counter() { static int n; return ++n; }
        inline Noisy once(9);
        int thrower(Noisy);"""
    first = """static Noisy own(1);
        int main() { try { thrower(own); } catch (int n) { printf("%d", n + counter()); } }"""
    second = """static Noisy own(2);
        int thrower(Noisy a) { throw 100 * a.n + 10 * own.n + counter(); }"""
    module = linked(
        *(support.emit_ir(shared + each, "-g", language="c++") for each in (first, second))
    )
    assert support.run_program(module, tmp_path) == "9 1 2 123"
