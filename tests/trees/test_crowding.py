import os
import threading
import time

import numpy as np
import pytest

from treeport import BoostRegressor
from treeport.trees.boost import crowding, team


def test_sleep_is_time_off_the_core():
    assert crowding.seconds_off_core(lambda: time.sleep(0.02)) > 0.015


@pytest.fixture
def pause_after(monkeypatch):
    """Notes an attempt, and returns how long the threads are then given up for."""
    now, machine = [100.0], crowding.Crowding()
    monkeypatch.setattr(crowding.time, "perf_counter", lambda: now[0])

    def attempt(seconds, lost):
        now[0] = ended = now[0] + seconds
        machine.note(seconds, lost)
        while machine.is_crowded:
            now[0] += 0.0001
        return now[0] - ended

    assert attempt(10, lost=10) == 0  # the kernel is being compiled
    return attempt


def test_a_small_share_of_lost_time_keeps_the_threads(pause_after):
    assert pause_after(1, lost=0.1) == 0


def test_threads_are_given_up_after_a_large_loss_and_tried_again_later(pause_after):
    assert pause_after(0.1, lost=0.05) == pytest.approx(3, rel=0.01)


def test_a_brief_loss_gives_a_long_pause_only_if_it_repeats_at_once(pause_after):
    brief, long = pytest.approx(0.015, rel=0.01), pytest.approx(0.3, rel=0.01)
    assert pause_after(0.01, lost=0.005) == brief
    assert pause_after(0.01, lost=0.005) == long
    assert pause_after(0.1, lost=0) == 0
    assert pause_after(0.01, lost=0.005) == brief


@pytest.mark.skipif(os.name == "nt", reason="a waiting thread does not sleep on Windows")
@pytest.mark.parametrize("divides_rows", [False, True])
def test_sleeping_until_a_slower_thread_is_done_is_not_lost_time(monkeypatch, divides_rows):
    noted, first = [], threading.current_thread()

    def with_a_late_helper(work):
        is_first = threading.current_thread() is first
        time.sleep(0 if is_first else 0.1)
        work()
        return 0.0 if is_first else -np.inf  # only the thread that waits is judged

    monkeypatch.setattr(team, "seconds_off_core", with_a_late_helper)
    monkeypatch.setattr(team, "_COST_PER_THREAD", 100)
    monkeypatch.setattr(team, "_MANY_ROWS", 0 if divides_rows else 1000)
    monkeypatch.setattr(team, "usable_cores", lambda: 2)
    monkeypatch.setattr(team, "CROWDING", crowding.Crowding())
    monkeypatch.setattr(team.CROWDING, "note", lambda *given: noted.append(given))
    X = np.random.default_rng(0).normal(size=(900, 7))
    BoostRegressor(20, n_jobs=2).fit(X, X[:, 0])
    assert len(noted) > 1
    assert any(lost < 0 for _, lost in noted)
    assert all(-lost < 1.2 * seconds for seconds, lost in noted)  # no sleep counts twice
