import numpy as np
import pytest

from tables import QUICK_TREES, customers, metrics_of
from treeport.report.answer import answer
from treeport.report.terminal import terminal_summary
from treeport.scores.score import Score

STUMP = {"stump": QUICK_TREES["stump"]}


@pytest.fixture
def found(tmp_path):
    return metrics_of(tmp_path, customers(), models=STUMP)


@pytest.mark.parametrize(("low", "is_doubted"), [(0.49, True), (np.nan, True), (0.51, False)])
def test_a_model_beats_guessing_only_if_its_whole_interval_does(found, low, is_doubted):
    metrics, _ = found
    metrics.models["stump"].test["auc"] = Score(0.7, low, 0.9)
    first = answer(metrics, metrics.classes).lines[0]
    assert ("no better than guessing" in first) == is_doubted
    assert ("Use stump" in first) != is_doubted


@pytest.mark.parametrize("positive", [0, 1])
def test_the_counts_are_those_of_the_confusion_matrix(tmp_path, positive):
    frame = customers()
    label = sorted(frame["churn"].unique())[positive]
    metrics, _ = metrics_of(tmp_path, frame, models=QUICK_TREES, positive=str(label))
    said = answer(metrics, metrics.classes)
    counts = np.array(metrics.models[said.model].confusion)
    actual = counts[positive].sum()
    caught, alarms = (
        100 * counts[positive, positive] / actual,
        100 * counts[1 - positive, positive] / actual,
    )
    assert f"it catches {caught:.0f}, and raises {alarms:.0f} false alarms" in said.quality
    at_random = 100 * counts[:, positive].sum() / counts.sum()
    assert f"at random would catch {at_random:.0f}." in said.against_guessing


def test_guessing_is_named_by_the_users_label(found):
    metrics, _ = found
    metrics.classes, metrics.positive, metrics.baseline.guess = ["0", "1"], "1", "0"
    assert 'Always predicting "Stayed"' in answer(metrics, ["Stayed", "Left"]).against_guessing
    assert 'Always predicting "churn = 0"' in answer(metrics, ["0", "1"]).against_guessing


def test_the_terminal_opens_with_the_answer_and_its_gravest_doubt(found):
    metrics, profile = found
    metrics.suspects = {"refund": "it predicts the target alone"}
    lines = terminal_summary(metrics, profile, metrics.classes).splitlines()
    assert lines[:4] == [*answer(metrics, metrics.classes).lines, ""]
    assert lines[2].endswith("only if refund can be known before the outcome.")
