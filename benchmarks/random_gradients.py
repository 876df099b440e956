"""Differentiate random C++ functions whose vectors grow, move and swap.

    python benchmarks/random_gradients.py --count 300

Each function changes two vectors that are passed with shadows, and two of its own. Both modes are
compared with finite differences of a weighted sum of its result and of what it leaves behind.
"""

from __future__ import annotations

import random
import subprocess
import tempfile
from pathlib import Path

import click

import pyopt

BATCH = 10
VECTORS = ("a", "b", "c", "d")
# No statement leaves a vector empty, and only integers decide the branches.
STATEMENTS = (
    "{p}.push_back({value});",
    "{p}[k++ % {p}.size()] = {value};",
    "if ({p}.size() > 1) {p}.pop_back();",
    "{p}.insert({p}.begin(), {value});",
    "if ({p}.size() > 2) {p}.erase({p}.begin() + 1);",
    "{p}.resize(1 + k++ % 5, {value});",
    "{p}.reserve({p}.size() + 3);",
    "{p}.swap({q});",
    "{p} = {q};",
    "{p} = mapped({q}, {value});",
    "{{ double v = {value}; {p} = std::move({q}); {q} = Vec(2, v); }}",
    "sum += {value};",
)
HARNESS = r"""
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>
using Vec = std::vector<double>;
void __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);

__attribute__((noinline)) Vec mapped(const Vec &in, double by) {
  Vec out(in.size());
  for (size_t i = 0; i < in.size(); i++) out[i] = sin(in[i] + by);
  return out;
}
static double weight(int which, size_t i) { return cos(which + 0.7 * i); }
static double weighted(const Vec *v) {
  double s = 0;
  for (int w = 0; w < 2; w++)
    for (size_t i = 0; i < v[w].size(); i++) s += weight(w, i) * v[w][i];
  return s;
}
template <double f(Vec &, Vec &)> void check(int seed) {
  const Vec start[2] = {{0.3, 0.8, 0.5}, {0.9, 0.4}};
  Vec end[2] = {start[0], start[1]}, v[2] = {start[0], start[1]}, gradient[2];
  f(end[0], end[1]);
  for (int w = 0; w < 2; w++) {
    gradient[w].resize(std::max(start[w].size(), end[w].size()));
    for (size_t i = 0; i < end[w].size(); i++) gradient[w][i] = weight(w, i);
  }
  __enzyme_autodiff((void *)f, v, gradient, v + 1, gradient + 1);
  bool is_right = fabs(weighted(v) - weighted(end)) < 1e-12;
  for (int w = 0; w < 2; w++)
    for (size_t i = 0; i < start[w].size(); i++) {
      double slope = 0;
      for (double h : {1e-6, -1e-6}) {
        Vec u[2] = {start[0], start[1]};
        u[w][i] += h;
        double result = f(u[0], u[1]);
        slope += (result + weighted(u)) / (2 * h);
      }
      Vec u[2] = {start[0], start[1]}, du[2] = {Vec(3), Vec(2)};
      du[w][i] = 1;
      double tangent = __enzyme_fwddiff((void *)f, u, du, u + 1, du + 1);
      tangent += weighted(du);
      for (double got : {gradient[w][i], tangent})
        is_right &= fabs(got - slope) < 1e-5 * (1 + fabs(slope));
    }
  printf("%d %s\n", seed, is_right ? "right" : "WRONG");
}
"""


def statement(rng: random.Random, depth: int) -> str:
    if depth < 2 and rng.random() < 0.25:
        body = " ".join(statement(rng, depth + 1) for _ in range(rng.randint(1, 3)))
        head = rng.choice([f"for (int i = 0; i < {rng.randint(2, 4)}; i++)", "if (k++ % 2)"])
        return f"{head} {{ {body} }}"
    p, q = rng.sample(VECTORS, 2)
    first, second = (f"{each}[k % {each}.size()]" for each in rng.sample(VECTORS, 2))
    value = rng.choice([f"sin({first} * {second} + 0.5)", f"0.6 * {first} * {q}.back() + 0.3"])
    return rng.choice(STATEMENTS).format(p=p, q=q, value=value)


def function(seed: int) -> str:
    rng = random.Random(seed)
    body = "\n  ".join(statement(rng, 0) for _ in range(5))
    head = "Vec c(2, a[0]), d{b[0]}; double sum = 0; size_t k = a.size();"
    tail = "return sum + c.back() * d[0];"
    return f"double f{seed}(Vec &a, Vec &b) {{\n  {head}\n  {body}\n  {tail}\n}}\n"


def run_batch(seeds: range, level: str, clang: str, folder: Path) -> list[str]:
    """One line for each function that is right or wrong, or one for a batch that has failed."""
    checks = " ".join(f"check<f{seed}>({seed});" for seed in seeds)
    source = HARNESS + "".join(map(function, seeds)) + f"int main() {{ {checks} }}\n"
    emit = [clang, level, "-w", "-S", "-emit-llvm", "-xc++", "-", "-o-"]
    module = pyopt.parse(subprocess.check_output(emit, input=source, text=True))
    try:
        warnings = pyopt.run_passes(module, "loop-adjoints")
    except pyopt.PyoptError as error:
        return [f"{seeds} REFUSED: {error.diagnostic.message}"]
    program = folder / "program"
    link = [clang, "--driver-mode=g++", "-w", "-xir", "-", "-o", str(program)]
    subprocess.run(link, input=str(module), text=True, check=True)
    done = subprocess.run([program], capture_output=True, text=True)
    crashes = [f"{seeds} CRASHED"] if done.returncode else []
    return [*done.stdout.splitlines(), *crashes, *(each.message for each in warnings)]


@click.command(help=__doc__)
@click.option("--first", default=0, help="The first seed.")
@click.option("--count", default=30, help="How many functions to try.")
@click.option("--level", default="-O2", help="clang's optimization level.")
@click.option("--clang", default="clang", help="The compiler to use.")
def main(first: int, count: int, level: str, clang: str) -> None:
    right = 0
    with tempfile.TemporaryDirectory() as folder:
        for start in range(first, first + count, BATCH):
            seeds = range(start, min(start + BATCH, first + count))
            for line in run_batch(seeds, level, clang, Path(folder)):
                if line.endswith(" right"):
                    right += 1
                else:
                    click.echo(line)
    click.echo(f"{right} of {count} functions are right")
    raise SystemExit(0 if right == count else 1)


if __name__ == "__main__":
    main()
