"""Numbers, lists and scores as a reader wants them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from treeport.scores.score import Score
from treeport.scores.scoring import IN_THE_TARGETS_UNITS, PROPORTION_BELOW

_METRIC_TITLES = {
    "auc": "AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "brier": "Brier score",
    "poisson_deviance": "Poisson deviance",
    "tweedie_deviance": "Tweedie deviance",
    "pinball": "pinball loss",
    "gini": "Gini coefficient",
    PROPORTION_BELOW: "proportion at or below",
}
_LOSSES = ("log_loss", "brier")


def number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "undefined"
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def digits_to_tell_apart(lowest: float, highest: float) -> int:
    """Enough that numbers far from zero still differ."""
    if lowest == highest:
        return 4
    return min(int(math.log10(max(max(-lowest, highest) / (highest - lowest), 1))) + 4, 15)


def percent(proportion: float, decimals: int = 0) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if math.isnan(proportion):
        return "undefined"
    shown, step = round(100 * proportion, decimals), 10.0**-decimals
    if shown == 0 and proportion > 0:
        return f"<{step:.{decimals}f}%"
    if shown == 100 and proportion < 1 - 1e-12:
        return f">{100 - step:.{decimals}f}%"
    return f"{proportion:.{decimals}%}"


def plural(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def joined(items: Sequence[str], last: str = "and", most: int | None = None) -> str:
    if most and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} others"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {last} {items[-1]}"


def sentence_case(text: str) -> str:
    """Unlike `capitalize`, this leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def metric_title(metric: str) -> str:
    return _METRIC_TITLES.get(metric, metric.replace("_", " "))


def metric_value(metric: str, value: float) -> str:
    if math.isnan(value) or metric in IN_THE_TARGETS_UNITS:
        return number(value)
    # Only a perfect score may look perfect.
    if metric in _LOSSES and 1e-12 < abs(value) < 0.0005:
        return number(value, 1)
    if metric not in _LOSSES and 0.9995 <= value < 1 - 1e-12:
        return f"{min(value, 0.9999):.4f}"
    return f"{round(value, 3) + 0.0:.3f}"


def metric_range(metric: str, score: Score) -> str:
    if not score.has_interval:
        return "no interval"
    return f"{metric_value(metric, score.low)} to {metric_value(metric, score.high)}"


def metric_text(metric: str, score: Score) -> str:
    if not score.is_defined:
        return "undefined"
    return f"{metric_value(metric, score.value)} ({metric_range(metric, score)})"


def settings_text(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {'none' if value is None else value}" for key, value in params.items())
