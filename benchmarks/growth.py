"""How CPU time and memory grow with ten times the input, for reading and for every pass."""

from __future__ import annotations

import gc
import io
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
from growing_modules import DIRECTIONS, module_text

import pyopt
from pyopt.ir import Function

PIPELINES = [
    *("verify", "sort-commutative", "undef-to-poison<rest=freeze>", "lint-undef", "mem2reg"),
    *("sroa", "sccp", "instsimplify", "early-cse", "dce", "simplifycfg", "inline", "globaldce"),
    *("specialize", "default<O2>", "loop-adjoints<func=f>", "print<domtree>", "print<loops>"),
    "lower-spec-constants,hoist-spec-constants,set-spec-constants",
    *("split-loops", "check-bounds", "count-calls"),
]
EXAMPLES = Path(__file__).resolve().parents[1] / "examples/passes"
LIMIT = 15


@pyopt.function_pass("split-loops")
def split_loops(function: Function) -> None:
    """Split a block of each loop, and ask the dominator tree and the loops about the new one."""
    tree, forest = pyopt.dominator_tree(function), pyopt.loops(function)
    for loop in forest.preorder:
        tail = pyopt.transforms.split_block(loop.header.terminator)
        assert forest.loop_of(tail) is loop and tree.dominates(function.entry, tail)


def _cost(direction: str, size: int, pipeline: str) -> tuple[float, int]:
    """Seconds and kilobytes to read, run and print, not counting imports."""
    gc.disable()
    for path in EXAMPLES.glob("*.py"):
        pyopt.load_plugin(path)

    def work(text: str) -> None:
        module = pyopt.parse(text)
        pyopt.run_passes(module, pipeline, output=io.StringIO())
        str(module)
        pyopt.to_text(module, preserve=True)

    work(module_text(direction, 4))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    text, start = module_text(direction, size), time.process_time()
    work(text)
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory
    return time.process_time() - start, max(grown, 1024)


def cost(direction: str, size: int, pipeline: str) -> tuple[float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_cost, direction, size, pipeline).result()


@click.command(help=__doc__)
@click.option("--size", default=250, help="The smaller input's size.")
@click.option("--direction", "directions", multiple=True, type=click.Choice(list(DIRECTIONS)))
@click.argument("pipelines", nargs=-1)
def main(size: int, directions: tuple[str, ...], pipelines: tuple[str, ...]) -> None:
    click.echo("| Pipeline | Worst time growth | Worst memory growth |\n|---|---|---|")
    for pipeline in pipelines or PIPELINES:
        times, memories = {}, {}
        for direction in directions or DIRECTIONS:
            # One slow run proves little on a shared machine, so a miss is measured again.
            for _ in range(2):
                small, large = (cost(direction, n, pipeline) for n in (size, 10 * size))
                times[direction] = min(large[0] / small[0], times.get(direction, float("inf")))
                memories[direction] = large[1] / small[1]
                if times[direction] <= LIMIT:
                    break
        cells = []
        for ratios in (times, memories):
            worst = sorted(ratios, key=lambda each: -ratios[each])
            shown = [each for each in worst if ratios[each] > LIMIT] or worst[:1]
            cells.append(", ".join(f"{ratios[each]:.1f} ({each})" for each in shown))
        click.echo(f"| `{pipeline}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
