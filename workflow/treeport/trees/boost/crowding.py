"""Notices when other work keeps a booster's threads off their cores.

The threads wait for each other at every split, so one that is not running stops them all. A single
thread is then faster, and gives the same trees.
"""

import time
from collections.abc import Callable

_MOST_LOST = 0.2  # of the time
_BRIEF = 0.015  # seconds; OpenMP's idle threads hold their cores for less, after a library's call
_PATIENCE = 30  # one thread works for this many times the attempt, so that the next costs little


def seconds_off_core(work: Callable[[], object]) -> float:
    """Does the work, and says for how much of that time this thread was not running."""
    started = time.perf_counter() - time.thread_time()
    work()
    return time.perf_counter() - time.thread_time() - started


class Crowding:
    def __init__(self) -> None:
        self._until, self._is_loaded = 0.0, False

    @property
    def is_crowded(self) -> bool:
        return time.perf_counter() < self._until

    def note(self, seconds: float, lost: float) -> None:
        """Of `seconds` of work on several threads, one of them `lost` so many."""
        was_loaded, self._is_loaded = self._is_loaded, True  # the first call loads the kernel
        if was_loaded and lost > _MOST_LOST * seconds:
            now = time.perf_counter()
            is_lasting = lost > _BRIEF or now - seconds < self._until + _BRIEF
            self._until = now + (_PATIENCE * seconds if is_lasting else _BRIEF)


CROWDING = Crowding()  # shared, since a search fits many boosters that are each too short to learn
