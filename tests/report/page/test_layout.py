"""Tables with long names and many columns, in windows of any width and on paper."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from browsers import chromium, firefox
from running import run, set_up

pytestmark = pytest.mark.slow

WIDTHS = [320, 480, 760, 761, 768, 820, 900, 999, 1000, 1160, 1400]
LONG = "Chinstrap_penguin_of_the_Antarctic_peninsula"
A4_WIDTH, MARGIN = 595, 28  # in points
UNFOLD = """() => document.querySelectorAll("details").forEach((one) => one.open = true)"""
# For each table: whether some of it is out of sight, and whether the page says so.
TABLES = """async () => {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  return [...document.querySelectorAll("table")].map((table) => {
    const box = table.parentElement, edge = Math.min(box.getBoundingClientRect().right, innerWidth);
    const cells = [...table.querySelectorAll("th, td")];
    return {
      caption: table.caption.textContent.trim().slice(0, 30),
      is_cut: cells.some((cell) => cell.getBoundingClientRect().right > edge + 1),
      spills: cells.some((cell) => cell.scrollWidth > cell.clientWidth + 1),
      has_hint: getComputedStyle(box, "::before").content.includes("Scroll"),
    };
  });
}"""
RULE_HEADINGS = ["Rule", "Predicts", "Training rows", "Test rows", "Lift"]


def write_page(folder, n_classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "length": rng.integers(0, 100, 3000),
            "colony": rng.choice([f"{LONG}_{letter}" for letter in "abcdefghijkl"], 3000),
            "method_of_payment_at_the_time_of_the_survey": rng.choice(
                ["Bank transfer (automatic)", "Electronic check"], 3000
            ),
        }
    )
    is_noisy = frame.iloc[:, 2].eq("Electronic check") & (rng.random(3000) < 0.6)
    labels = (frame["length"] // 4 + is_noisy * rng.integers(0, 20, 3000)) % n_classes
    frame["species"] = [f"{LONG} (Pygoscelis {label})" for label in labels]
    settings = {
        "models": {"tree": {"kind": "cart", "params": {"max_leaf_nodes": 45}}},
        "subgroups": list(frame.columns[1:3]),
        "clean": {"expand": False},
        "cv": {"folds": 2, "repeats": 1},
    }
    run(set_up(folder, frame, "species", **settings), "treeport", "run")


@pytest.fixture(scope="module", params=[2, 5, 20])
def n_classes(request):
    return request.param


@pytest.fixture(scope="module")
def page(shared, n_classes):
    folder = shared(f"long_names_{n_classes}", lambda folder: write_page(folder, n_classes))
    return folder / "results/report.html"


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, tmp_path):
    with chromium() if request.param == "chromium" else firefox(tmp_path) as opened:
        yield opened


def test_tables_fit_any_window_and_print_with_their_headings(browser, page, n_classes):
    browser.open(page)
    pages = PdfReader(io.BytesIO(browser.pdf())).pages
    texts = ["".join(one.extract_text().split()) for one in pages]
    # Only a rule's lift is written as a multiple.
    with_rules = [text for text in texts if re.search(r"\d\.\d×", text)]
    assert len(with_rules) > 1
    for text in with_rules:
        assert [one for one in RULE_HEADINGS if one.replace(" ", "") not in text] == []
    assert "".join(texts).count("Predicted" + LONG) >= n_classes

    browser.call(UNFOLD)
    for width in WIDTHS:
        browser.resize(width, 800)
        for table in browser.call(TABLES):
            assert not table["spills"], (width, table)
            assert table["has_hint"] == table["is_cut"], (width, table)
            assert not table["is_cut"] or n_classes == 20, (width, table)
        assert browser.call("() => document.documentElement.scrollWidth") <= width
    assert browser.trouble == []


def test_no_table_is_wider_than_a_sheet_of_a4(page):
    with chromium() as browser:
        browser.open(page)
        browser.call(UNFOLD)
        browser.resize(round((A4_WIDTH - 2 * MARGIN) * 96 / 72), 1000)
        browser.page.emulate_media(media="print")
        assert [one for one in browser.call(TABLES) if one["is_cut"] or one["spills"]] == []
