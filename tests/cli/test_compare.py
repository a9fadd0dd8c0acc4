import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from sklearn import metrics

import treeport
from tables import customers, fitted, readings, repeat_customers
from treeport.cli.main import main
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.evaluate.monitoring.scoring_rules import shared_rules
from treeport.evaluate.scoring.model_scores import on_test_rows
from treeport.models.saving.storage import open_model, save
from treeport.scores.decision import Cutoff, Decision

SAVED = Path(__file__).parents[1] / "models/saved"
TRAINING, LATER = customers(1500), customers(1000, seed=1)
GOOD, STUMP = {"max_depth": 5, "min_samples_leaf": 40}, {"max_depth": 1}
GATE = "--fail-if-worse"


def trained(folder, table=TRAINING, target="churn", params=GOOD, kind="cart", **settings):
    model, dataset = fitted(folder, table, target, kind, params, **settings)
    return replace(model, tested=on_test_rows(model, dataset))


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("good"), positive="left")


@pytest.fixture(scope="module")
def stump(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("stump"), params=STUMP, positive="left")


class Result(NamedTuple):
    status: int
    written: dict
    printed: str
    warned: str


@pytest.fixture
def compare(tmp_path, capsys):
    def path_of(model, name):
        if not isinstance(model, Path):
            save(model, tmp_path / name)
        return str(model if isinstance(model, Path) else tmp_path / name)

    def command(old, new, rows=LATER, *flags):
        table, output = tmp_path / "later.csv", tmp_path / "out.json"
        rows.to_csv(table, index=False)
        output.unlink(missing_ok=True)
        models, status = [path_of(old, "old.npz"), path_of(new, "new.npz")], 0
        try:
            main(["compare", *models, str(table), "-o", str(output), *flags])
        except SystemExit as stop:
            status = stop.code
        printed, warned = capsys.readouterr()
        written = json.loads(output.read_text()) if output.exists() else {}
        return Result(status, written, " ".join(printed.split()), warned)

    return command


def values(scores):
    return {name: score["value"] for name, score in scores.items()}


def width(score):
    return score["high"] - score["low"]


def test_only_a_worse_model_fails_the_gate(compare, good, stump):
    worse, better = compare(good, stump, LATER, GATE), compare(stump, good, LATER, GATE)
    assert (worse.status, worse.written["verdict"], worse.warned) == (1, "worse", "")
    assert (better.status, better.written["verdict"]) == (0, "better")
    assert worse.printed.startswith("The new model is worse. Its")
    assert better.printed.startswith("The new model is better. Its")
    assert compare(good, stump).status == 0
    for name, one in worse.written["difference"].items():
        other = better.written["difference"][name]
        assert (one["low"], one["high"]) == pytest.approx((-other["high"], -other["low"]))


def test_scores_are_those_of_score_and_changes_are_counted(compare, good, stump, tmp_path):
    found = compare(stump, good)
    for age in ("old", "new"):
        paths = [str(tmp_path / name) for name in (f"{age}.npz", "later.csv", "scores.json")]
        main(["score", *paths[:2], "-o", paths[2]])
        assert found.written[age] == json.loads(Path(paths[2]).read_text())
    old, new, actual = stump.predict(LATER), good.predict(LATER), LATER["churn"]
    shifts = np.abs(good.predict_proba(LATER) - stump.predict_proba(LATER))[:, 0]
    changes = found.written["predictions"]
    moves = {(move["old"], move["new"]): move["rows"] for move in changes.pop("moves")}
    assert moves == pd.DataFrame({"a": old, "b": new})[old != new].value_counts().to_dict()
    assert changes == pytest.approx(
        {
            "changed": (old != new).sum(),
            "improved": ((old != actual) & (new == actual)).sum(),
            "worsened": ((old == actual) & (new != actual)).sum(),
            "median_shift": np.median(shifts),
            "largest_shift": shifts.max(),
        }
    )
    assert f"{(old != new).sum()} of 1,000 predictions change" in found.printed


@pytest.mark.parametrize("n_rows", [1, 3, 1000])
def test_a_model_is_never_worse_than_itself(compare, good, n_rows):
    found = compare(good, good, LATER[:n_rows], GATE)
    assert (found.status, found.written["verdict"]) == (0, "same")
    assert {end for one in found.written["difference"].values() for end in one.values()} <= {
        0,
        None,
    }
    assert "worse" not in found.printed


def test_the_gate_takes_a_metric_and_a_tolerance(compare, good):
    timid = replace(good, decision=Decision(Cutoff(0, 0.97)))
    usual = compare(good, timid, LATER, GATE)
    assert (usual.status, usual.written["verdict"]) == (0, "no_clear_difference")
    assert "It is clearly worse in accuracy" in usual.printed
    assert "the new 'left' from 0.97" in usual.printed
    chosen = compare(good, timid, LATER, GATE, "--metric=sensitivity")
    assert chosen.status == 1
    least = -chosen.written["difference"]["sensitivity"]["high"]
    for tolerance, status in ((least * 0.99, 1), (least * 1.01, 0)):
        found = compare(
            good, timid, LATER, GATE, "--metric=sensitivity", f"--tolerance={tolerance}"
        )
        assert (found.status, "tolerance" in found.printed) == (status, not status)


def test_class_order_spelling_positive_class_and_values(compare, tmp_path):
    """As text, "Yes" sorts after "No". As truths, 1 stands for "Yes"."""

    def spelt(rows, left, stayed):
        return rows.assign(churn=np.where(rows["churn"] == "left", left, stayed))

    rows = spelt(LATER, "true", "false")
    old = trained(tmp_path, spelt(TRAINING, "Yes", "No"), positive="No")
    new = trained(tmp_path, spelt(TRAINING, 1, 0), positive=1)
    found = compare(old, new, rows)
    assert found.written["verdict"] == "same"
    assert "different positive classes" in found.printed

    turned = replace(old.target, levels=("Yes", "No"))  # so this model says the opposite
    old = replace(old, target=turned, decision=Decision(values=[[45, 0], [-5, 0]]))
    found = compare(old, new, rows).written
    left, flagged = LATER["churn"] == "left", new.predict(rows) == 1
    assert found["metric"] == "value"
    assert found["old"]["auc"]["value"] == pytest.approx(1 - found["new"]["auc"]["value"])
    for age, answers in (("old", ~flagged), ("new", flagged)):
        assert found[age]["value"]["value"] == pytest.approx(np.mean(answers * (50 * left - 5)))
        assert found[age]["sensitivity"]["value"] == pytest.approx(answers[left].mean())


def test_a_class_that_only_one_model_knows_counts_against_the_other(compare, good, tmp_path):
    def with_pauses(rows):
        return rows.assign(churn=rows["churn"].mask(rows["visits"] == 8, "paused"))

    three, rows = trained(tmp_path, with_pauses(TRAINING)), with_pauses(LATER)
    rows.loc[:19, "churn"] = "moved"
    found, known = compare(three, good, rows, GATE), rows[20:]
    assert (found.status, found.written["metric"]) == (1, "brier")
    assert "The new model never predicts 'paused'" in found.printed
    assert "never saw ('moved'): 20" in found.warned
    chances = np.insert(good.predict_proba(known), 1, 0, axis=1)
    scores = values(found.written["new"])
    assert scores["brier"] == pytest.approx(metrics.brier_score_loss(known["churn"], chances))
    assert scores["accuracy"] == pytest.approx((good.predict(rows) == rows["churn"]).mean())
    assert compare(good, three, rows).written["verdict"] == "better"


def test_an_estimators_model_with_other_columns(compare, good, tmp_path):
    X, path = TRAINING[["visits", "paper"]], tmp_path / "estimator.npz"
    forest = treeport.ForestClassifier(10, random_state=0).fit(X, TRAINING["churn"].to_numpy())
    forest.save(path)
    refused = compare(good, path)
    assert refused.status == 2
    assert "predicts 'churn' and the new one 'y'" in refused.warned
    found = compare(good, path, LATER, "--target=churn")
    expected = metrics.recall_score(
        LATER["churn"], forest.predict(LATER[list(X)]), pos_label="left"
    )
    assert found.written["new"]["sensitivity"]["value"] == pytest.approx(expected)
    assert "Only the old model reads spend, plan and joined" in found.printed


@pytest.mark.filterwarnings("ignore:The file rows.csv")
def test_models_of_earlier_formats(compare, good):
    found = compare(SAVED / "v1_id3.npz", good).written
    old = treeport.load(SAVED / "v1_id3.npz").predict(LATER)
    assert found["old"]["accuracy"]["value"] == pytest.approx((old == LATER["churn"]).mean())
    paths = [SAVED / f"v2/amount_{kind}.npz" for kind in ("tree", "boost")]
    rows = pd.read_csv(SAVED / "v2/rows.csv", dtype=str)
    old, new = (treeport.load(path).predict(SAVED / "v2/rows.csv") for path in paths)
    found = compare(*paths, rows.assign(**{open_model(paths[0]).target.name: old})).written
    assert found["difference"]["mae"]["value"] == pytest.approx(np.abs(new - old).mean())
    assert found["verdict"] == "worse"


@pytest.mark.filterwarnings("ignore:The frame has shifted")
def test_weights_of_either_model_count_for_both(compare, tmp_path):
    def weighted(rows):
        return rows.dropna(subset="spend").assign(size=lambda rows: rows["visits"] ** 2)

    old = trained(tmp_path, weighted(TRAINING), "spend", weight="size")
    new, rows = trained(tmp_path, target="spend", params=STUMP), weighted(LATER)
    found = compare(old, new, rows)
    before, after = (
        metrics.root_mean_squared_error(
            rows["spend"], one.predict(rows), sample_weight=rows["size"]
        )
        for one in (old, new)
    )
    assert found.written["difference"]["rmse"]["value"] == pytest.approx(after - before)
    assert (found.written["metric"], found.written["rows"]) == ("rmse", (rows["size"] > 0).sum())
    assert "weighted by size, as the old one's were" in found.printed


@pytest.mark.parametrize(
    ("table", "split", "metric"),
    [(repeat_customers(), {"group": "customer_id"}, "brier"), (readings(), {"time": "t"}, "mae")],
)
def test_related_rows_widen_the_intervals(compare, tmp_path, table, split, metric):
    table = table.drop(columns="when", errors="ignore").assign(t=np.arange(len(table)))
    models = [
        trained(tmp_path, table, "y", params, split=split, clean={"drop": ["t"]})
        for params in (STUMP, GOOD)
    ]
    related = compare(*models, table).written["difference"][metric]
    unrelated = compare(*models, table.drop(columns=list(split.values())))
    assert width(related) > 2 * width(unrelated.written["difference"][metric])
    assert "may be too narrow" in unrelated.warned


def test_a_table_that_a_model_learned_from(compare, good, tmp_path, capsys):
    memoriser = trained(tmp_path, LATER, params={})
    found = compare(good, memoriser, LATER.sample(frac=1, random_state=0).iloc[:, ::-1])
    assert found.written["learned_from_table"] == ["new"]
    assert "not a fair test. The new model learned from the rows of later.csv" in found.printed
    main(["score", str(tmp_path / "new.npz"), str(tmp_path / "later.csv")])
    assert "these scores flatter it" in capsys.readouterr().err
    some = compare(good, memoriser, LATER[:800])
    assert some.written["learned_from_table"] == []
    assert "The new model does clearly better on these rows than on its test rows" in some.warned
    other_outcomes = LATER.assign(churn=TRAINING["churn"])
    assert compare(good, memoriser, other_outcomes).written["learned_from_table"] == []


def test_too_few_rows_do_not_pass_the_gate(compare, good, stump):
    found = compare(good, stump, LATER[:6], GATE)
    assert (found.status, found.written["verdict"]) == (2, "unknown")
    assert compare(good, stump, LATER[:6]).status == 0
    one_class = LATER[LATER["churn"] == "left"]
    assert compare(good, stump, one_class, GATE, "--metric=auc").status == 2


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (LATER.drop(columns="visits"), [], "For the old model: The model needs column 'visits'"),
        (LATER.drop(columns="churn"), [], "needs the column 'churn'"),
        (LATER[:0], [], "no rows"),
        (LATER, ["--metric=acuracy"], "Did you mean 'accuracy'?"),
        (LATER, ["--metric=rmse"], "Choose from 'accuracy'"),
        (LATER, ["--tolerance=nan"], "0 or more"),
    ],
)
def test_bad_input_has_its_own_status(compare, good, stump, rows, flags, message):
    found = compare(good, stump, rows, GATE, *flags)
    assert (found.status, found.written, found.printed) == (2, {}, "")
    assert message in found.warned


def test_models_of_different_tasks_are_refused(compare, good, tmp_path):
    number = trained(tmp_path, TRAINING.assign(churn=np.arange(len(TRAINING)) % 97 / 7))
    renamed = replace(good, target=replace(good.target, levels=("gone", "stayed")))
    for old, new, message in (
        (good, number, "the classes 'left', 'stayed' and the new one a number"),
        (number, good, "predicts a number and the new one the classes"),
        (good, renamed, "the new one the classes 'gone', 'stayed'"),
        (good, tmp_path / "absent.npz", "absent.npz cannot be opened"),
    ):
        found = compare(old, new)
        assert (found.status, message in found.warned) == (2, True)


def test_only_an_earlier_comparison_is_overwritten(compare, good, stump, tmp_path):
    kept = tmp_path / "kept.json"
    assert [compare(good, stump, LATER, "-o", str(kept)).status for _ in range(2)] == [0, 0]
    kept.write_text('{"verdict": "worse"}')
    assert "does not hold a comparison" in compare(good, stump, LATER, "-o", str(kept)).warned
    assert kept.read_text() == '{"verdict": "worse"}'
    for name in ("old.npz", "new.npz", "later.csv"):
        found = compare(good, stump, LATER, "--force", "-o", str(tmp_path / name))
        assert "is an input" in found.warned


@pytest.mark.parametrize(
    ("loss", "metric", "reference"),
    [
        ({"loss": "poisson"}, "poisson_deviance", metrics.mean_poisson_deviance),
        (
            {"loss": "quantile", "quantile": 0.9},
            "pinball",
            partial(metrics.mean_pinball_loss, alpha=0.9),
        ),
    ],
)
def test_a_models_own_loss_is_scored_and_decides(compare, tmp_path, loss, metric, reference):
    plain = trained(tmp_path, target="visits", params=STUMP, task="regression")
    X, path = TRAINING[["spend", "churn"]], tmp_path / "boost.npz"
    boost = treeport.BoostRegressor(n_estimators=20, **loss).fit(X, TRAINING["visits"])
    boost.save(path)
    own = reference(LATER["visits"], boost.predict(LATER[list(X)]))
    gap = own - reference(LATER["visits"], plain.predict(LATER))
    for models, sign in (((plain, path), 1), ((path, plain), -1)):
        found = compare(*models)
        assert found.written["metric"] == metric
        assert found.written["difference"][metric]["value"] == pytest.approx(sign * gap)
        assert "favours the one that was made for it" in found.printed
    main(["score", str(path), str(tmp_path / "later.csv"), "-o", str(tmp_path / "scores.json")])
    assert values(json.loads((tmp_path / "scores.json").read_text()))[metric] == pytest.approx(own)


def test_a_panels_subject_comes_with_its_time(good):
    origin = structs.replace(good.origin, time=TimeColumns(["joined"]), subject=("plan",))
    panel = replace(good, origin=origin)
    for models in ((panel, good), (good, panel)):
        rules = shared_rules(*models, None)[0]
        assert (rules.time_columns, rules.subject) == (["joined"], ("plan",))


def test_models_that_would_read_different_sheets_are_refused(tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("old.npz", "new.npz", "later.xlsx")]
    with pd.ExcelWriter(paths[2]) as workbook:
        for path, column, rows in ((paths[0], "visits", LATER), (paths[1], "spend", TRAINING)):
            rows[[column, "churn"]][:50].to_excel(workbook, sheet_name=column, index=False)
            save(trained(tmp_path, TRAINING[[column, "churn"]]), Path(path))
    with pytest.raises(SystemExit, match="2"):
        main(["compare", *paths])
    assert "read different rows" in capsys.readouterr().err
