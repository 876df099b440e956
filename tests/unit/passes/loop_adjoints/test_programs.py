"""Programs in C, C++ and Rust that check their own derivatives; see programs/check.h."""

import subprocess
from pathlib import Path

import pytest
import support

PROGRAMS = Path(__file__).with_name("programs")
pytestmark = support.needs_clang


def run(ir, folder, *flags, pipeline="loop-adjoints"):
    return support.run_program(support.optimize(ir, pipeline), folder, *flags)


@pytest.mark.parametrize("level", ["-O0", "-O2 -g"])
@pytest.mark.parametrize(
    "name",
    [
        "control.c",
        "memory.c",
        "calls.c",
        "numbers.c",
        "modes.c",
        "temporaries.c",
        "classes.cpp",
        "registered.c",
        "idioms.c",
        "buffers.cpp",
    ],
)
def test_c_and_cpp(name, level, tmp_path):
    language = "c++" if name.endswith(".cpp") else "c"
    source = (PROGRAMS / name).read_text()
    standard = "-std=c++17" if language == "c++" else "-std=gnu17"
    ir = support.emit_ir(source, standard, *level.split(), f"-I{PROGRAMS}", language=language)
    assert run(ir, tmp_path) == "done\n"


@pytest.mark.parametrize("name", ["containers.cpp", "objects.cpp"])
def test_the_standard_library(name, tmp_path):
    """Only at -O2, since unoptimized templates take long to read."""
    source = (PROGRAMS / name).read_text()
    ir = support.emit_ir(source, "-std=c++17", "-O2", f"-I{PROGRAMS}", language="c++")
    assert run(ir, tmp_path) == "done\n"


def test_recomputing_and_optimizing_afterwards(tmp_path):
    ir = support.emit_ir((PROGRAMS / "control.c").read_text(), "-O1", f"-I{PROGRAMS}")
    assert run(ir, tmp_path, "-O2", pipeline="loop-adjoints<recompute>") == "done\n"


@support.needs_rustc
@pytest.mark.parametrize(
    ("name", "count", "level"),
    [("slices.rs", 4, "0"), ("slices.rs", 4, "2"), ("vectors.rs", 6, "1"), ("vectors.rs", 6, "2")],
)
def test_rust(name, count, level, tmp_path):
    def rustc(*flags):
        return subprocess.run(["rustc", *flags], capture_output=True, text=True, check=True).stdout

    flags = ["--edition=2021", "--crate-type=lib", "--emit=llvm-ir=-", f"-Copt-level={level}"]
    ir = rustc(*flags, PROGRAMS / name)
    folder = Path(rustc("--print", "target-libdir").strip())
    std = [*folder.glob("libstd-*.so"), f"-Wl,-rpath,{folder}"]
    assert (
        run(ir, tmp_path, f"-DCOUNT={count}", "-xc", PROGRAMS / "rust_main.c", "-xnone", *std)
        == "done\n"
    )
