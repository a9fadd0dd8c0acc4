"""Processes that run the steps of a local run.

Importing scikit-learn, numba and matplotlib takes longer than most steps do. So a run starts one
worker for each core and keeps it, and Snakemake's jobs only hand their steps over.
"""

import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from importlib import import_module

from treeport.runner.job import Job, execute

_FIRST_NEWS, _NEWS_EVERY = 5, 15  # seconds
_MOST_WORKERS = 8


def _follow(parent: int) -> None:
    """End with the run, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # at once, even inside a kernel
    threading.Thread(target=watch, daemon=True).start()
    # The libraries make a million objects that live for good; collecting among them is wasted.
    gc.set_threshold(200_000, 20, 100)


def _warm_up() -> None:
    import_module("treeport.steps.kernels").compile_kernels()
    import_module("treeport.steps.models")


class Workers:
    def __init__(self, cores: int) -> None:
        import loky

        count = min(cores, loky.cpu_count(), _MOST_WORKERS)
        self._free = threading.Semaphore(count)
        # No step multiplies large matrices, and idle BLAS threads spin.
        environment = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        self._pool = loky.ProcessPoolExecutor(
            count, initializer=_follow, initargs=(os.getpid(),), env=environment
        )
        for _ in range(count - 1):  # the remaining one reads the table meanwhile
            self._pool.submit(_warm_up)

    def run(self, job: Job) -> str | None:
        """Returns what to tell the user if the step failed."""
        with self._free:
            try:
                future, started = self._pool.submit(execute, job), time.monotonic()
                wait = _FIRST_NEWS
                while True:
                    try:
                        return future.result(wait)
                    except TimeoutError:
                        print(
                            f"  {job.title}: {time.monotonic() - started:.0f} s so far",
                            file=sys.stderr,
                        )
                        wait = _NEWS_EVERY
            except (BrokenExecutor, RuntimeError):
                return (
                    "A worker was stopped, by Ctrl-C or for lack of memory. Run the same "
                    "command to go on."
                )

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)
