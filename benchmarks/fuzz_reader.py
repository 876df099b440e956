"""Fuzzes the reader, verifier and printers with atheris, starting from the project's tests.

pip install atheris
python benchmarks/fuzz_reader.py -max_total_time=900
"""

import random
import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyopt"]):
    import pyopt
    import pyopt.text.files
    import pyopt.text.preserve.module

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "build" / "fuzz"
TOKEN = re.compile(rb'[%@$]?"[^"]*":?|[-+%@!$#^\w.]+:?|\S')
KNOWN_TOKENS: list[bytes] = []


def check(data: bytes) -> None:
    if data.startswith((b"BC", b"\xde")):
        return  # Bitcode is LLVM's to read.
    try:
        module = pyopt.parse(data)
        printed = pyopt.to_text(module, reprint=True)
    except pyopt.PyoptError as error:
        assert error.diagnostic.location and error.diagnostic.location.line, error
        return
    for text in (printed, str(module)):
        again = pyopt.to_text(pyopt.parse(text), reprint=True)
        assert pyopt.to_text(pyopt.parse(again), reprint=True) == again


def mutate(data: bytes, limit: int, seed: int) -> bytes:
    """Random bytes seldom get past the lexer, so most mutations work on whole tokens."""
    rng = random.Random(seed)
    sites = list(TOKEN.finditer(data))
    if not sites or rng.random() < 0.25:
        return atheris.Mutate(data, limit)
    first = rng.randrange(len(sites))
    last = min(first + rng.choice([0, 0, 0, 1, 3]), len(sites) - 1)
    start = rng.randrange(len(KNOWN_TOKENS))
    run = b" ".join(KNOWN_TOKENS[start : start + rng.choice([0, 1, 1, 2, 5])])
    new = rng.choice([run, rng.choice(sites)[0], sites[first][0] + b" " + run])
    return (data[: sites[first].start()] + new + data[sites[last].end() :])[:limit]


def seed_corpus() -> None:
    """Each test's small files, and each top-level entity of the syntax samples by itself."""
    CORPUS.mkdir(parents=True, exist_ok=True)
    seeds = []
    for path in sorted((ROOT / "tests").rglob("*.ll")):
        text = re.sub(r"(?m)^;.*\n", "", path.read_text(errors="replace"))
        seeds.append(text)
        if path.parent.name == "syntax":
            KNOWN_TOKENS.extend(TOKEN.findall(text.encode()))
            seeds += re.split(r"\n(?=[@!$%^]|de|attr)", text)
    for index, text in enumerate(seed for seed in seeds if len(seed) < 3000):
        (CORPUS / f"seed{index}").write_text(text)


if __name__ == "__main__":
    seed_corpus()
    options = ["-max_len=3000", "-timeout=20", f"-artifact_prefix={CORPUS.parent}/"]
    atheris.Setup([sys.argv[0], str(CORPUS), *options, *sys.argv[1:]], check, custom_mutator=mutate)
    atheris.Fuzz()
