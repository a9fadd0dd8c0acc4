"""Cells are read as they are meant, in training and in predicting alike."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import treeport
from tables import agreed_predictions, column_of, dataset_of, fitted, following
from treeport.errors import InputError
from treeport.table.values.missing_codes import find_missing_codes

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
READINGS = np.random.default_rng(0).uniform(0, 12, 300).round(1)
CODED = np.where(np.arange(300) % 6 == 0, -200, READINGS)


def note_on(dataset, name):
    return next(one.note for one in dataset.profile.columns if one.column == name)


@pytest.mark.parametrize("code", ["-9999", "-9999.0", "-9999,00"])
@pytest.mark.parametrize("target", ["y", "x"])
def test_a_declared_code_is_missing_however_it_is_spelt(tmp_path, code, target):
    frame = following([code, "1", "2", "3", "4"], [code, "4"])
    dataset = dataset_of(tmp_path, frame, target, read={"missing": [-9999]})
    if target == "x":
        assert (dataset.outcome.levels, dataset.profile.rows.without_target) == (tuple("1234"), 40)
    else:
        assert np.isnan(column_of(dataset, "x")[1]).sum() == 40


def test_a_declared_code_in_a_typed_file_and_in_new_rows(tmp_path):
    frame, file = following([-9999.0, 1.5, 2.5, 3.5], [-9999.0, 3.5]), io.BytesIO()
    frame.to_parquet(file)
    model, dataset = fitted(tmp_path, file.getvalue(), "y", read={"missing": [-9999]})
    assert np.nanmin(dataset.values) == 1.5
    assert agreed_predictions(tmp_path, model, dataset, ["-9999.00", "1.5"]) == ["hit", "miss"]


def test_an_undeclared_code_in_the_target_is_asked_about(tmp_path):
    frame = pd.DataFrame({"x": np.sin(range(300)), "y": CODED})
    with pytest.raises(InputError, match=r"'y' holds -200.*read\.missing: \[-200\].*not_missing"):
        dataset_of(tmp_path, frame, "y")
    assert dataset_of(tmp_path, frame, "y", read={"missing": [-200]}).target.min() >= 0
    assert dataset_of(tmp_path, frame, "y", read={"not_missing": [-200]}).target.min() == -200


def test_an_undeclared_code_is_named_and_never_averaged_into_a_fill(tmp_path):
    frame = pd.DataFrame({"x": CODED, "y": np.sin(range(300))})
    model, dataset = fitted(tmp_path, frame, "y", clean={"impute": {"x": {"strategy": "mean"}}})
    assert model.cleaning.edits[0].overall == pytest.approx(6, abs=0.5)
    assert note_on(dataset, "x") == "-200 (50) is taken as missing"
    assert "read.not_missing" in dataset.profile.warnings[0]


@pytest.mark.parametrize(
    ("usual", "extra", "codes"),
    [
        (READINGS, [-1], [-1]),
        (READINGS * 100 + 600, [-200], [-200]),
        (READINGS - 6, [-99, -98, 9999], [-99, -98, 9999]),
        (READINGS, [999], [999]),
        (READINGS + 500, [0], []),
        (READINGS, [12], []),
        (READINGS * 8, [99], []),
        (READINGS, [5000], []),
        (READINGS.round(), [-1], []),
        (READINGS - 6, [-10], []),
    ],
)
def test_what_counts_as_a_code(usual, extra, codes):
    assert find_missing_codes(np.append(usual, extra * 30)) == codes


@pytest.mark.parametrize(
    ("values", "hits"),
    [
        (["1.1", "1.10", "1.2", "1.20"], ["1.10", "1.20"]),
        (["AA", "Aa", "aa"], ["aa"]),
        ([str(2**53 + n) for n in range(4)], [str(2**53 + 1), str(2**53 + 3)]),
        (["02134", "10001", "94110"], ["10001"]),
    ],
)
def test_values_that_differ_stay_apart(tmp_path, values, hits):
    model, dataset = fitted(tmp_path, following(values, hits), "y")
    assert sorted(column_of(dataset, "x")[0].levels) == values
    expected = ["hit" if value in hits else "miss" for value in values]
    assert agreed_predictions(tmp_path, model, dataset, values) == expected


def test_spellings_with_the_same_outcome_are_one_and_listed(tmp_path):
    males = ["male", "male", "Male", "MALE"]
    dataset = dataset_of(tmp_path, following([*males, "female"], males), "y")
    assert column_of(dataset, "x")[0].levels == ("female", "male")
    assert note_on(dataset, "x") == "read MALE (40) as male and Male (40) as male"
    prices = dataset_of(tmp_path, following(["1.1", "1.10", "1.2", "1.20"], ["1.2", "1.20"]), "y")
    assert column_of(prices, "x")[0].kind == "number"


def test_codes_keep_their_zeros_and_are_known_without_them(tmp_path):
    model, dataset = fitted(tmp_path, following(["02134", "10001", "94110"], ["02134"]), "y")
    assert agreed_predictions(tmp_path, model, dataset, [2134, 10001]) == ["hit", "miss"]
    labels = [f"{n:03}" for n in range(1, 26)]
    frame = pd.DataFrame({"x": np.sin(range(500)), "y": labels * 20})
    assert fitted(tmp_path, frame, "y")[0].classes_.tolist() == labels
    assert dataset_of(tmp_path, frame, "y", task="regression").target.max() == 25


def test_a_label_with_a_trailing_dot_is_the_same_class(tmp_path):
    frame = pd.DataFrame({"x": np.sin(range(200)), "y": ["high", "high", "high.", "low"] * 50})
    dataset = dataset_of(tmp_path, frame, "y", positive="high.")
    assert (dataset.outcome.levels, dataset.profile.positive_label) == (("high", "low"), "high")
    assert "high. (50) as high" in dataset.profile.warnings[0]


def test_infinity_lies_beyond_every_number(tmp_path):
    values = ["1.5", "2.5", "inf", "-inf", "Infinity", "?"]
    model, dataset = fitted(tmp_path, following(values, ["inf", "Infinity"]), "y")
    assert agreed_predictions(tmp_path, model, dataset, values) == [
        *("miss", "miss", "hit", "miss", "hit", "miss")
    ]
    clean = {"impute": {"x": {"strategy": "mean"}}}
    filled = fitted(tmp_path, following(values, ["inf"]), "y", clean=clean)[0]
    assert filled.cleaning.edits[0].overall == pytest.approx(2, abs=0.1)
    with pytest.raises(InputError, match="holds infinity"):
        dataset_of(tmp_path, pd.DataFrame({"x": READINGS, "y": [*READINGS[1:], np.inf]}), "y")


def test_the_estimators_take_infinity_long_integers_and_other_types():
    X, y = [[-np.inf], [0.0], [np.inf], [np.nan]], list("abcd")
    assert treeport.TreeClassifier().fit(X, y).predict(X).tolist() == y
    accounts = pd.DataFrame({"x": 2**53 + np.arange(4)})
    assert treeport.TreeClassifier().fit(accounts, y).predict(accounts).tolist() == y
    numbers, texts = pd.DataFrame({"x": [1, 2, 3, 4]}), pd.DataFrame({"x": list("1234")})
    for fitted_on, asked in ((numbers, texts), (texts, numbers), (texts, numbers * 1.0)):
        tree = treeport.TreeClassifier(categorical_features=["x"]).fit(fitted_on, y)
        assert tree.predict(asked).tolist() == y


@pytest.mark.parametrize("labels", [["True", "False"], ["yes", "no"], ["Y", "N"]])
def test_true_is_the_positive_class_even_if_it_is_the_commoner(tmp_path, labels):
    frame = pd.DataFrame({"x": np.sin(range(90)), "y": [labels[0], *labels] * 30})
    assert dataset_of(tmp_path, frame, "y").profile.positive_label == labels[0]


def test_a_model_of_format_1_still_takes_infinity_as_missing():
    saved = Path(__file__).parents[2] / "models/saved"
    model, rows = treeport.load(saved / "v1_forest.npz"), pd.read_csv(saved / "rows.csv")
    outputs = [model.shap_values(rows.assign(visits=one)) for one in (np.inf, np.nan, 1e308)]
    assert np.array_equal(outputs[0], outputs[1])
    assert not np.array_equal(outputs[0], outputs[2])


@pytest.mark.parametrize(
    ("texts", "seconds", "shown"),
    [
        (["1:02:03", "12:00:00.5"], [3723, 43200.5], "1:02:03"),
        (["0 days 00:14:09", "2 days 01:00:00"], [849, 176400], "0 days 00:14:09"),
        (["07:45", "23:05"], [27900, 83100], "07:45"),
        (["7:45 PM", "12:10 am", "12:10 p.m."], [71100, 600, 43800], "7:45 PM"),
        (["59:30", "1:02:03"], [3570, 3723], "59:30"),
        (["70 kg", "72.5KG", "80"], [70, 72.5, 80], "70 kg"),
        (["1,248 CC", "1,500.5 CC"], [1248, 1500.5], "1248 CC"),
        (["23.4 kmpl", "9 kmpl"], [23.4, 9], "23.4 kmpl"),
    ],
)
def test_durations_clock_times_and_units_are_numbers_shown_as_typed(
    tmp_path, texts, seconds, shown
):
    model, dataset = fitted(tmp_path, following(texts + texts[:1], texts[:1]), "y")
    column, values = column_of(dataset, "x")
    assert (set(values), column.text(seconds[0])) == (set(seconds), shown)
    assert agreed_predictions(tmp_path, model, dataset, texts)[:2] == ["hit", "miss"]
    as_text = dataset_of(tmp_path, following(texts, texts[:1]), "y", clean={"expand": False})
    assert column_of(as_text, "x")[0].kind == "category"


def test_a_typed_duration_is_a_number(tmp_path):
    waits, file = pd.to_timedelta([60, 90_000, 200_000], "s"), io.BytesIO()
    following(waits, waits[:1]).to_parquet(file)
    model, dataset = fitted(tmp_path, file.getvalue(), "y")
    assert set(column_of(dataset, "x")[1]) == {60, 90_000, 200_000}
    assert model.predict(pd.DataFrame({"x": waits})).tolist() == ["hit", "miss", "miss"]


def test_another_unit_is_not_taken_for_the_known_one(tmp_path):
    model = fitted(tmp_path, following(["70 kg", "90 kg"], ["90 kg"]), "y")[0]
    parser = model.parser("new")
    values = parser.values(model.cleaning.columns[0], pa.array(["90 lb"], pa.large_string()))
    assert np.isnan(values[0]) and "no number" in parser.warnings()[0]


@pytest.mark.parametrize(
    ("name", "first", "is_date"),
    [
        ("order_date", 20240101, True),
        ("Ship Date", 45292, True),
        ("created_at", 1704067200, True),
        ("amount", 20240101, False),
        ("order_date", 20240120, False),
        ("lap_time", 45292, False),
    ],
)
def test_numbers_are_dates_where_the_name_and_all_values_agree(tmp_path, name, first, is_date):
    numbers = [first + n * (86_400 if first > 1e9 else 1) for n in range(20)]
    frame = following(numbers, numbers[10:], name)
    model, dataset = fitted(
        tmp_path, frame, "y", params={"max_depth": 1}, split={"independent": True}
    )
    column, values = column_of(dataset, name)
    assert (column.kind == "date") == is_date
    if is_date:
        assert column.text(values.min()) == "2024-01-01"
        asked = [str(numbers[2]), str(numbers[15]), "2024-01-16"]
        assert agreed_predictions(tmp_path, model, dataset, asked, name) == ["miss", "hit", "hit"]
