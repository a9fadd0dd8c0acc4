"""Processes that run the steps of a local run.

Importing scikit-learn, numba and matplotlib takes longer than most steps do. So a run starts one
worker for each core and keeps it, and Snakemake's jobs only hand their steps over.
"""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING

import loky

from treeport.cores import usable_cores

if TYPE_CHECKING:
    from treeport.pipeline.steps.job import Job

_LONG_STEP = 0.5  # seconds; it may leave much memory behind
_MOST_WORKERS = 8
# No step multiplies large matrices, and idle BLAS threads spin.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# loky would take a worker's growth, from compiling or a large table, for a leak and restart it.
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe that nothing is sent down. Every system closes it when the run's process ends."""
    return Pipe(duplex=False)


def _exit_with(lifeline: Connection) -> None:
    """Ends this worker when the run's process ends, however that happens."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # at once, even inside a kernel
    threading.Thread(target=watch, daemon=True).start()
    collect_garbage_rarely()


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


def _get_ready(first: "Job") -> None:
    """What a further worker does while the first reads the table."""
    from treeport.runtime.kernels import compile_later_kernels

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


def _new_worker() -> loky.ProcessPoolExecutor:
    worker = loky.ProcessPoolExecutor(
        1, initializer=_exit_with, initargs=(_lifeline()[0],), env=_ENVIRONMENT
    )
    worker.submit(_import_steps)
    return worker


@cache
def first_worker() -> loky.ProcessPoolExecutor:
    """Call this early, and the worker does its imports while Snakemake does its own."""
    return _new_worker()


class Workers:
    _running: "Workers | None" = None

    @classmethod
    def shared(cls, cores: int, first: "Job") -> "Workers":
        """Two modules in one Snakefile use the same workers."""
        cls._running = cls._running or cls(cores, first)
        return cls._running

    def __init__(self, cores: int, first: "Job") -> None:
        count = min(cores, usable_cores(), _MOST_WORKERS)
        self._all = [first_worker(), *(_new_worker() for _ in range(count - 1))]
        self._free = LifoQueue[loky.ProcessPoolExecutor]()
        self._all[0].submit(os.chdir, Path.cwd())  # it may have started before Snakemake's -d
        self._free.put(self._all[0])
        for worker in self._all[1:]:
            worker.submit(_get_ready, first).add_done_callback(
                lambda _, ready=worker: self._free.put(ready)
            )

    def run(
        self, job: "Job", timing: Callable[["Job"], AbstractContextManager[object]]
    ) -> str | None:
        """Returns what to tell the user if the step failed."""
        worker = self._free.get()
        try:
            with timing(job):
                return worker.submit(_execute, job).result()
        except (BrokenExecutor, RuntimeError):
            return (
                "A worker was stopped, by Ctrl-C or for lack of memory. "
                "Run the same command to go on."
            )
        finally:
            self._free.put(worker)

    @classmethod
    def stop(cls) -> None:
        """Quicker than to leave them to loky, which ends them as the interpreter exits."""
        for worker in cls._running._all if cls._running else []:
            worker.shutdown(wait=False, kill_workers=True)
        gc.freeze()  # the interpreter would otherwise look at every object once more as it exits
