"""The page in a real browser."""

import shutil

import pandas as pd
import pytest

import treeport
from running import run, set_up
from tables import TREES, customers, with_surprises

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH"),
    pytest.mark.filterwarnings("ignore:The frame has"),
]
TYPE_ROWS = """(form, rows) => rows.map((row) => {
  for (const field of form.querySelectorAll("[data-name]")) {
    const text = row[field.dataset.name];
    const option = [...(field.options ?? [])].find((one) => one.textContent === text);
    field.value = field.options ? (option ?? [...field.options].at(-1)).value : text;
  }
  form.dispatchEvent(new Event("input"));
  return form.querySelector("output").textContent;
})"""


@pytest.fixture
def visit():
    """Opens a report. Any console message, error or request for something else fails the test."""
    playwright = pytest.importorskip("playwright.sync_api")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=quiet)
        page, trouble = browser.new_page(offline=True), []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on(
            "request",
            lambda request: request.url.endswith("report.html") or trouble.append(request.url),
        )

        def open_report(folder):
            page.goto((folder / "results/report.html").as_uri())
            return page

        yield open_report
        browser.close()
    assert trouble == []


def test_the_titanic_page(titanic, visit):
    page = visit(titanic)
    sections = [
        "The answer",
        "What drives it",
        "Who",
        "What to do",
        "Try a row",
        "For the specialist",
    ]
    assert (
        page.locator("h2").all_text_contents()
        == page.locator("nav a").all_text_contents()
        == sections
    )
    assert (
        page.evaluate(
            "[...document.images].filter((i) => i.naturalWidth && i.alt.length > 20).length"
        )
        == 18
    )

    tree = page.locator(".tree[data-model=cart]")
    assert tree.locator("g:visible").count() == 15
    tree.locator(".fold input").check()
    assert tree.locator("g:visible").count() == 7
    tree.locator("[data-name=Sex]").select_option(label="female")
    tree.locator("[data-name=Pclass]").select_option(label="3")
    tree.locator("[data-name=Fare]").fill("30")
    assert tree.locator("li").all_text_contents() == [
        "Sex is female",
        "Pclass is 3",
        "Fare > 23.35",
    ]
    assert tree.locator("output").text_content() == "Unsurvived"
    assert tree.locator("g.on:visible").count() == 4

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("name", ["native", "cleaned", "regression"])
def test_the_form_agrees_with_the_model(tmp_path, visit, name):
    settings = {key: value for key, value in TREES[name].items() if key != "params"}
    models = {kind: {"kind": kind} for kind in ("cart", "id3")}
    run(set_up(tmp_path, customers(400), models=models, **settings), "treeport", "run")
    rows, page = with_surprises(customers(200, seed=5)), visit(tmp_path)
    dates = rows["joined"].dt  # the form asks for derived columns as such
    parts = {"weekday": dates.day_name(), "month": dates.month_name(), "day of month": dates.day}
    asked = rows.assign(**{f"{part} of joined": values for part, values in parts.items()})
    typed = asked.astype({"visits": "Int64"}).astype(str).fillna("").to_dict("records")
    for kind in models:
        model = treeport.load(tmp_path / f"results/models/{kind}/model.npz")
        shown = page.locator(f".tree[data-model={kind}] form").evaluate(TYPE_ROWS, typed)
        if model.is_classifier:
            assert shown == model.predict(rows).tolist()
        else:  # the page rounds to four digits
            assert list(map(float, shown)) == pytest.approx(model.predict(rows), rel=1e-3)


def test_markup_in_names_stays_text(tmp_path, visit):
    values = [
        "$5-$10",
        "O'Neil",
        "<b>x</b>",
        "</script><img src=x onerror=alert(1)>",
        "{{ 7 * 7 }}",
    ]
    column, target = 'R&D "size" <i>', "<u>pay</u> $a^$"
    frame = pd.DataFrame(
        {column: values * 20, target: ["<=50K", ">50K", "<s>", ">50K", "<=50K"] * 20}
    )
    run(set_up(tmp_path, frame, target, models={'a&amp;"b': {"kind": "id3"}}), "treeport", "run")
    page = visit(tmp_path)
    assert page.locator("h1").text_content() == f"Predicting {target}"
    assert page.locator("i, u, s, img[src=x], .tree b").count() == 0
    assert {f"{column} is {value}" for value in values} <= set(
        page.locator(".tree g title").all_text_contents()
    )
    rows = [{column: value} for value in values]
    assert page.locator("form").evaluate(TYPE_ROWS, rows) == frame[target][:5].tolist()
