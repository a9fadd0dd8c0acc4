"""The "Try a row" form and the tree's list, in Chromium and Firefox."""

import functools
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import browsers
from tables import (
    TREES,
    builder_for,
    customers,
    finished,
    fitted,
    predictions,
    repeated,
    with_surprises,
)
from treeport.explain.conditions import Paths
from treeport.models.calibration import Calibration
from treeport.models.ranges import Ranges, Widening
from treeport.report import form as form_module
from treeport.report.form import form_for, forms
from treeport.report.templating import _environment
from treeport.report.tree_view import tree_view

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,">
<style>{% include "page.css" %}{% include "try_row.css" %}</style>
<main>{% include "try_row.html" %}</main>{% include "try_row_script.html" %}"""
READY = """async () => {
  for (let tries = 0; tries < 500 && !document.querySelector(".try:not([hidden])"); tries++) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}"""
SHOWN = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  return {
    answer: document.querySelector("output").textContent,
    numbers: all(".try-answer data, .try-range data").map((one) => Number(one.value)),
    probabilities: Object.fromEntries(
      all(".try-classes li").map((one) => [one.firstChild.textContent, Number(one.lastChild.value)])
    ),
    because: all(".try-path li").map((one) => one.textContent).join(" and "),
    invalid: all("[aria-invalid=true]").map((one) => one.dataset.name),
    lit: all("[aria-current]").map((one) => Number(one.dataset.node)),
    fields: Object.fromEntries(all("[data-name]").map((one) => [one.dataset.name, one.value])),
  };
}"""
FILL_ROWS = f"""(rows) => rows.map((row) => {{
  for (const field of document.querySelectorAll("[data-name]")) {{
    const text = row[field.dataset.name];
    const option = [...(field.options ?? [])].find((one) => one.textContent === text);
    field.value = field.options && text ? (option ?? [...field.options].at(-1)).value : text;
  }}
  document.querySelector("form").dispatchEvent(new Event("input"));
  return ({SHOWN})();
}})"""
SETTLED = f"() => new Promise((resolve) => setTimeout(() => resolve(({SHOWN})()), 50))"

FEW = {"n_estimators": 12}
GAINS = {"values": {"basic": {"basic": 1}, "plus": {"plus": 1.2}, "team": {"team": 0.9}}}
MODELS = {
    "tree": {"params": {"max_depth": 7}, "decision": {"threshold": 0.25}},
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
}
# So few rows would choose no widening and a calibration that does little.
RANGES = Ranges(
    40.0, 25.0, [Widening(None, [50.0], [1, 2, 1]), Widening(0, [3.0], [0.5, 1.5, 3])], True
)


def write_page(path, model, dataset, recommended="m"):
    classes, is_tree = list(model.target.levels), model.kind.is_single_tree
    form = form_for({"m": model}, "m", "m" if is_tree else None, classes, dataset.values)
    trees = {"m": tree_view("m", Paths(model), classes)} if is_tree else {}
    values = {"metrics": {"target": model.target.name}, "classes": classes, "trees": trees}
    path.write_text(
        _environment().from_string(PAGE).render(values, form=form, answer={"model": recommended}),
        "utf-8",
    )
    return path


@pytest.fixture(scope="module")
def model_page(tmp_path_factory):
    @functools.cache
    def make(name):
        folder = tmp_path_factory.mktemp("form")
        builder = builder_for(folder, customers(300), **MODELS[name])
        model = finished(builder)[0]
        if name == "regression forest":
            model = replace(model, ranges=RANGES)
        if name == "logistic":
            model = replace(model, calibration=Calibration([1, 0.6], 0.02, 1.7))
        return model, write_page(folder / "page.html", model, builder.dataset)

    return make


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def running_browser(request, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with browsers.chromium() if request.param == "chromium" else browsers.firefox(profile) as one:
        yield one


@pytest.fixture
def browser(running_browser):
    """Any console message or error fails the test."""
    running_browser.trouble.clear()
    running_browser.resize(1100, 800)
    yield running_browser
    assert running_browser.trouble == []


def show(browser, path):
    browser.open(path)
    browser.call(READY)
    return browser.call(SHOWN)


def as_typed(rows):
    dates = rows["joined"].dt  # the form asks for derived columns as such
    parts = {"weekday": dates.day_name(), "month": dates.month_name(), "day of month": dates.day}
    asked = rows.assign(**{f"{part} of joined": values for part, values in parts.items()})
    texts = asked.astype(str).fillna("").replace(r"\.0$", "", regex=True)
    return texts.to_dict("records")


def type_into(browser, name, text):
    browser.call("(name) => document.querySelector(`[data-name=${name}]`).focus()", name)
    browser.call("() => document.activeElement.select()")
    browser.call(SETTLED)
    browser.press(*text)
    return browser.call(SETTLED)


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
    if model.kind.is_single_tree:  # and tests/explain checks that those reasons are true
        assert [one["because"] for one in shown] == expected["because"].tolist()


def test_the_form_asks_only_what_the_model_uses_and_the_strongest_first(tmp_path):
    frame = pd.DataFrame({"idle": list("pq") * 40, "weak": [0, 0, 1, 1] * 20})
    frame["strong"] = np.repeat([0, 1], 40)
    frame["y"] = np.where(frame["strong"] & (frame["weak"] | (frame.index >= 60)), "a", "b")
    model, dataset = fitted(tmp_path, frame, "y", params={"max_depth": 2})
    form = form_for({"m": model}, "m", "m", ["a", "b"], dataset.values)
    assert [field.column.name for field in form.fields] == ["strong", "weak"]


def test_the_form_starts_from_typical_values(browser, model_page):
    model, path = model_page("regression tree")
    frame, fields = customers(300).dropna(subset="spend"), show(browser, path)["fields"]
    assert fields["visits"] == str(frame["visits"].quantile(0.5, "lower"))
    assert fields["joined"] == f"{frame['joined'].quantile(0.5, 'lower'):%Y-%m-%d}"
    [plan] = (column for column in model.cleaning.columns if column.name == "plan")
    assert plan.levels[int(fields["plan"])] == frame["plan"].mode()[0]


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("spend", "39,1", "39.1"),
        ("spend", "\N{MINUS SIGN}26.1", "-26.1"),
        ("spend", "1.234.567", "1234567"),
        ("spend", "1,234", "1234"),
        ("joined", "31/01/2024", "2024-01-31"),
        ("joined", "2024-01-31", "2024-01-31"),
    ],
)
def test_a_field_holds_what_was_meant_or_is_marked(browser, model_page, name, text, meant):
    show(browser, model_page("tree")[1])
    shown = type_into(browser, name, text)
    if shown["invalid"]:
        assert (shown["invalid"], shown["answer"], shown["lit"]) == ([name], f"Check {name}", [])
    else:
        assert shown["fields"][name] == meant


def test_a_marked_field_can_be_typed_again(browser, model_page):
    show(browser, model_page("tree")[1])
    assert type_into(browser, "spend", "3x9")["invalid"] == ["spend"]
    shown = type_into(browser, "spend", "-39.10")
    assert (shown["invalid"], float(shown["fields"]["spend"])) == ([], -39.1)
    shown = type_into(browser, "joined", "01/01/2024")
    assert (shown["invalid"], shown["fields"]["joined"]) == ([], "2024-01-01")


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
    paths, rows = Paths(model), customers(12, seed=2)
    assert paths.summary.depth.max() > 10
    show(browser, path)
    for row, prediction in zip(as_typed(rows), model.predict(rows), strict=True):
        lit = browser.call(FILL_ROWS, [row])[0]["lit"]
        assert paths.summary.parent[lit].tolist() == [0, *lit[:-1]]
        assert paths.answers[lit[-1]] == prediction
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


def test_a_code_for_a_missing_value_is_marked(tmp_path, browser):
    found = fitted(tmp_path, repeated([1, 2, 9, 77], "aabb"), "y", read={"missing": [77]})
    show(browser, write_page(tmp_path / "page.html", *found))
    assert type_into(browser, "x", "77")["invalid"] == ["x"]


def test_clock_times_have_a_time_field(tmp_path, browser):
    times = ["08:15", "11:30", "14:45", "23:59"]
    found = fitted(tmp_path, repeated(times, "abab"), "y")
    assert show(browser, write_page(tmp_path / "page.html", *found))["fields"] == {"x": "11:30"}
    shown = browser.call(FILL_ROWS, [{"x": time} for time in times])
    assert [one["answer"] for one in shown] == list("abab")


def test_the_list_of_a_tree_needs_no_script(model_page):
    model, path = model_page("tree")
    html = re.sub(r"(?s)<script.*?</script>", "", path.read_text("utf-8"))
    assert html.count('<summary class="node">') == len(model.trees.nodes) - model.trees.n_leaves
    assert html.count('<div class="node">') == model.trees.n_leaves


def test_the_tree_answers_where_the_recommended_model_is_too_large(tmp_path, monkeypatch):
    stump, dataset = fitted(tmp_path, customers(400), params={"max_depth": 1})
    forest = fitted(tmp_path, customers(400), kind="forest", params={"n_estimators": 30})[0]

    def offered(recommended, tree):
        models = {"stump": stump, "forest": forest}
        found = forms(models, recommended, tree, ["left", "stayed"], dataset.values)
        return [form and (form.name, form.guide) for form in found]

    assert offered("stump", "stump") == [("stump", "stump")]
    assert offered("forest", "stump") == [("forest", "stump"), ("stump", "stump")]
    assert offered("forest", None) == [("forest", None), None]
    monkeypatch.setattr(form_module, "MOST_PAGE_BYTES", 5000)
    assert offered("forest", "stump") == [("stump", "stump")]
    for recommended in ("m", "forest"):
        html = write_page(tmp_path / "page.html", stump, dataset, recommended).read_text("utf-8")
        assert ("the tree m answers here" in html) == (recommended == "forest")
