import os

from treeport.runtime import workers


def test_a_worker_that_grows_is_not_taken_for_a_leak():
    worker = workers._new_worker()
    try:
        first = worker.submit(os.getpid).result()
        grow = "import sys, time; sys.held = b'x' * 400_000_000; time.sleep(1.1)"
        worker.submit(exec, grow).result()
        assert worker.submit(os.getpid).result() == first
    finally:
        worker.shutdown(kill_workers=True)
