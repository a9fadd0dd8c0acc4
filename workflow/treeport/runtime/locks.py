"""Keeps two runs out of one results folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from treeport.errors import InputError
from treeport.runtime.ledger import private_folder


class ResultsLock:
    """The system frees it when its process is killed, which Snakemake's own lock is not."""

    def __init__(self, results: Path, name: str = "lock") -> None:
        self._results = results
        self._lock = FileLock(private_folder(results) / name, thread_local=False)

    @property
    def is_held(self) -> bool:
        return self._lock.is_locked

    def take(self) -> None:
        private_folder(self._results).mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self._results}. Wait for it, or set another `results`."
            ) from None

    @contextmanager
    def held(self) -> Iterator[None]:
        self.take()
        try:
            yield
        finally:
            self._lock.release()
