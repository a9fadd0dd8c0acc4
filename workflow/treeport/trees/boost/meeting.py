"""Where the threads of one booster wait for each other.

They meet twice for each split, often microseconds apart. That is too often to go through Python.
"""

import time

from treeport.trees.boost.workspace import Own, Shared
from treeport.trees.compiled import Array, compiled_as, subroutine
from treeport.trees.numba_internals import atomic_load, atomic_store, thread_yield

STEP, PEAK_G, PEAK_H, SUM_G, SUM_H = range(5)  # a thread's notes
GONE = 2**62  # the step of a thread that nobody should wait for
_SPINS = 2000


@compiled_as(atomic_store)
def _publish(notes: Array, at: int, value: int) -> None:
    """A thread that observes this value also sees all that was written before it."""
    notes[at] = value


@compiled_as(atomic_load)
def _observe(notes: Array, at: int) -> int:
    return notes[at]


@compiled_as(thread_yield)
def _let_others_run() -> None:
    time.sleep(0)


@subroutine
def meet(shared: Shared, own: Own) -> None:
    step = shared.notes[own.thread, STEP] + 1
    _publish(shared.notes[own.thread], STEP, step)
    for other in range(own.n_threads):
        spins = 0
        while _observe(shared.notes[other], STEP) < step:
            spins += 1
            if spins > _SPINS:  # the other may be waiting for this very core
                _let_others_run()
