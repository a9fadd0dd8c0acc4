import numpy as np
import pytest
from scipy import special, stats

from treeport import ForestClassifier
from treeport.dataset.layout import Layout
from treeport.evaluate.compare import Design, compare, cv_score
from treeport.evaluate.curves import class_curves
from treeport.evaluate.intervals import scores_with_intervals, wilson
from treeport.evaluate.resampling import Units
from treeport.explain.importance import permutation_importance


def rows(n_rows, groups=None):
    return Units.of(Layout(n_rows, groups=groups))


def ranked(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n_rows)
    share = special.expit(rng.normal(size=n_rows) + 1.5 * y - 0.75).round(1)
    return y, np.column_stack([1 - share, share])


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


def test_time_is_drawn_in_blocks():
    times = np.random.default_rng(0).permutation(500)
    units = Units.of(Layout(500, times=times))
    assert 10 <= units.n_units <= 25
    assert np.count_nonzero(np.diff(units.of_row[np.argsort(times)])) == units.n_units - 1


def test_the_mae_interval_is_near_students_on_well_behaved_errors():
    errors = np.random.default_rng(0).uniform(0, 2, 500)
    found = scores_with_intervals(errors, np.zeros((500, 1)), rows(500), 0)["mae"]
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.006)


@pytest.mark.parametrize("label", [0, 1])
def test_a_perfect_ranking_has_auc_one_for_either_class(label):
    y, outputs = np.array([0, 0, 1, 1]), np.array([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]])
    auc = class_curves(y, outputs, label, rows(4), 0).auc
    assert auc.low < auc.value == auc.high == 1


def test_the_corrected_t_test_by_hand():
    differences = np.array([0.02, 0.04, 0.01, 0.03, 0.05])
    error = np.sqrt((1 / 5 + 1 / 4) * differences.var(ddof=1))
    (pair,) = compare({"a": 0.8 + differences, "b": np.full(5, 0.8)}, Design(5, 1 / 4), 1)
    assert pair.p == pytest.approx(2 * stats.t.sf(0.03 / error, 4))
    assert pair.better == "a"
    assert (
        compare({"a": 0.8 + differences, "b": np.full(5, 0.8)}, Design(5, 1 / 4), -1)[0].better
        == "b"
    )
    assert cv_score("auc", differences, Design(5, 1 / 4)).high == pytest.approx(
        0.03 + 2.7764 * error, abs=1e-5
    )


def test_several_pairs_raise_the_bar_and_undefined_folds_are_left_out():
    differences = np.array([0.02, 0.04, 0.01, 0.03, 0.05, np.nan])
    pairs = compare({"a": differences, "b": np.zeros(6), "c": np.zeros(6)}, Design(5, 1 / 4), 1)
    assert pairs[0].p < 0.05
    assert pairs[0].p_adjusted == pytest.approx(3 * pairs[0].p)
    assert [pair.better for pair in pairs] == [None] * 3


def test_permutation_importance_agrees_with_scikit_learn_and_clears_noise():
    from sklearn.inspection import permutation_importance as theirs

    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3))
    y = (X[:, 0] + X[:, 1] / 2 + rng.normal(size=1000) / 2 > 0).astype(int)
    forest = ForestClassifier(30, random_state=0).fit(X[:600], y[:600])
    groups = [np.array([column]) for column in range(3)]
    value, low, _ = permutation_importance(
        forest._ensemble, X[600:], y[600:], groups, rows(400), 30, 0
    ).T
    expected = theirs(forest, X[600:], y[600:], scoring="roc_auc", n_repeats=30, random_state=0)
    assert value == pytest.approx(expected.importances_mean, abs=0.015)
    assert (low > 0).tolist() == [True, True, False]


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
