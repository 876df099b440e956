"""z3 against Bitwuzla, on the queries of benchmarks/proving.py. Needs `pip install bitwuzla`.

Usage: python benchmarks/solvers.py [ROW...]
"""

from __future__ import annotations

import contextlib
import re
import sys
import tempfile
import time
from pathlib import Path

import bitwuzla
import proving
import z3

from pyopt.prove import solver
from pyopt.prove.simulation import queries
from pyopt.prove.verdict import Deadline, OutOfTime

SECONDS = 10
satisfy = solver.satisfy


def record_queries(rows: list[str], folder: str) -> None:
    """The checks run in child processes, so each query is left in a file."""

    def recording(formula: z3.BoolRef, deadline: Deadline) -> object:
        query, simplified = z3.Solver(), z3.simplify(formula)
        query.add(simplified)
        if not z3.is_false(simplified):
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
                file.write(query.to_smt2())
        return satisfy(formula, deadline)

    solver.satisfy = queries.satisfy = recording
    for row in rows:
        proving.measure(row, SECONDS, is_verbose=False)


def with_z3(text: str) -> None:
    with contextlib.suppress(OutOfTime):
        satisfy(z3.And(z3.parse_smt2_string(text)), Deadline(SECONDS))


def with_bitwuzla(text: str) -> None:
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.TIME_LIMIT_PER, 1000 * SECONDS)
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    standard = re.sub(r"\b(bv[su](div|rem|mod))_i\b", r"\1", text).replace("(check-sat)", "")
    parser.parse(standard, True, False)
    parser.bitwuzla().check_sat()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record_queries(sys.argv[1:] or list(proving.ROWS), folder)
        texts = [path.read_text() for path in Path(folder).iterdir()]
    totals, count = [0.0, 0.0], 0
    for text in texts:
        # Bitwuzla lacks some operators of z3's own, such as `fp.to_ieee_bv`.
        with contextlib.suppress(bitwuzla.BitwuzlaException):
            start = time.process_time()
            with_bitwuzla(text)
            middle = time.process_time()
            with_z3(text)
            totals = [totals[0] + time.process_time() - middle, totals[1] + middle - start]
            count += 1
    print(
        f"{count} of {len(texts)} queries: z3 {totals[0]:.1f} s, Bitwuzla {totals[1]:.1f} s of CPU"
    )


if __name__ == "__main__":
    main()
