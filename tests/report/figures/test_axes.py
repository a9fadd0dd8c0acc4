import numpy as np
import pytest
from matplotlib.axis import Axis

from treeport.report.figures import axes as quick
from treeport.report.figures.panels import Panels, rows_of
from treeport.report.figures.style import save


def with_rows():
    panels = rows_of(["Sex", "Age", "A longer name"])
    panels.axes[0].barh(range(3), [0.31, -0.02, 0.1])
    return panels


def with_slanted_labels():
    panels = Panels()
    quick.place_ticks(panels.axes[0].xaxis, [0, 0.5, 2], ["first", "second", "unseen"], 10, True)
    panels.axes[0].set_xlim(0, 1)
    return panels


def with_vast_numbers():
    panels = Panels()
    panels.axes[0].plot([0, 3e12], np.arange(2))
    return panels


@pytest.mark.parametrize("make", [with_rows, with_slanted_labels, with_vast_numbers])
def test_one_moving_tick_draws_what_matplotlibs_ticks_do(tmp_path, monkeypatch, make):
    for name in ("ours.png", "theirs.png"):
        panels = make()
        panels.label(panels.axes[0], "Title", "Across", "Up")
        save(panels.figure, tmp_path / name)
        monkeypatch.setattr(quick._QuickAxis, "draw", Axis.draw)
    assert (tmp_path / "ours.png").read_bytes() == (tmp_path / "theirs.png").read_bytes()
