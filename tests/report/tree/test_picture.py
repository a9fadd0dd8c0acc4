import base64
import io
import re
import warnings
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from tables import TREES, builder_for, customers, finished, fitted
from treeport.explain.tree_reader import TreeReader
from treeport.export.dot import as_dot
from treeport.report.figures.style import SHARPNESS
from treeport.report.tree.layout import MOST_LEAVES, boxes_of, dot_nodes, lay_out
from treeport.report.tree.picture import as_figure, as_svg


def picture_of(model):
    return lay_out(boxes_of(TreeReader(model), list(model.target.levels)), "title")


def assert_tidy(picture):
    """No two boxes overlap, and every line of text, as drawn, lies within its box."""
    for a, b in combinations(picture.boxes, 2):
        assert (
            a.x + a.width <= b.x
            or b.x + b.width <= a.x
            or abs(a.y - b.y) >= (a.height + b.height) / 2
        )
    figure = as_figure(picture)
    with warnings.catch_warnings(action="error"):  # a missing glyph warns
        FigureCanvasAgg(figure).draw()
    owners = [box for box in picture.boxes for _ in box.lines]
    for text, box in zip(figure.axes[0].texts[1:], owners, strict=True):
        assert text.get_window_extent().x1 / SHARPNESS <= box.x + box.width


@pytest.mark.parametrize("name", TREES)
def test_nothing_overlaps(tmp_path, name):
    picture = picture_of(fitted(tmp_path, customers(600), **TREES[name])[0])
    assert 20 < sum(box.shown.is_end for box in picture.boxes) <= MOST_LEAVES
    assert_tidy(picture)


def test_other_scripts_long_names_and_many_branches(tmp_path):
    levels = [f"{'清晰 모호 ぼやけ ' * (i % 9)}{i}" for i in range(50)]
    frame = pd.DataFrame({"纹理": levels * 6, "好瓜": ["是", "否"] * 150})
    picture = picture_of(fitted(tmp_path, frame, "好瓜", kind="id3")[0])
    assert "18 small branches not drawn" in picture.boxes[0].lines
    packed = re.search(r"base64,(.*?)\)", as_svg(picture))[1]
    assert set("纹理清晰모호ぼやけ") <= set(
        map(chr, TTFont(io.BytesIO(base64.b64decode(packed))).getBestCmap())
    )
    assert_tidy(picture)


def test_a_very_deep_tree_shows_its_top(tmp_path):
    frame = pd.DataFrame({"x": np.arange(3000), "y": np.arange(3000) % 2})
    model = fitted(tmp_path, frame, "y", split={"time": "x", "test_size": 0.01})[0]
    picture = picture_of(model)
    assert [box.lines[-1] for box in picture.boxes if box.shown.hidden_leaves] == [
        "2,962 leaves further on"
    ]
    assert_tidy(picture)


def rare_outcome():
    """Of each group's 100 rows, 0, 2 and 10 are frauds."""
    y = [row < count for count in (0, 2, 10) for row in range(100)]
    return pd.DataFrame({"x": np.repeat(list("abc"), 100), "y": np.where(y, "fraud", "fine")})


def leaf_boxes(tmp_path, frame, **settings):
    frame.to_csv(tmp_path / "test.csv", index=False)
    builder = builder_for(tmp_path, frame, target="y", test=str(tmp_path / "test.csv"), **settings)
    boxes = picture_of(finished(builder)[0]).boxes
    return sorted((box for box in boxes if box.shown.is_end), key=lambda box: box.shown.condition)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_rare_outcome_shows_its_risk_in_real_counts(tmp_path, class_weight):
    boxes = leaf_boxes(tmp_path, rare_outcome(), params={"class_weight": class_weight})
    assert [box.notes[0] for box in boxes] == [
        "fraud: 0% · 0 of 100 rows",
        "fraud: 2.0% · 2 of 100 rows",
        "fraud: 10% · 10 of 100 rows",
    ]
    assert boxes[2].notes[1] == ("predicts fraud" if class_weight else "predicts fine")
    lightness = [np.mean(to_rgb(box.shown.fill)) for box in boxes]
    assert lightness[0] > lightness[1] > lightness[2] + 0.2


def test_a_weighted_figure_is_called_weighted(tmp_path):
    frame = rare_outcome().assign(w=lambda rows: np.where(rows["y"] == "fraud", 9, 1))
    assert leaf_boxes(tmp_path, frame, weight="w")[2].notes[0] == "fraud: 50% (weighted) · 100 rows"
    uncalibrated = fitted(tmp_path, rare_outcome(), "y", params={"class_weight": "balanced"})[0]
    assert all("(weighted)" in box.notes[0] for box in picture_of(uncalibrated).boxes)


def test_markup_stays_text_in_every_format(tmp_path):
    values = ["$5-$10", "O'Neil", "<b>x</b>", "=1+1"]
    frame = pd.DataFrame({'R&D "size"': values * 9, "y": ["<=50K", ">50K"] * 18})
    model = fitted(tmp_path, frame, "y", kind="id3")[0]
    picture, nodes = picture_of(model), dot_nodes(TreeReader(model), list(model.target.levels))
    expected = {f'R&D "size" is {value}' for value in values}
    assert expected <= {element.text for element in ElementTree.fromstring(as_svg(picture)).iter()}
    drawn = as_figure(picture).axes[0].texts
    assert expected <= {text.get_text() for text in drawn if not text.get_parse_math()}
    assert r'"R&amp;D \"size\" is <b>x</b>\n>50K: 0%' in as_dot(nodes, "title")
