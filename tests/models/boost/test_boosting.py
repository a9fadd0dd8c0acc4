"""Boosted trees against a slow booster and scikit-learn, and on hard inputs."""

import itertools
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV

import slow_booster
import treeport
from reference import random_table
from tables import customers, fitted, repeat_customers, with_surprises
from treeport import BoostClassifier, BoostRegressor, TreeSearchCV
from treeport.errors import InputError
from treeport.models.saving.storage import save
from treeport.scores.losses import loss_for
from treeport.scores.scoring import Scoring
from treeport.trees.boost import booster, team
from treeport.trees.boost.bins import bin_columns
from treeport.trees.boost.crowding import Crowding
from treeport.trees.nodes import STORED

pytestmark = pytest.mark.filterwarnings("ignore:The frame has", "ignore:No boosted trees did")


def table(n_rows=300, seed=0, n_columns=4):
    """X, a positive number, and two and three classes that follow it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    signal = X[:, 0] - X[:, 1] * X[:, 2] + np.sin(2 * X[:, 1]) + rng.normal(size=n_rows) / 2
    return X, np.exp(signal / 3), (signal > 0.3) * 1, np.digitize(signal, [-0.6, 0.6])


def raw_of(model, X):
    return model._ensemble.raw_scores(model._matrix(X))


@pytest.mark.parametrize(("is_weighted", "l2"), [(False, 0.0), (True, 2.0)])
@pytest.mark.parametrize(
    "name", ["two", "three", "squared_error", "poisson", "gamma", "tweedie", "quantile"]
)
def test_it_equals_a_slow_booster(name, is_weighted, l2):
    X, number, two, three = table(120)
    rng = np.random.default_rng(1)
    X[:, 2] = np.digitize(X[:, 2], [-1, 0, 1])
    X[rng.random(X.shape) < 0.1] = np.nan
    weights = rng.uniform(0.5, 2, 120) if is_weighted or name == "quantile" else np.ones(120)
    weights /= weights.mean()
    y = {"two": two, "three": three}.get(name, number / np.quantile(number, 0.1, method="lower"))
    settings = {"learning_rate": 0.5, "max_leaf_nodes": 5, "min_samples_leaf": 4}
    # The engine orders categories by their shrunk means, which here misses Tweedie's best set.
    categories = [] if name == "tweedie" else [2]
    settings |= {"l2_regularization": l2, "categorical_features": categories}
    totals = np.bincount(y.astype(int), weights)
    if name in ("two", "three"):
        model, loss = BoostClassifier(3, **settings), "log_loss"
        start = np.diff(np.log(totals)) if name == "two" else np.log(totals / totals.sum())
    else:
        quantile = 0.7 if name == "quantile" else None
        model, loss = BoostRegressor(3, loss=name, quantile=quantile, **settings), name
        mean = np.average(y, weights=weights)
        start = [mean if name == "squared_error" else np.log(mean)]
        if quantile:
            start = [np.quantile(y, quantile, weights=weights, method="inverted_cdf")]
    expected = slow_booster.boost(X, y, weights, loss, start, 3, 0.5, 5, 4, l2, categories, 0.7)
    assert raw_of(model.fit(X, y, weights), X) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "theirs", "factor"),
    [
        ("squared_error", metrics.mean_squared_error, 1),
        ("absolute_error", metrics.mean_absolute_error, 1),
        ("poisson", metrics.mean_poisson_deviance, 2),
        ("gamma", metrics.mean_gamma_deviance, 2),
        ("quantile", lambda y, p: metrics.mean_pinball_loss(y, p, alpha=0.8), 1),
    ],
)
def test_each_loss_is_scikit_learns_and_is_minimised_as_well(name, theirs, factor):
    X, y, *_ = table(3000)
    loss, raw = loss_for(0, Scoring.of({"loss": name, "quantile": 0.8})), X[:, :1] / 3
    outputs = np.exp(raw[:, 0]) if loss.link == "exp" else raw[:, 0]
    assert factor * loss.of_rows(y, raw).mean() == pytest.approx(theirs(y, outputs))
    settings = {"loss": name, "quantile": 0.8 if name == "quantile" else None}
    models = [
        BoostRegressor(100, **settings),
        HistGradientBoostingRegressor(**settings),
        BoostRegressor(random_state=0, **settings),
    ]
    plain, peer, tuned = (
        theirs(y[1500:], one.fit(X[:1500], y[:1500]).predict(X[1500:])) for one in models
    )
    assert plain == pytest.approx(peer, rel=0.05)
    assert tuned < peer


@pytest.mark.parametrize("power", [1.2, 1.5, 1.8])
def test_the_tweedie_loss_is_scikit_learns_and_nears_the_true_means(power):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    means = np.exp(X[:, 0] / 2 + np.abs(X[:, 1]) - 2)
    y, loss = rng.gamma(rng.poisson(means)), loss_for(0, Scoring("tweedie_deviance", power=power))
    expected = metrics.mean_tweedie_deviance(y, means, power=power)
    assert 2 * loss.of_rows(y, np.log(means)[:, None]).mean() == pytest.approx(expected)
    model = BoostRegressor(loss="tweedie", power=power, random_state=0).fit(X[:3000], y[:3000])
    found, best = (
        metrics.d2_tweedie_score(y[3000:], predicted, power=power)
        for predicted in (model.predict(X[3000:]), means[3000:])
    )
    assert found > 0.85 * best
    assert model.predict(X[:3000]).sum() == pytest.approx(y[:3000].sum())


@pytest.mark.parametrize("place", [2, 3])
def test_log_loss_is_scikit_learns_and_is_minimised_as_well(place):
    X, y = (rows := table(3000))[0], rows[place]
    plain = BoostClassifier(100).fit(X[:1500], y[:1500])
    found = loss_for(place, Scoring()).of_rows(y, raw_of(plain, X)).mean()
    assert found == pytest.approx(metrics.log_loss(y, plain.predict_proba(X)))
    others = [
        one.fit(X[:1500], y[:1500])
        for one in (HistGradientBoostingClassifier(), BoostClassifier(random_state=0))
    ]
    ours, peer, tuned = (
        metrics.log_loss(y[1500:], one.predict_proba(X[1500:])) for one in (plain, *others)
    )
    assert ours == pytest.approx(peer, rel=0.05)
    assert tuned < peer


@pytest.mark.parametrize("n_estimators", [None, 40])
@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "poisson", "log_loss"])
def test_constraints_hold_exactly_even_against_the_signal(loss, n_estimators):
    X, number, two, _ = table(600)
    frame, kind = (
        pd.DataFrame(X, columns=list("abcd")),
        BoostClassifier if loss == "log_loss" else BoostRegressor,
    )
    model = kind(n_estimators, loss=loss, monotonic_cst={"a": 1, "b": -1}, random_state=0)
    y = two if loss == "log_loss" else number
    raw = raw_of(model.fit(frame, y), frame)
    for name, direction in (("a", 1), ("b", -1)):
        along = np.array(
            [raw_of(model, frame.assign(**{name: at})) for at in np.linspace(-3, 3, 40)]
        )
        assert np.all(direction * np.diff(along, axis=0) >= 0)
    assert np.corrcoef(raw[:, 0], X[:, 0])[0, 1] > 0.6
    by_position = model.set_params(monotonic_cst=[1, -1, 0, 0]).fit(X, y)
    assert np.array_equal(raw_of(by_position, X), raw)


@pytest.mark.parametrize("positive", ["left", "stayed"])
def test_a_constraint_in_a_config_speaks_of_the_positive_class(tmp_path, positive):
    params = {"n_estimators": 30, "monotonic_cst": {"Spend": 1}}
    model = fitted(tmp_path, customers(400), kind="boost", params=params, positive=positive)[0]
    low, high = (model.predict_proba(customers().assign(spend=one)) for one in (5, 150))
    place = model.target.levels.index(positive)
    assert np.all(high[:, place] >= low[:, place])
    assert np.any(high[:, place] > low[:, place]) or positive == "stayed"


@pytest.mark.parametrize(
    ("settings", "shift", "message"),
    [
        ({"loss": "poisson"}, -1, "never negative"),
        ({"loss": "tweedie"}, -1, "never negative"),
        ({"power": 1.5}, 1, "is for `loss: tweedie`"),
        ({"loss": "gamma"}, -1, "above 0"),
        ({"loss": "log_loss"}, 0, "cannot be 'log_loss' in regression"),
        ({"loss": "quantile"}, 0, "go together"),
        ({"monotonic_cst": [1]}, 0, "has 1 entries"),
        ({"monotonic_cst": {"x9": 1}}, 0, "names the column 'x9'"),
        ({"monotonic_cst": {"x0": 1}, "categorical_features": [0]}, 0, "holds categories"),
        ({"max_bins": 300}, 0, "max_bins"),
    ],
)
def test_what_cannot_be_done_is_said(settings, shift, message):
    X, y, *_ = table(50)
    with pytest.raises(InputError, match=message):
        BoostRegressor(2, **settings).fit(X, y + shift)


@pytest.mark.parametrize(
    "settings", [{"n_estimators": 15, "subsample": 0.6, "max_features": 0.5}, {}]
)
@pytest.mark.parametrize("place", [1, 2, 3])
@pytest.mark.parametrize("divides_rows", [False, True])
def test_threads_change_no_byte(monkeypatch, place, settings, divides_rows):
    X, y = (rows := table(900, n_columns=7))[0], rows[place]
    X[::7, 1], X[:, 3] = np.nan, np.abs(X[:, 3] * 3).round()
    seen, grow = set(), team.grow_rounds
    monkeypatch.setattr(team, "_COST_PER_THREAD", 100)
    monkeypatch.setattr(team, "_MANY_ROWS", 0 if divides_rows else 1000)
    monkeypatch.setattr(team, "usable_cores", lambda: 3)
    # Calls on all the threads and on one take turns, as on a machine that is busy now and then.
    turns = itertools.cycle([False, True])
    monkeypatch.setattr(Crowding, "is_crowded", property(lambda _: next(turns)))

    def noting_threads(*given):
        seen.add((given[4].searchers.n_threads, given[4].n_threads))
        grow(*given)

    monkeypatch.setattr(team, "grow_rounds", noting_threads)
    kind = BoostRegressor if place == 1 else BoostClassifier
    found = [
        kind(n_jobs=n, random_state=3, categorical_features=[3], **settings).fit(X, y).trees_
        for n in (1, 2, 3)
    ]
    assert seen == {(n, n if divides_rows else 1) for n in ((1, 2, 3) if settings else (1,))}
    assert (
        len({one.nodes.tobytes() + one.values.tobytes() + one.routes.tobytes() for one in found})
        == 1
    )


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1e3, 0), (1, 1e9)])
def test_the_scale_and_offset_of_the_target_change_nothing(scale, offset):
    X, y, *_ = table()
    y = np.round(y * 1024) / 1024
    plain, moved = (BoostRegressor(20).fit(X, one) for one in (y, y * scale + offset))
    assert (moved.predict(X) - offset) / scale == pytest.approx(plain.predict(X), abs=1e-5)
    assert moved.feature_importances_ == pytest.approx(plain.feature_importances_, abs=1e-5)


def test_one_wild_outlier_does_not_blind_it_to_the_rest():
    X, y, *_ = table(20_000)
    X[0, 3], y[0] = 50, 1e9
    model = BoostRegressor(40, learning_rate=1.0, min_samples_leaf=1, max_leaf_nodes=8).fit(X, y)
    assert metrics.r2_score(y[1:], model.predict(X[1:])) > 0.8


@pytest.mark.parametrize("usual", [np.arange(5000) % 200, np.sin(np.arange(5000)), np.zeros(5000)])
def test_a_rare_value_is_not_swallowed_by_a_bin(usual):
    x = np.append(usual, [777.0] * 3)[:, None]
    model = BoostRegressor(1, learning_rate=1.0, min_samples_leaf=1).fit(x, x[:, 0] == 777)
    assert model.predict(x) == pytest.approx((x[:, 0] == 777) * 1.0, abs=1e-9)
    assert model.trees_.nodes["threshold"][1] == pytest.approx((usual.max() + 777) / 2)


def test_one_positive_in_a_thousand():
    X = table(20_000)[0]
    y = X[:, 0] + X[:, 1] > np.quantile(X[:, 0] + X[:, 1], 0.999)
    chances = BoostClassifier(random_state=0).fit(X[::2], y[::2]).predict_proba(X[1::2])[:, 1]
    assert metrics.roc_auc_score(y[1::2], chances) > 0.95
    assert chances.mean() < 0.003


@pytest.mark.parametrize("seed", range(4))
def test_pure_noise_gives_the_base_rate(seed):
    X, y = table(1000, seed)[0], np.random.default_rng(99 + seed).random(1000) < 0.3
    model = BoostClassifier(random_state=0).fit(X, y)
    assert np.abs(model.predict_proba(table(seed=9)[0])[:, 1] - y.mean()).mean() < 0.02
    assert max(curve["rounds"][-1] for curve in model.learning_curves_) < 60


@pytest.mark.parametrize("n_levels", [2, 31, 32, 33, 200])
def test_many_categories_part_where_their_sorted_means_part_best(n_levels):
    rng = np.random.default_rng(n_levels)
    means, codes = rng.normal(size=n_levels), np.tile(np.arange(n_levels), 30)
    ordered = np.sort(means)
    errors = [
        ordered[:n].var() * n + ordered[n:].var() * (n_levels - n) for n in range(1, n_levels)
    ]
    is_high = means > ordered[np.argmin(errors)]
    model = BoostRegressor(1, learning_rate=1, max_leaf_nodes=2, categorical_features=[0])
    found = model.fit(codes[:, None], means[codes]).predict(np.arange(n_levels)[:, None])
    assert found == pytest.approx(np.where(is_high, means[is_high].mean(), means[~is_high].mean()))


def test_twenty_rows_a_hundred_classes_and_thousands_of_categories():
    x = np.arange(20.0)[:, None]
    assert BoostClassifier(random_state=0).fit(x, x[:, 0] > 9).score(x, x[:, 0] > 9) == 1
    labels = np.arange(1000) % 100
    digits = np.column_stack([labels // 10, labels % 10])
    assert BoostClassifier(random_state=0).fit(digits, labels).score(digits, labels) == 1
    rng = np.random.default_rng(0)
    codes, effect = rng.integers(0, 2000, 30_000), rng.normal(size=2000)
    X, y = pd.DataFrame({"shop": codes.astype(str)}), effect[codes] + rng.normal(size=30_000) / 3
    model = BoostRegressor(60, learning_rate=0.3, min_samples_leaf=5).fit(X[:24_000], y[:24_000])
    assert model.score(X[24_000:], y[24_000:]) > 0.8


def test_the_folds_keep_groups_whole(tmp_path):
    frame = repeat_customers()
    model = fitted(tmp_path, frame, "y", kind="boost")[0]
    assert model.predict_proba(frame)[:, 1].std() < 0.15
    X = frame[["age", "income"]]
    by_heart, grouped = (
        BoostClassifier(random_state=0).fit(X, frame["y"], groups=one).predict_proba(X)[:, 1].std()
        for one in (None, frame["customer_id"])
    )
    assert grouped < 0.15 < 0.4 < by_heart


def test_class_weights_are_row_weights_and_rows_without_weight_are_absent():
    X, _, y, _ = table()
    by_class = BoostClassifier(9, class_weight={0: 1, 1: 3}).fit(X, y)
    assert np.array_equal(raw_of(by_class, X), raw_of(BoostClassifier(9).fit(X, y, 1 + 2 * y), X))
    some, none = (
        BoostClassifier(9).fit(X[:200], y[:200]),
        BoostClassifier(9).fit(X, y, np.arange(300) < 200),
    )
    assert np.array_equal(raw_of(some, X), raw_of(none, X))


def test_a_search_shares_rounds_and_equals_separate_fits(monkeypatch):
    X, _, _, y = table()
    grid = {"n_estimators": [3, 10, 20], "max_leaf_nodes": [3, 8]}
    model, options = (
        BoostClassifier(subsample=0.7, random_state=0),
        {"cv": 3, "scoring": "neg_log_loss", "refit": False},
    )
    expected = GridSearchCV(model, grid, **options).fit(X, y).cv_results_["mean_test_score"]
    rounds, grow = [], booster.Booster.grow
    monkeypatch.setattr(booster.Booster, "grow", lambda self, n: rounds.append(n) or grow(self, n))
    assert TreeSearchCV(model, grid, **options).fit(X, y).cv_results_[
        "mean_test_score"
    ] == pytest.approx(expected)
    assert sum(rounds) == 3 * 2 * 20


@pytest.mark.parametrize(
    ("target", "params"),
    [("churn", {}), ("plan", {"n_estimators": 5}), ("spend", {"loss": "gamma"})],
)
def test_a_saved_model_is_the_same_and_its_shap_values_add_up(tmp_path, target, params):
    model, rows = (
        fitted(tmp_path, customers(400), target, "boost", params)[0],
        with_surprises(customers(50)),
    )
    save(model, tmp_path / "model.npz")
    loaded = treeport.load(tmp_path / "model.npz")
    assert (loaded.predict(rows) == model.predict(rows)).all()
    total = loaded.shap_values(rows).sum(axis=1) + loaded.expected_value_
    inverse = {
        "churn": special.expit,
        "plan": lambda raw: special.softmax(raw, axis=1),
        "spend": np.exp,
    }
    outputs = loaded.predict_proba(rows) if loaded.is_classifier else loaded.predict(rows)
    assert inverse[target](total) == pytest.approx(outputs)


def test_bins_hold_each_value_or_equal_numbers_of_rows():
    rng = np.random.default_rng(0)
    for n_values, most in product([1, 2, 7, 255, 256, 5000], [2, 7, 255]):
        x = np.append(rng.permutation(np.arange(5000) % n_values) ** 2.0, np.nan)
        binned = bin_columns(x[:, None], np.zeros(1, int), most).binned
        bins, counts = binned.by_column[0], np.bincount(binned.by_column[0])[1:]
        assert bins[-1] == 0 and counts.all()
        assert np.array_equal(bins[:-1], np.searchsorted(binned.edges[0], x[:-1]))
        assert len(counts) == n_values if n_values <= most else len(counts) <= most
        assert n_values <= most or counts.max() <= 2.2 * 5000 / most


@pytest.mark.parametrize("n_classes", [0, 3])
def test_trees_are_the_same_however_often_they_are_written_out(monkeypatch, n_classes):
    frame, y = random_table(0, 300, n_classes, missing=True, categories=True)
    kind = BoostClassifier if n_classes else BoostRegressor

    def grown():
        trees = kind(23, random_state=0).fit(frame, y).trees_
        return [getattr(trees, name).tobytes() for name in STORED[:-2]], trees.starts.tolist()

    at_the_end = grown()
    monkeypatch.setattr(booster, "_NODES_AT_ONCE", 100)
    assert grown() == at_the_end


def test_a_very_wide_table_is_tuned_on_fewer_bins_unless_they_are_given(monkeypatch):
    monkeypatch.setattr("treeport.models.boost.tuning._MANY_COLUMNS", 1)
    X = np.random.default_rng(0).random((1000, 2))

    def n_thresholds(**params):
        nodes = BoostRegressor(random_state=0, **params).fit(X, X[:, 0]).trees_.nodes
        return len(np.unique(nodes["threshold"][(nodes["kind"] > 0) & (nodes["column"] == 0)]))

    assert n_thresholds() < 63 < n_thresholds(max_bins=255)


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_run_out_of_splits_are_skipped_without_changing_a_tree(seed):
    X, y, *_ = table(200, seed, n_columns=6)
    X[:, :3] = np.digitize(X[:, :3], [0.9, 1.2])  # one value holds most rows
    X[X[:, 3] > 1, 4] = np.nan
    model = BoostRegressor(2, learning_rate=0.5, max_leaf_nodes=12, min_samples_leaf=9)
    model.set_params(categorical_features=[0]).fit(X, y)
    given = np.ones(200), "squared_error", [y.mean()], 2, 0.5, 12, 9, 0.0, [0], 0.5
    assert raw_of(model, X) == pytest.approx(slow_booster.boost(X, y, *given), abs=1e-7)


def test_many_classes_do_not_give_hundreds_of_leaves_for_each_row():
    rng, y = np.random.default_rng(0), np.arange(600) % 40
    X = rng.normal(size=(40, 5))[y] + rng.normal(size=(600, 5)) / 20
    model = BoostClassifier(random_state=0).fit(X[:480], y[:480])
    assert len(model.trees_.nodes) / 2 < 150 * 480
    assert model.score(X[480:], y[480:]) > 0.95


def test_infinity_is_predicted_as_the_largest_number_is():
    X, y, *_ = table()
    X[::9, 0], X[1::9, 0], X[::5, 1], X[1::5, 1] = np.inf, -np.inf, np.nan, np.inf
    model = BoostRegressor(30, min_samples_leaf=2).fit(X, y)
    clipped = np.clip(X, -np.finfo(float).max, np.finfo(float).max)
    for n_rows in (2, 20, 300, 300):  # walked in each way, and then swept
        assert np.array_equal(model.predict(X[:n_rows]), model.predict(clipped[:n_rows]))
