import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import treeport
from treeport import ScorecardClassifier, ScorecardRegressor
from treeport.errors import InputError
from treeport.records import read_arrays, write_arrays
from treeport.trees.nodes import LEAF
from treeport.trees.walk import find_leaves


def rows(n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 100, (n_rows, 4)), columns=["age", "debt", "idle", "spare"])
    return X.assign(town=rng.choice(list("abcdef"), n_rows)), rng.normal(size=n_rows), rng


def terms(model):
    """Each term's tree, by the names of its columns."""
    trees = model.trees_.each()[:: model.trees_.n_outputs][1:]
    tested = (np.unique(tree.nodes["column"][tree.nodes["kind"] != LEAF]) for tree in trees)
    return {
        " ".join(model.feature_names_in_[one]): tree
        for one, tree in zip(tested, trees, strict=True)
    }


def thresholds(tree):
    return sorted(tree.nodes["threshold"][tree.nodes["kind"] != LEAF].tolist())


def fitted(X, y, weights=None, **params):
    kind = ScorecardRegressor if np.asarray(y).dtype == float else ScorecardClassifier
    return kind(random_state=0, **params).fit(X, y, weights)


@pytest.mark.parametrize("seed", range(1, 6))  # with seed 0, two like towns differ by three errors
def test_it_finds_the_true_card(seed):
    X, noise, rng = rows(seed=seed)
    X["debt"] = X["debt"].mask(rng.random(3000) < 0.1)
    truth = 5.0 * (X["age"] > 30) - 4 * (X["debt"] > 75) + 7 * X["debt"].isna()
    truth += 3 * X["town"].isin(["b", "e"])
    model = fitted(X, truth + noise)
    found = terms(model)
    assert sorted(found) == ["age", "debt", "town"]
    assert 30 in thresholds(found["age"])
    assert {75, np.inf} <= set(thresholds(found["debt"]))
    assert found["town"].n_leaves == 2
    assert model.trees_.n_leaves <= 16
    assert metrics.root_mean_squared_error(truth, model.predict(X)) < 0.25
    assert model._ensemble.link == "sum"


def test_effects_that_multiply_get_factors():
    X, noise, _ = rows()
    truth = 1000 * np.where(X["age"] > 50, 3, 1) * np.where(X["debt"] > 20, 0.5, 1)
    truth *= np.where(X["town"] == "a", 2, 1)
    model = fitted(X, truth * (1 + noise / 20))
    assert (model._ensemble.link, sorted(terms(model))) == ("exp", ["age", "debt", "town"])
    assert np.median(np.abs(model.predict(X) / truth - 1)) < 0.02


@pytest.mark.parametrize("interactions", ["auto", 0, 1])
def test_a_pair_is_added_where_it_helps(interactions):
    X, noise, _ = rows()
    y = 4.0 * ((X["age"] > 40) & (X["town"] == "c")) + 2 * (X["debt"] > 50) + noise - 9
    pairs = [name for name in terms(fitted(X, y, interactions=interactions)) if " " in name]
    assert pairs == ([] if interactions == 0 else ["age town"])


@pytest.mark.parametrize("most", ["auto", 20])
def test_size_wins_over_accuracy(most):
    X = np.random.default_rng(0).normal(size=(3000, 30))
    n_lines = fitted(X, np.sin(2 * X).sum(axis=1), max_lines=most).trees_.n_leaves
    assert 0.7 <= n_lines / (100 if most == "auto" else most) <= 1


def test_a_steady_rise_does_not_wiggle_and_a_real_dip_stays():
    X, noise, _ = rows()
    y = X["age"] / 40 + np.square(X["debt"] / 50 - 1) * 2 + noise - 5
    model, sweep = fitted(X, y), pd.concat([X[:1]] * 101)
    rises = {
        name: np.sign(np.diff(model.predict(sweep.assign(**{name: np.arange(101.0)}))))
        for name in ("age", "debt")
    }
    assert set(rises["age"]) == {0, 1}
    assert np.count_nonzero(np.diff(rises["debt"][rises["debt"] != 0])) == 1


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_constraint_holds_against_the_data(has_classes):
    X, noise, _ = rows()
    y = np.sin(X["age"] / 8) + X["age"] / 50 + (X["age"] < 30) * X["debt"] / 20 + noise
    model = fitted(X, y > 2 if has_classes else y, monotonic_cst={"age": 1})
    for row in range(5):
        sweep = pd.concat([X[row : row + 1]] * 101).assign(age=np.arange(101.0))
        assert np.diff(model._outputs(sweep)[:, -1]).min() >= 0


@pytest.mark.parametrize("n_classes", [2, 4])
def test_it_beats_logistic_regression_on_a_curve(n_classes):
    X, _, rng = rows(6000)
    X = X.drop(columns="town")
    scores = np.column_stack([2 * np.sin(X["age"] / 15 + k * 2) for k in range(n_classes)])
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    ours, theirs = (
        metrics.log_loss(y[3000:], model.predict_proba(X[3000:]))
        for model in (fitted(X[:3000], y[:3000]), LogisticRegression().fit(X[:3000], y[:3000]))
    )
    assert ours < min(theirs, 1.04 * metrics.log_loss(y[3000:], special.softmax(scores[3000:], 1)))


@pytest.mark.parametrize("unit", [1, 1e-100, 1e100])
@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie", "quantile", "absolute_error"])
def test_each_loss_estimates_what_it_should_in_any_unit(loss, unit):
    X, _, rng = rows()
    means = np.where(X["age"] > 60, 8.0, 2.0)
    truth = means * {"quantile": np.log(10), "absolute_error": np.log(2)}.get(loss, 1)
    y = rng.exponential(means) * unit
    model = fitted(X, y, loss=loss, quantile=0.9 if loss == "quantile" else None)
    assert np.abs(model.predict(X) / unit / truth - 1).mean() < 0.1


def test_weights_count_and_each_line_knows_its_rows():
    X, noise, _ = rows()
    is_heavy = np.arange(3000) % 2 == 0
    y, weights = np.where(is_heavy, 6, -6) * (X["age"] > 50) + noise, np.where(is_heavy, 2.0, 1)
    model = fitted(X, y, weights)
    assert model.predict(X)[X["age"] > 55].mean() == pytest.approx(2, abs=0.3)
    tree, observed = model.trees_.part(1, 2), model._ensemble.observed[1:]
    for leaf, part in pd.DataFrame({"y": y, "w": weights}).groupby(
        find_leaves(tree, model._matrix(X))[0]
    ):
        assert tree.leaves["rows"][leaf] == len(part)
        mean = np.average(part["y"], weights=part["w"])
        assert observed[tree.leaves["value"][leaf]] == pytest.approx(mean)


def test_threads_change_nothing():
    X, noise, _ = rows(20_000)
    y = X["age"] * X["debt"] / 1000 + noise
    one, two = (fitted(X, y, n_jobs=n_jobs).predict(X) for n_jobs in (1, 2))
    assert one.tolist() == two.tolist()


def test_noise_gives_a_card_with_only_a_base():
    X, noise, _ = rows(500)
    with pytest.warns(UserWarning, match="No column helped"):
        assert fitted(X, noise).trees_.n_leaves == 1


@pytest.mark.filterwarnings("ignore:No column helped")
@pytest.mark.parametrize("seed", range(30))
def test_odd_small_tables_give_a_model_that_can_be_saved(tmp_path, seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([3, 12, 60, 400]))
    a, b = rng.normal(size=(2, n_rows))
    X = pd.DataFrame({"a": a * 10.0 ** rng.integers(-200, 200), "b": b.round(), "same": 1.0})
    X["town"], X["none"] = rng.integers(0, rng.choice([2, 40]), n_rows).astype(str), np.nan
    y = np.exp(a * (b > 0) * 2 + (X["town"] == "1"))
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0.02, 0.4]))
    X.loc[0, "a"], X.loc[0, "town"] = np.inf, "1"
    y = [
        y,
        y.round(),
        y.rank().astype(int) * 3 // (n_rows + 1),
        y.rank(method="first") > n_rows / 2,
    ][seed % 4]
    model = fitted(X, y, interactions=2)
    model.save(tmp_path / "model.npz")
    assert treeport.load(tmp_path / "model.npz").predict(X).tolist() == model.predict(X).tolist()
    assert (
        model.trees_.leaves["rows"][model.trees_.nodes["kind"] == LEAF].sum()
        == n_rows * model.trees_.n_trees
    )


def test_a_file_without_its_observed_outcomes_is_refused(tmp_path):
    X, noise, _ = rows(300)
    fitted(X, X["age"] + noise).save(tmp_path / "model.npz")
    about, arrays = read_arrays(tmp_path / "model.npz")
    write_arrays(tmp_path / "model.npz", about, **arrays | {"observed": arrays["observed"][1:]})
    with pytest.raises(InputError, match="not those of a scorecard"):
        treeport.load(tmp_path / "model.npz")


def test_classes_that_two_columns_decide_get_both():
    X, _, _ = rows(250)
    total = (1 + X["age"] // 12) * np.where(X["town"] < "d", 3.5, 2)
    y = pd.qcut(total, 3, labels=False)
    model = fitted(X, y, interactions=0)
    assert sorted(terms(model)) == ["age", "town"]
    assert model.score(X, y) > 0.93


@pytest.mark.parametrize("n_classes", [2, 3, 6])
@pytest.mark.parametrize("n_rows", [150, 2000])
def test_classes_that_a_column_decides_are_all_told_apart(n_rows, n_classes):
    X, _, _ = rows(n_rows)
    X["age"] = X["age"] * n_classes // 100
    for y in (X["age"].astype(int), pd.factorize(X["town"], sort=True)[0] % n_classes):
        assert fitted(X, y).score(X, y) == 1
