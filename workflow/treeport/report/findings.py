"""What the results come to, in plain sentences."""

import math

from treeport.evaluate.summary import Metrics
from treeport.evaluate.usefulness import TOP
from treeport.models.ranges import COVERAGE
from treeport.scores.metrics import METRICS
from treeport.table.labels import spoken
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


def _lead(metrics: Metrics, classes: list[str]) -> str:
    test, baseline = metrics.models[metrics.leader].test, metrics.baseline
    on_rows = f"On {plural(metrics.rows.test, 'test row')} that it never saw, {metrics.leader}"
    if not classes:
        return (
            f"{on_rows} has an RMSE of {metric_text('rmse', test['rmse'])} and an R² of "
            f"{metric_text('r2', test['r2'])}. Always predicting the mean has an RMSE of "
            f"{metric_value('rmse', baseline.test['rmse'].value)}."
        )
    sentence = (
        f"{on_rows} has an accuracy of {metric_value('accuracy', test['accuracy'].value)} "
        f"(95% interval {metric_range('accuracy', test['accuracy'])})"
    )
    other = "auc" if metrics.metric == "accuracy" else metrics.metric
    if test[other].is_defined:
        article = "an" if other in ("auc", "average_precision") else "a"
        sentence += f" and {article} {metric_title(other)} of {metric_text(other, test[other])}"
    majority = classes[metrics.classes.index(str(baseline.guess))]
    guessed = metric_value("accuracy", baseline.test["accuracy"].value)
    return f'{sentence}. Always predicting "{majority}" has an accuracy of {guessed}.'


def _against_chance(metrics: Metrics) -> str:
    test = metrics.models[metrics.leader].test
    beats_it = test["auc"].low > 0.5 if metrics.classes else test["r2"].low > 0
    return "" if beats_it else "These test rows do not show that it beats guessing."


def _cross_validated(metrics: Metrics) -> str:
    metric, model = metrics.metric, metrics.models[metrics.leader]
    cv, test = model.cv[metric], model.test[metric]
    if not cv.is_defined:
        return ""
    sentence = (
        f"Cross-validation on the training rows puts the {metric_title(metric)} of "
        f"{metrics.leader} at {metric_text(metric, cv)}"
    )
    if not (test.value < cv.low or test.value > cv.high):
        return f"{sentence}."
    easier = METRICS[metric].sign * (test.value - cv.value) > 0
    return f"{sentence}, so these test rows may be {'easier' if easier else 'harder'} than usual."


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


def _columns(metrics: Metrics) -> str:
    name = metrics.leader
    important = metrics.models[name].important
    if not important:
        return f"No single column is clearly important to {name} on these test rows."
    if len(important) == 1:
        return f"{important[0]} is the only column that is clearly important to {name}."
    return (
        f"{important[0]} matters most to {name}. Also clearly important: "
        f"{joined(important[1:], most=5)}."
    )


def _gains(metrics: Metrics, classes: list[str]) -> str:
    model = metrics.models[metrics.leader]
    if metrics.positive is None or model.top_tenth is None or math.isnan(model.top_tenth):
        return ""
    label = spoken(classes[metrics.classes.index(metrics.positive)], metrics.target)
    return (
        f"The top {percent(TOP)} of the test rows, as {metrics.leader} ranks them, holds "
        f'{percent(model.top_tenth)} of those that are "{label}". It flags a row at a cut-off of '
        f"{number(model.threshold or 0, 3)}."
    )


def value_of_acting(metrics: Metrics) -> str:
    if not (always := metrics.baseline.value_of_always):
        return ""
    value = metric_text("value", metrics.models[metrics.leader].test["value"])
    opening = f"Acting on {metrics.leader} is worth {value} for each test row, against"
    if metrics.positive is None:
        best = max(always, key=lambda label: always[label].value)
        return f'{opening} {metric_text("value", always[best])} for always predicting "{best}".'
    [negative] = set(always) - {metrics.positive}
    everyone, no_one = (metric_text("value", always[one]) for one in (metrics.positive, negative))
    return f"{opening} {everyone} for flagging everyone and {no_one} for flagging no one."


def range_held(metrics: Metrics) -> str:
    if not (found := metrics.models[metrics.leader].range):
        return ""
    sentence = (
        f"The {percent(COVERAGE)} ranges of {metrics.leader} are typically {number(found.width)} "
        f"wide, and hold {percent(found.coverage.value)} of the test rows."
    )
    if metrics.split.time:
        sentence += " They come from past errors, and cannot allow for changes still to come."
    return sentence


def with_and_without_suspects(metrics: Metrics) -> str:
    names, metric, model = list(metrics.suspects), metrics.metric, metrics.models[metrics.leader]
    if not model.without_suspects:
        return ""
    return (
        f"Check that {joined(names, most=6)} can be known before the outcome. The test "
        f"{metric_title(metric)} of {metrics.leader} is {metric_text(metric, model.test[metric])} "
        f"with {'it' if len(names) == 1 else 'them'}, and "
        f"{metric_text(metric, model.without_suspects[metric])} without."
    )


def findings(metrics: Metrics, classes: list[str]) -> list[str]:
    sentences = [
        with_and_without_suspects(metrics),
        f"{_lead(metrics, classes)} {_against_chance(metrics)}".strip(),
        value_of_acting(metrics),
        _gains(metrics, classes),
        range_held(metrics),
        metrics.split.description,
        _cross_validated(metrics),
        _comparison(metrics),
        _columns(metrics),
    ]
    return [sentence for sentence in sentences if sentence]
