"""Processes that run the steps of a local run.

Importing scikit-learn, numba and matplotlib takes longer than most steps do. So a run starts one
worker for each core and keeps it, and Snakemake's jobs only hand their steps over. On Linux the
first worker does the imports for all, and the others are its forks.
"""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING

from loky.backend import get_context

from treeport.cores import usable_cores

if TYPE_CHECKING:
    from treeport.pipeline.steps.job import Job

_LONG_STEP = 0.5  # seconds; it may leave much memory behind
_MOST_WORKERS = 8
# No step multiplies large matrices, and idle BLAS threads spin.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_CAN_FORK = sys.platform == "linux"  # on macOS the system's libraries do not survive a fork
_SECONDS_TO_END = 0.3


def _exit_with(lifeline: Connection) -> None:
    """Ends this worker when the run closes this pipe, or its process ends in any way."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # at once, even inside a kernel
    threading.Thread(target=watch, daemon=True).start()


def collect_garbage_rarely() -> None:
    """The libraries make a million objects that live for good; collecting among them is wasted."""
    gc.set_threshold(200_000, 20, 100)


def _import_steps() -> None:
    gc.disable()
    import treeport.dataset.prepare
    import treeport.dataset.suspects
    import treeport.pipeline.steps.inputs  # noqa: F401

    gc.freeze()
    gc.enable()
    collect_garbage_rarely()


def _get_ready(first: "Job") -> None:
    """What a further worker does while the first reads the table."""
    from treeport.runtime.kernels import compile_later_kernels

    with suppress(Exception):  # the step that needs the kernel will say what is wrong
        compile_later_kernels(first)
    import treeport.report.figures.column_figures
    import treeport.report.figures.score_figures
    import treeport.report.tree.picture  # noqa: F401


def _execute(job: "Job") -> str | None:
    from treeport.runtime.execution import execute

    started = time.monotonic()
    failure = execute(job)
    if time.monotonic() - started > _LONG_STEP:  # the next may run in another worker
        import pyarrow as pa

        gc.collect()
        pa.default_memory_pool().release_unused()
        pa.system_memory_pool().release_unused()  # which numpy's arrays are from
    return failure


def _work(lifeline: Connection, pipes: tuple[Connection, ...]) -> None:
    """The life of a family's first worker, and from the fork on, of the others."""
    os.environ.update(_ENVIRONMENT)
    _exit_with(lifeline)
    _import_steps()
    with suppress(EOFError, ConnectionError):  # the run has ended
        folder, count = pipes[0].recv()
        os.chdir(folder)  # it may have started before Snakemake's -d
        own = pipes[0]
        for pipe in pipes[1:count]:
            if os.fork() == 0:
                own = pipe
                _exit_with(lifeline)  # a fork has no other thread
                break
        for pipe in set(pipes) - {own}:  # or the run would not notice a worker's death
            pipe.close()
        while task := own.recv():
            function, job = task
            own.send(function(job))
    with suppress(ChildProcessError):
        while _CAN_FORK:  # so that the forks' processor time counts as the run's
            os.wait()
    os._exit(0)  # tidying up the libraries would take longer than most steps


def _call(worker: Connection, function: Callable[["Job"], str | None], job: "Job") -> str | None:
    try:
        worker.send((function, job))
        return worker.recv()
    except (EOFError, OSError):
        return (
            "A worker was stopped, by Ctrl-C or for lack of memory. Run the same command to go on."
        )


def _most_workers() -> int:
    return min(usable_cores(), _MOST_WORKERS)


class Family:
    """A new process that imports the libraries, and the workers that are forked from it."""

    def __init__(self, most: int) -> None:
        self._pipes, theirs = zip(*(Pipe() for _ in range(most if _CAN_FORK else 1)), strict=True)
        lifeline, self._lifeline = Pipe(duplex=False)
        # Unlike multiprocessing, loky does not import the main script again.
        self._process = get_context().Process(target=_work, args=(lifeline, theirs), daemon=True)
        self._process.start()
        for pipe in (lifeline, *theirs):
            pipe.close()

    def grow(self, count: int) -> list[Connection]:
        """Returns the pipes to its workers: that many, or as many as it can have."""
        with suppress(OSError):  # its first step will say that it has died
            self._pipes[0].send((Path.cwd(), count))
        return list(self._pipes[:count])

    def let_end(self) -> None:
        """Gives workers that are idle a moment to end by themselves, and stops the others."""
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.send(None)
        self._process.join(_SECONDS_TO_END)
        self.stop()

    def stop(self) -> None:
        self._lifeline.close()
        self._process.terminate()  # it may not be watching yet


@cache
def first_family() -> Family:
    """Call this early, and the workers' imports are done while Snakemake does its own."""
    return Family(_most_workers())


def stop_first_family() -> None:
    """If it was started: the run may have turned out to need no workers."""
    if first_family.cache_info().currsize:
        first_family().stop()
        first_family.cache_clear()


class Workers:
    _running: "Workers | None" = None

    @classmethod
    def shared(cls, cores: int, first: "Job") -> "Workers":
        """Two modules in one Snakefile use the same workers."""
        cls._running = cls._running or cls(cores, first)
        return cls._running

    def __init__(self, cores: int, first: "Job") -> None:
        count, self._families = min(cores, _most_workers()), [first_family()]
        workers = first_family().grow(count)
        while len(workers) < count:
            self._families.append(Family(1))
            workers += self._families[-1].grow(1)
        self._free = LifoQueue[Connection]()
        self._free.put(workers[0])
        for worker in workers[1:]:
            threading.Thread(target=self._prepare, args=(worker, first), daemon=True).start()

    def _prepare(self, worker: Connection, first: "Job") -> None:
        _call(worker, _get_ready, first)
        self._free.put(worker)

    def run(
        self, job: "Job", timing: Callable[["Job"], AbstractContextManager[object]]
    ) -> str | None:
        """Returns what to tell the user if the step failed."""
        worker = self._free.get()
        try:
            with timing(job):
                return _call(worker, _execute, job)
        finally:
            self._free.put(worker)

    @classmethod
    def stop(cls) -> None:
        for family in cls._running._families if cls._running else []:
            family.let_end()
        gc.freeze()  # the interpreter would otherwise look at every object once more as it exits
