"""Times whole processes side by side: pyopt, opt 22 and llvmlite. Needs clang-22 and opt-22."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from pyopt.pipeline.defaults import PIPELINES

HERE = Path(__file__).parent
WORK = HERE.parent / "build" / "bench"
PYOPT = [str(Path(sys.executable).with_name("pyopt"))]
OPT = ["opt-22", "-S"]
CLANG = ["clang-22", "-w", "-S", "-emit-llvm", "-Xclang", "-disable-O0-optnone"]
SMALL = "define i32 @f(i32 %a) {\n  %b = mul i32 NUMBER, %a\n  ret i32 %b\n}\n"

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: Command) -> Cost:
    """CPU time, which for these single-threaded runs is the wall time on an idle machine."""
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"failed: {' '.join(map(str, command[:6]))}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best(commands: Sequence[Command], runs: int) -> list[Cost]:
    """Taking turns spreads any other load on the machine over all the commands."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def row(work: str, ours: Cost, theirs: Cost, llvmlite: Cost | None = None) -> None:
    other = f"{llvmlite.seconds:.3f} s, {llvmlite.megabytes:.0f} MB" if llvmlite else "-"
    cells = [f"{cost.seconds:.3f} s, {cost.megabytes:.0f} MB" for cost in (ours, theirs)]
    ratios = [f"{a / b:.2f}" for a, b in zip(ours, theirs, strict=True)]
    click.echo(f"| {' | '.join([work, *cells, *ratios, other])} |")


def modules() -> Iterator[tuple[str, Path]]:
    for flags in ("-O0", "-O2", "-O2 -g"):
        path = WORK / f"cpp{flags.replace(' ', '')}.ll"
        source = HERE / "programs" / "inventory.cpp"
        subprocess.run([*CLANG, *flags.split(), source, "-o", path], check=True)
        yield f"C++ `{flags}`", path
    if shutil.which("rustc"):
        path = WORK / "rust.ll"
        source = HERE / "programs" / "routes.rs"
        subprocess.run(["rustc", "--edition=2021", f"--emit=llvm-ir={path}", source], check=True)
        yield "Rust debug", path


def sort_one(work: str, path: Path, runs: int) -> None:
    out = WORK / "out.ll"
    commands: list[Command] = [
        [*PYOPT, "-passes=sort-commutative", path, "-o", out],
        [*OPT, "-passes=verify", path, "-o", out],
        [sys.executable, HERE / "with_llvmlite.py", path, out],
    ]
    row(work, *best(commands, runs))


def sort_many(count: int) -> None:
    folder = WORK / "many"
    folder.mkdir(exist_ok=True)
    for index in range(count):
        functions = (
            SMALL.replace("@f", f"@f{n}").replace("NUMBER", str(index + n)) for n in range(20)
        )
        (folder / f"{index}.ll").write_text("".join(functions))
    loop = 'for f in "$0"/*.ll; do opt-22 -passes=verify -disable-output "$f"; done'
    commands: list[Command] = [
        [*PYOPT, "-j1", "-i", "-passes=sort-commutative", folder],
        ["sh", "-c", loop, folder],
    ]
    row(f"{count} small files with `-i`", *best(commands, 1))


def optimize(runs: int) -> None:
    """The input is what clang gives its own optimizer. At -O0 it would forbid inlining."""
    path, source = WORK / "cpp-unoptimized.ll", HERE / "programs" / "inventory.cpp"
    subprocess.run(
        [*CLANG, "-O1", "-Xclang", "-disable-llvm-passes", source, "-o", path], check=True
    )
    module_passes = {"inline": "cgscc(inline)", "globaldce": "globaldce"}
    names = (step.partition("<")[0] for step in PIPELINES["default<O2>"].split(","))
    theirs = ",".join(module_passes.get(name, f"function({name})") for name in names)
    commands: list[Command] = [
        [*PYOPT, "-passes=default<O2>", path, "-o", WORK / "out.ll"],
        [*OPT, f"-passes={theirs}", path, "-o", WORK / "out.ll"],
    ]
    row("`default<O2>` on unoptimized C++", *best(commands, runs))


@click.command(help=__doc__)
@click.option("--runs", default=7, help="Keep the best of this many runs.")
def main(runs: int) -> None:
    for tool in (OPT[0], CLANG[0]):
        if not shutil.which(tool):
            raise click.ClickException(f"{tool} is not installed")
    WORK.mkdir(parents=True, exist_ok=True)
    click.echo("| Work | pyopt | opt | Time ratio | Memory ratio | llvmlite |")
    click.echo("|---" * 6 + "|")
    small = WORK / "small.ll"
    small.write_text(SMALL.replace("NUMBER", "3"))
    sort_one("One small file", small, 3 * runs)
    for name, path in modules():
        sort_one(f"{name}, {path.stat().st_size / 1e6:.1f} MB", path, runs)
    sort_many(300)
    optimize(max(1, runs // 2))


if __name__ == "__main__":
    main()
