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


@pytest.mark.skipif(not workers._CAN_FORK, reason="each worker is a family of its own")
def test_early_workers_give_way_to_forks_that_have_the_later_libraries(tmp_path):
    code = (
        "import os; from treeport.runtime import workers\n"
        "workers.usable_cores = lambda: 3\n"
        "team = workers.Workers(3, None)\n"
        "early = [team._free.get() for _ in range(3)]\n"
        "asked = '\"matplotlib\" in sys.modules'\n"
        "print(sorted(workers._call(one, eval, asked) for one in early))\n"
        "for one in early: team._free.put(one)\n"
        "later = [team._take_free() for _ in range(3)]\n"
        "print([workers._call(one, eval, asked) for one in later])\n"
        "print(sum(workers._call(one, str, 1) == '1' for one in early))"
    )
    printed = run(tmp_path, sys.executable, "-c", code).splitlines()
    assert printed[-3:] == ["[False, False, True]", "[True, True, True]", "1"]
