import gzip
import re
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

from running import QUICK, hooked, run, set_up
from tables import customers
from treeport import progress
from treeport.config import complete
from treeport.pipeline.steps import training
from treeport.pipeline.steps.job import Job
from treeport.runtime.meter import Meter
from treeport.runtime.time_left import Running, Work, seconds_left
from treeport.table.read import TableFile
from treeport.table.rows import raw_table

pytestmark = pytest.mark.slow


def heard(work):
    proportions = []
    with progress.listening(proportions.append):
        work()
    return proportions


def test_portions_nest_and_never_go_back():
    def work():
        with progress.portion(0.0, 0.5):
            for _ in progress.counted("ab", 2):
                assert list(progress.counted("xy", 2)) == ["x", "y"]
                list(progress.counted("xy", 2))
        with progress.portion(0.0, 0.0):
            list(progress.counted("xy", 2))
        with progress.portion(0.5, 1.0):
            pass

    assert heard(work) == [0.125, 0.25, 0.375, 0.5, 1.0]


def test_other_threads_and_abandoned_loops_say_nothing():
    def work():
        thread = threading.Thread(target=lambda: list(progress.counted("ab", 2)))
        thread.start()
        thread.join()
        work.abandoned = progress.counted("ab", 2)
        next(work.abandoned)

    assert heard(work) == []
    work.abandoned.close()
    assert progress._in_hand.portion is None


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_reading_says_how_much_of_the_file_is_done(tmp_path, monkeypatch, name):
    text = customers(5000).to_csv(index=False).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    monkeypatch.setattr(raw_table, "_CELLS_IN_A_CHUNK", 2000)
    table, sizes = (
        TableFile(tmp_path / name, complete({"data": "-", "target": "-"}).read, []),
        [],
    )
    said = heard(lambda: sizes.extend(len(cells.rows) for cells in table.chunks()))
    assert len(said) > 5
    assert said == pytest.approx(pd.Series(sizes).cumsum()[: len(said)] / 5000, abs=0.05)


def test_the_time_left_follows_a_jobs_own_pace_and_that_of_its_model():
    halfway = Running(Work("forest"), threads=2, elapsed=30, done=0.5)
    assert seconds_left([], [halfway], [], cores=2) == 30
    assert seconds_left([], [halfway], [Work("forest", 4)], cores=2) == 30 + 4 * 60
    fitted = [Running(Work("cart"), 1, 1, done=1), Running(Work("forest"), 1, 10, done=1)]
    silent = Running(Work("cart", 10), threads=1, elapsed=2, done=0)
    assert seconds_left(fitted, [silent], [Work("forest")], cores=1) == 8 + 10
    assert seconds_left(fitted, [silent], [Work("not yet timed", 3)], cores=1) == 8 + 30
    assert seconds_left(fitted, [silent._replace(elapsed=40)], [], cores=4) == 10


def test_the_meter_shows_a_jobs_progress_and_leaves_no_line_behind(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    (news := tmp_path / "news").write_text("0.5")
    job = Job(training.fit, {}, {}, {}, {"model": "m"}, 1, Path("a"), {}, {}, news)
    meter, shown = Meter(lambda: {"a": Work("m"), "b": Work("m", 600)}, cores=1), ""
    with meter.timing(job):
        while "left" not in shown:
            time.sleep(0.05)
            shown += capsys.readouterr().err
    meter.close()
    shown += capsys.readouterr().err
    assert re.search(r"about \d\d:\d\d left: fit m 50%", shown)
    assert "\n" not in shown
    assert shown.rstrip("\r").rpartition("\r")[2].isspace()


def test_commands_show_progress_when_it_is_wanted_and_are_quiet_in_a_pipe(tmp_path):
    folder = set_up(tmp_path / "run", customers(), **QUICK)
    at_once = hooked("progress_at_once", tmp_path / "hook")
    predict = ["predict", "results/models/forest/model.npz", "table.csv", "-o", "out.csv"]
    for command, line in (
        (["run", "--forceall"], r"(?m)^  about \d\d:\d\d left: \w+"),
        (predict, r"Predicting +\d+% .* left"),
    ):
        assert re.search(
            line, run(folder, "treeport", *command, env=at_once | {progress.ALWAYS: "1"})
        )
        quiet = run(folder, "treeport", *command, env=at_once)
        assert not re.search(r"(?m)^  (about|clean|fit|Predicting)", quiet)


@pytest.mark.usefixtures("quick_run")  # so that no kernel is left to compile
def test_a_run_opens_with_its_answer_unless_it_is_verbose(tmp_path):
    folder = set_up(tmp_path, customers(), **QUICK)
    output = run(folder, "treeport", "run", "-j1")
    assert output.lstrip().startswith(next(folder.rglob("summary.txt")).read_text("utf-8"))
    verbose = run(folder, "treeport", "run", "-j1", "--verbose")
    assert "profile" in verbose.splitlines()[0]
    assert "Building DAG" in verbose


def test_an_error_is_not_buried(tmp_path):
    set_up(tmp_path, pd.DataFrame({"x": range(30), "y": [0, 1] * 15}), "z")
    output = run(tmp_path, "treeport", "run", "-j1", fails=True)
    assert output.lstrip().startswith("Error: `target` names the column 'z'")
