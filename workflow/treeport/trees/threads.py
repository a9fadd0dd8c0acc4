"""Runs kernels in parallel. They release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar, cast

Task = TypeVar("Task")
Result = TypeVar("Result")
Items = TypeVar("Items", bound=Sequence[object])

# Roughly the number of inner-loop steps that it takes to repay starting a thread.
STEPS_PER_THREAD = 100_000


def useful_threads(threads: int, steps: float) -> int:
    return max(1, min(threads, int(steps // STEPS_PER_THREAD)))


def in_order(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    """The results in the order of the tasks, of which only a few are held at a time."""
    if threads <= 1 or len(tasks) <= 1:
        return map(work, tasks)
    return _in_parallel(work, tasks, threads)


def _in_parallel(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        if len(tasks) <= threads:  # this thread would only wait, and is quicker than a new one
            waiting.extend(pool.submit(work, task) for task in tasks[1:])
            yield work(tasks[0])
            tasks = []
        for task in tasks:
            waiting.append(pool.submit(work, task))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def slices(length: int, parts: int) -> list[slice]:
    """Divide a range into at most `parts` nearly equal, non-empty pieces."""
    parts = max(1, min(parts, length))
    edges = [length * part // parts for part in range(parts + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def part_of(items: Items, part: int, parts: int) -> Items:
    """One job's share of the items, among `parts` jobs. It may be empty."""
    return cast(Items, items[len(items) * part // parts : len(items) * (part + 1) // parts])


def over_slices(work: Callable[[slice], object], length: int, threads: int, most: int) -> None:
    """Call `work` on pieces of at most `most` items, so that Ctrl-C is heard between them."""
    if threads == 1 and length <= most:
        work(slice(0, length))
        return
    rounds = -(-length // (threads * most))
    deque(in_order(work, slices(length, rounds * threads), threads), maxlen=0)
