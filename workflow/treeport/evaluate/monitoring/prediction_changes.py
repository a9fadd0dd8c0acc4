"""How many of the predictions for some rows change when one model replaces another."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from treeport.trees.compiled import Array

_MOST_MOVES = 20


class Move(Struct):
    """The rows whose predicted class was `old`, and is `new`."""

    old: str
    new: str
    rows: int


class PredictionChanges(Struct):
    """Rows are counted, whatever their weights."""

    changed: int
    improved: int  # now right, or nearer to the actual number
    worsened: int
    # How far the number moves, or the probability that moves most, over all the rows.
    median_shift: float
    largest_shift: float
    moves: list[Move]  # the commonest, if classes are predicted


def _moves(old: Array, new: Array, classes: Sequence[str]) -> list[Move]:
    pairs, counts = np.unique((old * len(classes) + new)[old != new], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_MOVES]
    return [
        Move(classes[pair // len(classes)], classes[pair % len(classes)], int(count))
        for pair, count in zip(pairs[commonest], counts[commonest], strict=True)
    ]


def prediction_changes(
    target: Array, old: Array, new: Array, output_changes: Array, classes: Sequence[str]
) -> PredictionChanges:
    """`old` and `new` are the answers, and `output_changes` has rows x outputs."""
    before, after = (
        answers != target if classes else np.abs(answers - target) for answers in (old, new)
    )
    shifts = np.abs(output_changes).max(axis=1)
    return PredictionChanges(
        changed=int(np.count_nonzero(old != new)),
        improved=int(np.count_nonzero(after < before)),
        worsened=int(np.count_nonzero(after > before)),
        median_shift=float(np.median(shifts)),
        largest_shift=float(shifts.max()),
        moves=_moves(old, new, classes) if classes else [],
    )
