import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import TunedThresholdClassifierCV

from databases import sql_predictions
from tables import (
    builder_for,
    config_for,
    customers,
    dataset_of,
    finished,
    metrics_of,
    pool_of,
    predictions,
)
from treeport.errors import InputError
from treeport.evaluate.decisions.cutoffs import choose_decision
from treeport.evaluate.decisions.finishing import fold_answers
from treeport.evaluate.decisions.goal import DecisionGoal, goal_of
from treeport.evaluate.folds.cross_validation import cross_validate
from treeport.evaluate.folds.out_of_fold import OutputTraits
from treeport.evaluate.scoring.fold_scores import score_folds
from treeport.explain.rules import rules_text
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.calibration import Calibration
from treeport.report.sentences.findings import value_of_acting
from treeport.report.tree.layout import boxes_of
from treeport.scores.decision import decide

ENSEMBLE = OutputTraits(False, np.ones(2), None)
VALUES = {"true_positive": 45, "false_positive": -5}
TREE = {"max_depth": 3}


def chosen(p, y, weights=None, **goal):
    pool = pool_of(np.column_stack([1 - p, p]), y, weights)
    decision = choose_decision(DecisionGoal(1, **goal), pool, ENSEMBLE, Calibration([1.0, 1.0]))
    return decision.cutoff, decide(pool.outputs, decision)


def sample(n_rows, seed=0, digits=2):
    rng = np.random.default_rng(seed)
    p = rng.beta(1, 5, n_rows).round(digits)
    return p, (rng.random(n_rows) < p).astype(int)


class Given(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X, X])


@pytest.mark.parametrize("metric", ["f1", "balanced_accuracy"])
def test_the_best_cutoff_flags_the_rows_that_scikit_learns_tuner_does(metric):
    p, y = sample(2000)
    tuner = TunedThresholdClassifierCV(
        Given().fit(p, y), scoring=metric, thresholds=np.unique(p), cv="prefit", refit=False
    ).fit(p[:, None], y)
    assert chosen(p, y, maximize=metric)[1].tolist() == tuner.predict(p[:, None]).tolist()


@pytest.mark.parametrize(
    ("metric", "score"), [("f1", f1_score), ("balanced_accuracy", balanced_accuracy_score)]
)
def test_the_best_cutoff_follows_row_weights(metric, score):
    p, y = sample(300, digits=1)
    weights = np.random.default_rng(1).gamma(0.5, size=300) * (1 + 9 * y)
    best = max(score(y, p >= cut, sample_weight=weights) for cut in np.unique(p))
    answers = chosen(p, y, weights, maximize=metric)[1]
    assert score(y, answers, sample_weight=weights) == pytest.approx(best)


@pytest.mark.parametrize(("capacity", "flagged"), [(0.3, 30), (0.29, 10), (0.05, 10), (0.99, 30)])
def test_a_capacity_never_parts_tied_rows(capacity, flagged):
    p = np.repeat([0.9, 0.5, 0.1], [10, 20, 70])
    assert chosen(p, p > 0.7, capacity=capacity)[1].sum() == flagged


def test_a_trees_capacity_goes_by_its_own_leaves(tmp_path):
    builder = builder_for(tmp_path, customers(600), params=TREE, decision={"capacity": 0.3})
    model, train = finished(builder)[0], builder.dataset.values[builder.dataset.train]
    outputs = model.outputs(train)
    possible = [(outputs[:, 0] >= cut).mean() for cut in outputs[:, 0]]
    assert (model.decide(outputs) == 0).mean() == max(one for one in possible if one <= 0.3)


def test_values_break_even_unless_the_probabilities_are_clearly_off():
    p, y = sample(20_000)
    values = np.array([[0, -5], [0, 45]])
    assert chosen(p, y, values=values)[0].threshold == 5 / 50
    assert chosen(np.sqrt(p), y, values=values)[0].threshold == pytest.approx(0.1**0.5, abs=0.03)


def test_every_output_names_the_class_that_the_cutoff_gives(tmp_path):
    frame = customers(400)
    builder = builder_for(tmp_path, frame, params=TREE, decision={"threshold": 0.15})
    (model, found), dataset = finished(builder), builder.dataset
    p = model.predict_proba(frame)[:, 0]
    expected = np.where(p >= 0.15, "left", "stayed").tolist()
    assert ((p >= 0.15) & (p < 0.5)).any()
    assert model.predict(frame).tolist() == expected
    assert predictions(tmp_path, model, frame)[0]["churn"].tolist() == expected
    assert sql_predictions(model, frame) == expected

    reader, names = TreeReader(model), ["left", "stayed"]
    leaves = {leaf: reader.summary.values_at(leaf)[0] for leaf, _ in reader.leaves()}
    flagged = {leaf: own for leaf, own in leaves.items() if own >= 0.15}
    assert rules_text(model, dataset).count("then churn is left") == len(flagged)
    boxes = {box.shown.node: box for box in boxes_of(reader, names)}
    for leaf, own in flagged.items():
        assert boxes[leaf].notes[0].startswith(f"left: {own:.0%}")
        assert boxes[leaf].notes[1] == "predicts left"
    tested = model.outputs(dataset.values[dataset.test])[:, 0] >= 0.15
    assert found.test["accuracy"].value == (tested == (dataset.target[dataset.test] == 0)).mean()


def test_the_table_of_cutoffs_and_the_value_are_those_of_counting(tmp_path):
    values = VALUES | {"false_negative": -2, "true_negative": 1}
    builder = builder_for(
        tmp_path, customers(400), "forest", {"n_estimators": 20}, decision={"values": values}
    )
    (model, found), dataset = finished(builder), builder.dataset
    p, left = model.outputs(dataset.values[dataset.test])[:, 0], dataset.target[dataset.test] == 0
    assert (found.cutoffs[0].flagged, found.cutoffs[-1].flagged) == (0, len(p))
    for row in found.cutoffs[1:]:
        flags = p >= row.threshold
        counts = flags.sum(), (flags & left).sum(), (~flags & left).sum()
        assert (row.flagged, row.caught, row.missed) == counts
        assert row.lift == pytest.approx(left[flags].mean() / left.mean())
        assert row.value == np.where(flags, np.where(left, 45, -5), np.where(left, -2, 1)).sum()
    [own] = [row for row in found.cutoffs if row.chosen]
    score = found.test["value"]
    assert own.threshold == found.threshold
    assert score.low < score.value == pytest.approx(own.value_per_row)
    order = np.random.default_rng(0).random((2000, len(p))) * 1e-9 - p
    by_chance = left[np.argsort(order)[:, : len(p) // 10]].sum(axis=1).mean() / left.sum()
    assert found.top_tenth == pytest.approx(by_chance, abs=0.003)


def test_the_value_stands_beside_flagging_everyone_and_no_one(tmp_path):
    settings = {"models": {"m": {"kind": "cart", "params": TREE}}, "decision": {"values": VALUES}}
    metrics = metrics_of(tmp_path, customers(), **settings)[0]
    rate = sum(metrics.models["m"].confusion[0]) / metrics.rows.test
    always = metrics.baseline.value_of_always
    assert always["left"].value == pytest.approx(45 * rate - 5 * (1 - rate))
    assert always["stayed"].value == 0
    assert metrics.models["m"].cv["value"].low > 1
    sentence = value_of_acting(metrics, metrics.classes)
    assert "for flagging everyone and 0 (0 to 0) for flagging no one" in sentence


def test_a_table_of_values_picks_the_class_that_is_worth_most(tmp_path):
    frame = customers(400).dropna()
    table = {"team": {"team": 6}, "plus": {"plus": 1, "team": -1}, "basic": {"basic": 2}}
    builder = builder_for(tmp_path, frame, params=TREE, target="plan", decision={"values": table})
    model = finished(builder)[0]
    p = pd.DataFrame(model.predict_proba(frame), columns=model.classes_)
    worth = pd.DataFrame(0.0, p.index, p.columns).assign(
        team=6 * p["team"] - p["plus"], plus=p["plus"], basic=2 * p["basic"]
    )
    assert model.predict(frame).tolist() == worth.round(10).idxmax(axis=1).tolist()
    assert (model.predict(frame) != p.idxmax(axis=1)).any()


def test_a_folds_own_rows_play_no_part_in_its_calibration_or_cutoff(tmp_path):
    settings = {"decision": {"maximize": "f1"}, "cv": {"folds": 3, "repeats": 2}}
    builder = builder_for(tmp_path, customers(600), "forest", {"n_estimators": 5}, **settings)
    dataset, folds = builder.dataset, cross_validate(builder).folds

    def answers():
        found = fold_answers(folds[0], dataset, folds, goal_of(builder.config, dataset.profile))
        return found.outputs.tolist(), found.answers.tolist()

    before = answers()
    dataset.target[folds[0].held] = 1 - dataset.target[folds[0].held]
    assert answers() == before
    dataset.target[folds[1].held] = 0
    assert answers() != before


def test_scores_out_of_bag_and_without_suspects_follow_the_cutoff(tmp_path):
    settings = {"decision": {"threshold": 0}}
    builder = builder_for(tmp_path, customers(), "forest", {"n_estimators": 30}, **settings)
    dataset = builder.dataset
    dataset.profile.suspects = {"spend": "as an example"}
    found = finished(builder)[1]
    assert found.oob["accuracy"] == pytest.approx((dataset.target[dataset.train] == 0).mean())
    assert found.without_suspects["sensitivity"].value == 1
    assert found.without_suspects["auc"].value != found.test["auc"].value


def test_in_time_a_cutoff_comes_only_from_earlier_folds(tmp_path):
    settings = {"decision": {"maximize": "f1"}, "split": {"time": "joined"}}
    builder = builder_for(tmp_path, customers(400), params=TREE, **settings)
    dataset, found = builder.dataset, cross_validate(builder)
    goal = goal_of(builder.config, dataset.profile)
    before = score_folds(dataset, found, goal, builder.scoring).scores
    assert np.isnan(before["accuracy"]).tolist() == [True, False, False, False, False]
    assert not np.isnan(before["auc"]).any()
    dataset.target[found.folds[-1].held] = 0
    after = score_folds(dataset, found, goal, builder.scoring).scores
    np.testing.assert_array_equal(after["accuracy"][:-1], before["accuracy"][:-1])


@pytest.mark.parametrize(
    ("target", "decision", "message"),
    [
        ("churn", {"threshold": 0.3, "capacity": 0.1}, "Keep one"),
        ("churn", {"values": {"true_postive": 1}}, "Did you mean 'true_positive'"),
        ("churn", {"values": {"true_positive": 45, "false_positive": 5}}, "predicting 'left'"),
        ("churn", {"values": {"false_negative": 45, "false_positive": 5}}, "wrong prediction"),
        ("churn", {"values": {"true_positive": float("inf")}}, "infinite"),
        ("churn", {"values": {"true_positive": 1, "left": {"left": 1}}}, "one form"),
        ("plan", {"values": {"teem": {"team": 1}}}, "not a class"),
        ("plan", {"values": VALUES}, "table by actual"),
        ("plan", {"capacity": 0.1}, "is for two classes"),
        ("spend", {"threshold": 0.1}, "is for classes"),
    ],
)
def test_a_decision_that_cannot_be_made_says_why(tmp_path, target, decision, message):
    profile = dataset_of(tmp_path, customers(60), target).profile
    with pytest.raises(InputError, match=message):
        goal_of(config_for(tmp_path, customers(60), target, decision=decision), profile)
