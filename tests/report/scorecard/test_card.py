"""Works the card as a person would, from its words alone, and compares that with the model."""

import io
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from browsers import chromium
from running import run, set_up
from tables import fitted
from treeport.models.fitted.calibration import Calibration
from treeport.report.scorecard.card import card
from treeport.scores.decision import Cutoff, Decision


def table(n_classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 80, 900), "visits": rng.integers(0, 9, 900)})
    frame["town"] = rng.choice([f"t{number}" for number in range(14)], 900)
    score = frame["age"] / 20 + 3 * frame["town"].isin(["t3", "t8"]) + rng.normal(0, 0.5, 900)
    score += 4 * ((frame["age"] > 50) == (frame["visits"] > 3))
    frame["y"] = pd.qcut(score, n_classes, list("abc")[:n_classes]) if n_classes else score
    return frame


def card_of(model, dataset):
    return card("m", model, list(model.target.levels), dataset.values)


def as_number(text):
    return float(re.sub("[×,%<>]", "", text).replace("−", "-"))


def fits(label, value):
    words = " ".join(label.split()).split(" (or ")[0]
    if words.startswith("any "):
        return True
    if isinstance(value, str):
        return value in re.split(", | or ", words)
    ends = [int(end) for end in re.findall(r"\d+", words)]
    return (words[0] == "≤" or ends[0] <= value) and (words[0] == "≥" or value <= ends[-1])


def totals_by_hand(shown, row):
    """In each table, the first line that fits."""
    met = [
        next(one for one in term.lines if all(map(fits, one.labels, row[term.columns])))
        for term in shown.terms
    ]
    points = [list(map(as_number, line.points)) for line in (shown.base, *met)]
    return (np.prod if shown.multiplies else np.sum)(points, axis=0)


def worked(shown, frame):
    return np.array([totals_by_hand(shown, row) for _, row in frame.iterrows()])


@pytest.mark.parametrize("loss", ["squared_error", "gamma"])
def test_a_number_is_the_total_or_the_product(tmp_path, loss):
    frame = table(0).assign(y=lambda rows: rows["y"] + 3)
    model, dataset = fitted(tmp_path, frame, "y", "scorecard", {"loss": loss})
    shown = card_of(model, dataset)
    assert shown.multiplies == (loss == "gamma")
    assert [len(term.columns) for term in shown.terms].count(2) > 0
    assert worked(shown, frame[:80])[:, 0] == pytest.approx(model.predict(frame[:80]))
    training = pd.DataFrame(dataset.values[dataset.train], columns=model.cleaning.names)
    pair = next(term for term in shown.terms if set(term.columns) == {"age", "visits"})
    for line in pair.lines:
        inside = [all(map(fits, line.labels, row)) for row in training[pair.columns].to_numpy()]
        assert line.rows == sum(inside)
        mean = dataset.target[dataset.train][inside].mean()
        assert as_number(line.observed[0]) == pytest.approx(mean, rel=1e-3)


@pytest.mark.parametrize("positive", [0, 1])
def test_the_table_of_totals_is_calibrated_and_marks_the_cutoff(tmp_path, positive):
    frame, (other, name) = table(2), "ab" if positive else "ba"
    model, dataset = fitted(tmp_path, frame, "y", "scorecard", positive=name)
    calibration, decision = Calibration([1, 0.6], 0.01, 0.7), Decision(Cutoff(positive, 0.3))
    model = replace(model, calibration=calibration, decision=decision)
    shown = card_of(model, dataset)
    entries = shown.conversion.entries
    steps, probabilities = np.array([list(map(as_number, one[:2])) for one in entries]).T
    totals, expected = worked(shown, frame[:200])[:, 0], model.predict_proba(frame[:200])
    assert 10 < len(entries) < 35
    found = np.interp(totals, steps, probabilities / 100)
    assert found == pytest.approx(expected[:, positive], abs=0.01)

    [cutoff] = (int(as_number(entry.points)) for entry in entries if entry.is_cutoff)
    assert ((totals >= cutoff) == (model.predict(frame[:200]) == name)).all()
    assert [entry.is_flagged for entry in entries] == (probabilities >= 30).tolist()
    assert shown.conversion.answer.replace("−", "-") == (
        f'A total of {cutoff} or more predicts "{name}", and {cutoff - 1} or less predicts '
        f'"{other}".'
    )
    never = replace(model, decision=Decision(Cutoff(positive, 1.0)))
    assert card_of(never, dataset).conversion.answer == f'Every possible total predicts "{other}".'


def test_more_classes_are_finished_with_the_weights(tmp_path):
    frame = table(3)
    model, dataset = fitted(tmp_path, frame, "y", "scorecard")
    shown, rows = card_of(model, dataset), frame[:80]
    totals = worked(shown, rows)
    gaps, weights = np.array([list(map(as_number, one[:2])) for one in shown.conversion.entries]).T
    found = np.interp(totals.max(axis=1, keepdims=True) - totals, gaps, weights)
    found /= found.sum(axis=1, keepdims=True)
    assert found == pytest.approx(model.predict_proba(rows), abs=0.01)
    assert "highest total is predicted" in shown.conversion.answer
    assert np.array(shown.headings)[totals.argmax(axis=1)].tolist() == model.predict(rows).tolist()

    weighted = replace(model, calibration=Calibration([1, 0.5, 0.25], 0.02, 1.5))
    conversion = card_of(weighted, dataset).conversion
    assert "may not have the highest total" in conversion.answer
    floor, power, *factors = map(float, re.findall(r"\d[\d.]*", conversion.steps[-1]))
    found = (found + floor) ** power * factors
    found /= found.sum(axis=1, keepdims=True)
    assert found == pytest.approx(weighted.predict_proba(rows), abs=0.02)

    valued = replace(model, decision=Decision(gains=[[1, 0, 0], [-2, 3, 0], [0, 0, 1]]))
    steps = card_of(valued, dataset).conversion.steps
    assert 'Predicting "a" is worth 1 × P("a") + -2 × P("b").' in steps


def test_a_card_without_lines_has_its_base(tmp_path):
    frame = pd.DataFrame({"x": [1, 2] * 40, "y": list("aabb") * 20})
    shown = card_of(*fitted(tmp_path, frame, "y", "scorecard"))
    assert (shown.n_lines, shown.terms, len(shown.conversion.entries)) == (1, [], 1)
    assert math.isclose(as_number(shown.conversion.entries[0].value), 50, abs_tol=2)


def test_the_page_shows_the_card_as_text_and_prints_it_alone(tmp_path):
    frame = table(2).rename(columns={"age": "<i>age"}).replace({"t3": "</script><u>t3"})
    frame["y"] = frame["y"].map({"a": "<s>a", "b": "<s>b"})
    settings = {"models": {"card": {"kind": "scorecard"}}, "cv": {"folds": 2, "repeats": 1}}
    run(set_up(tmp_path, frame, "y", **settings), "treeport", "run")
    with chromium() as browser:
        browser.open(tmp_path / "results/report.html")
        page = browser.page
        assert page.locator("nav a").all_inner_texts()[:2] == ["The answer", "The scorecard"]
        n_lines = page.locator(".scorecard tbody tr").count()
        assert f"a scorecard of {n_lines} lines" in page.inner_text("#answer")
        assert "</script><u>t3" in page.inner_text(".scorecard")
        assert "<i>age is" in page.locator(".try-reasons:has(li)").inner_text()
        assert page.locator("i, u, s").count() == 0
        assert page.locator("img[alt^='The lines of card']").count() == 1
        assert (tmp_path / "results" / page.get_attribute("a[href$='points.csv']", "href")).exists()
        browser.resize(320, 700)
        assert browser.call("() => document.documentElement.scrollWidth") <= 320

        def printed():
            return "".join(one.extract_text() for one in PdfReader(io.BytesIO(browser.pdf())).pages)

        browser.call("() => { window.print = () => {}; }")
        page.click(".scorecard button")
        alone, whole = printed(), printed()
        assert "Scorecard for y" in alone and "What drives it" not in alone
        assert "Scorecard for y" in whole and "What drives it" in whole
        assert browser.trouble == []
