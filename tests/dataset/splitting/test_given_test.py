import numpy as np
import pandas as pd
import pytest
from msgspec.structs import astuple
from sklearn.metrics import accuracy_score

from tables import (
    builder_for,
    builder_of,
    column_of,
    customers,
    dataset_of,
    finished,
    fitted,
    metrics_of,
    tuned_model,
)
from treeport.errors import InputError
from treeport.evaluate.folds.cross_validation import outer_folds
from treeport.evaluate.monitoring.later_rows import score_table
from treeport.evaluate.scoring.model_scores import on_test_rows
from treeport.evaluate.uncertainty.resampling import Units
from treeport.export.predictions import open_table
from treeport.models.builder import ModelBuilder
from treeport.models.fitted.stored_scores import StoredScores
from treeport.report.sentences.answer import answer
from treeport.report.sentences.counts import n_wrong

QUICK = {"models": {"m": {"kind": "cart", "params": {"max_depth": 3}}}, "cv": {"repeats": 1}}


def given(folder, frame, **options):
    frame.to_csv(folder / "later.csv", index=False, **options)
    return str(folder / "later.csv")


def coarse(n_rows, seed, n_values=3):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, n_values, (n_rows, 3)), columns=list("abc"))
    return frame.assign(churn=frame["a"] + rng.normal(size=n_rows) > n_values / 2)


def visits(patients, seed):
    frame = customers(len(patients) * 4, seed)
    return frame.assign(patient=np.repeat([f"P{number}" for number in patients], 4))


def test_the_scores_are_those_of_predicting_the_table(tmp_path):
    later = customers(90, seed=1)
    path = given(tmp_path, later)
    model, dataset = fitted(tmp_path, customers(), params={"max_depth": 3}, test=path)
    metrics, _ = metrics_of(tmp_path, customers(), test=path, **QUICK)
    assert (metrics.rows.train, metrics.rows.test, len(dataset.test)) == (200, 90, 90)
    expected = accuracy_score(later["churn"], model.predict(later))
    assert metrics.models["m"].test["accuracy"].value == pytest.approx(expected)
    assert metrics.split.description == "The test rows are those of the given test table."


def test_another_spelling_order_or_format_changes_nothing(tmp_path):
    later = customers(90, seed=1)
    plain = dataset_of(tmp_path, customers(), test=given(tmp_path, later))
    odd = later.assign(
        churn=later["churn"].str.upper() + ".", paper=later["paper"] == "Yes", more=1
    )
    odd = odd[odd.columns[::-1]].rename(columns=str.upper)
    odd.to_parquet(tmp_path / "later.parquet")
    for path in (given(tmp_path, odd, sep=";", decimal=","), str(tmp_path / "later.parquet")):
        found = dataset_of(tmp_path, customers(), test=path)
        assert np.array_equal(found.values, plain.values, equal_nan=True)
        assert np.array_equal(found.target, plain.target)


def test_yes_in_the_test_table_is_one_in_training(tmp_path):
    train, later = (coarse(60, seed) for seed in (0, 1))
    path = given(tmp_path, later.assign(churn=np.where(later["churn"], "yes", "no")))
    dataset = dataset_of(tmp_path, train.astype(int), test=path)
    assert dataset.target[dataset.test].tolist() == later["churn"].tolist()


def test_no_test_table_changes_the_model_or_its_folds(tmp_path):
    odd = customers(40, seed=2).assign(plan="brand new", spend=1e6)
    odd.loc[:3, "churn"] = "paused"
    found = []
    for later in (customers(90, seed=1), pd.concat([odd] * 3 + [customers()[:20]])):
        builder = builder_of(tmp_path, customers(), test=given(tmp_path, later))
        model, folds = tuned_model(builder), outer_folds(builder.config, builder.dataset)
        assert builder.training()[1].splitter.groups is None
        held = [rows.tolist() for _, rows in folds]
        found.append((model.trees.nodes.tobytes(), model.cleaning, model.target, held))
    assert found[0] == found[1]
    dataset = builder.dataset
    assert Units.of(dataset.splitter.take(dataset.test)).n_units == 36
    assert (dataset.profile.split.test.copies, dataset.profile.split.test.of_new_classes) == (
        20,
        12,
    )
    assert "No model can predict 'paused'" in " ".join(dataset.profile.warnings)
    assert str(tmp_path) not in " ".join(dataset.profile.warnings)


def test_a_refit_learns_the_categories_that_only_the_test_table_has(tmp_path):
    later = customers(60, seed=1).assign(plan="gold", churn="left")
    builder = builder_of(tmp_path, customers(), test=given(tmp_path, later))
    everything = builder.dataset.on_all_rows()
    column, values = column_of(everything, "plan")
    assert {column.text(value) for value in values[200:]} == {"gold"}
    model = tuned_model(ModelBuilder(builder.config, everything, "m"))
    assert not model.decide(model.outputs(everything.values[200:])).any()


@pytest.mark.parametrize("n_values", [3, 8, 20])
@pytest.mark.parametrize("seed", range(3))
def test_look_alikes_in_a_coarse_table_count(tmp_path, n_values, seed):
    train, later = coarse(600, seed, n_values), coarse(300, seed + 10, n_values)
    dataset = dataset_of(tmp_path, train, test=given(tmp_path, later))
    assert len(dataset.test) == 300
    assert dataset.profile.split.test.look_alikes == len(later.merge(train.drop_duplicates()))


def test_copies_in_a_coarse_table_show_by_their_number(tmp_path):
    train = coarse(600, 0, 20)
    later = pd.concat([train[:150], coarse(150, 1, 20)])
    counts = dataset_of(tmp_path, train, test=given(tmp_path, later)).profile.split.test
    assert counts.copies == len(later.merge(train.drop_duplicates()))


@pytest.mark.parametrize(("is_shared", "n_copies"), [(True, 50), (False, 0)])
def test_an_id_tells_copies_unless_each_table_counts_from_one(tmp_path, is_shared, n_copies):
    train, later = coarse(300, 0).assign(key=range(300)), coarse(100, 1).assign(key=range(100))
    if is_shared:
        later = pd.concat([train[:50], later.assign(key=range(300, 400))])
    dataset = dataset_of(tmp_path, train, test=given(tmp_path, later), id="key")
    assert dataset.profile.split.test.copies == n_copies


def test_groups_in_both_tables_are_kept_out_and_the_folds_keep_groups_whole(tmp_path):
    path = given(tmp_path, visits(range(40, 70), 1).replace("P45", "p45"))
    builder = builder_of(tmp_path, visits(range(50), 0), test=path, split={"group": "patient"})
    dataset = builder.dataset
    assert (dataset.profile.split.test.in_training_groups, len(dataset.test)) == (40, 80)
    assert Units.of(dataset.splitter.take(dataset.test)).n_units == 20
    groups = dataset.splitter.groups
    assert len(set(groups[dataset.train])) == 50
    for kept, held in outer_folds(builder.config, dataset):
        assert not set(groups[kept]) & set(groups[held])


def test_folds_run_forward_and_early_test_rows_are_named(tmp_path):
    train, later = customers(), customers(50, seed=1)
    builder = builder_of(tmp_path, train, test=given(tmp_path, later), split={"time": "joined"})
    times, n_early = builder.dataset.splitter.times, (later["joined"] < train["joined"].max()).sum()
    for kept, held in outer_folds(builder.config, builder.dataset):
        assert times[kept].max() < times[held].min()
    assert f"{n_early} test rows are earlier" in " ".join(builder.dataset.profile.warnings)


@pytest.mark.parametrize(
    ("later", "settings", "message"),
    [
        (visits(range(60, 70), 1).drop(columns="churn"), {}, "column 'churn', which .*later.csv"),
        (visits(range(60, 70), 1).drop(columns="spend"), {}, "column 'spend', which .*later.csv"),
        (visits(range(60, 70), 1).assign(churn=None), {}, "none has a churn"),
        (visits(range(60, 70), 1).assign(churn="x"), {}, "class that the training table lacks"),
        (visits(range(60, 70), 1).assign(visits=-1), {"weight": "visits"}, "negative .*later.csv"),
        (visits(range(50), 0)[:30], {}, "the training table has them all"),
        (visits(range(10), 1), {"split": {"group": "patient"}}, "independent: true"),
    ],
)
def test_a_table_that_cannot_be_tested_on_is_refused(tmp_path, later, settings, message):
    with pytest.raises(InputError, match=message):
        dataset_of(tmp_path, visits(range(50), 0), test=given(tmp_path, later), **settings)


@pytest.mark.parametrize("settings", [{}, {"weight": "w"}, {"split": {"time": "joined"}}])
def test_classes_that_training_lacks_are_wrong_in_a_run_and_in_score(tmp_path, settings):
    train, later = (customers(200, seed).assign(w=1 + np.arange(200) % 3) for seed in (0, 1))
    later.loc[:39, "churn"] = "paused"
    settings = settings | {"test": given(tmp_path, later)}
    builder = builder_for(tmp_path, train, params={"max_depth": 3}, **settings)
    model, evaluation = finished(builder)
    answers, weights = model.predict(later), later["w"] if "weight" in settings else None
    accuracy = evaluation.test["accuracy"]
    expected = accuracy_score(later["churn"], answers, sample_weight=weights)
    assert accuracy.value == pytest.approx(expected)
    assert (
        on_test_rows(model, builder.dataset).stored == StoredScores.of(200, evaluation.test).stored
    )

    parser = model.parser("later.csv")
    scored = score_table(model, open_table(model, tmp_path / "later.csv", parser.options), parser)
    assert scored.n_rows == 200
    assert astuple(scored.scores["accuracy"]) == pytest.approx(astuple(accuracy))


def test_the_counts_of_the_answer_are_true_with_classes_that_training_lacks(tmp_path):
    later = customers(200, seed=1)
    later.loc[:39, "churn"] = "paused"
    settings = {"test": given(tmp_path, later), "positive": "left"}
    metrics, _ = metrics_of(tmp_path, customers(), **settings, **QUICK)
    model, _ = finished(builder_for(tmp_path, customers(), params={"max_depth": 3}, **settings))
    counts = pd.crosstab(later["churn"], model.predict(later))
    caught, false_alarms = counts.loc[["left", "stayed"], "left"]
    said = answer(metrics, metrics.classes)
    assert said.quality.startswith(
        f"Of the 160 test rows of the known classes, {counts.loc['left'].sum()} are"
    )
    assert f"catches {caught} of them" in said.quality
    assert f"with {false_alarms} false alarms" in said.quality
    assert "of all 200 test rows" in said.against_guessing
    assert said.tested.startswith("It was tested on 200 rows")
    assert n_wrong(metrics, metrics.models["m"]) == 200 - caught - counts.loc["stayed", "stayed"]
