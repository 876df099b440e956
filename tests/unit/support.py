"""What the tests share: real LLVM as the judge, and ways to run pyopt and its results."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import llvmlite.binding as llvm
import pytest

import pyopt

ROOT = Path(__file__).resolve().parents[2]
CLANG = shutil.which("clang-22")
needs_clang = pytest.mark.skipif(CLANG is None, reason="clang-22 is not installed")
needs_opt = pytest.mark.skipif(shutil.which("opt-22") is None, reason="opt-22 is not installed")
needs_rustc = pytest.mark.skipif(shutil.which("rustc") is None, reason="rustc is not installed")
_ENGINES = []


def llvm_module(text):
    """The module as LLVM reads it. It must verify, and without a warning about debug info."""
    with tempfile.TemporaryFile() as captured:
        saved = os.dup(2)
        os.dup2(captured.fileno(), 2)
        try:
            module = llvm.parse_assembly(str(text), llvm.create_context())
            module.verify()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        captured.seek(0)
        assert captured.read().decode() == ""
    return module


def normal_form(text):
    """The module as LLVM prints it, without comments."""
    lines = re.sub(r" +; (preds = |No predecessors).*", "", str(llvm_module(text))).splitlines()
    return "\n".join(line for line in lines if not line.startswith(";"))


def optimize(text, pipeline):
    """The text after a pipeline, checked by LLVM."""
    module = pyopt.parse(text)
    pyopt.run_passes(module, pipeline)
    result = str(module)
    llvm_module(result)
    return result


def jit(text, name, result, *parameters):
    """A function of the module, compiled by LLVM, as a callable with these ctypes."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm_module(text), machine)
    engine.finalize_object()
    function = ctypes.CFUNCTYPE(result, *parameters)(engine.get_function_address(name))
    # llvmlite can crash when the cycle collector frees an engine after its context.
    _ENGINES.append(engine)
    return function


def run_pyopt(*arguments, stdin="", **options):
    """The `pyopt` command in a process of its own. Output is bytes if `stdin` is."""
    command = [sys.executable, "-m", "pyopt", *map(str, arguments)]
    text = isinstance(stdin, str)
    done = subprocess.run(command, input=stdin, capture_output=True, text=text, **options)
    assert "Traceback" not in str(done.stderr) or "-traceback" in arguments
    return done


def emit_ir(source, *flags, language="c"):
    """What clang makes of C or C++ source text."""
    command = [CLANG, "-w", "-S", "-emit-llvm", *flags, f"-x{language}", "-", "-o-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def emit_rust_ir(source, *flags):
    """What rustc makes of a library's source text."""
    command = ["rustc", "--edition=2021", "--crate-type=lib", "--emit=llvm-ir=-", *flags, "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def run_program(text, folder, *flags):
    """What the program prints, once clang has compiled and linked its IR."""
    program = Path(tempfile.mkdtemp(dir=folder), "program")
    link = [CLANG, "--driver-mode=g++", "-w", "-xir", "-", "-xnone", *flags, "-o", program]
    subprocess.run(link, input=str(text), text=True, check=True)
    return subprocess.run([program], capture_output=True, text=True, check=True, timeout=60).stdout
