import time

import pytest

from treeport.trees.boost import crowding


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
