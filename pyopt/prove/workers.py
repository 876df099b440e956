"""Runs checks in child processes, several at a time, and reports their verdicts in order.

A child is a fork, so it sees the module as it was when the check was submitted, while passes go on
editing it. It can also be killed, which makes the timeout hold even where the solver ignores it.
"""

from __future__ import annotations

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from pyopt.prove.verdict import Verdict, out_of_time

T = TypeVar("T")

# How long a check may overrun its timeout, to come to a verdict of its own.
_GRACE_SECONDS = 1.0
_FAILED = Verdict("unknown", "the prover has failed on these functions; please report this")


class _Job:
    """One check, and where its verdict goes."""

    def __init__(self, report: Callable[[Verdict], None], verdict: Verdict | None = None) -> None:
        self.report, self.verdict = report, verdict

    def start(self, check: Callable[[], Verdict], timeout: float) -> None:
        context = multiprocessing.get_context("fork")
        self.receiver, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(check, sender), daemon=True)
        self._process.start()
        sender.close()
        self._timeout, self.end = timeout, time.monotonic() + timeout + _GRACE_SECONDS

    def poll(self) -> None:
        """Take the verdict if there is one, or end the check if its time is up."""
        if self.receiver.poll():
            try:
                self.verdict = self.receiver.recv()
            except EOFError:
                self.verdict = Verdict("unknown", "the solver has crashed or run out of memory")
        elif time.monotonic() >= self.end:
            self.verdict = Verdict("unknown", out_of_time(self._timeout))
        if self.verdict is not None:
            self._process.kill()
            self._process.join()
            self.receiver.close()


class Workers:
    """At most `count` checks run at a time. With one, each is over before `submit` returns."""

    def __init__(self, count: int, timeout: float) -> None:
        self._count, self._timeout = count, timeout
        self._jobs: deque[_Job] = deque()

    def add(self, verdict: Verdict, report: Callable[[Verdict], None]) -> None:
        """Report a verdict that is known already, in its turn."""
        self._jobs.append(_Job(report, verdict))
        self._wait_for(self._count - 1)

    def submit(self, check: Callable[[], Verdict], report: Callable[[Verdict], None]) -> None:
        can_fork = "fork" in multiprocessing.get_all_start_methods()
        if not can_fork or multiprocessing.current_process().daemon:
            self.add(guarded(check), report)
            return
        job = _Job(report)
        job.start(check, self._timeout)
        self._jobs.append(job)
        self._wait_for(self._count - 1)

    def finish(self) -> None:
        self._wait_for(0)

    def _wait_for(self, most_running: int) -> None:
        while True:
            for job in self._running():
                job.poll()
            while self._jobs and (verdict := self._jobs[0].verdict) is not None:
                self._jobs.popleft().report(verdict)
            running = self._running()
            if len(running) <= most_running:
                return
            seconds = min(job.end for job in running) - time.monotonic()
            wait([job.receiver for job in running], min(max(seconds, 0), 3600))

    def _running(self) -> list[_Job]:
        return [job for job in self._jobs if job.verdict is None]


def guarded(check: Callable[[], T]) -> T | Verdict:
    """A fault in the prover must not end a compilation, nor pass for a reason."""
    try:
        return check()
    except Exception:
        return _FAILED


def _work(check: Callable[[], Verdict], sender: Connection) -> None:
    # The parent hears of Ctrl-C too, and ends its children as it exits.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sender.send(guarded(check))
