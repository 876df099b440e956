"""The answer of a check, and the two ways in which a check gives up."""

from __future__ import annotations

import time
from typing import Literal, NamedTuple

Status = Literal["proved", "refuted", "unknown"]


class Verdict(NamedTuple):
    """The answer to whether a target refines its source."""

    status: Status
    # The counterexample of a refutation, or the reason for not knowing.
    detail: str = ""


def out_of_time(timeout: float) -> str:
    return f"no answer within {timeout:g} s"


class NotModelled(Exception):
    """The IR holds something that the prover has no meaning for. The message is a reason."""


class OutOfTime(Exception):
    """A deadline has passed."""


class Deadline:
    """A moment in wall time, some seconds from now."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    def share(self, fraction: float) -> Deadline:
        """An earlier deadline, for one attempt among several."""
        return Deadline(self.remaining * fraction)

    def check(self) -> None:
        if self.remaining <= 0:
            raise OutOfTime
