"""CPU time and peak memory of gradients, beside those of the functions in `differentiated/`."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import click

import pyopt

HERE = Path(__file__).parent
PROGRAMS = {path.stem: path for path in sorted((HERE / "differentiated").glob("*.c"))}
FLAGS = ("-w", "-O2", "-fno-math-errno")
WIDTH = 8
REQUESTS = f"""
#define f differentiated
#include "%s"
extern int enzyme_width, enzyme_dupv;
void __enzyme_autodiff(void *, ...);
void gradient(double *x, double *dx, int n) {{ __enzyme_autodiff((void *)f, x, dx, n); }}
void gradients(double *x, double *dx, int n) {{
  __enzyme_autodiff((void *)f, enzyme_width, {WIDTH}, enzyme_dupv, (n + 8) * sizeof *x, x, dx, n);
}}
"""


def build(clang: str, program: Path, pipeline: str, folder: Path) -> Path:
    """The function is compiled on its own, as it would be without pyopt."""
    emit = [clang, *FLAGS, "-S", "-emit-llvm", "-xc", "-", "-o-"]
    text = subprocess.check_output(emit, input=REQUESTS % program, text=True)
    module = pyopt.parse(text)
    pyopt.run_passes(module, pipeline)
    sources = ["-xir", "-", "-xc", str(program), str(HERE / "time_gradient.c")]
    executable = folder / program.stem
    link = [clang, *FLAGS, f"-DWIDTH={WIDTH}", *sources, "-lm", "-o", str(executable)]
    subprocess.run(link, input=str(module), text=True, check=True)
    return executable


def measure(executable: Path, what: str) -> tuple[float, float]:
    """The seconds for one call, and the process's peak in megabytes."""
    seconds, kilobytes = subprocess.check_output([executable, what], text=True).split()
    return float(seconds), int(kilobytes) / 1024


@click.command(help=__doc__)
@click.option("--passes", default="loop-adjoints", help="The pipeline that differentiates.")
@click.argument("names", nargs=-1, type=click.Choice(list(PROGRAMS)))
def main(passes: str, names: tuple[str, ...]) -> None:
    clang = os.environ.get("CLANG") or shutil.which("clang-22") or shutil.which("clang")
    if clang is None:
        raise click.ClickException("this benchmark needs clang")
    click.echo(
        f"| Program | Function, µs | Gradient / function | Width {WIDTH} / gradient "
        "| Function, MB | Gradient, MB |\n|---|---|---|---|---|---|"
    )
    costs, wide_costs = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name in names or PROGRAMS:
            executable = build(clang, PROGRAMS[name], passes, Path(folder))
            function, gradient, wide = (
                measure(executable, what) for what in ("function", "gradient", "gradients")
            )
            costs.append(gradient[0] / function[0])
            wide_costs.append(wide[0] / gradient[0])
            click.echo(
                f"| `{name}` | {function[0] * 1e6:.0f} | {costs[-1]:.1f} | {wide_costs[-1]:.1f} "
                f"| {function[1]:.1f} | {gradient[1]:.1f} |"
            )
    means = (statistics.geometric_mean(each) for each in (costs, wide_costs))
    click.echo("| Geometric mean | | {:.2f} | {:.2f} | | |".format(*means))


if __name__ == "__main__":
    main()
