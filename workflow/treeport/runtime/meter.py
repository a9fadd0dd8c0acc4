"""A run's line of progress: the steps that are running, and the time left."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from treeport import progress
from treeport.pipeline.steps.job import Job
from treeport.runtime.execution import proportion_done
from treeport.runtime.ledger import compiling_mark
from treeport.runtime.time_left import Running, Work, seconds_left

_TICK = 0.5  # seconds


class Meter:
    def __init__(self, find_work: Callable[[], dict[str, Work] | None], cores: int) -> None:
        """`find_work` gives that of each unfinished job by its log, once the table is read."""
        self._find_work, self._cores = find_work, cores
        self._waiting: dict[str, Work] | None = None
        self._started: dict[Path, tuple[Job, Work, float]] = {}
        self._finished: list[Running] = []
        self._lock, self._is_over = threading.Lock(), threading.Event()
        self._line = progress.new_line("{desc}")
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    @contextmanager
    def timing(self, job: Job) -> Iterator[None]:
        started = time.monotonic()
        with self._lock:
            if self._waiting is None:
                self._waiting = self._find_work()
            work = (self._waiting or {}).pop(str(job.log), None)
            self._started[job.log] = job, work or Work(), started
        try:
            yield
        finally:
            with self._lock:
                del self._started[job.log]
                if work:
                    self._finished.append(Running(work, job.threads, time.monotonic() - started, 1))

    def _text(self) -> str:
        running, titles = [], []
        for job, work, started in self._started.values():
            done = proportion_done(job)
            running.append(Running(work, job.threads, time.monotonic() - started, done))
            titles.append(f"{job.title} {done:.0%}" if done else job.title)
        steps, is_reading = ", ".join(titles), self._waiting is None
        if is_reading and compiling_mark(Path(job.config.results)).exists():
            return "compiling, and reading the table"
        if is_reading and not done:
            return steps
        waiting = list((self._waiting or {}).values())
        left = self._line.format_interval(
            seconds_left(self._finished, running, waiting, self._cores)
        )
        return f"about {left} left{' in this step' * is_reading}: {steps}"

    def _tick(self) -> None:
        while not self._is_over.wait(_TICK):
            with self._lock:
                if self._started:
                    self._line.set_description_str(self._text(), refresh=False)
                    self._line.update(0)

    def close(self) -> None:
        self._is_over.set()
        self._ticker.join()
        self._line.close()
