"""Shows which modules' work really ran on two threads at once."""

import os
import threading
from itertools import count

from treeport.trees import threads

side_by_side = threads._side_by_side


def watched(report):
    """The first two tasks wait for each other, and then report their module."""

    def run(work, tasks, n_threads):
        meeting, turns = threading.Barrier(2), count()

        def meet_and_work(task):
            if next(turns) < 2:
                meeting.wait(60)
                report(work.__module__.removeprefix("treeport."))
            return work(task)

        return side_by_side(meet_and_work, tasks, n_threads)

    return run


if __name__ == "sitecustomize":
    _LOG = os.open(os.environ["THREADS_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    threads._side_by_side = watched(lambda name: os.write(_LOG, f"{name}\n".encode()))
