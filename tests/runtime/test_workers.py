import os
import signal
import sys

import psutil
import pytest

from running import run, set_up
from tables import customers
from treeport.runtime import workers


@pytest.mark.skipif(not workers._CAN_FORK, reason="each worker is a family of its own")
def test_forks_work_apart_report_their_death_and_end_with_the_family():
    family = workers.Family(4)
    try:
        pipes = [family.first, family.fork(), family.fork()]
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


def test_snakemakes_own_process_imports_no_large_library(tmp_path):
    code = (
        "import atexit, sys; from treeport.cli.main import main\n"
        "large = {'pandas', 'scipy', 'numba', 'matplotlib'}\n"
        "atexit.register(lambda: print('imported:', sorted(large & set(sys.modules))))\n"
        "main(['run', '-j1', 'results/data/profile.csv'])"
    )
    assert "imported: []" in run(set_up(tmp_path, customers()), sys.executable, "-c", code)
