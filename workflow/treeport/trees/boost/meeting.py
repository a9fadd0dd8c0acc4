"""Where the threads of one booster wait for each other.

They meet twice for each split, often microseconds apart. That is too often to go through Python.
"""

from treeport.trees.boost.primitives import let_others_run, observe, publish
from treeport.trees.boost.workspace import Own, Shared
from treeport.trees.compiled import subroutine

STEP, PEAK_G, PEAK_H, SUM_G, SUM_H = range(5)  # a thread's notes
GONE = 2**62  # the step of a thread that nobody should wait for
_SPINS = 2000


@subroutine
def meet(shared: Shared, own: Own) -> None:
    step = shared.notes[own.thread, STEP] + 1
    publish(shared.notes[own.thread], STEP, step)
    for other in range(own.n_threads):
        spins = 0
        while observe(shared.notes[other], STEP) < step:
            spins += 1
            if spins > _SPINS:  # the other may be waiting for this very core
                let_others_run()
