"""Divides a booster's work among threads, and runs them."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from treeport.cores import usable_cores
from treeport.trees.boost.barrier import ABORTED, STEP, take_seconds_asleep
from treeport.trees.boost.bins import Binned
from treeport.trees.boost.crowding import CROWDING, seconds_off_core
from treeport.trees.boost.gradients import PINBALL
from treeport.trees.boost.grower import GrownTrees, grow_rounds
from treeport.trees.boost.workspace import (
    NODE_STATE,
    SPLIT,
    GrowerParams,
    Problem,
    SharedState,
    ThreadState,
    allocate,
    new_searchers,
)

# Work is counted in bins, as the time that one takes at each split.
_COLUMN_COST, _ROWS_AS_A_BIN, _COST_PER_THREAD = 30, 25, 1000
# For each bin that a thread searches. Dividing the rows then costs less, even on cores that are
# slow to hand each other their counts.
_MANY_ROWS = 30


class _Member(NamedTuple):
    problem: Problem
    shared: SharedState
    local: ThreadState


class Team:
    """The threads of one booster. Any number of them gives the same trees."""

    def __init__(self, binned: Binned, problem: Problem, params: GrowerParams, most: int) -> None:
        self._binned, self._params = binned, params
        n_rows, n_columns = binned.by_row.shape
        searching, counting = (
            int(binned.starts[-1]) + n_columns * _COLUMN_COST,
            n_rows // _ROWS_AS_A_BIN,
        )
        threads = min(most, (searching + n_columns * counting) // _COST_PER_THREAD)
        threads = min(threads, usable_cores()) if threads > 1 else 1
        allocated = partial(allocate, binned, len(problem.scores), params.max_leaves)
        # A leaf's quantile needs all its rows in one thread.
        if n_rows * threads > _MANY_ROWS * searching and params.gradient != PINBALL:
            shared, states = allocated(new_searchers(threads, _COLUMN_COST))
            self._members = [_Member(problem, shared, local) for local in states]
        else:
            self._members = []
            for searchers in new_searchers(min(threads, n_columns), _COLUMN_COST + counting):
                shared, [local] = allocated([searchers])
                own = problem._replace(scores=problem.scores.copy()) if self._members else problem
                self._members.append(_Member(own, shared, local))
        self._helpers = ThreadPoolExecutor(len(self._members))  # none starts until it has work
        self._rounds_together = 1  # few at first, to notice a busy machine soon

    def grow(self, first_round: int, most_rounds: int) -> GrownTrees:
        """Grows at least one round."""
        is_together = len(self._members) > 1 and not CROWDING.is_crowded
        n_rounds = min(most_rounds, self._rounds_together) if is_together else most_rounds
        self._rounds_together = max(self._rounds_together, 3 * n_rounds) if is_together else 1
        sizes = np.empty(n_rounds * len(self._members[0].problem.scores), np.int64)
        room = len(sizes) * 2 * self._params.max_leaves
        grown = GrownTrees(np.empty(room, NODE_STATE), np.empty(room, SPLIT), sizes)
        (self._grow_together if is_together else self._grow_alone)(first_round, grown)
        return grown

    def _grow_alone(self, first_round: int, grown: GrownTrees) -> None:
        problem, shared, local = self._members[0]
        searchers = local.searchers._replace(n_threads=1)
        local = local._replace(n_threads=1, stop=len(problem.target), searchers=searchers)
        shared = shared._replace(counted=shared.counted[:1])
        grow_rounds(self._binned, problem, self._params, shared, local, first_round, grown)

    def _set_steps(self, step: int) -> None:
        for _, shared, local in self._members:
            shared.status[:, STEP] = local.searchers.status[:, STEP] = step

    def _grow_together(self, first_round: int, grown: GrownTrees) -> None:
        def work(member: _Member) -> float:
            problem, shared, local = member
            inputs = self._binned, problem, self._params, shared, local
            lost = seconds_off_core(lambda: grow_rounds(*inputs, first_round, grown))
            # Sleeping until a thread with more work is done says nothing of the machine.
            lost -= take_seconds_asleep(shared.status, local.thread)
            return lost - take_seconds_asleep(local.searchers.status, local.searchers.thread)

        first, *others = self._members
        for other in others:  # the first may have gone on alone
            other.local.scales[:] = first.local.scales
            if other.problem is not first.problem:
                other.problem.scores[:] = first.problem.scores
        self._set_steps(0)
        started = time.perf_counter()
        try:
            helping = [self._helpers.submit(work, other) for other in others]
            lost = work(first)
        except BaseException:
            self._set_steps(ABORTED)
            raise
        lost = max(lost, *(helper.result() for helper in helping))
        CROWDING.note(time.perf_counter() - started, lost)
