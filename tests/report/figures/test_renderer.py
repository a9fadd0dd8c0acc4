import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from treeport.report.figures.renderer import Canvas
from treeport.report.figures.style import new_figure


def drawn(canvas_class, text, **look):
    figure = new_figure(200, 200)
    figure.text(0.5, 0.5, text, color="#0072b2", **look)
    canvas = canvas_class(figure)
    canvas.draw()
    return 255.0 - np.asarray(canvas.buffer_rgba())[..., :3]


def centre(ink):
    cover = ink.sum(axis=2)
    return (np.indices(cover.shape) * cover).sum(axis=(1, 2)) / cover.sum()


@pytest.mark.parametrize("text", ["Type of jug", "-", "年龄 ≤ 3", "שלום", "two\nlines", " $5 "])
@pytest.mark.parametrize(
    "look",
    [
        {},
        {"ha": "right", "va": "top", "size": 10, "alpha": 0.5},
        {"rotation": 90},
        {"rotation": 30},
    ],
)
def test_text_has_the_ink_and_place_that_matplotlib_gives_it(text, look):
    ours, theirs = (drawn(canvas, text, **look) for canvas in (Canvas, FigureCanvasAgg))
    assert ours.sum(axis=(0, 1)) == pytest.approx(theirs.sum(axis=(0, 1)), rel=0.04)
    assert centre(ours) == pytest.approx(centre(theirs), abs=0.7)
    assert np.array_equal(drawn(Canvas, text, **look), ours)
