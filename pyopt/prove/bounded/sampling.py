"""Picks concrete inputs that are small, and likely to reach the branches of two functions."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable

from pyopt.ir import I8, ConstantFloat, ConstantInt, FloatType, Type
from pyopt.prove.snapshot import Snapshot


class Sampler:
    """The inputs of one run. Higher seeds give larger numbers and longer lists."""

    def __init__(self, seed: int, bodies: Iterable[Snapshot]) -> None:
        self._random, self._limit = random.Random(seed), min(2 + seed, 10)
        # The constants that values are compared with. A `char` may be compared as an `int`.
        self._compared: dict[Type, list[int]] = defaultdict(list)
        for body in bodies:
            for node in body.nodes:
                for operand in node.operands if node.opcode in ("icmp", "switch") else ():
                    if isinstance(operand, ConstantInt) and abs(operand.signed) > 1:
                        self._compared[operand.type].append(operand.signed)
                        if operand.type is not I8 and 0 < operand.signed < 128:
                            self._compared[I8].append(operand.signed)

    def number(self, type: Type) -> int:
        """The bits of an integer or a float."""
        rng = self._random
        if isinstance(type, FloatType):
            return ConstantFloat(type, float(rng.randint(1, self._limit))).bits
        if self._compared[type] and rng.random() < (0.6 if type is I8 else 0.2):
            return rng.choice(self._compared[type]) + rng.choice((0, 0, 0, 1, -1))
        return rng.randint(0, self._limit) if rng.random() < 0.92 else -1

    def is_null(self) -> bool:
        """Whether a pointer in memory is null, and so ends a list."""
        return self._random.randrange(self._limit) == 0
