"""A model's test scores as counts of rows that add up. Weighted rows count by weight."""

from typing import NamedTuple

from treeport.evaluate.summary.metrics import Metrics, ModelMetrics
from treeport.table.text.labels import spoken
from treeport.wording import plural


class FlagCounts(NamedTuple):
    positive: int
    caught: int
    false_alarms: int

    @property
    def flagged(self) -> int:
        return self.caught + self.false_alarms

    @property
    def missed(self) -> int:
        return self.positive - self.caught


def class_title(metrics: Metrics, classes: list[str], label: object) -> str:
    """A class of the table, in quotes, by the user's name for it."""
    return f'"{spoken(classes[metrics.classes.index(str(label))], metrics.target)}"'


def n_known(metrics: Metrics) -> int:
    """The test rows of classes that training has. Only the accuracy counts the others too."""
    return metrics.rows.test - (metrics.split.test.of_new_classes if metrics.split.test else 0)


def known_rows(metrics: Metrics) -> str:
    rows = plural(n_known(metrics), "test row")
    return rows if n_known(metrics) == metrics.rows.test else f"{rows} of the known classes"


def flag_counts(metrics: Metrics, model: ModelMetrics) -> FlagCounts | None:
    """None unless there are two classes, and test rows of both."""
    if metrics.positive is None:
        return None
    right, n_rows = metrics.baseline.test["accuracy"].value, n_known(metrics)
    if metrics.split.test:
        right /= 1 - metrics.split.test.new_class_proportion
    n_positive = round(
        n_rows * (right if metrics.baseline.guess == metrics.positive else 1 - right)
    )
    if not 0 < n_positive < n_rows:
        return None
    caught = round(n_positive * model.test["sensitivity"].value)
    false_alarms = round((n_rows - n_positive) * (1 - model.test["specificity"].value))
    return FlagCounts(n_positive, caught, false_alarms)


def n_wrong(metrics: Metrics, model: ModelMetrics) -> int:
    return round(metrics.rows.test * (1 - model.test["accuracy"].value))
