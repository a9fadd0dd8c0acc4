"""The "Try a row" form and the tree's list, in Chromium and Firefox."""

import functools
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pypdf
import pytest

from form_pages import FILL_ROWS, READY, SETTLED, as_typed, show, type_into, write_page
from tables import (
    TREES,
    builder_for,
    customers,
    daily,
    finished,
    fitted,
    predictions,
    repeated,
    time_in_parts,
    with_surprises,
)
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.ranges import Ranges, Widening
from treeport.report.form import try_row
from treeport.report.form.try_row import form_for, forms

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The frame has")]

FEW = {"n_estimators": 12}
GAINS = {"values": {"basic": {"basic": 1}, "plus": {"plus": 1.2}, "team": {"team": 0.9}}}
MODELS = {
    "tree": {"params": {"max_depth": 7}, "decision": {"threshold": 0.38}},
    "many-way tree": {"kind": "id3"},
    "cleaned tree": TREES["cleaned"] | {"params": {"class_weight": "balanced", "max_depth": 6}},
    "regression tree": {"target": "spend", "params": {"max_depth": 20}},
    "forest": TREES["cleaned"] | {"kind": "forest", "params": FEW, "decision": {"capacity": 0.2}},
    "forest with gains": {"kind": "forest", "params": FEW, "target": "plan", "decision": GAINS},
    "regression forest": {"kind": "forest", "params": FEW, "target": "spend"},
    "logistic": {"kind": "boost", "params": FEW},
    "softmax": {"kind": "boost", "params": FEW, "target": "plan"},
    "sum": {"kind": "boost", "params": FEW, "target": "spend"},
    "exp": {"kind": "boost", "params": FEW | {"loss": "poisson"}, "target": "spend"},
    "scorecard": TREES["cleaned"] | {"kind": "scorecard", "params": {}, "positive": "left"},
    "scorecard of classes": {"kind": "scorecard", "params": {"interactions": 0}, "target": "group"},
    "scorecard of factors": {"kind": "scorecard", "params": {"loss": "gamma"}, "target": "value"},
}
DEEP = {"max_depth": 5}
# So few rows would choose no widening and a calibration that does little.
RANGES = Ranges(
    40.0, 25.0, [Widening(None, [50.0], [1, 2, 1]), Widening(0, [3.0], [0.5, 1.5, 3])], True
)


def with_more_targets(frame, target):
    score = frame["visits"] / 3 + 2 * (frame["paper"] == "Yes")
    score += np.random.default_rng(0).normal(0, 0.5, len(frame))
    more = {"value": np.exp(score), "group": pd.qcut(score, 3, list("abc")).astype(str)}
    return frame.assign(**{target: more[target]}) if target in more else frame


@pytest.fixture(scope="module")
def model_page(tmp_path_factory):
    @functools.cache
    def make(name):
        folder = tmp_path_factory.mktemp("form")
        frame = with_more_targets(customers(300), MODELS[name].get("target"))
        builder = builder_for(folder, frame, **MODELS[name])
        model = finished(builder)[0]
        if name == "regression forest":
            model = replace(model, ranges=RANGES)
        if name == "logistic":
            model = replace(model, calibration=Calibration([1, 0.6], 0.02, 1.7))
        return model, write_page(folder / "page.html", model, builder.dataset)

    return make


@pytest.mark.parametrize("name", MODELS)
def test_the_form_agrees_with_predict(tmp_path, browser, model_page, name):
    model, path = model_page(name)
    rows = with_surprises(customers(100, seed=5))
    rows.loc[::7, "visits"] += 0.3
    show(browser, path)
    shown, expected = browser.call(FILL_ROWS, as_typed(rows)), predictions(tmp_path, model, rows)[0]
    target, classes = model.target.name, model.target.levels
    assert expected[target].nunique() > 1
    if classes:
        assert [one["answer"] for one in shown] == expected[target].tolist()
        found = [[one["probabilities"][label] for label in classes] for one in shown]
        assert np.array(found) == pytest.approx(model.predict_proba(rows), rel=1e-12)
    else:
        numbers = expected[[target, "low", "high"]].to_numpy(float)
        assert np.array([one["numbers"] for one in shown]) == pytest.approx(numbers, rel=1e-5)
        written = [float(one["answer"]) for one in shown]
        assert written == pytest.approx(numbers[:, 0], rel=1e-3)
    if model.kind.has_rules:  # and tests/explain checks that those reasons are true
        assert [one["because"] for one in shown] == expected["because"].tolist()
    if model.kind.has_points:
        *points, totals = np.array([[figure for _, figure in one["reasons"]] for one in shown]).T
        assert len(points) > 2
        assert totals == pytest.approx((np.sum if classes else np.prod)(points, axis=0))
        # A line's points average 0 over more than two classes, but for their rounding.
        rounding = len(points) / 2 if len(classes) > 2 else 1e-6
        assert totals == pytest.approx(totals_of(model, rows), abs=rounding)


def totals_of(model, rows):
    if not model.is_classifier:
        return model.predict(rows)
    points = 20 * np.log2(replace(model, calibration=None).predict_proba(rows))
    if model.positive is None:
        return points.max(axis=1) - points.mean(axis=1)
    return points[:, model.positive] - points[:, 1 - model.positive]


@pytest.mark.parametrize("time", ["date", ["year", "month", "day"]])
def test_the_forms_range_widens_for_later_dates(tmp_path, browser, time):
    frame = daily(1500, lambda dates: 9 * np.sin(dates.day_of_year / 58))
    frame = frame if time == "date" else time_in_parts(frame)
    builder = builder_for(tmp_path, frame[:1100], target="y", split={"time": time}, params=DEEP)
    model, rows = finished(builder)[0], frame[::50].copy()
    rows.loc[rows.index[::7], "date" if time == "date" else "month"] = None
    assert model.ranges.horizon and (
        time != "date" or "day of year of date" in model.cleaning.names
    )
    show(browser, write_page(tmp_path / "page.html", model, builder.dataset))
    shown = np.array([one["numbers"][1:] for one in browser.call(FILL_ROWS, as_typed(rows))])
    assert shown == pytest.approx(model.predict_range(rows))


def test_the_form_asks_only_what_the_model_uses_and_the_strongest_first(tmp_path):
    frame = pd.DataFrame({"idle": list("pq") * 40, "weak": [0, 0, 1, 1] * 20})
    frame["strong"] = np.repeat([0, 1], 40)
    frame["y"] = np.where(frame["strong"] & (frame["weak"] | (frame.index >= 60)), "a", "b")
    model, dataset = fitted(tmp_path, frame, "y", params={"max_depth": 2})
    form = form_for({"m": model}, "m", "m", ["a", "b"], dataset.values)
    assert [field.name for field in form.fields] == ["strong", "weak"]


def test_the_form_starts_from_typical_values(browser, model_page):
    model, path = model_page("regression tree")
    frame, fields = customers(300).dropna(subset="spend"), show(browser, path)["fields"]
    assert fields["visits"] == str(frame["visits"].quantile(0.5, "lower"))
    assert fields["joined"] == f"{frame['joined'].quantile(0.5, 'lower'):%Y-%m-%d}"
    [plan] = (column for column in model.cleaning.columns if column.name == "plan")
    assert plan.levels[int(fields["plan"])] == frame["plan"].mode()[0]


@pytest.mark.parametrize("name", ["logistic", "softmax", "regression forest"])
def test_the_reasons_lead_from_the_typical_row_to_this_one(browser, model_page, name):
    model, path = model_page(name)
    start = show(browser, path)
    assert (start["reasons"], start["because"]) == ([], "")
    typical = customers(1).astype(str).iloc[0].to_dict() | start["written"]
    changes = [{}, {"visits": "0"}, {"joined": "2020-02-01"}]
    rows = [typical | change for change in [*changes, changes[1] | changes[2]]]
    shown = browser.call(FILL_ROWS, rows)[-1]
    if model.is_classifier:
        probabilities = model.predict_proba(pd.DataFrame(rows))
        is_binary = model.positive is not None
        outputs = probabilities[:, model.positive if is_binary else probabilities[-1].argmax()]
    else:
        outputs = model.predict(pd.DataFrame(rows))
    neither, visits, joined, both = outputs
    expected = {  # the Shapley values of two fields
        f"visits is 0\ninstead of {typical['visits']}": (visits - neither + both - joined) / 2,
        f"joined is 2020-02-01\ninstead of {typical['joined']}": (joined - neither + both - visits)
        / 2,
    }
    assert all(expected.values())
    expected |= {"The typical row": neither, "This row": both}
    assert dict(shown["reasons"]) == pytest.approx(expected)
    assert abs(shown["reasons"][1][1]) >= abs(shown["reasons"][2][1])


def test_the_smallest_of_many_reasons_are_added_up(tmp_path, browser):
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 24)).round(2)).add_prefix("x")
    found = fitted(tmp_path, frame.assign(y=frame.sum(axis=1)), "y", "forest", FEW)
    show(browser, write_page(tmp_path / "page.html", *found))
    shown = browser.call(FILL_ROWS, [dict.fromkeys(frame, "0.95")])[0]
    words, figures = zip(*shown["reasons"], strict=True)
    assert (len(words), words[-2]) == (8, "19 other fields")
    assert sum(figures[:-1]) == pytest.approx(shown["numbers"][0])


def test_printed_values_are_whole(tmp_path, browser):
    values = ["Month-to-month, paid by bank transfer (automatic) after a reminder", "Two year"]
    found = fitted(tmp_path, repeated([values[0], *values], "aab"), "y", "forest", FEW)
    show(browser, write_page(tmp_path / "page.html", *found))
    [sheet] = pypdf.PdfReader(io.BytesIO(browser.pdf())).pages
    assert values[0].replace(" ", "") in "".join(sheet.extract_text().split())


def test_fields_and_answer_agree_after_back(tmp_path, browser):
    page = write_page(tmp_path / "page.html", *fitted(tmp_path, repeated([1, 2, 9], "aab"), "y"))
    (tmp_path / "other.html").write_text('<!doctype html><meta charset="utf-8">')
    assert show(browser, page)["answer"] == "a"
    assert type_into(browser, "x", "8")["answer"] == "b"
    browser.open(tmp_path / "other.html")
    browser.back()
    browser.call(READY)
    shown = browser.call(SETTLED)
    assert (shown["fields"], shown["answer"]) == ({"x": "8"}, "b")


def test_a_deep_tree_is_readable_and_shows_the_rows_path(browser, model_page):
    model, path = model_page("regression tree")
    reader, rows = TreeReader(model), customers(12, seed=2)
    assert reader.summary.depth.max() > 10
    show(browser, path)
    for row, prediction in zip(as_typed(rows), model.predict(rows), strict=True):
        lit = browser.call(FILL_ROWS, [row])[0]["lit"]
        assert reader.summary.parent[lit].tolist() == [0, *lit[:-1]]
        assert reader.answers[lit[-1]] == prediction
        assert browser.call("() => !document.querySelector('[aria-current] > details:not([open])')")

    browser.resize(360, 700)
    browser.call("() => document.querySelector('[data-open=all]').click()")
    sizes = browser.call("""() => [...document.querySelectorAll(".node-text")].map(
      (one) => [one.offsetWidth, parseFloat(getComputedStyle(one).fontSize)])""")
    assert len(sizes) == len(model.trees.nodes)
    assert (np.min(sizes, axis=0) >= (150, 14)).all()
    assert browser.call("() => document.documentElement.scrollWidth") <= 360


def test_branches_fold_by_keyboard(browser, model_page):
    show(browser, model_page("tree")[1])
    browser.call("() => document.querySelector('summary').focus()")
    is_open = "() => document.querySelector('details details').open"
    assert browser.call(is_open)
    browser.press("Tab", "Enter")
    assert not browser.call(is_open)


def test_markup_in_names_stays_text(tmp_path, browser):
    values = ["$5-$10", "O'Neil", "<b>x</b>", "</script><img src=x onerror=alert(1)>", "{{ 7*7 }}"]
    column, labels = 'R&D "size" <i>', ["<=50K", "</script>", "<s>", "</script>", "<=50K"]
    frame = pd.DataFrame({column: values * 20, "<u>y": labels * 20})
    show(browser, write_page(tmp_path / "page.html", *fitted(tmp_path, frame, "<u>y", "id3")))
    shown = browser.call(FILL_ROWS, [{column: value} for value in values])
    assert [one["answer"] for one in shown] == labels
    assert [one["because"] for one in shown] == [f"{column} is {value}" for value in values]
    assert browser.call("() => document.querySelectorAll('i, u, s, img').length") == 0


def test_the_list_of_a_tree_needs_no_script(model_page):
    model, path = model_page("tree")
    html = re.sub(r"(?s)<script.*?</script>", "", path.read_text("utf-8"))
    assert html.count('<summary class="node">') == len(model.trees.nodes) - model.trees.n_leaves
    assert html.count('<div class="node">') == model.trees.n_leaves


def test_another_model_answers_where_the_recommended_one_is_too_large(tmp_path, monkeypatch):
    stump, dataset = fitted(tmp_path, customers(400), params={"max_depth": 1})
    models = {
        "stump": stump,
        "forest": fitted(tmp_path, customers(400), kind="forest", params={"n_estimators": 60})[0],
        "boost": fitted(tmp_path, customers(400), kind="boost", params={"n_estimators": 3})[0],
    }

    def offered(recommended, tree):
        found = forms(models, recommended, tree, ["left", "stayed"], dataset.values)
        return [form and (form.name, form.guide) for form in found]

    assert offered("stump", "stump") == [("stump", "stump")]
    assert offered("boost", "stump") == [(name, "stump") for name in ("boost", "forest", "stump")]
    models = {"card": fitted(tmp_path, customers(400), kind="scorecard")[0]} | models
    assert offered("forest", None) == [("forest", None), ("boost", None), ("card", None), None]
    del models["card"]
    monkeypatch.setattr(try_row, "MOST_PAGE_BYTES", 10_000)
    assert offered("forest", "stump") == [("boost", "stump"), ("stump", "stump")]
    for recommended in ("m", "forest"):
        html = write_page(tmp_path / "page.html", stump, dataset, recommended).read_text("utf-8")
        assert ("m answers here" in html) == (recommended == "forest")
