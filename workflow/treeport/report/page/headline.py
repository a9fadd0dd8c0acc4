"""The few large numbers and the bars that stand beside the answer."""

from functools import partial
from typing import NamedTuple

from treeport.evaluate.summary.metrics import Metrics
from treeport.limits import FEWEST_ROWS
from treeport.report.charts import Bar, bars
from treeport.report.sentences.counts import class_title, flag_counts
from treeport.report.sentences.regression import lead_of, ranks_rows
from treeport.report.sentences.rivals import RIVAL_LABELS
from treeport.wording import number, percent

_CAPTIONS = {
    "mae": "Average error on the test rows. Shorter is better.",
    "pinball": "Pinball loss on the test rows. Shorter is better.",
    "gini": "How well each ranks the test rows, from 0 for guessing to 1 (Gini coefficient)",
    "accuracy": "Right answers on the test rows",
    "auc": "How often each puts two test rows of different classes in the right order (AUC)",
}


class Headline(NamedTuple):
    numbers: list[tuple[str, str]]  # each with its meaning
    caption: str
    bars: list[Bar]  # each model's test score, and those of the baselines


def headline(metrics: Metrics, classes: list[str]) -> Headline:
    model = metrics.models[metrics.recommended]
    test = {metric: score.value for metric, score in model.test.items()}
    if not classes:
        metric, numbers = "mae", lead_of(metrics).numbers
        if metrics.scoring.loss == "pinball":
            metric = "pinball"
        elif ranks_rows(model):
            metric = "gini"
    elif not (counts := flag_counts(metrics, model)):
        metric = "accuracy"
        numbers = [
            (percent(test["accuracy"]), "of the rows are right"),
            (percent(test["balanced_accuracy"]), "of the average class is found"),
        ]
    else:
        positive = class_title(metrics, classes, metrics.positive)
        # Accuracy says little where a class is rare, so it is shown only if it was asked for.
        metric = "accuracy" if metrics.metric == "accuracy" else "auc"
        numbers = []
        if counts.positive >= FEWEST_ROWS:
            numbers.append((percent(test["sensitivity"]), f"of {positive} caught"))
        if counts.flagged >= FEWEST_ROWS:
            numbers.append((percent(test["precision"]), "of its flags are right"))
        numbers.append((percent(test["accuracy"]), "of all rows are right"))
    scores = [(name, other.test[metric].value) for name, other in metrics.models.items()]
    for name, rival in metrics.baseline.rivals.items():
        scores.append((RIVAL_LABELS[name], rival.test[metric].value))
    scores.append(("Guessing", metrics.baseline.test[metric].value))
    marked, caption = list(metrics.models).index(metrics.recommended), _CAPTIONS[metric]
    if classes:
        return Headline(numbers, caption, bars(scores, percent, marked, span=[1]))
    return Headline(numbers, caption, bars(scores, partial(number, digits=3), marked))
