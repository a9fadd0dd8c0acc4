import json
import warnings
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from benchmarks.drift import Case, false_alarms, power
from scipy import stats

import treeport
from running import ROOT
from tables import customers, fitted, predictions, repeat_customers
from treeport import records
from treeport.errors import InputError
from treeport.evaluate.monitoring.drift import _Change, _surprise
from treeport.evaluate.monitoring.row_sample import RowSample
from treeport.models.saving.storage import save

SMALL = {"params": {"max_depth": 2}}


def shifts(model, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(rows)
    notes = [str(one.message) for one in caught]
    return [note.removeprefix("The frame has shifted: ") for note in notes if "shifted" in note]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drift")
    save(fitted(folder, customers(1000), **SMALL)[0], folder / "model.npz")
    return treeport.load(folder / "model.npz")


@pytest.mark.parametrize("n_rows", [1, 7, 60, 30_000])
def test_a_fresh_sample_with_later_dates_is_quiet(model, n_rows):
    rows = customers(n_rows, seed=1)
    assert shifts(model, rows.assign(joined=rows["joined"] + pd.Timedelta(days=2000))) == []


def test_each_shift_says_what_was_and_what_is(model):
    rows = customers(400, seed=1)
    rows["spend"] *= 100
    rows.loc[:99, "plan"] = "family"
    rows.loc[:199, "joined"] = None
    rows["paper"] = "Yes"
    rows.loc[:239, "visits"] = 0
    found = {note.split()[0]: note for note in shifts(model, rows)}
    assert set(found) == {"spend", "plan", "joined", "paper", "visits"}
    assert f"typically {rows['spend'].median() // 100:.0f}" in found["spend"]
    assert "times larger: other units?" in found["spend"]
    new = 100 / rows["plan"].count()
    assert f"plan is 'family', which training never saw, in {new:.0%} of the rows" in found["plan"]
    assert found["joined"] == "joined is missing in 50% of the rows, against 0% in training."
    assert "is 'Yes' in 100% of the rows, against" in found["paper"]
    assert f"is 0 in {(rows['visits'] == 0).mean():.0%} of the rows" in found["visits"]


def test_a_file_and_a_frame_get_the_same_warnings(model, tmp_path):
    rows = customers(300, seed=2).assign(spend=lambda rows: rows["spend"] / 100)
    (expected,) = shifts(model, rows)
    assert "times smaller" in expected
    assert predictions(tmp_path, model, rows)[1] == [f"new.csv has shifted: {expected}"]
    assert shifts(model, tmp_path / "new.csv") == [f"The file new.csv has shifted: {expected}"]


def test_a_small_shift_is_quiet_however_sure(model):
    rows = customers(30_000, seed=1)
    assert shifts(model, rows.assign(spend=rows["spend"] * 1.08)) == []


def test_shifts_that_leave_the_middle_of_a_column_alone(tmp_path):
    def table(seed, n_states):
        rng = np.random.default_rng(seed)
        gain = np.where(rng.random(3000) < 0.1, rng.gamma(3, 100, 3000), 0)
        states = [f"s{one}" for one in rng.integers(0, n_states, 3000)]
        numbers = {"gain": gain, "age": rng.normal(40, 9, 3000), "y": rng.random(3000) < 0.5}
        return pd.DataFrame(numbers | {"state": states})

    model, rows = fitted(tmp_path, table(0, 48), "y", **SMALL)[0], table(1, 16)
    rows["gain"] *= 100
    rows.loc[::8, "age"] = 999
    age, gain, state = sorted(shifts(model, rows))
    assert age.startswith("age is above")
    assert gain.startswith("gain is, where it is not 0, typically")
    assert "others in" in state


def test_a_few_customers_with_many_rows_are_no_shift(tmp_path):
    table = repeat_customers()
    model = fitted(tmp_path, table, "y", split={"group": "customer_id"}, **SMALL)[0]
    oldest = table[table["customer_id"].isin(table.nlargest(20, "age")["customer_id"].unique()[:2])]
    assert shifts(model, oldest) == shifts(model, oldest.drop(columns="customer_id")) == []
    assert shifts(model, pd.concat([oldest[:1]] * 300)) == []
    (found,) = shifts(model, table.assign(income=table["income"] / 1000))
    assert found.startswith("income is typically")


def test_the_next_weeks_of_a_series_are_quiet_unless_its_units_change(tmp_path):
    days = pd.date_range("2020-01-01", periods=1200)
    rng = np.random.default_rng(0)
    heat = 15 - 8 * np.cos(days.day_of_year / 58.1) + rng.normal(size=len(days))
    table = pd.DataFrame({"on": days, "heat": heat, "mnth": days.month, "year": days.year})
    table = table.assign(age=np.sqrt(np.arange(1200)), y=heat + rng.normal(size=len(days)))
    model = fitted(tmp_path, table[:1000], "y", split={"time": "on"}, **SMALL)[0]
    for start in range(1000, 1200, 40):
        assert shifts(model, table[start : start + 40]) == []
    (found,) = shifts(model, table[1000:1040].assign(heat=lambda rows: rows["heat"] + 273))
    assert found.startswith("heat is typically")


def test_a_series_reports_a_broken_feed_and_a_new_category(tmp_path):
    rng, hours = np.random.default_rng(0), np.arange(3000)
    waves = {
        f"x{period}": np.sin(hours / period) + rng.normal(0, 0.2, 3000) for period in (7, 9, 11)
    }
    table = pd.DataFrame(waves).assign(t=hours, mode=np.where(hours // 40 % 2, "on", "off"))
    table = table.assign(batch=[f"b{one}" for one in hours // 100], y=rng.normal(size=3000))
    model = fitted(tmp_path, table[:2800], "y", split={"time": "t"}, **SMALL)[0]
    later = table[2800:].copy()
    assert shifts(model, later) == []
    later.loc[2900:, "x7"], later.loc[2950:, "mode"] = np.nan, "idle"
    assert [note.split()[:3] for note in shifts(model, later)] == [
        ["x7", "is", "missing"],
        ["mode", "is", "'idle',"],
    ]


def test_the_titanics_other_passengers_are_quiet(tmp_path):
    model = fitted(tmp_path, ROOT / "data/titanic.csv", "Survived", **SMALL)[0]
    assert shifts(model, ROOT / "data/titanic_unlabelled.csv") == []


def test_many_shifted_columns_are_summed_up(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((200, 15))).add_prefix("x")
    found = shifts(fitted(tmp_path, table, "x0", **SMALL)[0], table + 5)
    assert len(found) == 11
    assert found[-1].startswith("The frame has shifted in 4 more columns: x")


def test_a_model_of_the_first_format_has_no_check():
    saved = Path(__file__).parents[2] / "models/saved"
    rows = pd.read_csv(saved / "rows.csv").assign(spend=1e9)
    assert shifts(treeport.load(saved / "v1_forest.npz"), rows) == []


def test_the_summary_holds_no_value_of_any_row(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"pay": rng.lognormal(10, 1, 400), "y": rng.random(400) < 0.5})
    table["job"] = ["rare"] * 4 + ["a", "b"] * 198
    model, dataset = fitted(tmp_path, table, "y", **SMALL)
    pay, job = model.origin.summary.columns
    trained = np.sort(dataset.values[: dataset.n_train, 0])
    assert trained[4] * 0.9 < pay.numbers.edges[0] < pay.numbers.edges[-1] < trained[-5] * 1.1
    assert all(float(f"{edge:.3g}") == edge for edge in pay.numbers.edges)
    assert [model.cleaning.columns[1].levels[one] for one in job.categories.levels] == ["a", "b"]
    assert len(msgspec.json.encode(model.origin)) < 1000
    assert fitted(tmp_path, table[:20], "y")[0].origin.summary.columns[0].numbers is None


@pytest.mark.parametrize("scale", [1e-310, 1e307, np.inf])
def test_numbers_of_any_size(tmp_path, scale):
    table = pd.DataFrame({"x": np.linspace(-9, 9, 200) * scale, "y": np.arange(200) % 3})
    save(fitted(tmp_path, table, "y", **SMALL)[0], tmp_path / "model.npz")
    model = treeport.load(tmp_path / "model.npz")
    assert shifts(model, table) == []
    assert len(shifts(model, table.assign(x=table["x"].max()))) == 1


def test_a_few_infinities_among_ordinary_numbers(tmp_path):
    x = np.where(np.arange(200) % 6, np.linspace(-9, 9, 200), np.inf)
    table = pd.DataFrame({"x": x, "y": np.arange(200) % 5})
    save(fitted(tmp_path, table, "y", **SMALL)[0], tmp_path / "model.npz")
    assert shifts(treeport.load(tmp_path / "model.npz"), table) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda columns: columns.pop(),
        lambda columns: columns[0]["numbers"]["edges"].pop(),
        lambda columns: columns[0]["missing"].update(n_units=0),
        lambda columns: columns[0]["missing"].update(proportions=[2]),
        lambda columns: columns[2]["categories"].update(levels=[0, 1, 2, 9]),
    ],
)
def test_a_damaged_summary_is_refused(model, tmp_path, damage):
    save(model, tmp_path / "model.npz")
    text, arrays = records.read_arrays(tmp_path / "model.npz")
    about = json.loads(text)
    damage(about["origin"]["summary"]["columns"])
    records.write_arrays(tmp_path / "model.npz", json.dumps(about).encode(), **arrays)
    with pytest.raises(InputError, match="inconsistent"):
        treeport.load(tmp_path / "model.npz")


def test_the_sample_is_bounded_even_and_blind_to_chunks():
    values, whole, parts = np.arange(100_000.0)[:, None], RowSample(1), RowSample(1)
    whole.add(values, {}, None)
    for part in np.array_split(values, 37):
        parts.add(part, {}, pa.array(part[:, 0] // 50_000))
    assert np.array_equal(whole.values, parts.values)
    assert (len(parts.values), parts.n_rows) == (10_000, 100_000)
    assert stats.kstest(parts.values[:, 0] / 100_000, "uniform").pvalue > 0.01
    assert np.array_equal(parts.groups, parts.values[:, 0] // 50_000)


def test_the_bound_is_at_least_about_as_cautious_as_fishers_exact_test():
    rng = np.random.default_rng(0)
    for n_then, n_now in rng.geometric(0.03, (1000, 2)).tolist():
        then, now = int(rng.integers(n_then + 1)), int(rng.integers(n_now + 1))
        chance = stats.hypergeom(n_then + n_now, then + now, n_now)
        exact = min(chance.sf(now - 1), chance.cdf(now))
        change = _Change(0, then / n_then, now / n_now)
        assert np.exp(-_surprise(change, n_then, n_now)) >= exact * 0.9


@pytest.mark.parametrize("design", ["rows", "groups", "unnamed groups", "time"])
def test_false_alarms_are_rare_and_other_units_are_found(design):
    rng = np.random.default_rng(0)
    for sizes in ((300 if design == "time" else 60, 2000), (1000, 20), (1000, 300)):
        assert false_alarms(rng, Case(*sizes, 6, design), 40) <= 0.05
    assert power(rng, Case(2000, 500, 6, design), "Cents for dollars", 20) >= 0.9
