"""Processes that run the steps of a local run.

Importing scikit-learn, numba and matplotlib takes longer than most steps do. So a run starts one
worker for each core and keeps it, and Snakemake's jobs only hand their steps over. On Linux the
first worker does the imports for all, and the others are its forks. It forks them twice: as soon
as they can read the table, and again once it has loaded what the later steps need.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from treeport.cores import usable_cores

if TYPE_CHECKING:
    from treeport.pipeline.steps.job import Job

_LONG_STEP = 0.5  # seconds; it may leave much memory behind
_MOST_WORKERS = 8
# No step multiplies large matrices, and idle BLAS threads spin.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_CAN_FORK = sys.platform == "linux"  # on macOS the system's libraries do not survive a fork
_SECONDS_TO_END = 0.3


def _exit_with(lifeline: Connection) -> None:
    """Ends this worker when the run closes this pipe, or its process ends in any way."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # at once, even inside a kernel
    _in_background(watch)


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


def _compile_kernels(first: "Job") -> None:
    from treeport.runtime.kernels import compile_later_kernels

    with suppress(Exception):  # the step that needs the kernel will say what is wrong
        compile_later_kernels(first)


def _get_ready(first: "Job") -> None:
    """Loads what the later steps need, while another worker reads the table."""
    _compile_kernels(first)
    gc.disable()
    import treeport.evaluate.summary.gathering
    import treeport.export.sql.query
    import treeport.report.figures.column_figures
    import treeport.report.figures.points_figure
    import treeport.report.figures.score_figures
    import treeport.report.page.document
    import treeport.report.sentences.terminal
    import treeport.report.tree.picture  # noqa: F401
    from treeport.report.templating import compile_templates

    compile_templates()
    gc.freeze()
    gc.enable()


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


class _Fork:
    """Asks a family's first worker for a fork, which then takes the next of its pipes."""


def _work(
    lifeline: Connection, pipes: Sequence[Connection], inherited: Sequence[Connection]
) -> None:
    """The life of a family's first worker, and from the fork on, of the others."""
    for runs_end in inherited:
        runs_end.close()
    os.environ.update(ENVIRONMENT)
    threadpool_limits(1)  # for the libraries that were loaded before a fork
    _exit_with(lifeline)
    _import_steps()
    own, unused = pipes[0], list(pipes[1:])
    with suppress(EOFError, ConnectionError):  # the run has ended
        while task := own.recv():
            if not isinstance(task, _Fork):
                function, given = task
                own.send(function(given))
                continue
            pipe = unused.pop(0)
            if os.fork() == 0:
                _exit_with(lifeline)  # a fork has no other thread
                own, pipe = pipe, own
                while unused:
                    unused.pop().close()
            pipe.close()  # or the run would not notice a worker's death
    with suppress(ChildProcessError):
        while _CAN_FORK:  # so that the forks' processor time counts as the run's
            os.wait()
    os._exit(0)  # tidying up the libraries would take longer than most steps


def _call(worker: Connection, function: Callable[[Any], str | None], given: object) -> str | None:
    try:
        worker.send((function, given))
        return worker.recv()
    except (EOFError, OSError):
        return (
            "A worker was stopped, by Ctrl-C or for lack of memory. Run the same command to go on."
        )


def _dismiss(worker: Connection) -> None:
    with suppress(OSError):  # it has ended already
        worker.send(None)


def _in_background(work: Callable[..., None], *given: object) -> None:
    threading.Thread(target=work, args=given, daemon=True).start()


def _most_workers() -> int:
    return min(usable_cores(), _MOST_WORKERS)


class Family:
    """A new process that imports the libraries, and the workers that are forked from it."""

    def __init__(self, most_forks: int = 0) -> None:
        from joblib.externals.loky.backend import get_context  # which imports numpy

        self._pipes, theirs = zip(*(Pipe() for _ in range(1 + most_forks)), strict=True)
        self.first, self._unused = self._pipes[0], iter(self._pipes[1:])
        lifeline, self._lifeline = Pipe(duplex=False)
        is_fork = _CAN_FORK and threading.active_count() == 1  # a fork starts sooner
        # Unlike multiprocessing's new processes, loky's do not import the main script again.
        context: Any = multiprocessing.get_context("fork") if is_fork else get_context()
        given = lifeline, theirs, (self._lifeline, *self._pipes) if is_fork else ()
        self._process = context.Process(target=_work, args=given, daemon=True)
        self._process.start()
        for pipe in (lifeline, *theirs):
            pipe.close()

    def fork(self) -> Connection:
        """Returns the pipe to a new copy of the first worker, which must have no step in hand."""
        with suppress(OSError):  # the copy's first step will say that it has died
            self.first.send(_Fork())
        return next(self._unused)

    def let_end(self) -> None:
        """Gives workers that are idle a moment to end by themselves, and stops the others."""
        for pipe in self._pipes:
            _dismiss(pipe)
        self._process.join(_SECONDS_TO_END)
        self.stop()

    def stop(self) -> None:
        self._lifeline.close()
        self._process.terminate()  # it may not be watching yet


@cache
def first_family() -> Family:
    """Call this early, and the workers' imports are done while Snakemake does its own."""
    return Family(2 * (_most_workers() - 1) if _CAN_FORK else 0)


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
        count = min(cores, _most_workers())
        self._families = [first_family(), *(Family() for _ in range(0 if _CAN_FORK else count - 1))]
        self._free, self._successors = LifoQueue[Connection](), dict[Connection, Connection]()
        for family in self._families:
            _in_background(self._start, family, count, first)

    def _start(self, family: Family, count: int, first: "Job") -> None:
        _call(family.first, os.chdir, Path.cwd())  # it may have started before Snakemake's -d
        early = [family.fork() for _ in range(count - 1 if _CAN_FORK else 0)]
        for reader in early[:1]:
            self._free.put(reader)
        for worker in early[1:]:
            _in_background(self._prepare, worker, first)
        if early or family is not self._families[0]:
            _call(family.first, _get_ready, first)
        self._successors |= {worker: family.fork() for worker in early}
        self._free.put(family.first)

    def _prepare(self, worker: Connection, first: "Job") -> None:
        _call(worker, _compile_kernels, first)
        self._free.put(worker)

    def _take_free(self) -> Connection:
        worker = self._free.get()
        if worker not in self._successors:
            return worker
        _dismiss(worker)
        return self._successors[worker]

    def run(
        self, job: "Job", timing: Callable[["Job"], AbstractContextManager[object]]
    ) -> str | None:
        """Returns what to tell the user if the step failed."""
        worker = self._take_free()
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
