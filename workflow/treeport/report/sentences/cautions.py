""" "Before you rely on it": what could change a decision that rests on the recommended model."""

from collections.abc import Iterator

from treeport.dataset.profile import Profile
from treeport.evaluate.summary.metrics import Metrics
from treeport.report.sentences.findings import with_and_without_suspects
from treeport.scores.metrics import METRICS
from treeport.wording import metric_title, metric_value

_ALWAYS = (
    "These figures hold only for new rows that are like the test rows, and only if every column "
    "is known before the outcome."
)


def _suspects(metrics: Metrics) -> Iterator[str]:
    if suspects := metrics.suspects.items():
        reasons = (f"{name} may give the answer away: {reason}." for name, reason in suspects)
        yield " ".join([*reasons, with_and_without_suspects(metrics)]).strip()


def _unusual_test_rows(metrics: Metrics) -> Iterator[str]:
    metric, name = metrics.metric, metrics.recommended
    cv, test = metrics.models[name].cv[metric], metrics.models[name].test[metric]
    if test.value < cv.low or test.value > cv.high:
        easier = METRICS[metric].sign * (test.value - cv.value) > 0
        yield (
            f"These test rows may be {'easier' if easier else 'harder'} than usual: the "
            f"{metric_title(metric)} of {name} is {metric_value(metric, test.value)} on them, and "
            f"{metric_value(metric, cv.value)} in cross-validation."
        )


def cautions(metrics: Metrics, profile: Profile) -> list[str]:
    """The most serious first: doubts about the scores come before weaknesses that they show."""
    return [
        *_suspects(metrics),
        *profile.doubts,
        *metrics.models[metrics.recommended].warnings,
        *_unusual_test_rows(metrics),
        _ALWAYS,
    ]
