"""Each sentence of "What drives it" is checked against the table that it came from."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tables import customers, fitted
from treeport.explain.explanation import explain
from treeport.report.figures.column_figures import dependence
from treeport.report.figures.style import FigureNames
from treeport.report.page.drivers import Quantity, drivers
from treeport.report.templating import render

N_ROWS = 3000


def noise():
    rng = np.random.default_rng(0)
    columns = {"a": rng.uniform(0, 100, N_ROWS).round(2), "b": rng.normal(size=N_ROWS).round(2)}
    return pd.DataFrame(columns), rng


def drivers_of(folder, frame, target="y", depth=4, **settings):
    params = {"max_depth": depth, "min_samples_leaf": 5}
    model, dataset = fitted(folder, frame, target, params=params, **settings)
    classes = {at: dataset.outcome.levels[at] for at in dataset.profile.shown_classes}
    found = explain(model, dataset, False, 0, 1)
    assert dependence(FigureNames("m", target, classes), found).axes
    return {driver.column: driver for driver in drivers(found, target, classes)}


def rows_where(column, words):
    """What a reader would select."""
    if words in ("missing", "not missing"):
        return column.isna() == (words == "missing")
    if not (pd.api.types.is_numeric_dtype(column) or column.dtype.kind == "M"):
        return column.fillna("missing").isin(re.split(", | or ", words))
    read = pd.Timestamp if column.dtype.kind == "M" else float
    for pattern, select in {
        r"(?:under|before) (\S+)": column.lt,
        r"(\S+) or (?:more|later)": column.ge,
        r"(\S+) to under (\S+)": lambda low, high: column.between(low, high, "left"),
        r"(\S+) to (\S+)": column.between,
        r"(\S+)": column.eq,
    }.items():
        if match := re.fullmatch(pattern, words):
            return select(*map(read, match.groups()))
    raise AssertionError(words)


def checked(driver, frame, outcome, weights=None):
    """The two sides' rows, once their stated counts and means are found to be the table's."""
    words = re.search(r"where .+? is (.+), against \S+ where it is (.+)\.$", driver.sentence)
    first = rows_where(frame[driver.column], words[1])
    second = ~first if words[2] == "anything else" else rows_where(frame[driver.column], words[2])
    stated = re.findall(r"([-\d.,]+)(%?) \(([\d,]+) rows\)", driver.remarks[0].replace(",", ""))
    for rows, (figure, percent, n_rows) in zip((first, second), stated, strict=True):
        mean = np.average(outcome[rows], weights=None if weights is None else weights[rows])
        half_a_digit = 0.5001 / 10 ** len(figure.partition(".")[2])
        assert float(figure) == pytest.approx(mean * (100 if percent else 1), abs=half_a_digit)
        assert int(n_rows) == rows.sum() >= 5
    return first, second


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("target", ["churn", "amount", "tier"])
def test_the_observed_figures_are_the_tables(tmp_path, target, weight):
    frame = customers(600)
    left, weights = frame.pop("churn") == "left", 1 + frame.index.to_series() % 7
    frame[target] = {
        "churn": left.map({True: "left", False: "stayed"}),
        "amount": left * 100 + frame["visits"] * 3.5 + frame.index % 11,
        "tier": np.where(left, "gone", np.where(frame.index % 9 < frame["visits"], "top", "low")),
    }[target]
    settings = {"weight": weight} if weight else {}
    found = drivers_of(tmp_path, frame.assign(w=weights) if weight else frame, target, **settings)
    own = [driver for driver in found.values() if not driver.made_from]
    assert len(own) >= 3
    for driver in own:
        label = re.search('"(.+)"', driver.quantity)
        outcome = frame[target] == label[1] if label else frame[target]
        checked(driver, frame, outcome, weights if weight else None)


def test_an_experiment_shows_its_arms_and_names_what_goes_with_the_treatment(tmp_path):
    frame, rng = noise()
    frame["treated"] = rng.integers(0, 2, N_ROWS)
    frame["dose"] = frame["treated"] * 2 + rng.integers(0, 4, N_ROWS)
    frame["y"] = 20 * frame["treated"] + 10 * frame["dose"] + frame["a"] / 3 + frame["b"] * 9
    found = drivers_of(tmp_path, frame, depth=7)
    treated, _ = checked(found["treated"], frame, frame["y"])
    assert treated.equals(frame["treated"] == 1)
    assert (
        "is larger there partly because treated goes with dose, whose"
        in found["treated"].remarks[1]
    )
    assert "rises as a rises" in found["a"].sentence
    assert len(found["a"].remarks) == 1


def test_an_effect_that_the_table_reverses_is_said_to_be_only_the_models(tmp_path):
    frame, rng = noise()
    frame["open"] = (frame["a"] + rng.normal(0, 30, N_ROWS) > 50) * 1
    frame["y"] = frame["a"] - 20 * frame["open"] + rng.normal(0, 9, N_ROWS)
    driver = drivers_of(tmp_path, frame, depth=6)["open"]
    checked(driver, frame, frame["y"])
    assert re.search("where open is 0, against .* where it is 1", driver.sentence)
    assert re.search("the reverse.*only of the model.*goes with a,", " ".join(driver.remarks))


@pytest.mark.parametrize("place", ["tail", "middle", "missing", "categories", "filled"])
def test_an_effect_on_few_rows_is_found(tmp_path, place):
    frame, rng = noise()
    is_hit = frame["a"].between(*((60, 61.5) if place == "middle" else (98.5, 100)))
    if place == "categories":
        shops = rng.choice([f"shop{letter}" for letter in "abcdefghijklmnopqrst"], N_ROWS)
        frame["a"] = np.where(is_hit, rng.choice(["kiosk", "van"], N_ROWS), shops)
    elif place in ("missing", "filled"):
        frame["a"] = frame["a"].mask(is_hit)
    frame["y"] = (100 * is_hit + rng.normal(200, 15, N_ROWS)).round(1)
    settings = {"clean": {"impute": {"a": {"strategy": "mean"}}}} if place == "filled" else {}
    driver = drivers_of(tmp_path, frame, **settings)["a"]
    first, _ = checked(driver, frame, frame["y"])
    assert (first & is_hit).sum() > 0.8 * (first | is_hit).sum()


def test_effects_that_cancel_out_are_not_called_no_effect(tmp_path):
    frame, rng = noise()
    frame["flag"] = rng.integers(0, 2, N_ROWS)
    is_high = frame["a"] > 50
    frame["y"] = 60 * is_high + 40 * (is_high ^ (frame["flag"] == 1)) + rng.normal(0, 9, N_ROWS)
    remark = drivers_of(tmp_path, frame)["flag"].remarks[-1]
    assert float(re.search(r"by about ([\d.]+), up or down", remark)[1]) == pytest.approx(40, abs=3)


def test_a_model_without_splits_says_so(tmp_path):
    frame, rng = noise()
    model, dataset = fitted(
        tmp_path, frame.assign(y=rng.random(N_ROWS)), "y", params={"ccp_alpha": 9}
    )
    [driver] = drivers(explain(model, dataset, False, 0, 1), "y", {})
    assert driver.sentence == "The model does not use a."


def test_the_page_draws_both_series_and_says_what_a_column_is_made_from(tmp_path):
    frame, rng = noise()
    frame["when"] = pd.Timestamp("2020-01-06") + pd.to_timedelta(rng.integers(0, 50, N_ROWS), "D")
    is_sunday = frame["when"].dt.day_of_week == 6
    frame["y"] = 300 + 90 * is_sunday + frame["a"] + rng.normal(0, 20, N_ROWS)
    found = drivers_of(tmp_path, frame)
    model, metrics = SimpleNamespace(model="m"), SimpleNamespace(weight=None)
    page = render("sections/drivers.html", drivers=found.values(), answer=model, metrics=metrics)
    assert "A derived column, made from when." in page
    assert re.search(rf"Sunday</dt>.*in the table </span>{frame['y'][is_sunday].mean():.0f}<", page)
    assert '<polyline class="observed"' in page


@pytest.mark.parametrize(
    ("ends", "label", "value", "text"),
    [
        ([0.001, 0.004], "fraud", 0.004, "0.40%"),
        ([0.1, 0.6], "left", 0.002, "<1%"),
        ([0.1, 0.6], "left", 0.998, ">99%"),
        ([0.1, 0.6], "left", 1.0, "100%"),
        ([1000.01, 1000.04], None, 1000.04, "1000.04"),
    ],
)
def test_figures_keep_the_digits_that_tell_them_apart(ends, label, value, text):
    assert Quantity.of(np.array(ends), "y", label).text(value) == text
