import numpy as np
import pandas as pd
import pytest

from tables import QUICK_TREES, customers, metrics_of
from treeport.report.sentences.advice import advise
from treeport.scores.score import Score

FOREST = {"kind": "forest", "params": {"n_estimators": 30, "min_samples_leaf": 3}}
SETTINGS = {
    "models": {"stump": QUICK_TREES["stump"], "forest": FOREST},
    "cv": {"folds": 4, "repeats": 1},
}


@pytest.fixture
def metrics(tmp_path):
    return metrics_of(tmp_path, customers(600), **SETTINGS)[0]


@pytest.mark.parametrize(("low", "is_useful"), [(0.49, False), (np.nan, False), (0.51, True)])
def test_the_whole_test_interval_must_beat_guessing(metrics, low, is_useful):
    metrics.models["forest"].test["auc"] = Score(0.7, low, 0.9)
    title = "Use forest" if is_useful else "forest may be no better than guessing"
    assert advise(metrics)[:2] == (is_useful, title)


def test_later_rows_are_judged_against_the_mean_that_was_known(tmp_path):
    frame = customers(400).assign(day=range(400), y=lambda rows: rows["day"] + 0.5)
    frame["y"] += np.random.default_rng(0).normal(size=400) * 20
    metrics = metrics_of(tmp_path, frame, "y", split={"time": "joined"}, **SETTINGS)[0]
    metrics.models[metrics.recommended].test["r2"] = Score(-0.2, -0.5, 0.1)
    metrics.baseline.test["r2"] = Score(-9.0)
    metrics.models[metrics.recommended].beats_guessing = True
    assert advise(metrics).is_useful


def test_noise_is_called_noise(tmp_path):
    frame = customers(400).assign(churn=np.random.default_rng(5).random(400) < 0.5)
    said = advise(metrics_of(tmp_path, frame, **SETTINGS)[0])
    assert said.title == "No model beats guessing"
    assert said.why.endswith("This report is about stump, the simplest.")


def test_what_the_tree_gives_up_in_a_regression(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 3))
    frame = pd.DataFrame(x, columns=list("abc")).assign(y=x.sum(axis=1))
    metrics = metrics_of(tmp_path, frame, "y", **SETTINGS)[0]
    tree, forest = (f"{model.test['mae'].value:.3g}" for model in metrics.models.values())
    assert advise(metrics).trade_off == (
        f"The most readable model, stump (one tree with 2 rules), is off by {tree} on average, "
        f"against {forest} for forest."
    )


def test_what_the_tree_gives_up_is_counted_at_the_same_number_of_flags(metrics):
    place = metrics.classes.index(metrics.positive)
    stump, forest = (np.array(model.confusion) for model in metrics.models.values())
    # The stump ranks two blocks of rows. Within a block, rows are taken as if at random.
    flagged, caught = (
        [0, stump[:, place].sum(), stump.sum()],
        [0, stump[place, place], stump[place].sum()],
    )
    expected = round(np.interp(forest[:, place].sum(), flagged, caught))
    assert advise(metrics).trade_off.endswith(
        f"would catch {expected} against forest's {forest[place, place]}, "
        "if it flagged as many rows as forest does."
    )


def test_a_tree_that_was_lucky_on_the_test_rows_is_set_against_the_folds(metrics):
    metrics.models["stump"].caught_flagging_as["forest"] = 1.0
    tree, forest = (f"{model.cv['log_loss'].value:.3f}" for model in metrics.models.values())
    assert advise(metrics).trade_off.endswith(f"its log loss is {tree} against {forest}.")


def test_a_scorecard_is_counted_in_lines_and_set_beside_the_tree(tmp_path):
    x = np.random.default_rng(0).integers(0, 3, (300, 2))
    frame = pd.DataFrame(x, columns=list("ab")).assign(y=np.array(list("pqr"))[x[:, 0]])
    settings = SETTINGS | {"models": SETTINGS["models"] | {"card": {"kind": "scorecard"}}}
    metrics = metrics_of(tmp_path, frame, "y", clean={"keep": ["a"]}, **settings)[0]
    wrong = np.sum(counts := metrics.models["stump"].confusion) - np.trace(counts)
    tree = f"The most readable model, stump (one tree with 2 rules), is wrong for {wrong} test rows"

    assert wrong > 1
    metrics.recommended = metrics.leader = "card"
    assert advise(metrics).why.startswith(
        "It is a scorecard of 4 lines"
    )  # the base, and a's values
    assert advise(metrics).trade_off == f"{tree}, against 0 for card."

    metrics.recommended = metrics.leader = "forest"
    said = advise(metrics).trade_off
    assert said.startswith("With 4 lines that can be worked by hand, card is wrong for 0 test rows")
    assert said.endswith(f" {tree}, against 0 for forest.")

    metrics.recommended = "stump"
    assert advise(metrics).trade_off == f"{tree}, against 0 for forest."
