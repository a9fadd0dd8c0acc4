import time

from treeport.trees.boost import crowding


def test_sleep_is_time_off_the_core():
    assert crowding.seconds_off_core(lambda: time.sleep(0.02)) > 0.015


def test_threads_are_given_up_after_a_large_loss_and_tried_again_later(monkeypatch):
    now, machine = [100.0], crowding.Crowding()
    monkeypatch.setattr(crowding.time, "perf_counter", lambda: now[0])
    machine.note(seconds=1, lost=0.1)
    machine.note(seconds=0.002, lost=0.001)
    assert not machine.is_crowded
    machine.note(seconds=0.1, lost=0.05)
    assert machine.is_crowded
    now[0] += 10
    assert not machine.is_crowded
