"""Shows which modules' work really ran on two threads at once."""

import os
import threading
from itertools import count

from treeport.trees import threads

in_parallel = threads._in_parallel


def watched(report):
    """The first two tasks wait for each other, and then report their module."""

    def run(work, tasks, n_threads):
        meeting, turns = threading.Barrier(2), count()

        def meet_and_work(task):
            if next(turns) < 2:
                meeting.wait(60)
                report(work.__module__.removeprefix("treeport."))
            return work(task)

        return in_parallel(meet_and_work, tasks, n_threads)

    return run


if __name__ == "sitecustomize":
    _LOG = os.open(os.environ["THREADS_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    threads._in_parallel = watched(lambda name: os.write(_LOG, f"{name}\n".encode()))
