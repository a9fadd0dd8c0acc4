"""What the results come to, in plain sentences."""

from collections.abc import Mapping
from typing import Any

from treeport.wording import (
    joined,
    metric_range,
    metric_text,
    metric_title,
    metric_value,
    plural,
    split_text,
    suspects_text,
)

Data = Mapping[str, Any]


def _lead(metrics: Data, classes: list[str]) -> str:
    name, metric = metrics["leader"], metrics["metric"]
    model, baseline = metrics["models"][name], metrics["baseline"]
    on_rows = f"On {plural(metrics['rows']['test'], 'test row')} that it never saw, {name}"
    if not classes:
        test = model["test"]
        return (
            f"{on_rows} has an RMSE of {metric_text('rmse', test['rmse'])} and an R² of "
            f"{metric_text('r2', test['r2'])}. Always guessing the mean has an RMSE of "
            f"{metric_value('rmse', baseline['test']['rmse']['value'])}."
        )
    accuracy, majority = (
        model["test"]["accuracy"],
        classes[metrics["classes"].index(baseline["guess"])],
    )
    sentence = (
        f"{on_rows} has an accuracy of {metric_value('accuracy', accuracy['value'])} "
        f"(95% interval {metric_range('accuracy', accuracy)})"
    )
    other = "auc" if metric == "accuracy" else metric
    if model["test"][other]["value"] is not None:
        sentence += (
            f" and {'an' if other == 'auc' else 'a'} {metric_title(other)} of "
            f"{metric_text(other, model['test'][other])}"
        )
    guess = metric_value("accuracy", baseline["test"]["accuracy"]["value"])
    return f"{sentence}. Always guessing {majority} has an accuracy of {guess}."


def _against_chance(metrics: Data) -> str:
    test = metrics["models"][metrics["leader"]]["test"]
    low, chance = (test["auc"]["low"], 0.5) if "auc" in test else (test["r2"]["low"], 0.0)
    return (
        ""
        if low is not None and low > chance
        else "These test rows do not show that it beats guessing."
    )


def _cross_validated(metrics: Data) -> str:
    metric, name = metrics["metric"], metrics["leader"]
    cv, test = (metrics["models"][name][side][metric] for side in ("cv", "test"))
    if cv["value"] is None:
        return ""
    sentence = (
        f"Cross-validation on the training rows puts its {metric_title(metric)} at "
        f"{metric_text(metric, cv)}"
    )
    if None in (cv["low"], test["value"]) or cv["low"] <= test["value"] <= cv["high"]:
        return f"{sentence}."
    easier = (test["value"] > cv["value"]) != (metric in ("rmse", "mae"))
    return f"{sentence}, so these test rows may be {'easier' if easier else 'harder'} than usual."


def _comparison(metrics: Data) -> str:
    pairs, leader, title = (
        metrics["comparisons"],
        metrics["leader"],
        metric_title(metrics["metric"]),
    )
    if not pairs:
        return ""
    if not any(pair["better"] for pair in pairs):
        return (
            f"In cross-validated {title} there is no clear difference between "
            f"{joined(list(metrics['models']))}."
        )
    rivals = {
        next(name for name in pair["models"] if name != leader): pair["better"] == leader
        for pair in pairs
        if leader in pair["models"]
    }
    beaten, level = ([name for name in rivals if rivals[name] == won] for won in (True, False))
    parts = [f"{leader} is clearly better than {joined(beaten)}"] if beaten else []
    parts += (
        [f"there is no clear difference between {leader} and {joined(level, 'or')}"]
        if level
        else []
    )
    return f"In cross-validated {title}, {', and '.join(parts)}."


def _columns(metrics: Data) -> str:
    name = metrics["leader"]
    important = metrics["models"][name]["important"]
    if not important:
        return f"No single column is clearly important to {name} on these test rows."
    if len(important) == 1:
        return f"{important[0]} is the only column that is clearly important to {name}."
    return (
        f"{important[0]} matters most to {name}. Also clearly important: "
        f"{joined(important[1:], most=5)}."
    )


def findings(metrics: Data, classes: list[str]) -> list[str]:
    sentences = [
        suspects_text(metrics),
        f"{_lead(metrics, classes)} {_against_chance(metrics)}".strip(),
        split_text(metrics["split"]),
        _cross_validated(metrics),
        _comparison(metrics),
        _columns(metrics),
    ]
    return [sentence for sentence in sentences if sentence]
