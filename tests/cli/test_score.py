import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treeport
from running import run, set_up
from tables import builder_of, city_months, customers, finished, readings, repeat_customers
from treeport.cli.main import main
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.evaluate.scoring.model_scores import on_test_rows
from treeport.models.saving.storage import save

SAVED = Path(__file__).parents[1] / "models/saved"
VALUES = {"true_positive": 45, "false_positive": -5}


def saved(folder, table, target="churn", **settings):
    builder = builder_of(folder, table, target, cv={"folds": 3, "repeats": 1}, **settings)
    model = finished(builder)[0]
    save(replace(model, tested=on_test_rows(model, builder.dataset)), folder / "model.npz")
    return folder / "model.npz"


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("score")
    return saved(folder, customers(600), positive="left", decision={"values": VALUES})


@pytest.fixture
def score(tmp_path, capsys):
    """Returns the written scores, what was printed and what was warned of."""

    def command(model, rows, *flags):
        rows.to_csv(tmp_path / "new.csv", index=False, header="column_1" not in rows)
        output = tmp_path / "scores.json"
        main(["score", str(model), str(tmp_path / "new.csv"), "-o", str(output), *flags])
        return json.loads(output.read_text()), *capsys.readouterr()

    return command


def width(score):
    return score["high"] - score["low"]


def test_scores_follow_the_models_cutoff_and_values(model_file, score):
    rows, model = customers(500, seed=1), treeport.load(model_file)
    found, printed, warned = score(model_file, rows)
    left, flagged = rows["churn"] == "left", model.predict(rows) == "left"
    chance = model.predict_proba(rows)[:, 0]
    assert (flagged != (chance > 0.5)).any()
    expected = {
        "accuracy": (left == flagged).mean(),
        "auc": metrics.roc_auc_score(left, chance),
        "brier": metrics.brier_score_loss(left, chance),
        "sensitivity": metrics.recall_score(left, flagged),
        "precision": metrics.precision_score(left, flagged),
        "value": (flagged * np.where(left, 45, -5)).mean(),
    }
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)
    assert all(list(one) == ["value", "low", "high"] for one in found.values())
    assert "500 rows of new.csv" in printed
    assert "when tested, on 150 rows" in printed
    assert (warned, "worse" in printed) == ("", False)


def test_a_model_that_has_stopped_working_is_called_worse(model_file, score):
    rows = customers(500, seed=1).assign(churn=customers(500, seed=2)["churn"])
    _, printed, warned = score(model_file, rows.assign(spend=rows["spend"] * 100))
    lines = [line for line in printed.splitlines() if line.startswith(("AUC", "Brier"))]
    assert [line.split()[-1] for line in lines] == ["worse", "worse"]
    assert warned.startswith("Warning: new.csv has shifted: spend is typically")


def test_labels_in_other_spellings(tmp_path, model_file, score):
    rows = customers(seed=1)
    respelt = rows.assign(churn=rows["churn"].str.upper() + ".").rename(columns=str.title)
    assert score(model_file, respelt) == score(model_file, rows)
    left = rows["churn"] == "left"
    numbered = saved(tmp_path, rows.assign(churn=left.astype(int)))
    expected = score(numbered, rows.assign(churn=left.astype(int)))
    for labels in (left, left.astype(float), np.where(left, "Yes", "no")):
        assert score(numbered, rows.assign(churn=labels)) == expected


def test_rows_without_a_target_and_unknown_classes(model_file, score):
    rows = customers(300, seed=1)
    plain = score(model_file, rows[:200])[0]
    rows.loc[200:249, "churn"], rows.loc[250:, "churn"] = None, "paused"
    found, printed, warned = score(model_file, rows)
    assert found.pop("accuracy")["value"] == pytest.approx(plain.pop("accuracy")["value"] * 0.8)
    assert found == plain
    assert "250 rows" in printed
    assert "Rows with no value for churn were set aside: 50 (row 202" in warned
    assert "never saw ('paused'): 50" in warned


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="churn"), "needs the column 'churn'"),
        (lambda rows: rows.assign(churn=None), "No row of new.csv has a churn"),
        (lambda rows: rows.assign(churn=1), "the model's classes are 'left', 'stayed'"),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_a_table_that_cannot_be_scored(model_file, score, tmp_path, change, message):
    with pytest.raises(SystemExit, match=message):
        score(model_file, change(customers()))
    assert not (tmp_path / "scores.json").exists()


def test_one_row_leaves_scores_undefined(model_file, score):
    found = score(model_file, customers()[:1])[0]
    assert found["auc"] == {"value": None, "low": None, "high": None}
    assert found["accuracy"]["value"] in (0, 1)


def test_a_weighted_regression_and_its_ranges(tmp_path, score):
    def table(seed):
        rows = customers(600, seed).dropna(subset="spend")
        return rows.assign(size=np.random.default_rng(seed).integers(0, 5, len(rows)))

    path, rows = saved(tmp_path, table(0), "spend", weight="size"), table(1)
    guesses = treeport.load(path).predict(rows)
    found, _, warned = score(path, rows)
    expected = metrics.mean_absolute_error(rows["spend"], guesses, sample_weight=rows["size"])
    assert found["mae"]["value"] == pytest.approx(expected)
    assert 0.8 < found["range_coverage"]["value"] < 0.97
    assert "Rows whose size is 0" in warned
    found, _, warned = score(path, rows.drop(columns="size"))
    assert found["mae"]["value"] == pytest.approx((rows["spend"] - guesses).abs().mean())
    assert "no column 'size', so its rows count equally" in warned
    with pytest.raises(SystemExit, match="infinite in row 2"):
        score(path, rows.assign(spend=np.inf))


@pytest.mark.parametrize(
    ("table", "split", "metric"),
    [
        (repeat_customers(), {"group": "customer_id"}, "accuracy"),
        (readings(), {"time": "t"}, "mae"),
    ],
)
def test_related_rows_widen_the_intervals(tmp_path, score, table, split, metric):
    table = table.drop(columns="when", errors="ignore").assign(t=np.arange(len(table)))
    path = saved(tmp_path, table, "y", split=split, clean={"drop": ["t"]})
    related = score(path, table)[0][metric]
    found, _, warned = score(path, table.drop(columns=list(split.values())))
    assert related["value"] == found[metric]["value"]
    assert width(related) > 2 * width(found[metric])
    assert "may be too narrow" in warned


def test_a_table_without_a_header(tmp_path, score):
    rows = pd.DataFrame({"column_1": list("abb") * 12, "column_2": [1, 2, 3] * 12})
    path = saved(tmp_path, "a,1\nb,2\nb,3\n" * 12, "column_1", header=False)
    assert score(path, rows)[0]["accuracy"]["value"] == 1


def test_a_model_of_the_first_format(score):
    rows, model = pd.read_csv(SAVED / "rows.csv"), treeport.load(SAVED / "v1_id3.npz")
    rows[model.target.name] = model.predict(SAVED / "rows.csv")
    found, printed, _ = score(SAVED / "v1_id3.npz", rows)
    assert found["accuracy"]["value"] == 1
    assert "holds no test scores" in printed


@pytest.mark.parametrize("text", [b"{}", b'{"auc": 0.9}', b"notes", b"\xff", b'{"\xff": 1}'])
def test_a_users_file_is_never_overwritten(model_file, score, tmp_path, text):
    (tmp_path / "scores.json").write_bytes(text)
    with pytest.raises(SystemExit, match="does not hold scores"):
        score(model_file, customers())
    assert (tmp_path / "scores.json").read_bytes() == text
    assert "auc" in score(model_file, customers(), "--force")[0]
    with pytest.raises(SystemExit, match="is an input"):
        score(model_file, customers(), "--force", "-o", str(tmp_path / "new.csv"))


def test_a_runs_models_carry_its_test_scores(tmp_path, score):
    rows = customers(400)
    rows.assign(spend=rows["spend"] * 100).to_csv(tmp_path / "later.csv", index=False)
    models = {"m": {"kind": "cart", "params": {"max_depth": 3}}}
    set_up(tmp_path, rows, models=models, refit=True, predict="later.csv")
    run(tmp_path, "treeport", "run", "results/metrics.json")
    reported = json.loads((tmp_path / "results/metrics.json").read_text())
    assert any("later.csv has shifted: spend" in warning for warning in reported["warnings"])
    folder = tmp_path / "results/models/m"
    test = pd.read_csv(tmp_path / "results/data/test.csv")
    found, printed, _ = score(folder / "model.npz", test)
    assert found == reported["models"]["m"]["test"]
    assert "twin" not in printed
    auc = treeport.load(folder / "model_refit.npz").tested.scores["auc"]
    assert {"value": auc.value, "low": auc.low, "high": auc.high} == found["auc"]
    assert "those of its twin" in score(folder / "model_refit.npz", test)[1]
    train = pd.read_csv(tmp_path / "results/data/train.csv")
    for name, seen in (("model.npz", train), ("model.npz", rows), ("model_refit.npz", rows)):
        assert "flatter it" in score(folder / name, seen)[2]


@pytest.mark.parametrize("time", [["JAHR", "mon"], "start"], ids=["parts", "formula"])
def test_a_saved_model_reads_a_time_from_several_columns(tmp_path, score, time):
    frame = city_months(8, 8).rename(columns={"year": "JAHR", "month": "mon"})
    is_later = frame["JAHR"] > 2019
    clean = {"derive": {"start": "make_date(JAHR, mon, 1)"}, "drop": ["start"]}
    model = saved(tmp_path, frame[~is_later], "y", split={"time": time}, clean=clean)
    later = frame[is_later].rename(columns={"JAHR": "Jahr"})
    in_time, _, warned = score(model, later)
    assert warned == ""  # the year has moved on, as it must
    as_dates = later.assign(when=later["Jahr"].astype(str) + later["mon"].map("-{:02}-01".format))
    dated = treeport.load(model)
    dated.origin.time = TimeColumns(("when",))
    save(dated, tmp_path / "dated.npz")
    assert score(tmp_path / "dated.npz", as_dates)[0] == in_time
    dated.origin.time = None
    save(dated, tmp_path / "timeless.npz")
    assert score(tmp_path / "timeless.npz", later)[0] != in_time


def test_one_later_year_of_a_panel_has_intervals(tmp_path, score):
    frame = city_months(20, 8).query("month == 1").drop(columns="month")
    model = saved(tmp_path, frame[frame["year"] < 2022], "y")
    rmse = score(model, frame[frame["year"] == 2022])[0]["rmse"]
    assert rmse["low"] < rmse["value"] < rmse["high"]
