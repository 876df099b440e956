import random
import re
import shutil
import subprocess

import llvmlite.binding as llvm
import pytest
import support

import pyopt
from pyopt.diagnostics import IRError, PyoptError
from pyopt.ir import I8, I16, I32, I64, ArrayType, ConstantInt, Module, StructType, VectorType
from pyopt.ir.data_layout import DataLayout, data_layout

LAYOUTS = [
    "",
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1",
    "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    "e-p:16:8-p1:160:256:256:32-i16:8-i32:8-i64:8-f32:8-f64:8-n8-a:8-ni:1",
    "E-a:64:128-i1:32-i24:64:128-f16:32-p270:24:32",
]
LEAVES = [
    *("i1", "i7", "i8", "i16", "i24", "i32", "i33", "i64", "i128", "i200", "half", "bfloat"),
    *("float", "double", "x86_fp80", "fp128", "ppc_fp128", "ptr", "ptr addrspace(1)"),
    "ptr addrspace(270)",
]
TRIPLES = """
    x86_64-unknown-linux-gnu x86_64-unknown-linux-gnux32 x86_64-pc-windows-msvc i686-pc-linux-gnu
    i386-apple-darwin i686-pc-windows-msvc i686-pc-windows-gnu aarch64-unknown-linux-gnu
    arm64-apple-ios aarch64-pc-windows-msvc aarch64_be arm64_32-apple-watchos thumbv7m
    armv7-apple-ios armeb riscv32 riscv64 loongarch32 loongarch64 powerpc powerpcle powerpc64
    powerpc64le s390x mips mipsel mips64 mips64el wasm32 wasm64 nvptx nvptx64 amdgcn-amd-amdhsa
    spirv32 spirv64 spir64 avr bpfel bpfeb sparc sparcel sparcv9 m68k msp430 lanai hexagon csky arc
    xcore ve xtensa r600 dxil spirv1.6 spirv64-amd-amdhsa riscv32be riscv64be mipsisa32r6el
    mips64-unknown-linux-gnuabin32 aarch64-unknown-linux-gnu_ilp32 powerpc-ibm-aix s390x-ibm-zos
    powerpc64-ibm-aix powerpc64-unknown-linux-gnu armv7k-apple-watchos armv7-unknown-netbsd
    thumbv7em-apple-darwin armebv7 wasm32-unknown-emscripten i686-pc-elfiamcu
"""


def random_type(rng, depth):
    kind = rng.randrange(5) if depth else 0
    if kind == 0:
        return rng.choice(LEAVES)
    if kind == 1:
        return f"<{rng.choice([1, 2, 3, 4, 7, 16])} x {rng.choice(LEAVES)}>"
    if kind == 2:
        return f"[{rng.randrange(4)} x {random_type(rng, depth - 1)}]"
    body = ", ".join(random_type(rng, depth - 1) for _ in range(rng.randrange(5)))
    return f"<{{ {body} }}>" if rng.randrange(4) == 0 else f"{{ {body} }}"


@pytest.mark.parametrize("text", LAYOUTS)
def test_random_types_are_laid_out_as_by_llvm(text):
    rng = random.Random(text)
    types = [random_type(rng, 3) for _ in range(150)]
    lines = [f'target datalayout = "{text}"']
    lines += [f"@g{index} = external global {type}" for index, type in enumerate(types)]
    lines += ["define void @f() {", *(f"alloca {type}" for type in types), "ret void", "}"]
    source = "\n".join(lines)
    ours, theirs = pyopt.parse(source), support.llvm_module(source)
    layout, target = data_layout(ours), llvm.create_target_data(text)
    # LLVM gives an alloca without an alignment the preferred one.
    preferred = re.findall(r"alloca .*, align (\d+)", str(theirs))
    for variable, llvm_variable, align in zip(
        ours.variables, theirs.global_variables, preferred, strict=True
    ):
        type, llvm_type = variable.value_type, llvm_variable.global_value_type
        assert layout.alloc_size(type) == target.get_abi_size(llvm_type), type
        assert layout.abi_align(type) == target.get_abi_alignment(llvm_type), type
        assert layout.preferred_align(type) == int(align), type
        if isinstance(type, StructType):
            offsets = [target.get_element_offset(llvm_type, i) for i in range(type.element_count)]
            assert list(layout.field_offsets(type)) == offsets, type


@pytest.mark.skipif(shutil.which("opt-22") is None, reason="opt-22 is not installed")
@pytest.mark.parametrize("triple", TRIPLES.split())
def test_a_missing_layout_is_inferred_from_the_triple_as_by_opt(triple):
    rng = random.Random(0)
    types = [*LEAVES, *(random_type(rng, 1) for _ in range(80))]
    lines = [f"@g{index} = external global {type}" for index, type in enumerate(types)]
    header = f'target triple = "{triple}"\n'
    done = subprocess.run(["opt-22", "-S"], input=header, capture_output=True, text=True)
    module = pyopt.parse(header + "\n".join(lines))
    ours, theirs = data_layout(module), data_layout(pyopt.parse(done.stdout), infer=False)
    assert ours.is_big_endian == theirs.is_big_endian
    assert module._address_spaces() == pyopt.parse(done.stdout)._address_spaces()
    for variable in module.variables:
        for question in (DataLayout.alloc_size, DataLayout.abi_align, DataLayout.preferred_align):
            assert question(ours, variable.value_type) == question(theirs, variable.value_type)


def test_a_stated_layout_wins_over_the_triple():
    module = pyopt.parse('target triple = "x86_64-unknown-linux-gnu"')
    assert data_layout(module).abi_align(I64) == 8
    assert data_layout(module, infer=False).abi_align(I64) == 4
    module.data_layout = "e"
    assert data_layout(module).abi_align(I64) == 4


def test_store_size_leaves_out_tail_padding():
    layout, lanes = DataLayout(), VectorType(I32, 3)
    assert layout.size_in_bits(lanes) == 96
    assert (layout.store_size(lanes), layout.alloc_size(lanes)) == (12, 16)


def test_pointers_of_unlisted_spaces_follow_space_zero():
    layout = DataLayout("E-p:32:32-p7:160:256:256:48-ni:7")
    assert [layout.pointer_width(space) for space in (0, 3, 7)] == [32, 32, 160]
    assert [layout.index_width(space) for space in (0, 3, 7)] == [32, 32, 48]
    assert [layout.is_non_integral(space) for space in (0, 7)] == [False, True]
    assert layout.is_big_endian


def test_gep_offsets_are_signed_and_wrap_at_the_index_width():
    layout, pair = DataLayout("p1:16:16"), StructType([I8, ArrayType(I16, 3)])
    assert layout.gep_offset(pair, [2, 1, 1]) == 20
    assert layout.gep_offset(pair, [ConstantInt(I8, 255), ConstantInt(I32, 1)]) == -6
    assert layout.gep_offset(I32, [0x4001], space=1) == 4
    assert layout.gep_offset(I32, [pyopt.ir.Poison(I32)]) is None
    assert layout.gep_offset(VectorType(pyopt.ir.I1, 8), [0, 3]) is None


def test_types_without_a_fixed_size():
    layout, scalable = DataLayout(), VectorType(I32, 4, scalable=True)
    opaque = pyopt.parse("%t = type opaque").structs[0]
    for type in (scalable, StructType([scalable]), ArrayType(opaque, 2), ArrayType(I64, 1 << 62)):
        assert not layout.has_fixed_size(type)
        with pytest.raises(IRError, match="no fixed size"):
            layout.alloc_size(type)
    assert layout.abi_align(scalable) == 16
    assert layout.gep_offset(scalable, [0, 1]) == 4
    assert layout.gep_offset(scalable, [1]) is None


def test_a_long_chain_of_named_structs():
    module, type = Module(), I32
    for index in range(5000):
        type = module.add_struct(f"s{index}", [I8, type])
    assert data_layout(module).alloc_size(ArrayType(type, 10**12)) == 20004 * 10**12


@pytest.mark.parametrize(
    "text",
    [
        *("x", "e-", "ee", "i32", "i0:8", "i32:0", "i32:12", "i32:24", "i32:64:32", "i8:16"),
        *("i32:8:8:8", "p:0:8", "p:32", "p:32:32:32:64", "p16777216:8:8", "a1:8", "ni:0"),
        *("m:z", "n8:", "S7", "A-1", "Fx8", "f32:\uff18"),
    ],
)
def test_malformed_strings_are_refused_as_by_llvm(text):
    with pytest.raises(RuntimeError):
        llvm.parse_assembly(f'target datalayout = "{text}"')
    with pytest.raises(PyoptError, match=r"a\.ll:1:\d+: error: invalid data layout"):
        pyopt.parse(f'target datalayout = "{text}"', "a.ll")
