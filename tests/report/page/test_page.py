"""The page in a real browser."""

import pandas as pd
import pytest

from browsers import CHROMIUM
from running import run, set_up

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH"),
    pytest.mark.filterwarnings("ignore:The frame has"),
]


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

    form = page.locator("form.try")
    form.locator("[data-name=Sex]").select_option(label="female")
    form.locator("[data-name=Pclass]").select_option(label="3")
    form.locator("[data-name=Fare]").fill("30")
    steps = form.locator(".try-path li").all_text_contents()
    assert steps == ["Sex is female", "Pclass is 3", "Fare > 23.35"]
    assert form.locator("output").text_content() == "Unsurvived"
    assert page.locator(".tree-view [aria-current]:visible").count() == 4

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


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
    assert page.locator("i, u, s, img[src=x]").count() == 0
    for value in values:
        page.locator("form.try select").select_option(label=value)
        assert page.locator(".try-path").text_content() == f"{column} is {value}"
