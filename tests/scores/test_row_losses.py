from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from treeport.scores.metrics import score_once
from treeport.scores.scoring import Scoring

CASES = [
    (
        Scoring("poisson_deviance"),
        metrics.mean_poisson_deviance,
        partial(metrics.d2_tweedie_score, power=1),
    ),
    (
        Scoring("gamma_deviance"),
        metrics.mean_gamma_deviance,
        partial(metrics.d2_tweedie_score, power=2),
    ),
    (
        Scoring("tweedie_deviance", power=1.3),
        partial(metrics.mean_tweedie_deviance, power=1.3),
        partial(metrics.d2_tweedie_score, power=1.3),
    ),
    (
        Scoring("pinball", quantile=0.9),
        partial(metrics.mean_pinball_loss, alpha=0.9),
        partial(metrics.d2_pinball_score, alpha=0.9),
    ),
    (Scoring("mae"), metrics.mean_absolute_error, metrics.d2_absolute_error_score),
]
DEVIANCES = [case[0] for case in CASES[:3]]


def rows(scoring, seed=0, n_rows=200):
    rng = np.random.default_rng(seed)
    predicted = np.exp(rng.normal(size=n_rows))
    target = rng.gamma(2, predicted / 2)
    if scoring.loss != "gamma_deviance":
        target[::3] = 0
    return target, predicted, rng.uniform(0.1, 2, n_rows)


@pytest.mark.parametrize("unit", [1, 1e-30, 1e30])
@pytest.mark.parametrize(("scoring", "loss", "explained"), CASES)
def test_each_score_is_scikit_learns(scoring, loss, explained, unit):
    target, predicted, weights = rows(scoring)
    target, predicted = target * unit, predicted * unit
    for name, theirs in ((scoring.loss, loss), ("deviance_explained", explained)):
        ours = score_once(name, target, predicted[:, None], weights, scoring=scoring)
        assert ours == pytest.approx(theirs(target, predicted, sample_weight=weights), 1e-9, 0)


@pytest.mark.parametrize("scoring", DEVIANCES)
def test_predicting_zero_or_less_has_a_deviance_and_is_worse_than_guessing(scoring):
    target = np.ones(20_000) if scoring.loss == "gamma_deviance" else np.zeros(20_000)
    target[0] = 5000
    zero, negative, guessing = (
        score_once(scoring.loss, target, np.full((len(target), 1), value), scoring=scoring)
        for value in (0, -3, target.mean())
    )
    assert guessing < zero == negative < np.inf


@pytest.mark.parametrize("scoring", DEVIANCES)
def test_perfect_predictions_have_no_deviance(scoring):
    target = rows(scoring)[0]
    assert score_once(scoring.loss, target, target[:, None], scoring=scoring) < 1e-15


@pytest.mark.parametrize("scoring", DEVIANCES)
def test_a_negative_target_has_no_deviance(scoring):
    assert np.isnan(score_once(scoring.loss, np.array([-1.0, 2]), np.ones((2, 1)), scoring=scoring))


def lorenz_gini(target, ranking, weights):
    """Twice the area between the Lorenz curve and the diagonal. Tied rows make one segment."""
    ranks = np.unique(ranking, return_inverse=True)[1]
    x, y = (np.append(0, np.cumsum(np.bincount(ranks, one))) for one in (weights, weights * target))
    return 1 - 2 * metrics.auc(x / x[-1], y / y[-1])


@pytest.mark.parametrize("seed", range(3))
def test_gini_is_that_of_the_lorenz_curve(seed):
    target, predicted, weights = rows(Scoring(), seed)
    predicted = predicted.round()
    expected = lorenz_gini(target, predicted, weights) / lorenz_gini(target, target, weights)
    assert score_once("gini", target, predicted[:, None], weights) == pytest.approx(expected)


def test_gini_of_two_values_follows_from_the_auc():
    target, predicted, weights = rows(Scoring())
    is_large, predicted = (target > 1) * 1.0, predicted.round(1)
    area = metrics.roc_auc_score(is_large, predicted, sample_weight=weights)
    assert score_once("gini", is_large, predicted[:, None], weights) == pytest.approx(2 * area - 1)


def test_a_constant_prediction_has_a_gini_of_zero_and_a_constant_target_none():
    target, predicted, weights = rows(Scoring())
    assert score_once("gini", target, np.ones((200, 1)), weights) == pytest.approx(0, abs=1e-12)
    assert np.isnan(score_once("gini", np.full(200, 0.1), predicted[:, None], weights))
