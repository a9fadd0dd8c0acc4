import numpy as np
import pandas as pd
import pytest

from tables import QUICK_TREES, customers, metrics_of, readings
from treeport.report.sentences.answer import answer
from treeport.report.sentences.terminal import terminal_summary

STUMP = {"stump": QUICK_TREES["stump"]}


@pytest.fixture
def found(tmp_path):
    return metrics_of(tmp_path, customers(), models=STUMP)


@pytest.mark.parametrize("positive", [0, 1])
def test_the_counts_are_those_of_the_confusion_matrix(tmp_path, positive):
    frame = customers()
    label = sorted(frame["churn"].unique())[positive]
    metrics, _ = metrics_of(tmp_path, frame, models=QUICK_TREES, positive=str(label))
    said = answer(metrics, metrics.classes)
    counts = np.array(metrics.models[said.model].confusion)
    (caught, missed), (alarms, _) = counts[::-1, ::-1] if positive else counts
    assert said.quality == (
        f'Of the {counts.sum()} test rows, {caught + missed} are "{label}". The model catches '
        f"{caught} of them and misses {missed}, with {alarms} false alarms."
    )
    at_random = (caught + alarms) * (caught + missed) / counts.sum()
    assert said.against_guessing.startswith(
        f"It flags {caught + alarms} rows in all; as many at random would catch {at_random:.0f}."
    )


def test_it_says_why_a_model_that_is_less_often_right_beats_guessing(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    frame = pd.DataFrame({"x": x, "y": np.where(x + rng.normal(size=2000) > 2, "yes", "no")})
    metrics, _ = metrics_of(tmp_path, frame, "y", models=STUMP, decision={"threshold": 0.1})
    assert metrics.models["stump"].test["accuracy"].value < metrics.baseline.test["accuracy"].value
    assert "but catches none" in answer(metrics, metrics.classes).against_guessing


def test_a_test_period_has_its_dates(tmp_path):
    metrics, _ = metrics_of(tmp_path, readings(), "y", models=STUMP, split={"time": "when"})
    first, last = readings()["when"].iloc[[450, -1]].dt.date
    assert f"the latest by when ({first} to {last})." in answer(metrics, []).tested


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
