"""Parallel regions, run on LLVM's OpenMP library."""

import subprocess
from pathlib import Path

import pytest
import support

import pyopt

PROGRAMS = Path(__file__).with_name("programs")
pytestmark = support.needs_clang


@pytest.fixture(autouse=True)
def _library(tmp_path, monkeypatch):
    """Skip without the library, and let idle threads sleep."""
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    try:
        source = "#include <omp.h>\nint main(void) { return omp_get_thread_num(); }"
        support.run_program(support.emit_ir(source, "-fopenmp"), tmp_path, "-fopenmp")
    except subprocess.CalledProcessError:
        pytest.skip("needs libomp")


@pytest.mark.parametrize("level", ["-O0", "-O2 -g"])
def test_regions(level, tmp_path):
    source = (PROGRAMS / "parallel.c").read_text()
    ir = support.emit_ir(source, *level.split(), "-fopenmp", f"-I{PROGRAMS}")
    derived = support.optimize(ir, "loop-adjoints")
    assert support.run_program(derived, tmp_path, "-fopenmp") == "done\n"


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ('_Pragma("omp task") x[1] *= x[0];', "__kmpc_omp_task"),
        ('_Pragma("omp atomic") x[1] *= x[0];', "atomic"),
        ('_Pragma("omp atomic write") x[1] = x[0] * x[0];', "order of atomic accesses"),
        ('{ _Pragma("omp flush") x[1] = x[0]; }', "only barriers, locks and critical sections"),
    ],
)
def test_what_the_reverse_sweep_cannot_order(statement, reason):
    source = f'void f(double *x) {{ _Pragma("omp parallel") {{ {statement} }} }}'
    with pytest.raises(pyopt.PyoptError, match=reason):
        support.optimize(support.emit_ir(source, "-O1", "-fopenmp"), "loop-adjoints<func=f>")


@pytest.mark.parametrize(
    ("statement", "is_atomic"), [("y[i] = x[i / 2];", True), ("x[i] *= x[i];", False)]
)
def test_only_reads_that_threads_may_share_are_reversed_atomically(statement, is_atomic):
    """A lost update shows in a run only if the threads happen to overlap."""
    loop = f'_Pragma("omp parallel for") for (int i = 0; i < 64; i++) {statement}'
    source = f"void f(double *restrict x, double *restrict y) {{ {loop} }}"
    derived = support.optimize(support.emit_ir(source, "-O1", "-fopenmp"), "loop-adjoints<func=f>")
    assert ("atomicrmw fadd" in str(derived)) is is_atomic


def test_reverse_mode_cannot_follow_the_tickets_of_a_parallel_gradient():
    source = """
    double __enzyme_autodiff(void *, ...);
    double f(double x) {
      double product = 1;
      _Pragma("omp parallel for reduction(*: product)")
      for (int i = 1; i < 9; i++) product *= i * x;
      return product;
    }
    double slope(double x) { return __enzyme_autodiff(f, x); }"""
    with pytest.raises(pyopt.PyoptError, match="only barriers, locks and critical sections"):
        support.optimize(support.emit_ir(source, "-O1", "-fopenmp"), "loop-adjoints<func=slope>")
