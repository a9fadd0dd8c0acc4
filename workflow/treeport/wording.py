"""Numbers, lists and classes as a reader wants them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from treeport.table.names import as_number, find_label, truth_key

_METRIC_TITLES = {"auc": "AUC", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}


def number(value: float | None, digits: int = 4) -> str:
    if value is None or math.isnan(value):
        return "undefined"
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    text = f"{share:.0%}"
    if text == "0%" and share > 0:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 - 1e-12 else text


def plural(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def joined(items: Sequence[str], last: str = "and", most: int | None = None) -> str:
    if most and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} others"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {last} {items[-1]}"


def metric_title(metric: str) -> str:
    return _METRIC_TITLES.get(metric, metric.replace("_", " "))


def metric_value(metric: str, value: float | None) -> str:
    if value is None or metric in ("rmse", "mae"):
        return number(value)
    if 0.9995 <= value < 1 - 1e-12:  # only a perfect score may look perfect
        return f"{min(value, 0.9999):.4f}"
    return f"{round(value, 3) + 0.0:.3f}"


def metric_range(metric: str, score: Mapping[str, Any]) -> str:
    if score["low"] is None or score["high"] is None:
        return "no interval"
    return f"{metric_value(metric, score['low'])} to {metric_value(metric, score['high'])}"


def metric_text(metric: str, score: Mapping[str, Any]) -> str:
    if score["value"] is None:
        return "undefined"
    return f"{metric_value(metric, score['value'])} ({metric_range(metric, score)})"


def settings_text(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {'none' if value is None else value}" for key, value in params.items())


def class_names(classes: Sequence[str], labels: Mapping[Any, Any]) -> list[str]:
    """The classes as pictures and the page name them."""
    names = list(classes)
    for label, name in labels.items():
        names[find_label(label, classes, "labels")] = str(name)
    return names


def spoken(name: str, target: str) -> str:
    """A class as the subject of a title. Alone, 1 or Yes would say nothing."""
    is_bare = as_number(name) is not None or truth_key(name) in ("true", "false")
    return f"{target} = {name}" if is_bare else name


def split_text(split: Mapping[str, Any]) -> str:
    """Which split was used, why, and what a random one would have shown."""
    group, time = split["group"], split["time"]
    if time:
        how = f"The test rows are the latest by {time}"
        how += f", and rows with the same {group} stay together" if group else ""
    elif group:
        how = f"Rows with the same {group} stay together, in the split and in every fold"
    else:
        how = "The test rows were drawn at random"
    if split["at_random"] is None:
        return f"{how}: {split['why']}."
    metric = split["metric"]
    return (
        f"{how}: {split['why']}. A random split would have shown an {metric_title(metric)} of "
        f"about {metric_value(metric, split['at_random'])}."
    )


def suspects_text(metrics: Mapping[str, Any]) -> str:
    """The leading model's score with the suspects and without them."""
    names, metric, leader = list(metrics["suspects"]), metrics["metric"], metrics["leader"]
    if not names:
        return ""
    model, them = metrics["models"][leader], "it" if len(names) == 1 else "them"
    return (
        f"Check that {joined(names, most=6)} can be known before the outcome. The test "
        f"{metric_title(metric)} of {leader} is {metric_text(metric, model['test'][metric])} with "
        f"{them}, and {metric_text(metric, model['without_suspects'][metric])} without."
    )
