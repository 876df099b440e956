"""The tape, the pool and checkpoints, by what the generated programs compute and allocate."""

from pathlib import Path

import pytest
import support

PROGRAMS = Path(__file__).with_name("programs")
pytestmark = support.needs_clang

# `main` prints the gradient, and the most kilobytes that were allocated during and after the call.
MEASURING = """
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
void __enzyme_autodiff(void *, ...);
enum { N = 1000 };
%s
static size_t most;
static size_t allocated(void) { return (mallinfo2().uordblks + mallinfo2().hblkhd) >> 10; }
void *__real_malloc(size_t);
void *__wrap_malloc(size_t size) {
  void *memory = __real_malloc(size);
  if (size > 4096 && allocated() > most) most = allocated();
  return memory;
}
int main(void) {
  static double x[N], dx[N];
  for (int i = 0; i < N; i++) x[i] = 1;
  __enzyme_autodiff((void *)f, x, dx, N);
  printf("%%g %%zu %%zu", dx[0], most, allocated());
}
"""
# Each step saves 8 kB, which makes 160 MB.
SQUARING = """double f(double *x, int n) {
  for (int step = 0; step < 20000; step++)
    for (int i = 0; i < n; i++) x[i] = 0.5 * x[i] * x[i] + 0.5;
  return x[0];
}"""


def run(source, folder, *flags, pipeline="loop-adjoints", level="-O2"):
    ir = support.emit_ir(source, level, f"-I{PROGRAMS}", *(f for f in flags if f.startswith("-f")))
    return support.run_program(support.optimize(ir, pipeline), folder, *flags)


def measure(function, folder, pipeline="loop-adjoints"):
    """The slope, and the megabytes at the peak and at the end."""
    output = run(MEASURING % function, folder, "-O1", "-Wl,--wrap=malloc", pipeline=pipeline)
    slope, peak, kept = map(float, output.split())
    return slope, peak / 1024, kept / 1024


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("pipeline", ["loop-adjoints", "loop-adjoints<checkpoint>"])
def test_long_loops(pipeline, level, tmp_path):
    source = (PROGRAMS / "long_loops.c").read_text()
    # The function, its gradient and its tangent each print once.
    assert run(source, tmp_path, pipeline=pipeline, level=level) == "step 5\n" * 3 + "done\n"


def test_only_a_bounded_tape_is_kept_between_calls(tmp_path):
    slope, peak, kept = measure(SQUARING, tmp_path)
    assert slope == 1 and peak > 150 and 1 < kept < 65


def test_checkpoints_bound_the_memory(tmp_path):
    slope, peak, _ = measure(SQUARING, tmp_path, "loop-adjoints<checkpoint>")
    assert slope == 1 and peak < 8


def test_temporaries_that_are_not_read_again_take_no_memory(tmp_path):
    shifting = """double f(double *x, int n) {
      double *u = calloc(n, sizeof *u);
      for (int step = 0; step < 5000; step++) {
        double *next = malloc(n * sizeof *u);
        for (int i = 0; i < n; i++) next[i] = u[n - 1 - i] + x[i];
        free(u), u = next;
      }
      double result = 0;
      for (int i = 0; i < n; i++) result += u[i] * u[i];
      return free(u), result;
    }"""
    slope, peak, _ = measure(shifting, tmp_path)
    assert slope == 2 * 5000 * 5000 and peak < 4


def test_threads_share_the_cache_of_chunks(tmp_path):
    source = """
    #include <pthread.h>
    #include <stdio.h>
    double __enzyme_autodiff(void *, ...);
    double power(double x, long n) { double r = 1; while (n-- > 0 && r < 9) r *= x; return r; }
    void *work(void *n) {
      for (int round = 0; round < 300; round++)
        if (__enzyme_autodiff((void *)power, 1.0, (long)n) != (long)n) puts("wrong");
      return 0;
    }
    int main(void) {
      pthread_t threads[4];
      for (long i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, (void *)(9 + i * 50000));
      for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
      puts("done");
    }"""
    assert run(source, tmp_path, "-O1", "-pthread") == "done\n"


def test_checkpoints_do_not_get_in_the_way_of_later_requests(tmp_path):
    """Their code mentions the function's globals, whose uses the next request looks at."""
    source = (PROGRAMS / "memory.c").read_text()
    assert run(source, tmp_path, pipeline="loop-adjoints<checkpoint>", level="-O0") == "done\n"
