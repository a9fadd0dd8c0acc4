"""Shows which modules' work really ran on two threads at once."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from treeport.trees import threads


def watched_pool(report):
    """A pool whose first two tasks wait for each other, and then report their module."""

    class Pool(ThreadPoolExecutor):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.meeting, self.n_tasks = threading.Barrier(2), 0

        def submit(self, work, task):
            def meet_and_work(task):
                self.meeting.wait(60)
                report(work.__module__.removeprefix("treeport."))
                return work(task)

            self.n_tasks += 1
            return super().submit(meet_and_work if self.n_tasks <= 2 else work, task)

    return Pool


if __name__ == "sitecustomize":
    _LOG = os.open(os.environ["THREADS_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    threads.ThreadPoolExecutor = watched_pool(lambda name: os.write(_LOG, f"{name}\n".encode()))
