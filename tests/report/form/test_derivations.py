"""Fields that the form computes from others, against what `predict` makes of the same rows."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from msgspec import json

from form_pages import FILL_ROWS, as_typed, show, write_page
from formula_cases import CASES, TABLE
from tables import fitted
from treeport.report.form.derivations import derivations
from treeport.report.form.try_row import form_for
from treeport.report.templating import _environment

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")

FOREST = {"kind": "forest", "params": {"n_estimators": 8}, "split": {"independent": True}}
RUNNER = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<script>{% include "form/scripts/typed_values.js" %}
{% include "form/scripts/derivations.js" %}</script>"""
RUN = """([instructions, rows]) =>
  rows.map((row) => withDerived(instructions, row.map((value) => value ?? NaN)))"""


def trips(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2011") + pd.to_timedelta(rng.integers(0, 17_000, n_rows), "h")
    frame = pd.DataFrame(
        {"start": start, "mnth": start.month, "adults": rng.integers(1, 4, n_rows)}
    )
    frame["children"] = np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(0, 4, n_rows))
    frame["fare"] = rng.gamma(2, 30, n_rows).round(2)
    frame["seat"] = rng.choice([f"{deck}{row}" for deck in "ABC" for row in range(12)], n_rows)
    frame["y"] = 9 * (start.day_of_week > 4) + start.hour / 2 + start.month + frame["fare"] / 20
    frame["y"] += 6 * frame["seat"].str.startswith("A")
    return frame


def test_derived_fields_follow_their_sources(tmp_path, browser):
    derive = {
        "party": "adults + children",
        "each": "fare / party",
        "kind": "CASE WHEN each > 30 AND seat LIKE 'A%' THEN 'dear' WHEN each > 9 THEN 'fair' END",
    }
    clean = {"derive": derive, "drop": ["party"], "impute": {"children": {"strategy": "median"}}}
    model, dataset = fitted(tmp_path, trips(800), "y", clean=clean, **FOREST)
    show(browser, write_page(tmp_path / "page.html", model, dataset))
    outputs = "[...document.querySelectorAll('.try-fields output')]"
    computed = browser.call(f"() => {outputs}.map((one) => one.dataset.name)")
    assert {
        "weekday of start",
        "hour of start",
        "mnth",
        "first letters of seat",
        "each",
        "kind",
    } <= set(computed)

    rows = trips(60, seed=1)
    shown = browser.call(FILL_ROWS, as_typed(rows))
    assert [one["numbers"][0] for one in shown] == pytest.approx(model.predict(rows), rel=1e-12)
    assert [one["fields"]["weekday of start"] for one in shown] == list(rows["start"].dt.day_name())


def test_a_counter_is_not_taken_for_the_month(tmp_path):
    frame = trips(800).query("start < '2012-01-01'")
    model, dataset = fitted(tmp_path, frame, "y", **FOREST)
    fields = form_for({"m": model}, "m", None, [], dataset.values).fields
    assert [field.is_computed for field in fields if field.name == "mnth"] == [False]


def test_a_formula_that_cannot_be_computed_is_asked_for_and_says_so(tmp_path):
    clean = {"derive": {"party": "adults + children", "each": "fare / party"}, "drop": ["adults"]}
    model, dataset = fitted(tmp_path, trips(300), "y", clean=clean, **FOREST)
    fields = {one.name: one for one in form_for({"m": model}, "m", None, [], dataset.values).fields}
    assert (fields["party"].is_computed, fields["each"].is_computed) == (False, True)
    assert fields["party"].note == "made by adults + children, not updated when you change children"


@pytest.mark.parametrize(("bound", "is_computed"), [(90, True), (9000, False)])
def test_nothing_is_looked_up_by_a_category_that_training_never_saw(tmp_path, bound, is_computed):
    derive = {
        "band": f"CASE WHEN fare > {bound} THEN 'high' WHEN fare > 30 THEN 'fair' ELSE 'low' END",
        "score": "length(band) * adults",
    }
    model, dataset = fitted(tmp_path, trips(300), "y", clean={"derive": derive}, **FOREST)
    fields = {one.name: one for one in form_for({"m": model}, "m", None, [], dataset.values).fields}
    assert fields["score"].is_computed == is_computed


@pytest.fixture(scope="module")
def every_formula(tmp_path_factory):
    """The formulas' texts, a model that has them as its columns, and its rows."""
    texts = {f"f{count}": text for count, text in enumerate(CASES)}
    frame = (
        pa.table(TABLE).to_pandas().assign(target=np.random.default_rng(0).random(len(TABLE["x"])))
    )
    clean = {"derive": texts, "categorical": ["s", "t"], "keep": list(TABLE), "expand": False}
    settings = {"params": {"max_depth": 1}, "clean": clean, "split": {"independent": True}}
    model, dataset = fitted(tmp_path_factory.mktemp("formulas"), frame, "target", **settings)
    return texts, model, dataset.values[: dataset.n_train]


def test_formulas_give_in_the_browser_what_they_give_in_python(tmp_path, browser, every_formula):
    texts, model, values = every_formula
    derived, columns = derivations(model, values), model.cleaning.columns
    asked = values.copy()
    asked[:, list(derived.sources)] = -1
    (tmp_path / "runner.html").write_text(_environment().from_string(RUNNER).render(), "utf-8")
    browser.open(tmp_path / "runner.html")
    found = browser.call(RUN, json.decode(json.encode([derived.instructions, asked.tolist()])))
    is_same = np.isclose(np.array(found, float), values, rtol=1e-13, atol=0, equal_nan=True)
    assert [texts[columns[place].name] for place in np.flatnonzero(~is_same.all(axis=0))] == []

    left = (column.name for place, column in enumerate(columns) if place not in derived.sources)
    on_text = re.compile(r"\b[st]\b|\|\||'none'")
    assert [texts[name] for name in left if name in texts and not on_text.search(texts[name])] == []
