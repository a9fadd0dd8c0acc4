"""The recommended model's scores in sentences. One that does not apply is empty."""

import math

from treeport.evaluate.scoring.usefulness import TOP
from treeport.evaluate.summary.metrics import Metrics
from treeport.models.fitted.ranges import COVERAGE
from treeport.report.sentences.counts import class_title, known_rows, n_known
from treeport.report.sentences.regression import guess_title
from treeport.scores.score import Score
from treeport.wording import (
    joined,
    metric_range,
    metric_text,
    metric_title,
    metric_value,
    number,
    percent,
    plural,
)

_VISIBLE_GROWTH = 1.01


def main_scores(metrics: Metrics) -> list[str]:
    """The two test scores that a short summary gives."""
    if metrics.classes:
        return ["accuracy", "auc"]
    return [metrics.scoring.loss, metrics.scoring.skill]


def _with_article(metric: str, score: Score) -> str:
    title = metric_title(metric)
    article = "an" if title.startswith(("a", "A", "R", "M")) else "a"
    value = metric_text(metric, score) if score.has_interval else metric_value(metric, score.value)
    return f"{article} {title} of {value}"


def _test_scores(metrics: Metrics, name: str, classes: list[str]) -> str:
    test, baseline = metrics.models[name].test, metrics.baseline
    on_rows = f"On {plural(metrics.rows.test, 'test row')} that it never saw, {name}"
    if not classes:
        shown = main_scores(metrics)
        scores = joined([_with_article(metric, test[metric]) for metric in shown])
        guessed = _with_article(shown[0], Score(baseline.test[shown[0]].value))
        return (
            f"{on_rows} has {scores}. Always predicting {guess_title(metrics.scoring)} "
            f"has {guessed}."
        )
    sentence = (
        f"{on_rows} has an accuracy of {metric_value('accuracy', test['accuracy'].value)} "
        f"(95% interval {metric_range('accuracy', test['accuracy'])})"
    )
    other = "auc" if metrics.metric == "accuracy" else metrics.metric
    if test[other].is_defined:
        sentence += f" and {_with_article(other, test[other])}"
        if n_known(metrics) < metrics.rows.test:
            sentence += f" on the {known_rows(metrics)}"
    majority = class_title(metrics, classes, baseline.guess)
    guessed = metric_value("accuracy", baseline.test["accuracy"].value)
    return f"{sentence}. Always predicting {majority} has an accuracy of {guessed}."


def _cross_validated(metrics: Metrics, name: str) -> str:
    metric, model = metrics.metric, metrics.models[name]
    if not (cv := model.cv[metric]).is_defined:
        return ""
    return (
        f"Cross-validation on the training rows puts the {metric_title(metric)} of "
        f"{name} at {metric_text(metric, cv)}."
    )


def _comparison(metrics: Metrics) -> str:
    pairs, leader = metrics.comparisons, metrics.leader
    opening = f"In cross-validated {metric_title(metrics.metric)}"
    if not pairs:
        return ""
    if not any(pair.better for pair in pairs):
        return f"{opening} there is no clear difference between {joined(list(metrics.models))}."
    beaten, close = list[str](), list[str]()
    for pair in pairs:
        if leader in pair.models:
            rival = next(name for name in pair.models if name != leader)
            (beaten if pair.better == leader else close).append(rival)
    parts = [f"{leader} is clearly better than {joined(beaten)}"] if beaten else []
    if close:
        parts.append(f"there is no clear difference between {leader} and {joined(close, 'or')}")
    return f"{opening}, {', and '.join(parts)}."


def _important_columns(metrics: Metrics, name: str) -> str:
    important = metrics.models[name].important
    if not important:
        return f"No single column is clearly important to {name} on these test rows."
    if len(important) == 1:
        return f"{important[0]} is the only column that is clearly important to {name}."
    return (
        f"{important[0]} matters most to {name}. Also clearly important: "
        f"{joined(important[1:], most=5)}."
    )


def _gains(metrics: Metrics, name: str, classes: list[str]) -> str:
    model = metrics.models[name]
    if metrics.positive is None or model.top_tenth is None or math.isnan(model.top_tenth):
        return ""
    label = class_title(metrics, classes, metrics.positive)
    return (
        f"The top {percent(TOP)} of the test rows, as {name} ranks them, holds "
        f"{percent(model.top_tenth)} of those that are {label}. The cut-off for that top "
        f"{percent(TOP)} is {number(model.top_tenth_threshold or 0, 3)}."
    )


def value_of_acting(metrics: Metrics, classes: list[str]) -> str:
    if not (always := metrics.baseline.value_of_always):
        return ""
    value = metric_text("value", metrics.models[metrics.recommended].test["value"])
    opening = f"Acting on {metrics.recommended} is worth {value} for each test row, against"
    if metrics.positive is None:
        best = max(always, key=lambda label: always[label].value)
        label = class_title(metrics, classes, best)
        return f"{opening} {metric_text('value', always[best])} for always predicting {label}."
    [negative] = set(always) - {metrics.positive}
    everyone, no_one = (metric_text("value", always[key]) for key in (metrics.positive, negative))
    return f"{opening} {everyone} for flagging everyone and {no_one} for flagging no one."


def range_coverage(metrics: Metrics) -> str:
    name = metrics.recommended
    if not (ranges := metrics.models[name].range):
        return ""
    sentence = (
        f"The {percent(COVERAGE)} ranges of {name} are typically {number(ranges.width)} "
        f"wide, and hold {percent(ranges.coverage.value)} of the test rows."
    )
    if ranges.growth and ranges.growth >= _VISIBLE_GROWTH:
        sentence += (
            " They widen with the distance from the last training date, and are "
            f"{percent(ranges.growth - 1)} wider by the last test row."
        )
    if metrics.split.time:
        sentence += " They come from past errors, and cannot allow for a change unlike any before."
    return sentence


def with_and_without_suspects(metrics: Metrics) -> str:
    name, metric = metrics.recommended, metrics.metric
    names, model = list(metrics.suspects), metrics.models[name]
    if not model.without_suspects:
        return ""
    return (
        f"Check that {joined(names, most=6)} can be known before the outcome. The test "
        f"{metric_title(metric)} of {name} is {metric_text(metric, model.test[metric])} "
        f"with {'it' if len(names) == 1 else 'them'}, and "
        f"{metric_text(metric, model.without_suspects[metric])} without."
    )


def findings(metrics: Metrics, classes: list[str]) -> list[str]:
    name = metrics.recommended
    sentences = [
        _test_scores(metrics, name, classes),
        _gains(metrics, name, classes),
        _cross_validated(metrics, name),
        _comparison(metrics),
        _important_columns(metrics, name),
    ]
    return list(filter(None, sentences))
