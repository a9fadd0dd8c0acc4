"""The columns that are found inside dates, codes and short text."""

import numpy as np
import pandas as pd
import pytest

import treeport
from tables import (
    agreed_predictions,
    column_of,
    dataset_of,
    fitted,
    repeat_customers,
    sql_predictions,
)
from treeport.explain.rules import rules_text
from treeport.models.saving.storage import save
from treeport.scores.metrics import score_once

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
RNG, N = np.random.default_rng(0), 1500
WHEN = pd.Series(pd.Timestamp("2022-01-01") + pd.to_timedelta(RNG.integers(0, 800 * 24, N), "h"))
DECK, SIDE = pd.Series(RNG.choice(list("ABCD"), N)), pd.Series(RNG.choice(list("PS"), N))
NUMBER = pd.Series(RNG.integers(1, 400, N))
DIGITS, TITLE = NUMBER.astype(str), pd.Series(RNG.choice(["Mr", "Mrs", "Master"], N))
SURNAME = pd.Series(["".join(RNG.choice(list("abcdefghij"), 7)).title() for _ in range(N)])
SIZE, UNIT = pd.Series(RNG.integers(5, 40, N)), pd.Series(RNG.choice(["kmpl", "km/kg"], N))
STAMPS = WHEN.dt.strftime("%Y-%m-%d %H:%M")
CASES = {
    "hour and weekday": (
        STAMPS,
        (WHEN.dt.hour > 11) & (WHEN.dt.day_of_week < 5),
        ["hour of x", "weekday of x"],
    ),
    "month": (STAMPS, WHEN.dt.month.isin([1, 7, 8, 12]), ["month of x"]),
    "day of year": (STAMPS, WHEN.dt.day_of_year.between(45, 200), ["day of year of x"]),
    "day": (STAMPS, WHEN.dt.day > 20, ["day of month of x"]),
    "parts": (
        DECK + "/" + DIGITS + "/" + SIDE,
        (DECK == "B") | (SIDE == "P"),
        ["part 1 of x", "part 3 of x"],
    ),
    "a numeric part": (DECK + "-" + DIGITS + "-" + SIDE, NUMBER > 150, ["part 2 of x"]),
    "pieces": (
        DECK + DIGITS + SIDE,
        (DECK < "C") & (NUMBER > 99) & (SIDE == "P"),
        ["first letters of x", "number in x", "last letters of x"],
    ),
    "a title": (
        SURNAME + ", " + TITLE + ". " + SURNAME[::-1].to_numpy() + " Jo" * (NUMBER[0] % 2),
        TITLE == "Mr",
        [],
    ),
    "a word": (
        SURNAME + np.where(NUMBER % 3, " asks, (URGENT)", " asks nicely to be let in"),
        NUMBER % 3 > 0,
        [],
    ),
    "units": (SIZE.astype(str) + " " + UNIT, (SIZE > 15) & (UNIT == "kmpl"), ["unit of x", "x"]),
}


def table(cells, signal):
    flipped = np.random.default_rng(1).random(N) < 0.1
    outcome = np.where(signal ^ flipped, "hit", "miss")
    return pd.DataFrame({"x": cells, "other": np.sin(np.arange(N)), "y": outcome})


@pytest.mark.parametrize("name", CASES)
def test_the_signal_is_learned_named_saved_and_written_as_sql(tmp_path, name):
    cells, signal, names = CASES[name]
    frame = table(cells, signal)
    model, dataset = fitted(tmp_path, frame, "y", params={"max_depth": 3, "min_samples_leaf": 20})
    assert np.mean((model.predict(frame) == "hit") == signal) > 0.98
    assert all(f" {one} " in rules_text(model, dataset) for one in names)
    save(model, tmp_path / "model.npz")
    loaded = treeport.load(tmp_path / "model.npz")
    assert loaded.feature_names_in_ in (["x", "other"], ["other", "x"])
    asked = [*cells[:200], "?", "odd", "A//", " B / 7 / P ", "-", "é'%_"]
    agreed_predictions(tmp_path, loaded, dataset, asked, other=0.5)
    total = loaded.shap_values(frame[:9]).sum(axis=1) + loaded.expected_value_
    assert total == pytest.approx(loaded.predict_proba(frame[:9]))


def test_a_column_whose_part_is_used_is_not_called_left_out(tmp_path):
    profile = dataset_of(tmp_path, table(*CASES["a title"][:2]), "y").profile
    [sentence] = profile.left_out_sentences
    assert sentence.startswith('x is used only through word "mr" in x; as a whole it is free text')


def test_parts_of_a_date_equal_pandas(tmp_path):
    dates = WHEN - pd.DateOffset(years=53)  # both sides of 1970
    frame = pd.DataFrame({"x": dates, "y": dates.dt.hour + dates.dt.month + dates.dt.day})
    dataset = dataset_of(tmp_path, frame, "y", split={"independent": True})
    moments = pd.to_datetime(column_of(dataset, "x")[1], unit="s")
    expected = {"hour": moments.hour, "weekday": moments.day_name(), "month": moments.month_name()}
    days = {"day of month": moments.day, "day of year": moments.day_of_year}
    for part, values in (expected | days).items():
        column, found = column_of(dataset, f"{part} of x")
        assert list(map(column.text, found)) == list(map(str, values))


def test_hours_are_learned_on_later_dates_and_from_a_column_of_their_own(tmp_path):
    frame = table(STAMPS, CASES["hour and weekday"][1]).drop(columns="x")
    frame = frame.assign(day=WHEN.dt.strftime("%d.%m.%Y"), time=WHEN.dt.strftime("%H:%M:%S"))
    model, dataset = fitted(tmp_path, frame, "y", params={"max_depth": 3}, split={"time": "day"})
    assert {"hour of time", "weekday of day"} <= {one.name for one in model.cleaning.columns}
    test = dataset.test
    assert score_once("accuracy", dataset.target[test], model.outputs(dataset.values[test])) > 0.85
    assert sorted(dataset.splitter.times) == sorted((WHEN - pd.Timestamp(0)).dt.total_seconds())


@pytest.mark.parametrize(
    ("clean", "expected"),
    [
        ({"expand": False}, ["x", "other"]),
        ({"drop": ["x"]}, ["other"]),
        (
            {"drop": ["hour of x", "month of x", "day of month of x"]},
            ["x", "other", "weekday of x"],
        ),
    ],
)
def test_what_the_config_rules_out_is_not_made(tmp_path, clean, expected):
    dataset = dataset_of(tmp_path, table(*CASES["hour and weekday"][:2]), "y", clean=clean)
    assert [column.name for column in dataset.cleaning.columns] == expected


@pytest.mark.parametrize("name", ["customer_id", "order"])
def test_a_part_does_not_bring_an_identifier_back(tmp_path, name):
    frame = repeat_customers()
    codes = [f"C-{one}-{row}" for row, one in enumerate(frame.pop("customer_id"))]
    dataset = dataset_of(tmp_path, frame[["amount", "y"]].assign(**{name: codes}), "y")
    assert [column.name for column in dataset.cleaning.columns] == ["amount"]


def test_a_word_that_the_outcome_sets_is_a_suspect_and_noise_makes_no_column(tmp_path):
    frame = table(SURNAME + " " + TITLE + np.where(NUMBER % 2, " says hello", ""), NUMBER > 250)
    assert not [
        one for one in dataset_of(tmp_path, frame, "y").cleaning.derived if "word" in one.name
    ]
    frame.loc[(frame["y"] == "hit") & (SIZE > 20), "x"] += " refunded"
    profile = dataset_of(tmp_path, frame, "y").profile
    assert "set almost only where y is hit" in profile.suspects['word "refunded" in x']
    assert list(profile.left_out) == ["x"]


@pytest.mark.parametrize("name", ["x", "refund_id"])
def test_nothing_is_made_from_a_code_that_is_a_leak(tmp_path, name):
    frame = table(DECK + "/" + SURNAME, DECK == "A").rename(columns={"x": name})
    frame[name] = frame[name].where(frame["y"] == "hit")
    dataset = dataset_of(tmp_path, frame, "y")
    assert dataset.profile.left_out[name].startswith("filled almost only where y is hit")
    assert not dataset.cleaning.derived


def test_a_part_that_the_table_has_already_is_not_made_again(tmp_path):
    frame = table(*CASES["hour and weekday"][:2]).assign(dow=WHEN.dt.day_of_week)
    names = [one.name for one in dataset_of(tmp_path, frame, "y").cleaning.derived]
    assert "hour of x" in names and "weekday of x" not in names


def test_test_rows_make_no_column(tmp_path):
    frame = table(SURNAME + " called us", NUMBER > 200).assign(day=range(N))
    frame.loc[(frame.index >= 0.75 * N) & (NUMBER > 200), "x"] += " angry"
    assert dataset_of(tmp_path, frame, "y", split={"time": "day"}).cleaning.derived == ()


@pytest.mark.parametrize("quote", ["'", '"'])
def test_a_word_in_quotes_is_the_same_word(tmp_path, quote):
    rng = np.random.default_rng(0)
    is_urgent = rng.random(400) < 0.4
    words = np.where(is_urgent, rng.choice(["urgent", f"{quote}urgent{quote}"], 400), "usual")
    texts = [f"call {word} about {''.join(rng.choice(list('abcdefgh'), 6))}" for word in words]
    frame = pd.DataFrame({"x": texts, "y": (rng.random(400) < 0.2 + 0.5 * is_urgent) * 1})
    model, _ = fitted(tmp_path, frame, "y", params={"max_depth": 1})
    assert sql_predictions(model, frame) == model.predict(frame).tolist() == is_urgent.tolist()
    assert not any(quote in one.word for one in model.cleaning.derived if hasattr(one, "word"))
