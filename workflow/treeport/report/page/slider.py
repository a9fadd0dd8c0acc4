"""The cut-off slider. Each stop's words are written here, and the browser only shows them."""

import math
from typing import NamedTuple

import numpy as np

from treeport.evaluate.scoring.usefulness import CutoffRow
from treeport.report.charts import Axis, Line
from treeport.wording import number, percent

_PROPORTIONS = Axis(0, 1, [0, 0.25, 0.5, 0.75, 1], percent)


class Stop(NamedTuple):
    x: float
    y: float
    sentence: str
    numbers: list[str]  # one for each of the slider's titles


class Slider(NamedTuple):
    gains: Line
    titles: list[str]
    stops: list[Stop]  # from flagging no row to flagging all
    chosen: int  # the model's own cut-off


def _sentence(row: CutoffRow, positive: str) -> str:
    if not row.flagged:
        return f"With no row flagged, every one that is {positive} is missed."
    return (
        f"A cut-off of {number(row.threshold, 6)} flags {percent(row.proportion_flagged)} of the "
        f"test rows, and catches {percent(row.recall)} of those that are {positive}: "
        f"{row.lift:.1f} times as many as a random choice would."
    )


def _stop(row: CutoffRow, positive: str) -> Stop:
    counts = (row.flagged, row.caught, row.false_alarms, row.missed)
    numbers = [f"{abs(count):,.0f}" for count in counts]
    if not math.isnan(row.value):
        numbers.append(number(row.value))
    x, y = map(_PROPORTIONS.position, (row.proportion_flagged, row.recall))
    return Stop(x, y, _sentence(row, positive), numbers)


def slider(cutoffs: list[CutoffRow], classes: dict[int, str]) -> Slider | None:
    """None unless there are two classes, and positive test rows to catch."""
    if not cutoffs or not cutoffs[-1].caught:
        return None
    flagged, caught = np.transpose([(row.proportion_flagged, row.recall) for row in cutoffs])
    [positive] = classes.values()
    stops = [_stop(row, f'"{positive}"') for row in cutoffs]
    return Slider(
        gains=Line(_PROPORTIONS, _PROPORTIONS, flagged, caught),
        titles=["flagged", "caught", "false alarms", "missed", "value"][: len(stops[0].numbers)],
        stops=stops,
        chosen=next(index for index, row in enumerate(cutoffs) if row.chosen),
    )
