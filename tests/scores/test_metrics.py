from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from treeport.scores.metrics import METRICS, NUMBER_METRICS, score_once
from treeport.scores.scoring import Scoring


@pytest.mark.parametrize(
    ("name", "n_classes", "theirs", "view"),
    [
        ("accuracy", 3, metrics.accuracy_score, lambda p: p.argmax(axis=1)),
        ("balanced_accuracy", 3, metrics.balanced_accuracy_score, lambda p: p.argmax(axis=1)),
        ("auc", 2, metrics.roc_auc_score, lambda p: p[:, 1]),
        ("auc", 4, partial(metrics.roc_auc_score, multi_class="ovr"), lambda p: p),
        ("log_loss", 2, metrics.log_loss, lambda p: p),
        ("log_loss", 4, metrics.log_loss, lambda p: p),
        ("brier", 2, metrics.brier_score_loss, lambda p: p[:, 1]),
        ("brier", 4, metrics.brier_score_loss, lambda p: p),
        ("average_precision", 2, metrics.average_precision_score, lambda p: p[:, 1]),
        ("average_precision", 4, metrics.average_precision_score, lambda p: p),
        ("rmse", 0, metrics.root_mean_squared_error, np.ravel),
        ("mae", 0, metrics.mean_absolute_error, np.ravel),
        ("r2", 0, metrics.r2_score, np.ravel),
    ],
)
def test_equal_scikit_learns(name, n_classes, theirs, view):
    rng = np.random.default_rng(0)
    y = rng.integers(0, n_classes, 80) if n_classes else rng.normal(size=80)
    predictions = rng.integers(1, 4, (3, 80, n_classes or 1)).astype(float)  # with many ties
    if n_classes:
        predictions /= predictions.sum(axis=2, keepdims=True)
    weights = rng.integers(0, 3, (80, 4)).astype(float)
    expected = [[theirs(y, view(p), sample_weight=w) for w in weights.T] for p in predictions]
    assert METRICS[name].score(y, predictions, weights) == pytest.approx(np.array(expected))


def test_a_probability_of_zero_costs_what_it_does_in_scikit_learn():
    target, outputs = np.array([0, 1, 1]), np.array([[1.0, 0], [1, 0], [0, 1]])
    assert score_once("log_loss", target, outputs) == pytest.approx(
        metrics.log_loss(target, outputs)
    )


def test_undefined_scores_are_nan():
    assert np.isnan(score_once("average_precision", np.zeros(3), np.full((3, 2), 0.5)))
    assert np.isnan(score_once("auc", np.zeros(3), np.full((3, 2), 0.5)))
    assert np.isnan(score_once("r2", np.ones(3), np.zeros((3, 1))))


def test_r2_is_the_same_far_from_zero():
    target, outputs = np.arange(8.0), np.array([[0.5, 1, 2, 4, 4, 5, 5, 7]]).T
    near, far = (score_once("r2", target + shift, outputs + shift) for shift in (0, 1e12))
    assert near == pytest.approx(1 - 2.25 / 42)
    assert far == pytest.approx(near)


@pytest.mark.parametrize("name", METRICS)
def test_the_sign_ranks_right_answers_above_wrong_ones(name):
    target = np.array([0.0, 1, 0, 1])
    right = np.column_stack([1 - target, target])
    wrong, scoring = 1 - right, Scoring("poisson_deviance")
    if name in NUMBER_METRICS:
        target, right, wrong = target + 1, right[:, 1:] + 1, wrong[:, 1:] + 1
    gain = np.subtract(*(score_once(name, target, one, scoring=scoring) for one in (right, wrong)))
    assert METRICS[name].sign * gain > 0
