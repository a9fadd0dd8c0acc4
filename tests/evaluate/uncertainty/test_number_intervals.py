import numpy as np
import pytest
from scipy import stats

from treeport.dataset.splitter import Splitter
from treeport.evaluate.uncertainty.intervals import scores_with_intervals
from treeport.evaluate.uncertainty.number_intervals import gini_influence
from treeport.evaluate.uncertainty.resampling import Units
from treeport.scores.metrics import score_once
from treeport.scores.scoring import Scoring


def amounts(n_rows):
    rng = np.random.default_rng(0)
    predicted = np.exp(0.5 * rng.normal(size=n_rows))
    return rng.gamma(4, predicted / 4), predicted, rng.uniform(0.5, 2, n_rows)


def test_a_rows_influence_on_gini_is_the_effect_of_its_weight():
    target, predicted, weights = amounts(30)
    before = score_once("gini", target, predicted.round(1)[:, None], weights)
    effects = [
        score_once("gini", target, predicted.round(1)[:, None], weights * (1 + step)) - before
        for step in 1e-6 * np.eye(30)
    ]
    influence = gini_influence(target, predicted.round(1), weights)
    assert influence == pytest.approx(np.array(effects) / 1e-6, abs=1e-6)


@pytest.mark.parametrize("loss", ["poisson_deviance", "gamma_deviance", "pinball"])
def test_the_intervals_are_about_those_of_scipys_bootstrap(loss):
    columns, scoring = amounts(1000), Scoring(loss, quantile=0.8)
    target, predicted, weights = columns
    units = Units.of(Splitter(1000))
    ours = scores_with_intervals(
        target, predicted[:, None], units, 0, weights=weights, scoring=scoring
    )
    names = [loss, "deviance_explained", "gini"]

    def scores(y, guess, weight):
        return [score_once(name, y, guess[:, None], weight, scoring=scoring) for name in names]

    theirs = stats.bootstrap(
        columns, scores, paired=True, n_resamples=400, method="percentile", rng=0
    ).confidence_interval
    for name, low, high in zip(names, *theirs, strict=True):
        assert (ours[name].low, ours[name].high) == pytest.approx((low, high), abs=(high - low) / 4)
