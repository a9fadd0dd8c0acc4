"""A spinning barrier, at which the threads of one booster wait for each other.

They wait for each split, often microseconds apart. That is too often to go through Python.
"""

import time

from treeport.trees.compiled import Array, compiled_as, subroutine
from treeport.trees.numba_internals import (
    SHORTEST_SLEEP_SECONDS,
    atomic_load,
    atomic_store,
    shortest_sleep,
)

# A thread's status. STEP counts its barriers, and SLEEPS its sleeps at them.
STEP, PEAK_G, PEAK_H, SUM_G, SUM_H, SLEEPS = range(6)
ABORTED = 2**62  # the step of a thread that nobody should wait for
_SPINS = 200_000  # about 0.1 ms


@compiled_as(atomic_store)
def _publish(status: Array, at: int, value: int) -> None:
    """A thread that observes this value also sees all that was written before it."""
    status[at] = value


@compiled_as(atomic_load)
def _observe(status: Array, at: int) -> int:
    return status[at]


@compiled_as(shortest_sleep)
def _let_others_run() -> None:
    """It sleeps, since a thread that yields on a busy machine loses a whole time slice."""
    time.sleep(0)


@subroutine
def wait(status: Array, thread: int, n_threads: int) -> None:
    step = status[thread, STEP] + 1
    _publish(status[thread], STEP, step)
    for other in range(n_threads):
        spins = 0
        while _observe(status[other], STEP) < step:
            spins += 1
            if spins > _SPINS:  # the other may be waiting for this very core
                _let_others_run()
                status[thread, SLEEPS] += 1


def take_seconds_asleep(status: Array, thread: int) -> float:
    """How long the thread chose to sleep since the last call. Waking late does not count."""
    sleeps, status[thread, SLEEPS] = int(status[thread, SLEEPS]), 0
    return sleeps * SHORTEST_SLEEP_SECONDS
