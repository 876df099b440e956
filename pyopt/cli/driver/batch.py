"""Many files, in this process or across several. Messages come in the order of the files."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from collections.abc import Iterator

from pyopt.cli.driver.job import Job, Outcome
from pyopt.cli.flags import Settings
from pyopt.cli.termination import unwind_on_termination
from pyopt.diagnostics import PyoptError

# A file's outcome and its messages.
Result = tuple[Outcome, str]

_worker_job: Job | None = None


def process_all(job: Job, paths: list[str]) -> Iterator[Outcome]:
    results = _results(job, paths)
    # A bar would be drawn over a diff.
    if job.colour and not job.settings.diff:
        results = _with_progress_bar(results, len(paths))
    for outcome, messages in results:
        sys.stderr.write(messages)
        yield outcome


def _process(job: Job, path: str) -> Result:
    messages: list[str] = []
    outcome = job.process(path, messages.append)
    # Modules are cyclic. With the collector paused, all that this file left is in generation 0.
    gc.collect(0)
    return outcome, "".join(messages)


def _results(job: Job, paths: list[str]) -> Iterator[Result]:
    workers = min(job.settings.jobs or os.cpu_count() or 1, len(paths))
    if workers == 1 or "-" in paths:
        yield from (_process(job, path) for path in paths)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(job.settings, job.colour))
    size = max(1, min(8, len(paths) // (4 * workers)))
    try:
        batches = [pool.submit(_work, paths[i : i + size]) for i in range(0, len(paths), size)]
        while batches:
            yield from batches.pop(0).result()
    except BrokenExecutor:
        raise PyoptError("a worker process died; -j 1 shows on which file") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown()


def _start(settings: Settings, colour: bool) -> None:
    """Set up a worker process."""
    import threading

    global _worker_job
    # The parent takes Ctrl-C, and stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()
    gc.disable()
    _worker_job = Job(settings, colour)


def _follow_parent() -> None:
    """End this worker when its parent dies. It would otherwise edit more files, and then hang."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _work(paths: list[str]) -> list[Result]:
    assert _worker_job is not None
    try:
        unwind_on_termination()
        try:
            return [_process(_worker_job, path) for path in paths]
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except KeyboardInterrupt:
        os._exit(1)


def _with_progress_bar(results: Iterator[Result], total: int) -> Iterator[Result]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    # No refresh thread: the workers may be forked from this process.
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task, drawn = bar.add_task("", total=total), 0.0
        for result in results:
            yield result
            bar.advance(task)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()
