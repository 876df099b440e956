"""The prover's rates on everyday C: the table of docs/prover.md. Needs clang and opt.

Usage: python benchmarks/proving.py [-v] [--timeout SECONDS] [ROW...]
"""

from __future__ import annotations

import argparse
import os
import random
import statistics
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pyopt
from pyopt.ir import ConstantInt, Instruction, Module
from pyopt.pipeline.proving import Prover, Result
from pyopt.pipeline.runner import Runner
from pyopt.pipeline.syntax import parse_pipeline

SOURCES = sorted((Path(__file__).parent / "everyday").glob("*.c"))
LLVM_PASSES = "llvm(sroa,instcombine<no-verify-fixpoint>,simplifycfg,loop-rotate,licm,gvn)"
OFF_BY_ONE = {"slt": "sle", "sgt": "sge", "ult": "ule", "ugt": "uge", "eq": "ne", "ne": "eq"}

Report = Callable[[Result], None]


def compiled(source: Path) -> Module:
    """Unoptimized IR that passes may optimize and inline."""
    clang = os.environ.get("CLANG", "clang-22")
    command = [clang, "-O0", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", "-o-", source]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return pyopt.parse(text.replace(" noinline ", " "))


def run_passes(pipeline: str) -> Callable[[Module, float, Report], None]:
    def run(module: Module, timeout: float, report: Report) -> None:
        Runner(parse_pipeline(pipeline), [Prover(timeout, report)], verify_each=True).run(module)

    return run


def plant_faults(module: Module, timeout: float, report: Report) -> None:
    """Make one slip in each function after LLVM's passes, and compare it with the original."""
    Runner(parse_pipeline("mem2reg"), []).run(module)
    prover = Prover(timeout, report)
    prover.start(module)
    Runner(parse_pipeline(LLVM_PASSES), []).run(module)
    rng = random.Random(0)
    for function in module.functions:
        instructions = [each for block in function.blocks for each in block.instructions]
        if slips := [slip for each in instructions for slip in possible_slips(each)]:
            rng.choice(slips)()
    prover.compare_all("a fault")
    prover.finish(module)


def possible_slips(inst: Instruction) -> Iterator[Callable[[], object]]:
    if inst.opcode == "icmp" and inst.predicate in OFF_BY_ONE:
        yield lambda: setattr(inst, "predicate", OFF_BY_ONE[inst.predicate])
    elif inst.opcode == "store":
        yield inst.erase
    elif inst.opcode == "add" and isinstance(step := inst.operands[1], ConstantInt):
        yield lambda: inst.set_operand(1, ConstantInt(step.type, step.value + 1))


ROWS = {"own": run_passes("default<O2>"), "llvm": run_passes(LLVM_PASSES), "faults": plant_faults}


def cpu_seconds() -> float:
    """Of this process, and of the children in which it runs the harder checks."""
    return sum(os.times()[:4])


def measure(row: str, timeout: float, is_verbose: bool) -> str:
    counts: Counter[str] = Counter()
    seconds = []
    last = 0.0

    def report(result: Result) -> None:
        nonlocal last
        verdict, function, name = result
        spent, last = cpu_seconds() - last, cpu_seconds()
        if function is None:
            return
        counts[verdict.status] += 1
        seconds.append(spent)
        if is_verbose:
            print(
                f"{spent:5.2f} s {verdict.status}: @{function.name} after {name} {verdict.detail}"
            )

    for source in SOURCES:
        module, last = compiled(source), cpu_seconds()
        ROWS[row](module, timeout, report)
    tally = " | ".join(str(counts[status]) for status in ("proved", "refuted", "unknown"))
    quick = sum(1 for each in seconds if each < 1)
    return f"| {row} | {len(seconds)} | {tally} | {statistics.median(seconds):.2f} s | {quick} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--timeout", type=float, default=10.0)
    parser.add_argument("-v", action="store_true", help="show each verdict")
    options = parser.parse_args()
    print("| Changes | Checks | Proved | Refuted | Unknown | Median CPU time | Under 1 s |")
    print("|---|---|---|---|---|---|---|")
    for row in options.rows or ROWS:
        print(measure(row, options.timeout, options.v), flush=True)


if __name__ == "__main__":
    main()
