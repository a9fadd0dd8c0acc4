from functools import partial

import numpy as np
import pytest
from benchmarks.coverage import Setting
from benchmarks.paired import PAIRS, TASKS, rates
from scipy import special, stats
from sklearn import metrics

from treeport.dataset.splitter import Splitter
from treeport.evaluate.scoring.model_scores import Predictions, ScoredRows, answer_scores
from treeport.evaluate.scoring.score_differences import Contender, score_differences
from treeport.evaluate.uncertainty.resampling import Units
from treeport.scores.decision import decide
from treeport.scores.scoring import SQUARED_ERROR, Scoring

N_GROUPS, N_EACH = 500, 3


def differences(target, old, new, weights=None, groups=None, scoring=SQUARED_ERROR):
    weights = np.ones(len(target)) if weights is None else weights
    units = Units.of(Splitter(len(target), groups=groups))
    positive = 1 if old.shape[1] == 2 else None
    rows = ScoredRows(target, weights, units, 0, positive, None, None, scoring)

    def contender(outputs):
        predicted, answers = Predictions(outputs, None), decide(outputs)
        return Contender(predicted, answers, answer_scores(predicted, answers, rows))

    return score_differences(contender(old), contender(new), rows)


def of_answers(score, **settings):
    return lambda y, p, sample_weight: score(y, p > 0.5, sample_weight=sample_weight, **settings)


def gini(y, predicted, sample_weight):
    def area(ranking):
        order = np.argsort(ranking)
        x, lorenz = (np.append(0, np.cumsum(v[order])) for v in (sample_weight, sample_weight * y))
        return 0.5 - np.trapezoid(lorenz / lorenz[-1], x / x[-1])

    return area(predicted) / area(y)


OF_CLASSES = {
    "accuracy": of_answers(metrics.accuracy_score),
    "balanced_accuracy": of_answers(metrics.balanced_accuracy_score),
    "specificity": of_answers(metrics.recall_score, pos_label=0),
    "precision": of_answers(metrics.precision_score),
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
    "brier": metrics.brier_score_loss,
}
OF_NUMBERS = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "poisson_deviance": metrics.mean_poisson_deviance,
    "deviance_explained": partial(metrics.d2_tweedie_score, power=1),
    "pinball": partial(metrics.mean_pinball_loss, alpha=0.8),
    "gini": gini,
}


@pytest.mark.parametrize("metric", OF_CLASSES | OF_NUMBERS)
def test_intervals_agree_with_a_bootstrap_of_weighted_groups(metric):
    rng, groups = np.random.default_rng(0), np.arange(N_GROUPS).repeat(N_EACH)
    signal, noise, *errors = rng.normal(size=(4, N_GROUPS))[:, groups]
    old, new = signal + errors[0] / 2, signal + errors[1] / 3 + rng.normal(size=len(groups)) / 2
    weights = rng.uniform(0.3, 1, len(groups))
    if metric in OF_CLASSES:
        y, old, new = (signal + noise > 0.4) * 1.0, special.expit(old), special.expit(new)
        outputs = [np.column_stack([1 - p, p]) for p in (old, new)]
    else:
        y, old, new = (np.exp(values / 4 + 2) for values in (signal + noise, old, new))
        outputs = [old[:, None], new[:, None]]
    scoring = Scoring("poisson_deviance", ("pinball",), quantile=0.8)
    found = differences(y, *outputs, weights, groups, scoring)[metric]

    def by_reference(weights):
        score = partial((OF_CLASSES | OF_NUMBERS)[metric], y, sample_weight=weights)
        return score(new) - score(old)

    n_draws = 300 if metric in OF_CLASSES else 1000  # scikit-learn is slower for classes
    draws = rng.multinomial(N_GROUPS, np.full(N_GROUPS, 1 / N_GROUPS), n_draws)
    spread = np.std([by_reference(weights * counts[groups]) for counts in draws])
    assert found.value == pytest.approx(by_reference(weights))
    # Skewed losses lengthen one side, which a standard error cannot show.
    shorter = min(found.value - found.low, found.high - found.value)
    assert shorter == pytest.approx(1.96 * spread, rel=0.2)


@pytest.mark.parametrize("n_broken", range(1, 9))
def test_a_few_changed_answers_are_clear_only_if_the_sign_test_agrees(n_broken):
    target = np.arange(400) % 2.0
    old = np.column_stack([0.8 - 0.6 * target, 0.2 + 0.6 * target])
    new = np.vstack([old[:n_broken, ::-1], old[n_broken:]])
    found = differences(target, old, new)
    is_clear = stats.binom.cdf(0, n_broken, 0.5) < 0.025
    assert (found["accuracy"].high < 0, found["log_loss"].low > 0) == (is_clear, is_clear)
    assert found["accuracy"].low < -n_broken / 400


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_targets_scale_changes_nothing(scale):
    target, old, new = np.random.default_rng(0).normal(size=(3, 50, 1))
    plain, scaled = (differences(target[:, 0] * by, old * by, new * by) for by in (1, scale))
    assert scaled["rmse"].high / scale == pytest.approx(plain["rmse"].high)
    assert scaled["r2"].low == pytest.approx(plain["r2"].low)


@pytest.mark.parametrize("pair", PAIRS)
def test_the_gate_fails_worse_models_and_seldom_equal_ones(pair):
    rng = np.random.default_rng(0)
    failed = rates(TASKS["Heavy tails"], PAIRS[pair], Setting(1000, "groups"), rng, 200)[0]
    assert failed > 0.9 if pair == "new is worse" else failed <= 0.05
