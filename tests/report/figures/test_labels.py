import numpy as np
import pytest

from treeport.explain.explanation import Explanation, Swarm
from treeport.report.figures.column_figures import beeswarm
from treeport.report.figures.style import FigureNames, text_width, told_apart
from treeport.table.columns.column import Column


def test_the_shap_picture_names_ordinary_categories_in_full():
    levels = ("Bank transfer (automatic)", "Credit card (automatic)", "Electronic check", "Mailed")
    swarm = Swarm(Column("payment", "category", levels), np.arange(4.0), np.arange(4.0))
    figure = beeswarm(FigureNames("tree", "y", {}), Explanation([], "r2", 0, 0, 4, "", [swarm], []))
    assert tuple(text.get_text() for text in figure.axes[0].texts) == levels


@pytest.mark.parametrize("gap", [" ", "_"])
def test_names_that_differ_only_in_the_middle_can_be_told_apart(gap):
    names = [
        f"Customer pays by {way} on the first of the month" for way in ("card", "bank", "post")
    ]
    short = told_apart([name.replace(" ", gap) for name in names], 100)
    assert [way in name for way, name in zip(("card", "bank", "post"), short, strict=True)] == [
        True
    ] * 3
    assert max(map(text_width, short)) <= 100


def test_names_that_still_look_alike_are_numbered():
    names = [
        f"{first}{'x' * 60}{second}{'x' * 60}"
        for first in ("y" * 30 + "a", "y" * 30 + "b")
        for second in "ab"
    ]
    assert len(set(told_apart(names, 60))) == 4
