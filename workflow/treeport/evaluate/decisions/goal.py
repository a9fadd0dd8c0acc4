"""The config's `decision`, checked against the target."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from treeport.config import Config
from treeport.dataset.profile import Profile
from treeport.errors import InputError, listed, suggestion
from treeport.scores.metrics import metrics_for
from treeport.scores.scoring import Scoring
from treeport.table.text.names import find_label
from treeport.trees.compiled import Array

# Whether a row is positive, and whether it is flagged.
_OUTCOMES = {
    "true_positive": (True, True),
    "false_positive": (False, True),
    "false_negative": (True, False),
    "true_negative": (False, False),
}


class DecisionGoal(NamedTuple):
    positive: int | None  # of two classes
    threshold: float | None = None
    capacity: float | None = None
    maximize: str | None = None
    values: Array | None = None  # actual class x predicted class

    @property
    def needs_predictions(self) -> bool:
        return self.capacity is not None or self.maximize is not None

    def metrics(self, n_classes: int, scoring: Scoring) -> list[str]:
        return metrics_for(n_classes, scoring) + ([] if self.values is None else ["value"])


def _by_outcome(given: dict[str, float], positive: int | None) -> Array:
    if positive is None:
        raise InputError(
            "With more than two classes, `decision.values` is a table by actual and then "
            "predicted class, such as {a: {a: 10, b: -2}, b: {b: 5}}."
        )
    table = np.zeros((2, 2))
    for key, value in given.items():
        if key not in _OUTCOMES:
            hint = suggestion(key, _OUTCOMES)
            raise InputError(f"`decision.values.{key}` is not a known key. {hint}")
        actual, predicted = (positive if is_true else 1 - positive for is_true in _OUTCOMES[key])
        table[actual, predicted] = value
    return table


def _by_class(given: dict[str, dict[str, float]], labels: tuple[str, ...]) -> Array:
    table = np.zeros((len(labels), len(labels)))
    for actual, row in given.items():
        for predicted, value in row.items():
            cell = tuple(find_label(key, labels, "decision.values") for key in (actual, predicted))
            table[cell] = value
    return table


def _values(given: dict[str, Any], profile: Profile) -> Array:
    labels, are_rows = profile.outcome.levels, [isinstance(row, dict) for row in given.values()]
    if any(are_rows) and not all(are_rows):
        raise InputError("`decision.values` mixes numbers with rows of a table. Use one form.")
    table = _by_class(given, labels) if all(are_rows) else _by_outcome(given, profile.positive)
    if not np.isfinite(table).all():
        raise InputError("`decision.values` cannot be infinite. Use a large number.")
    is_always_best = (table == table.max(axis=1, keepdims=True)).all(axis=0)
    if is_always_best.any():
        raise InputError(
            f"By `decision.values`, nothing beats predicting {labels[is_always_best.argmax()]!r} "
            "for every row. Give each mistake its cost, as a negative number."
        )
    if len(labels) == 2 and table[0, 0] < table[0, 1]:
        raise InputError(
            "By `decision.values`, a wrong prediction is worth more than a right one. "
            "Write gains as positive numbers, and costs as negative ones."
        )
    return table


def goal_of(config: Config, profile: Profile) -> DecisionGoal:
    given, outcome = msgspec.to_builtins(config.decision) or {}, profile.outcome
    if len(given) > 1:
        raise InputError(f"`decision` has {listed(list(given))}. Keep one of them.")
    if given and not outcome.levels:
        raise InputError(
            f"`decision` is for classes, and {outcome.name!r} is taken as numbers. "
            "Remove it, or set `task: classification`."
        )
    if "values" in given:
        return DecisionGoal(profile.positive, values=_values(given["values"], profile))
    if given and profile.positive is None:
        raise InputError(
            f"`decision.{next(iter(given))}` is for two classes, and {outcome.name!r} has "
            f"{len(outcome.levels)}. Use a table of `decision.values`."
        )
    return DecisionGoal(profile.positive, **given)
