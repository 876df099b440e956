"""Functions with a given or a random control-flow graph."""

import pyopt


def function_of(edges):
    """A function whose block N goes to the blocks `edges[N]`."""
    lines = ["define void @f(i32 %x) {"]
    for number, targets in enumerate(edges):
        cases = " ".join(f"i32 {i}, label %b{each}" for i, each in enumerate(targets[1:]))
        jump = f"switch i32 %x, label %b{targets[0]} [{cases}]" if targets else "ret void"
        lines += [f"b{number}:", jump]
    return pyopt.parse("\n".join([*lines, "}"])).functions[0]


def random_edges(rng):
    """Mostly a chain, so that there are nests of loops as well as irreducible cycles."""
    size, edges = rng.randint(2, 10), []
    for number in range(size):
        onward = [number + 1] if number + 1 < size and rng.random() < 0.85 else []
        edges.append(onward + [rng.randrange(1, size) for _ in range(rng.choice([0, 0, 1, 1, 2]))])
    return edges
