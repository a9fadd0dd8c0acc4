"""A run's line of progress: the steps in hand, and the time that all the others will take.

Each job has an expected cost. Those that have ended show how far off the costs are on this
machine and table, and a long job that says how far it has come is judged by its own pace.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from treeport import progress
from treeport.pipeline.steps.job import Job
from treeport.runtime.execution import proportion_done
from treeport.runtime.ledger import compiling_mark

_TICK = 0.5  # seconds
_PRIOR_SECONDS = 5.0  # the costs count as right until about this much work has been timed
_TELLING = 0.15  # from this proportion on, a job's own pace decides alone


class Running(NamedTuple):
    title: str
    threads: int
    elapsed: float
    done: float  # 0 if it does not say
    expected: float


def seconds_left(running: list[Running], waiting: float, pace: float, cores: int) -> float:
    """`waiting` is the expected cost of the jobs to come, and `pace` the real cost of a second."""
    own_times, work = [0.0], waiting * pace
    for job in running:
        left = max(job.expected * pace / job.threads - job.elapsed, job.elapsed / 4)
        if job.done:
            trust = min(job.done / _TELLING, 1.0)
            left += trust * (job.elapsed * (1 - job.done) / job.done - left)
        own_times.append(left)
        work += left * job.threads
    return max(*own_times, work / cores)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes:02}:{rest:02}"


class Meter:
    def __init__(self, costs: Callable[[], dict[str, float] | None], cores: int) -> None:
        """`costs` gives those of the unfinished jobs by their logs, once the table is known."""
        self._find_costs, self._cores = costs, cores
        self._costs: dict[str, float] | None = None
        self._running: dict[str, tuple[Job, float]] = {}
        self._taken = self._expected = _PRIOR_SECONDS
        self._lock, self._is_over = threading.Lock(), threading.Event()
        self._line = progress.new_line("{desc}")
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    @contextmanager
    def timing(self, job: Job) -> Iterator[None]:
        key, started = str(job.log), time.monotonic()
        with self._lock:
            if self._costs is None:
                self._costs = self._find_costs()
            self._running[key] = job, started
        try:
            yield
        finally:
            with self._lock:
                del self._running[key]
                if self._costs and key in self._costs:
                    self._expected += self._costs.pop(key)
                    self._taken += (time.monotonic() - started) * job.threads

    def _news(self) -> str:
        costs, now = self._costs or {}, time.monotonic()
        running = [
            Running(
                job.title, job.threads, now - started, proportion_done(job), costs.get(key, 0.0)
            )
            for key, (job, started) in self._running.items()
        ]
        steps = ", ".join(
            f"{one.title} {one.done:.0%}" if one.done else one.title for one in running
        )
        if self._costs is None:  # the table is being read
            if any(
                compiling_mark(Path(job.config.results)).exists()
                for job, _ in self._running.values()
            ):
                return "compiling, and reading the table"
            if not any(one.done for one in running):
                return steps
        waiting = sum(cost for key, cost in costs.items() if key not in self._running)
        left = _clock(seconds_left(running, waiting, self._taken / self._expected, self._cores))
        if self._costs is None:
            return f"about {left} left in this step: {steps}"
        return f"about {left} left: {steps}"

    def _tick(self) -> None:
        while not self._is_over.wait(_TICK):
            with self._lock:
                if self._running:
                    self._line.set_description_str(self._news(), refresh=False)
                    self._line.update(0)

    def close(self) -> None:
        self._is_over.set()
        self._ticker.join()
        self._line.close()
