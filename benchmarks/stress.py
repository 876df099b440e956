"""Sends modules from llvm-stress through every pass, and has LLVM verify the results."""

from __future__ import annotations

import io
import subprocess
from collections import Counter

import click

import pyopt

PIPELINES = [
    *("sort-commutative<ties=position>", "lint-undef", "mem2reg", "sroa", "sccp", "instsimplify"),
    *("early-cse", "dce", "simplifycfg", "inline", "globaldce", "specialize"),
    *(f"undef-to-poison<rest={rest}>" for rest in ("keep", "zero", "freeze", "poison")),
    *("default<O1>", "default<O2>,specialize", "print<domtree>,print<loops>"),
    "print<postdomtree>,print<domfrontier>,print<control-dependence>,print<scalar-evolution>",
    "print<liveness>,print<known-bits>,aa-eval",
    "lower-spec-constants,hoist-spec-constants,print<spec-constants>,set-spec-constants",
    "loop-adjoints<func=stress>",
]
# A caller with constant arguments gives the passes that cross functions something to do.
CALLER = """
define void @caller(ptr %p) {
  %slot = alloca [512 x i8]
  call void @stress(ptr %p, ptr %slot, ptr @caller, i32 3, i64 -1, i8 0)
  ret void
}
"""


def generate(seed: int) -> str:
    command = ["llvm-stress-22", f"-seed={seed}", f"-size={50 + seed % 4 * 50}", "-o=-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return text.replace(f"@autogen_SD{seed}", "@stress") + CALLER


def problems(seed: int, refusals: Counter[str] | None = None) -> list[str]:
    text, found, results = generate(seed), [], {}
    for pipeline in PIPELINES:
        module = pyopt.parse(text)
        try:
            pyopt.run_passes(module, pipeline, output=io.StringIO())
        except pyopt.PyoptError as error:
            # Random bit tricks on floats have no derivative, and saying so is right.
            is_refusal = pipeline.startswith("loop-adjoints") and error.__cause__ is None
            if not is_refusal or "invalid IR" in str(error):
                found.append(f"seed {seed}, {pipeline}: {error}")
            elif refusals is not None:
                refusals[pipeline] += 1
        else:
            results.setdefault(str(module), pipeline)
    for result, pipeline in results.items():
        command = ["llvm-as-22", "-disable-output"]
        done = subprocess.run(command, input=result, capture_output=True, text=True)
        if done.returncode or done.stderr:
            found.append(f"seed {seed}, {pipeline}: {done.stderr[:300]}")
    return found


@click.command(help=__doc__)
@click.option("--first", default=1, help="The first seed.")
@click.option("--count", default=1000)
def main(first: int, count: int) -> None:
    failures, refusals = 0, Counter[str]()
    for seed in range(first, first + count):
        for problem in problems(seed, refusals):
            failures += 1
            click.echo(problem)
    click.echo(f"{count} modules, {failures} failures, {refusals.total()} refused by loop-adjoints")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
