"""Runs each pass of examples/passes on Csmith programs, and compares their checksums."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import click

import pyopt

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/passes"
# Odd seeds are optimized by clang. Even ones have debug info, and only their slots are promoted.
FLAGS = (["-O0", "-g", "-Xclang", "-disable-O0-optnone"], ["-O2"])


def output_of(command: list[str], text: str | None = None, **options: object) -> str:
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=True, **options
    )
    return done.stdout


def generate(seed: int, folder: str) -> str:
    source = output_of(["csmith", "--seed", str(seed), "--max-funcs", "5"], cwd=folder)
    emit = ["clang-22", "-w", "-I/usr/include/csmith", "-S", "-emit-llvm", "-xc", "-", "-o-"]
    return output_of(["opt-22", "-S", "-passes=sroa"], output_of([*emit, *FLAGS[seed % 2]], source))


def checksum(text: str, folder: str, seconds: int) -> str:
    program = f"{folder}/program"
    output_of(["clang-22", "-w", "-fverify-intermediate-code", "-xir", "-", "-o", program], text)
    return output_of([program], timeout=seconds)


@click.command(help=__doc__)
@click.option("--programs", default=50, help="How many programs that end in time to try.")
@click.option("--seed", default=1, help="The first seed.")
def main(programs: int, seed: int) -> None:
    names = [name for path in sorted(EXAMPLES.glob("*.py")) for name in pyopt.load_plugin(path)]
    changed, failures = dict.fromkeys(names, 0), []
    with tempfile.TemporaryDirectory() as folder:
        while programs:
            text, seed = generate(seed, folder), seed + 1
            try:
                expected = checksum(text, folder, 2)
            except subprocess.TimeoutExpired:
                continue
            programs -= 1
            for name in names:
                module = pyopt.parse(text)
                pyopt.run_passes(module, name)
                if module.revision:
                    changed[name] += 1
                    if checksum(str(module), folder, 60) != expected:
                        failures.append(f"seed {seed - 1}: {name} changed the checksum")
    for name, count in changed.items():
        click.echo(f"{name} changed {count} programs")
    click.echo("\n".join(failures) or "all checksums are equal")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
