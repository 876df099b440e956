"""Checks in child processes."""

import os
import time

from pyopt.prove.verdict import Verdict
from pyopt.prove.workers import Workers


def verdicts_of(*checks, jobs=1, timeout=60):
    verdicts, workers = [], Workers(jobs, timeout)
    for check in checks:
        workers.submit(check, verdicts.append)
    workers.finish()
    return verdicts


def test_checks_run_side_by_side_and_are_reported_in_order():
    reading, writing = os.pipe()

    def first():
        return Verdict("proved", os.read(reading, 6).decode())

    def second():
        os.write(writing, b"second")
        return Verdict("refuted")

    assert verdicts_of(first, second, jobs=2) == [("proved", "second"), ("refuted", "")]


def test_a_check_that_ignores_its_timeout_is_ended():
    (verdict,) = verdicts_of(lambda: time.sleep(600), timeout=0.01)
    assert verdict == ("unknown", "no answer within 0.01 s")


def test_an_internal_error_is_not_given_as_the_reason():
    failed, crashed = verdicts_of(lambda: [][0], lambda: os._exit(1))
    assert (failed.status, crashed.status) == ("unknown", "unknown")
    assert "index" not in failed.detail
    assert "crashed" in crashed.detail
