"""Processes that run the steps of a local run.

Importing scikit-learn, numba and matplotlib takes longer than most steps do. So a run starts one
worker for each core and keeps it, and Snakemake's jobs only hand their steps over.
"""

import gc
import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

import loky

from treeport.cores import usable_cores
from treeport.pipeline import progress
from treeport.pipeline.steps import step_module

if TYPE_CHECKING:
    from treeport.pipeline.job import Job

_FIRST_NEWS, _NEWS_EVERY = 5, 15  # seconds
_MOST_WORKERS = 8
# No step multiplies large matrices, and idle BLAS threads spin.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# loky would take a worker's growth, from compiling or a large table, for a leak and restart it.
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"


def _follow(parent: int) -> None:
    """End with the run, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # at once, even inside a kernel
    threading.Thread(target=watch, daemon=True).start()
    spare_the_collector()


def spare_the_collector() -> None:
    """The libraries make a million objects that live for good; collecting among them is wasted."""
    gc.set_threshold(200_000, 20, 100)


def _import_steps() -> None:
    step_module("data")


def _compile_and_import() -> None:
    from treeport.pipeline.steps.kernels import compile_kernels

    compile_kernels()
    step_module("assessment")


def _new_worker() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        1, initializer=_follow, initargs=(os.getpid(),), env=_ENVIRONMENT
    )


@cache
def first_worker() -> loky.ProcessPoolExecutor:
    """Call this early, and the worker does its imports while Snakemake does its own."""
    worker = _new_worker()
    worker.submit(_import_steps)
    return worker


class Workers:
    _running: "Workers | None" = None

    @classmethod
    def shared(cls, cores: int) -> "Workers":
        """Two modules in one Snakefile use the same workers."""
        cls._running = cls._running or cls(cores)
        return cls._running

    def __init__(self, cores: int) -> None:
        count = min(cores, usable_cores(), _MOST_WORKERS)
        self._all = [first_worker(), *(_new_worker() for _ in range(count - 1))]
        self._free = SimpleQueue[loky.ProcessPoolExecutor]()
        self._all[0].submit(os.chdir, Path.cwd())  # it may have started before Snakemake's -d
        self._free.put(self._all[0])
        for worker in self._all[1:]:  # these get ready while the first reads the table
            worker.submit(_compile_and_import).add_done_callback(
                lambda _, ready=worker: self._free.put(ready)
            )

    def run(self, job: "Job") -> str | None:
        """Returns what to tell the user if the step failed."""
        worker = self._free.get()
        try:
            future, started, wait = worker.submit(job.execute), time.monotonic(), _FIRST_NEWS
            while True:
                try:
                    return future.result(wait)
                except TimeoutError:
                    progress.show(f"{job.title}: {time.monotonic() - started:.0f} s so far")
                    wait = _NEWS_EVERY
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
