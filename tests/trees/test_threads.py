import threading

import numpy as np
import pytest

from treeport.trees.encode import encode
from treeport.trees.threads import in_order, over_slices


def test_results_keep_their_order_when_a_later_task_ends_first():
    third_began = threading.Event()

    def work(task):
        if task == 2:
            third_began.set()
        return task if task or third_began.wait(30) else None

    assert list(in_order(work, range(9), 2)) == list(range(9))


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_slices_cover_each_item_once_and_none_is_too_long(threads):
    parts = []
    over_slices(lambda part: parts.append(range(103)[part]), 103, threads, 10)
    assert sorted(item for part in parts for item in part) == list(range(103))
    assert max(map(len, parts)) <= 10


def test_threads_change_no_rank(threaded):
    X = np.random.default_rng(0).normal(size=(50_000, 4)).round(2)
    one, two = (encode(X, np.zeros(4, int), X[:, 0], 0, threads) for threads in (1, 2))
    assert threaded == {"trees.encode"}
    assert np.array_equal(one.extents, two.extents)
    assert list(one.extents["n_bytes"]) == [2] * 4
    assert np.array_equal(one.ranks[:, : 2 * len(X)], two.ranks[:, : 2 * len(X)])
