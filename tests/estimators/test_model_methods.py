"""plot, rules, explain, to_sql and save, on estimators and on loaded models."""

import io
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import fontManager
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import treeport
from tables import builder_for, customers, finished, predictions
from treeport import (
    BoostClassifier,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
    InputError,
    TreeClassifier,
    TreeRegressor,
)

ESTIMATORS = [
    TreeClassifier(max_depth=4),
    TreeClassifier(algorithm="c45", max_depth=3, class_weight={"left": np.float64(2)}),
    TreeRegressor(max_depth=4),
    ForestClassifier(np.int64(5), max_depth=4, criterion="entropy", random_state=0),
    ForestRegressor(5, max_depth=4, random_state=0),
    BoostClassifier(8, random_state=0),
    BoostRegressor(8, random_state=0),
]


@pytest.fixture(scope="module", params=ESTIMATORS, ids=lambda one: type(one).__name__)
def trained(request):
    X = customers(300).set_axis(range(1000, 1300))
    X["paper"] = X["paper"] == "Yes"
    churn = X.pop("churn")
    y = churn if is_classifier(request.param) else (X["visits"] + 5 * (churn == "left"))
    return clone(request.param).fit(X, y), X


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def texts(figure):
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text)]


def test_a_saved_estimator_answers_as_it_did(trained, tmp_path):
    model, X = trained
    X = pd.concat([X, X[:20].assign(plan="new", spend=np.nan, joined=pd.NaT)])
    model.save(str(tmp_path / "model.npz"))
    loaded = treeport.load(tmp_path / "model.npz")
    X.to_csv(tmp_path / "rows.csv", index=False)
    for rows in (X, tmp_path / "rows.csv"):
        with pytest.warns(UserWarning, match="never saw: 20 in plan"):
            assert loaded.predict(rows).tolist() == model.predict(X).tolist()
            assert np.array_equal(outputs(loaded, rows), outputs(model, X))
    pd.testing.assert_frame_equal(loaded.rules(), model.rules())


STEPS = np.arange(40) % 8


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(STEPS / 10 + 0.1, dtype="float32"),
        pd.Series(STEPS, dtype="Int64").mask(STEPS == 3),
        pd.Series(STEPS % 2 == 0, dtype="boolean").mask(STEPS == 3),
        pd.Series(STEPS).astype("category"),
        pd.Series(STEPS % 2 == 0).astype("category"),
        pd.Series(pd.cut(STEPS, 8)),
        pd.Series(np.array(["NA", "null", "a", "A", "007", "7", "7.0", " b"])[STEPS]),
        pd.Series(np.array([1, "a", 2.5, None] * 2, object)[STEPS]),
        pd.Series(np.where(STEPS == 7, np.inf, STEPS)),
        pd.Series(pd.to_timedelta(STEPS - 3, "h")),
        pd.Series(pd.period_range("2020Q1", periods=8, freq="Q")[STEPS]),
        pd.Series(pd.date_range("2020-01-01", periods=8, freq="h", tz="Asia/Tokyo")[STEPS]),
        pd.Series(pd.date_range("2020-01-01", periods=8).date[STEPS]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_every_type_of_column_survives_saving(column, tmp_path):
    X = pd.DataFrame({" odd  name": column, "empty": pd.Series([None] * 40, dtype="str")})
    model = TreeRegressor().fit(X, STEPS)
    model.save(tmp_path / "model.npz")
    with warnings.catch_warnings(action="error"):
        assert treeport.load(tmp_path / "model.npz").predict(X) == pytest.approx(model.predict(X))
    assert model.get_n_leaves() > 1


def test_an_estimator_fitted_on_an_array_takes_one_when_loaded(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 3))
    model = TreeClassifier().fit(X, X[:, 2] > 0)
    model.save(tmp_path / "model.npz")
    assert treeport.load(tmp_path / "model.npz").predict(X).tolist() == (X[:, 2] > 0).tolist()


@pytest.mark.parametrize(
    ("cells", "y", "message"),
    [(["a", " "], [0, 1], "blank"), (["a", "a "], [0, 1], "only in spaces"), ("ab", [1, 1], "one")],
)
def test_what_a_file_could_not_reproduce_is_refused(cells, y, message, tmp_path):
    X = pd.DataFrame({"x": list(cells)})
    model = TreeClassifier().fit(X, y)
    for export in (model.to_sql, lambda: model.save(tmp_path / "model.npz")):
        with pytest.raises(InputError, match=message):
            export()
    assert not (tmp_path / "model.npz").exists()
    assert model.explain(X)["prediction"].tolist() == y


def test_the_query_predicts_as_the_estimator_does(trained):
    model, X = trained
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("people", database, index_label="key")
        found = pd.read_sql(model.to_sql(table="people", id="key"), database, index_col="key")
    assert found["prediction"][X.index].tolist() == pytest.approx(model.predict(X).tolist())
    if isinstance(model, TreeClassifier | TreeRegressor):
        assert found["rule"].value_counts().to_dict() == model.rules()["rows"].to_dict()


def test_explain_lines_up_with_the_rows(trained):
    model, X = trained
    found = model.explain(X[5:25])
    assert found.index.equals(X.index[5:25])
    assert found["prediction"].tolist() == model.predict(X[5:25]).tolist()
    if is_classifier(model):
        assert np.array_equal(found[["p_left", "p_stayed"]], model.predict_proba(X[5:25]))
    assert found["because"].str.contains("|".join(X.columns)).all()


def test_a_trees_rules_count_the_rows_that_meet_them():
    X = pd.DataFrame({"visits": [1, 2, 3, 7, 8, 9, 9], "plan": list("aaaabbb")})
    rules = TreeClassifier(max_depth=1).fit(X, list("nnnyyyy")).rules()
    assert rules.index.tolist() == [1, 2]
    assert rules.to_dict("list") == {
        "condition": ["visits ≥ 6", "visits ≤ 5"],
        "prediction": ["y", "n"],
        "p_n": [0, 1],
        "p_y": [1, 0],
        "rows": [4, 3],
        "proportion": [4 / 7, 3 / 7],
    }


def test_thresholds_keep_the_digits_that_part_close_values():
    X = pd.DataFrame({"latitude": 47.5 + np.arange(4) * 2e-6})
    rules = TreeClassifier().fit(X, [0, 0, 1, 1]).rules()
    assert set(rules["condition"]) == {"latitude ≤ 47.500003", "latitude > 47.500003"}


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_rules_of_boosted_trees_add_up_to_their_score(n_classes):
    X = pd.DataFrame({"x": np.arange(120) / 7})
    y = np.arange(120) * (n_classes or 120) // 120
    model = (BoostClassifier if n_classes else BoostRegressor)(4, max_depth=1).fit(X, y)
    rules = model.rules()
    query = rules["condition"].str.replace("≤", "<=").str.replace("always", "x == x")
    met = np.column_stack([X.eval(condition) for condition in query])
    total = met @ rules.filter(like="adds").to_numpy()
    expected = model.decision_function(X) if n_classes else model.predict(X)
    assert total.squeeze() == pytest.approx(expected)
    pd.testing.assert_frame_equal(model.rules(2), rules.loc[2], check_index_type=False)
    with pytest.raises(InputError, match="no tree 99"):
        model.rules(99)


def test_a_runs_model_explains_as_its_predictions_file_does(tmp_path):
    model, _ = finished(
        builder_for(
            tmp_path, customers(), target="visits", task="regression", params={"max_depth": 3}
        )
    )
    rows = customers(30, seed=1)
    written, found = predictions(tmp_path, model, rows)[0], model.explain(rows)
    assert found["because"].tolist() == written["because"].tolist()
    assert np.allclose(found[["low", "high"]], written[["low", "high"]].astype(float))


def test_the_figure_shows_the_tree_or_the_importances(trained):
    model, X = trained
    figure = model.plot()
    if isinstance(model, TreeClassifier | TreeRegressor):
        assert model.rules()["condition"][1].split()[0] in " ".join(texts(figure))
    else:
        axes = figure.axes[0]
        names = [label.get_text() for label in axes.get_yticklabels()]
        drawn = dict(zip(names, (bar.get_width() for bar in axes.patches), strict=True))
        assert drawn == pytest.approx(dict(zip(X, model.feature_importances_, strict=True)))
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


def test_plotting_leaves_the_users_style_alone():
    X = pd.DataFrame({"价格 $a_$": ["$5_$", "甜"]})
    fonts = {font.fname for font in fontManager.ttflist}
    with matplotlib.rc_context({"font.size": 31, "text.parse_math": True}):
        before = dict(matplotlib.rcParams.find_all("^(?!backend)"))
        figures = [
            one.fit(X, [0, 1]).plot({1: "Sweet"}) for one in (TreeClassifier(), ForestClassifier(3))
        ]
        assert dict(matplotlib.rcParams.find_all("^(?!backend)")) == before
        with warnings.catch_warnings(action="error"):  # such as of a missing glyph
            for figure in figures:
                figure.savefig(io.BytesIO())
    assert fonts <= {font.fname for font in fontManager.ttflist}
    assert "Sweet" in " ".join(texts(figures[0]))


def test_a_shap_explanation_adds_up_and_shows_the_users_values(trained):
    model, X = trained
    found = model.explain(X[:30], as_shap=True)
    expected = getattr(model, "decision_function", lambda X: outputs(model, X))(X[:30])
    expected = expected[:, 1] if expected.ndim == 2 else expected
    assert found.values.sum(axis=1) + found.base_values == pytest.approx(expected)
    assert found.feature_names == X.columns.tolist()
    assert found[:, "plan"].display_data.tolist() == X["plan"][:30].fillna("missing").tolist()


def test_a_shap_explanation_has_each_of_many_classes():
    X = customers()
    y = X.pop("plan").fillna("none")
    model = ForestClassifier(3, max_depth=3).fit(X, y)
    found = model.explain(X[:9], as_shap=True)[:, :, "plus"]
    expected = model.predict_proba(X[:9])[:, model.classes_.tolist().index("plus")]
    assert found.values.sum(axis=1) + found.base_values == pytest.approx(expected)


def test_an_unfitted_estimator_says_so():
    model = ForestClassifier()
    for method in (model.plot, model.rules, model.to_sql, lambda: model.explain([[1]])):
        with pytest.raises(NotFittedError):
            method()


def test_large_libraries_are_imported_only_when_needed():
    script = """
import sys, treeport, treeport.cli.main
assert not {"numpy", "pandas"} & set(sys.modules)
treeport.load
assert not {"sklearn", "matplotlib", "shap", "sqlglot", "snakemake"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
