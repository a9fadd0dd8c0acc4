"""Typing into the form, in Chromium and Firefox, in English and in German."""

import numpy as np
import pandas as pd
import pytest

from form_pages import FILL_ROWS, SETTLED, show, type_into, write_page
from tables import fitted

TWO_WAYS = "That can be read in two ways."
DATE_HINT = "Type a date as year-month-day, like 2024-01-31"
READ_AS = {
    "fare": {
        **{"7,25": "7.25", "7.25": "7.25", " +7. ": "7", ",5": "0.5", "0,125": "0.125"},
        **{"1.234": "1.234", "1.234,5": "1234.5", "1,234.5": "1234.5", "1 234,567": "1234.567"},
        **{"1.234.567": "1234567", "12,34,567": "1234567", "1e3": "1000", "１２": "12"},
        **{"\N{MINUS SIGN}26.1": "-26.1", "": "missing"},
    },
    "day": {
        **dict.fromkeys(
            ["25-Dec-2012", "25.12.2012", "2012/12/25", "2012年12月25日"], "2012-12-25"
        ),
        **dict.fromkeys(["4 July 2012", "Jul 4th, 2012", "2012-7-4"], "2012-07-04"),
        **{"1/15/2012": "2012-01-15", "5/5/2012": "2012-05-05", "29 Feb 2012": "2012-02-29"},
    },
    "moment": {
        **dict.fromkeys(["2012-07-04T14:30", "4 July 2012, 2:30 PM"], "2012-07-04 14:30:00"),
        **{"2012-07-04": "2012-07-04 00:00:00", "2012-07-04 12:05:09am": "2012-07-04 00:05:09"},
    },
    "clock": {"8:15": "08:15", "2:30 pm": "14:30", "23:59:30": "23:59:30"},
}
REFUSED_WITH = {
    "fare": {
        "1,234": f"{TWO_WAYS} Type 1234 or 1.234.",
        **dict.fromkeys(["3x9", "1,2,3", "1.2.3", "7 25", "-", "0x10", "1e999"], "like 1234.5"),
        "-77": "means a missing value",
    },
    "day": {
        "5/1/2012": f"{TWO_WAYS} Type 2012-01-05 for 5 January, or 2012-05-01 for 1 May.",
        "04.07.2012": TWO_WAYS,
        **dict.fromkeys(["29 Feb 2013", "25/12/12", "2012-25-12", "July 2012"], DATE_HINT),
        **dict.fromkeys(["4 Ju 2012", "2012-07-04 14:30", "tomorrow"], DATE_HINT),
    },
    "moment": dict.fromkeys(
        ["2012-07-04 24:30", "2012-07-04 14:30 pm", "2012-07-04 14:30+02:00", "14:30"],
        f"{DATE_HINT} 14:30",
    ),
    "clock": dict.fromkeys(["830", "8:75", "-8:15"], "like 14:30"),
}


@pytest.fixture(scope="module", params=["en-US", "de-DE"])
def language(request):
    return request.param


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder, rng, n_rows = tmp_path_factory.mktemp("form"), np.random.default_rng(0), 400
    moments = pd.Timestamp("2012") + pd.to_timedelta(
        rng.integers(0, 500_000, (3, n_rows)).flat[:], "min"
    )
    frame = pd.DataFrame(
        {
            "fare": rng.gamma(2, 15, n_rows).round(2),
            "hr": rng.integers(0, 24, n_rows),
            "built": rng.integers(1881, 2009, n_rows),
            "day": moments[:n_rows].floor("D"),
            "moment": moments[n_rows:-n_rows],
            "clock": moments[-n_rows:].strftime("%H:%M"),
        }
    )
    frame["y"] = frame["fare"] + rng.normal(size=n_rows)
    settings = {"read": {"missing": [-77]}, "split": {"independent": True}}
    found = fitted(folder, frame, "y", "forest", {"n_estimators": 5}, **settings)
    return write_page(folder / "page.html", *found)


@pytest.fixture
def typical(browser, page, language):
    shown = show(browser, page)
    assert browser.call("() => navigator.language") == language
    return shown


def filled(browser, typical, name, text):
    return browser.call(FILL_ROWS, [typical["fields"] | {name: text}])[0]


def test_text_with_one_meaning_is_read(browser, typical):
    for name, cases in READ_AS.items():
        for text, meant in cases.items():
            shown = filled(browser, typical, name, text)
            assert (text, shown["invalid"], shown["written"][name]) == (text, [], meant)


def test_other_text_is_refused_with_a_hint(browser, typical):
    for name, cases in REFUSED_WITH.items():
        for text, hint in cases.items():
            shown = filled(browser, typical, name, text)
            assert (text, shown["invalid"], shown["answer"]) == (text, [name], f"Check {name}")
            assert hint in shown["remarks"][name]


def test_what_the_browsers_language_changes(browser, typical, language):
    is_german = language == "de-DE"
    remark = filled(browser, typical, "fare", "1.234")["remarks"]["fare"]
    assert remark == "Read as a decimal, not as 1234" * is_german
    remark = filled(browser, typical, "day", "6. Oktober 2012")["remarks"]["day"]
    assert (
        remark.replace(",", "") == "Saturday 6 October 2012" if is_german else DATE_HINT in remark
    )


@pytest.mark.parametrize(("text", "invalid"), [("7,25", []), ("7,250", ["fare"])])
def test_leaving_a_field_and_coming_back_changes_nothing(browser, typical, text, invalid):
    expected = filled(browser, typical, "fare", "7.25")["answer"]
    typed = type_into(browser, "fare", text)
    assert (typed["fields"]["fare"], typed["invalid"]) == (text, invalid)
    assert typed["answer"] == ("Check fare" if invalid else expected)
    browser.press("Tab")
    browser.shift_tab()
    assert browser.call("() => document.activeElement.dataset.name") == "fare"
    assert browser.call(SETTLED) == typed


def test_a_reset_after_a_refusal_gives_the_typical_answer(browser, typical):
    assert type_into(browser, "fare", "3x9")["invalid"] == ["fare"]
    assert type_into(browser, "day", "5/1/2012")["invalid"] == ["fare", "day"]
    browser.call("() => document.querySelector('[type=reset]').click()")
    assert browser.call(SETTLED) == typical


def test_the_wheel_changes_no_field(browser, typical):
    for name in ("fare", "day"):
        middle = browser.call(
            """(name) => {
              const field = document.querySelector(`[data-name=${name}]`);
              field.focus();
              const { x, y } = field.getBoundingClientRect();
              return [Math.round(x) + 15, Math.round(y) + 15];
            }""",
            name,
        )
        browser.turn_wheel(*middle)
        assert browser.call(SETTLED) == typical


def test_a_value_far_outside_the_training_values_gets_a_remark(browser, typical):
    for name, text, bounds in [
        ("hr", "25", "0 to 23"),
        ("built", "98", "1880 to 2010"),
        ("fare", "-1", ""),
        ("day", "2021-03-01", "2012-01-01 to 2012-12-31"),
    ]:
        shown = filled(browser, typical, name, text)
        assert f"Far outside the training values (nearly all are {bounds}" in shown["remarks"][name]
        assert shown["doubt"] and shown["numbers"]
    for name, text in [("hr", "23"), ("built", "2012"), ("fare", "0"), ("fare", "")]:
        shown = filled(browser, typical, name, text)
        assert (shown["remarks"][name], shown["doubt"]) == ("", False)
