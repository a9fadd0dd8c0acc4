"""The Titanic's page by keyboard, on a phone, in the dark, in print and without JavaScript."""

from urllib.parse import unquote

import pandas as pd
import pytest

from browsers import chromium, firefox

TEXTS = "(selector) => [...document.querySelectorAll(selector)].map((one) => one.textContent)"
FOCUS = "([selector, at]) => document.querySelectorAll(selector)[at].focus()"
UNFOLD = """() => document.querySelectorAll(".chapter, .chapter > details")
  .forEach((one) => one.open = true)"""
CUT_OFF = """() => [...document.querySelectorAll("table, .bars, .line, .numbers")]
  .filter((one) => Math.max(one.getBoundingClientRect().right, one.scrollWidth) > innerWidth)
  .map((one) => one.textContent.slice(0, 60))"""


@pytest.fixture
def results(titanic):
    return titanic / "results"


@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_sorting_and_the_slider_by_keyboard_then_a_phone(results, tmp_path, name):
    with chromium() if name == "chromium" else firefox(tmp_path) as browser:
        browser.open(results / "report.html")
        counts = list(map(int, browser.call(TEXTS, ".rules td[data-label='Training rows']")))
        assert sum(counts) == 668
        browser.call(FOCUS, [".rules th button", 2])
        for is_falling in (True, False):
            browser.press("Enter")
            shown = browser.call(TEXTS, ".rules td[data-label='Training rows']")
            assert list(map(int, shown)) == sorted(counts, reverse=is_falling)

        cutoffs = pd.read_csv(results / "models/cart/cutoffs.csv")
        own, table = (
            cutoffs["chosen"].idxmax(),
            cutoffs[["flagged", "caught", "false_alarms", "missed"]],
        )
        for control, key, row in (("input", "ArrowRight", own + 1), ("button", "Enter", own)):
            browser.call(FOCUS, [f".slider {control}", 0])
            browser.press(key)
            assert list(map(int, browser.call(TEXTS, ".slider dd"))) == table.loc[row].tolist()

        browser.resize(360, 700)
        browser.call(UNFOLD)
        assert browser.call("() => document.documentElement.scrollWidth") <= 360
        assert browser.call(CUT_OFF) == []
        assert browser.trouble == []


def test_it_reads_without_javascript_and_its_links_lead_to_files(results):
    with chromium(java_script_enabled=False) as browser:
        browser.open(results / "report.html")
        page = browser.page
        assert page.locator(".verdict").inner_text() == "Use cart"
        assert page.locator(".driver figure:visible").count() == 4
        assert page.locator(".rules tbody tr:visible").count() == 8
        assert page.locator(".slider dd").all_inner_texts() == ["65", "58", "7", "31"]
        assert page.locator("button:visible, input[type=range]:visible").count() == 0
        links = [unquote(one.get_attribute("href")) for one in page.locator("td a").all()]
    assert {"models/cart/rules.txt", "models/cart/model.sql", "metrics.json"} <= set(links)
    assert [link for link in links if not (results / link).is_file()] == []


def test_a_dark_screen_prints_in_light_and_unfolded(results):
    ink = "() => Number(getComputedStyle(document.body).color.match(/\\d+/)[0])"
    with chromium(color_scheme="dark") as browser:
        browser.open(results / "report.html")
        assert browser.call(ink) > 200
        assert browser.page.locator("img:visible").count() == 0
        browser.resize(720, 1000)
        browser.page.emulate_media(media="print")
        browser.call("() => dispatchEvent(new Event('beforeprint'))")
        assert browser.call(ink) < 60
        assert browser.page.locator("img:visible").count() == 18
        assert browser.page.locator(".control:visible, nav:visible").count() == 0
        assert browser.call(CUT_OFF) == []
