import numpy as np
import pytest
from scipy import special, stats

from treeport.dataset.splitter import Splitter
from treeport.evaluate.uncertainty.intervals import scores_with_intervals, wilson
from treeport.evaluate.uncertainty.resampling import Units
from treeport.scores.metrics import METRICS


def rows(n_rows, groups=None):
    return Units.of(Splitter(n_rows, groups=groups))


def ranked(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n_rows)
    proportion = special.expit(rng.normal(size=n_rows) + 1.5 * y - 0.75).round(1)
    return y, np.column_stack([1 - proportion, proportion])


@pytest.mark.parametrize(("right", "n_rows"), [(189, 223), (0, 10), (10, 10), (3, 7)])
def test_wilson_equals_scipys(right, n_rows):
    found, expected = (
        wilson(right / n_rows, n_rows),
        stats.binomtest(right, n_rows).proportion_ci(method="wilson"),
    )
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_the_auc_interval_has_delongs_variance():
    y, outputs = ranked(600)
    wins = (np.sign(outputs[y == 1, 1][:, None] - outputs[y == 0, 1]) + 1) / 2
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    found = scores_with_intervals(y, outputs, rows(600), 0)["auc"]
    half = (special.logit(found.high) - special.logit(found.low)) / 2
    assert found.value == pytest.approx(wins.mean())
    assert half * wins.mean() * (1 - wins.mean()) == pytest.approx(1.96 * variance**0.5, rel=0.01)


@pytest.mark.parametrize("n_outputs", [2, 1])
def test_copies_within_a_group_add_no_certainty(n_outputs):
    y, outputs = ranked(150)
    y, outputs = y.astype(float), outputs[:, -n_outputs:]
    copies = np.repeat(np.arange(150), 4)
    once = scores_with_intervals(y, outputs, rows(150), 0)
    grouped = scores_with_intervals(y[copies], outputs[copies], rows(600, copies), 0)
    loose = scores_with_intervals(y[copies], outputs[copies], rows(600), 0)
    for name in once:
        plain, kept, narrow = (one[name].high - one[name].low for one in (once, grouped, loose))
        assert kept == pytest.approx(plain, rel=0.1), name
        assert narrow == pytest.approx(plain / 2, rel=0.15), name


def test_the_mae_interval_is_near_students_on_well_behaved_errors():
    errors = np.random.default_rng(0).uniform(0, 2, 500)
    found = scores_with_intervals(errors, np.zeros((500, 1)), rows(500), 0)["mae"]
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.006)


@pytest.mark.parametrize("n_copies", [1, 125])
def test_one_positive_row_gives_wide_intervals_however_often_it_is_copied(n_copies):
    scores = np.append(np.linspace(0, 0.45, 200), np.full(n_copies, 0.18))
    units = Units(np.minimum(np.arange(len(scores)), 200), 201)
    target, outputs = (units.of_row == 200) * 1.0, np.column_stack([1 - scores, scores])
    found = scores_with_intervals(target, outputs, units, 0, positive=1)
    assert found["auc"].low < 0.1 and found["auc"].high > 0.8
    assert found["sensitivity"].high > 0.7


@pytest.mark.parametrize("n_positive", [1, 2, 3, 5, 10])
def test_the_auc_of_a_few_positive_rows_is_covered(n_positive):
    rng, n_rows = np.random.default_rng(0), 150
    target, truth = (np.arange(n_rows) < n_positive) * 1.0, stats.norm.cdf(1 / np.sqrt(2))
    covered = 0
    for _ in range(300):
        scores = stats.norm.cdf(rng.normal(size=n_rows) + target)
        outputs, units = np.column_stack([1 - scores, scores]), Units(np.arange(n_rows), n_rows)
        auc = scores_with_intervals(target, outputs, units, 0)["auc"]
        covered += auc.low <= truth <= auc.high
    assert covered / 300 >= 0.93


@pytest.mark.parametrize("n_outputs", [2, 1])
def test_only_the_ratios_of_weights_matter_and_uneven_ones_widen(n_outputs):
    y, outputs = ranked(400)
    y, outputs = y.astype(float), outputs[:, -n_outputs:].clip(0.1, 0.9)

    def scores(weights):
        return scores_with_intervals(y, outputs, rows(400), 0, weights=weights)

    plain, uneven = scores(None), scores(np.tile([1.0, 1e-6, 1e-6, 1e-6], 100))
    assert scores(np.full(400, 1e9)) == plain
    quarter = scores_with_intervals(y[::4], outputs[::4], rows(100), 0)
    assert scores(np.tile([2.0, 0, 0, 0], 100)) == quarter
    for name, score in uneven.items():
        width = quarter[name].high - quarter[name].low
        assert score.value == pytest.approx(quarter[name].value, abs=1e-4), name
        assert score.high - score.low == pytest.approx(width, rel=0.15), name


def test_the_average_precision_interval_has_the_jackknifes_variance():
    y, outputs = ranked(400)
    others = ~np.eye(400, dtype=bool)
    without = METRICS["average_precision"].score(y, outputs[None], others * 1.0)[0]
    found = scores_with_intervals(y, outputs, rows(400), 0)["average_precision"]
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * without.std() * 399**0.5, rel=0.04)


def test_a_sure_model_that_made_no_mistake_may_yet_make_some():
    y = np.arange(100) % 2
    found = scores_with_intervals(y, np.eye(2)[y], rows(100), 0)
    error = 1 - found["accuracy"].low
    assert (found["log_loss"].value, found["brier"].value) == (0, 0)
    assert found["log_loss"].high == pytest.approx(error * 36.04, rel=0.001)
    assert found["brier"].high == pytest.approx(error)
    assert found["average_precision"].low < found["average_precision"].value == 1


def test_an_auc_near_one_on_groups_is_covered():
    rng, groups, covered = np.random.default_rng(0), np.arange(200) // 5, 0
    for _ in range(600):
        first, second = (rng.normal(size=(2, 200)) + rng.normal(size=(2, 40))[:, groups]) / 2**0.5
        scores = special.expit(3.29 * (first < 0) + second)
        outputs = np.column_stack([1 - scores, scores])
        auc = scores_with_intervals((first < 0) * 1, outputs, rows(200, groups), 0)["auc"]
        covered += auc.low <= stats.norm.cdf(3.29 / 2**0.5) <= auc.high
    assert covered / 600 >= 0.94


@pytest.mark.parametrize("n_units", [5, 8, 60])
def test_a_few_large_errors_put_no_end_on_a_scores_bound(n_units):
    rng, units = np.random.default_rng(0), rows(60, np.arange(60) % n_units)
    for _ in range(20):
        y, sizes = rng.normal(size=60), rng.lognormal(0, 1.5, n_units)[units.of_row]
        errors = rng.normal(size=60) * sizes / 10
        found = scores_with_intervals(y, (y + errors)[:, None], units, 0)
        assert all(found[name].low > found[name].value / 200 for name in ("rmse", "mae"))
        assert found["r2"].high < 1
        chances = special.expit(3 * np.sign(y) + 10 * errors).clip(1e-9, 1 - 1e-9)
        outputs = np.column_stack([1 - chances, chances])
        for name, score in scores_with_intervals((y > 0) * 1, outputs, units, 0).items():
            least, most = METRICS[name].bounds
            assert score.value > 1 - 1e-12 or least < score.low <= score.high < most, name
