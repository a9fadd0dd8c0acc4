import os
import signal

import psutil
import pytest

from treeport.runtime import workers


@pytest.mark.skipif(not workers._CAN_FORK, reason="each worker is a family of its own")
def test_forks_work_apart_report_their_death_and_end_with_the_family():
    family = workers.Family(4)
    try:
        pipes = family.grow(3)
        pids = [workers._call(pipe, eval, "os.getpid()") for pipe in pipes]
        first, *forks = map(psutil.Process, pids)
        assert set(first.children()) == set(forks) and len(forks) == 2
        os.kill(pids[1], signal.SIGKILL)
        assert "A worker was stopped" in workers._call(pipes[1], str, 1)
        assert workers._call(pipes[0], str, 1) == "1"
        pipes[2].send((eval, "time.sleep(600)"))
    finally:
        family.let_end()
    with pytest.raises((EOFError, ConnectionError)):
        pipes[2].recv()
