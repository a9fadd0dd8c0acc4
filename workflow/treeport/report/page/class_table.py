"""Each class's test rows, how many of them are found, and what the others are taken for."""

import math
from typing import NamedTuple

import numpy as np

from treeport.limits import FEWEST_ROWS


class ClassRow(NamedTuple):
    name: str
    rows: int
    recall: float  # this and the next are NaN where they would rest on too few rows
    precision: float
    taken_for: str  # the commonest wrong answer, if there is any
    times: int
    predicted: int


def class_table(confusion: list[list[int]], classes: list[str]) -> list[ClassRow]:
    """Every class, the largest first."""
    counts = np.array(confusion)
    wrong, rows = counts - np.diag(counts.diagonal()), []
    for label, name in enumerate(classes):
        right, actual, predicted = counts[label, label], counts[label].sum(), counts[:, label].sum()
        rows.append(
            ClassRow(
                name,
                int(actual),
                recall=right / actual if actual >= FEWEST_ROWS else math.nan,
                precision=right / predicted if predicted >= FEWEST_ROWS else math.nan,
                taken_for=classes[wrong[label].argmax()] if wrong[label].any() else "",
                times=int(wrong[label].max()),
                predicted=int(predicted),
            )
        )
    return sorted(rows, key=lambda row: -row.rows)
