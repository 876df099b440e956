"""Random loops over heap temporaries, with chunks and segments made tiny so that they end anywhere.

Forward mode has no tape, so it is the reference.
"""

import random
from pathlib import Path

import pytest
import support

from pyopt.passes.loop_adjoints.routines import chunks, segments

PROGRAMS = Path(__file__).with_name("programs")
pytestmark = support.needs_clang

PRELUDE = """
#include "check.h"
extern int enzyme_width;
void *__enzyme_augmentfwd(void *, ...), __enzyme_reverse(void *, ...);
static double *mixed(const double *a, const double *b, int n) {
  double *out = malloc(n * sizeof *out);
  for (int i = 0; i < n; i++) out[i] = 0.5 * a[i] * b[n - 1 - i] + 0.3;
  return out;
}
OPAQUE static double folded(const double *a, int n) {
  if (n < 2) return a[0];
  double *half = calloc(n / 2, sizeof *half);
  for (int i = 0; i < n / 2; i++) half[i] += a[2 * i] * a[2 * i + 1];
  double result = 0.5 * folded(half, n / 2) + 0.4 * a[0];
  return free(half), result;
}
"""
CHECK = """
REQUESTS(NAME)
__attribute__((constructor)) static void NAME_check(void) {
  double x[N], after[N], dx[4][N] = {{0}};
  NAME(start(after, 0, 0), N);
  NAME_reverse(start(x, 0, 0), dx[0], N);
  for (int i = 0; i < N; i++) compare("NAME", "side effect", i, x[i], after[i], 1e-12);
  __enzyme_autodiff((void *)NAME, enzyme_width, 2, start(x, 0, 0), dx[1], dx[2], N);
  void *tape = __enzyme_augmentfwd((void *)NAME, start(x, 0, 0), dx[3], N);
  __enzyme_reverse((void *)NAME, start(x, 1, 1), dx[3], N, 1.0, tape);
  for (int i = 0; i < N; i++) {
    double seed[N] = {0};
    seed[i] = 1;
    double slope = NAME_forward(start(x, 0, 0), seed, N);
    for (int way = 0; way < 4; way++) compare("NAME", "gradient", way, dx[way][i], slope, 1e-9);
  }
}
"""


def statement(rng, depth):
    p, q, r = (rng.choice(["x", "u", "v", "w", "local"]) for _ in range(3))
    own, other = rng.sample(["u", "v", "w"], 2)
    each = "for (int i = 0; i < n; i++)"
    simple = [
        f"{{ double *t = mixed({p}, {q}, n); free({own}); {own} = t; }}",
        f"{{ double *t = mixed({p}, {q}, n); {each} s += 0.1 * t[i] * {r}[i]; free(t); }}",
        f"{{ double *t = {own}; {own} = {other}; {other} = t; }}",
        f"{each} {p}[i] = 0.6 * {p}[i] * {q}[(i + 1) % n] + 0.3;",
        f"for (int i = n - 1; i > 0; i -= 2) {p}[i] = sin({q}[i - 1] + s);",
        f"{each} for (int j = 0; j < n; j++) {p}[i] += 0.02 * ({q}[j] * {r}[j] - {p}[i]);",
        f"s = 0.5 * sin(s) + folded({p}, n);",
        f"memmove({p}, {q}, (n - 1) * sizeof *x);",
        f"{{ double t[n]; {each} t[i] = {p}[i] * {q}[0]; k++; {r}[k % n] = t[k / 2 % n]; }}",
    ]
    if depth < 2 and rng.random() < (0.3 if depth else 0.6):
        body = " ".join(statement(rng, depth + 1) for _ in range(rng.randint(1, 3)))
        early = rng.choice(["", "if (++k % 11 == 0) break;", "if (++k % 3 == 0) continue;"])
        trip, trips = f"t{depth}", rng.choice(["n", "2"] if depth else ["n", "3 * n"])
        return f"for (int {trip} = 0; {trip} < {trips}; {trip}++) {{ {body} {early} s *= 0.9; }}"
    return rng.choice(simple)


def function(seed):
    rng = random.Random(seed)
    body = "\n  ".join(statement(rng, 0) for _ in range(3))
    return f"""static double NAME(double *x, int n) {{
  double *u = mixed(x, x, n), *v = calloc(n, sizeof *x), *w = mixed(u, x, n);
  double local[N] = {{0.5}}, s = x[0];
  int k = 0;
  {body}
  s += u[1] * v[2] + w[3] * x[4] + local[5];
  return free(u), free(v), free(w), s;
}}{CHECK}""".replace("NAME", f"f{seed}")


@pytest.mark.parametrize(
    ("seed", "level", "options"),
    [(0, "-O0", ""), (1, "-O1", ""), (2, "-O0", "<checkpoint>"), (3, "-O2", "<checkpoint>")],
)
def test_against_forward_mode(seed, level, options, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "_SMALLEST", 64)
    monkeypatch.setattr(chunks, "_REQUESTS", 1)
    monkeypatch.setattr(segments, "_SHORTEST_TAPE", 1)
    ir = support.emit_ir(PRELUDE + function(seed), level, f"-I{PROGRAMS}")
    derived = support.optimize(ir, f"loop-adjoints{options}")
    assert support.run_program(derived, tmp_path, "-O1") == "done\n"
