"""Every condition in a reason or a rule, read as a person would read it, is true of its row."""

import operator
import re

import numpy as np
import pandas as pd
import pytest

from tables import fitted, predictions
from treeport.explain.rules import rules_text

CATEGORIES = list("pqrstuv")
COMPARISONS = {"≤": operator.le, "≥": operator.ge, ">": operator.gt}
CLEANINGS = [
    {},
    {"dummies": ["port", "count"]},
    {"impute": {"size": {"strategy": "mean", "by": "port"}, "port": {"strategy": "mode"}}},
]


def random_rows(rng, n_rows, missing_in):
    frame = pd.DataFrame(
        {
            "size": 1 + rng.random(n_rows) / 1000,
            "count": rng.integers(0, 7, n_rows).astype(float),
            "port": rng.choice(CATEGORIES, n_rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, n_rows), "D"),
        }
    )
    for name in missing_in:
        frame[name] = frame[name].mask(rng.random(n_rows) < 0.15)
    return frame


def unusual_rows(rng, n_rows):
    """With missing values, new categories, fractions of a count and times of day."""
    frame = random_rows(rng, n_rows, ["size", "count", "port", "day"])
    frame["port"] = frame["port"].mask(rng.random(n_rows) < 0.2, "X")
    frame["count"] += rng.choice([0, 0, 0.3, 0.7], n_rows)
    frame["day"] += pd.to_timedelta(rng.choice([0, 0, 5, 19], n_rows), "h")
    return frame


def is_true(condition, row, known):
    name, words = condition.split(" ", 1)
    value, read = row[name], {"port": str, "day": pd.Timestamp}.get(name, float)
    words = re.sub(r" \((treated like|filled with) .*\)$", "", words)
    if pd.isna(value):
        return words == "is missing" or words.endswith(" (or missing)")
    words = words.removesuffix(" (or missing)")
    if words in ("is missing", "is not missing"):
        return words == "is not missing"
    if both := re.fullmatch(r"(is .*) \((not .*)\)", words):
        return all(is_true(f"{name} {one}", row, known) for one in (both[1], f"is {both[2]}"))
    if words == "is a new value":
        return value not in known[name].to_numpy()
    if words[0] in COMPARISONS:
        return COMPARISONS[words[0]](value, read(words[2:]))
    if ends := re.fullmatch("is (.*) to (.*)", words):
        return read(ends[1]) <= value <= read(ends[2])
    negated, listed = re.fullmatch("is (not )?(.*)", words).groups()
    return (value in map(read, re.split(", | or ", listed))) != bool(negated)


def random_tree(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = random_rows(rng, 150, rng.choice(["size", "count", "port", "day"], 2))
    frame["y"] = rng.choice(["a", "b"], len(frame))
    clean = CLEANINGS[seed % 3] | {"expand": False}
    kind = "id3" if seed % 4 == 3 else "cart"
    split = {"independent": True}
    return rng, frame, *fitted(tmp_path, frame, "y", kind, clean=clean, split=split)


@pytest.mark.parametrize("seed", range(12))
def test_every_condition_in_a_reason_is_true_of_its_row(tmp_path, seed):
    rng, frame, model, _ = random_tree(tmp_path, seed)
    rows = unusual_rows(rng, 400)
    reasons = predictions(tmp_path, model, rows)[0]["because"]
    assert reasons.str.contains("treated like").any()
    for row, reason in zip(rows.to_dict("records"), reasons, strict=True):
        assert [one for one in reason.split(" and ") if not is_true(one, row, frame)] == [], row


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 6, 7])
def test_the_rows_that_a_rule_is_true_of_are_those_that_it_counts(tmp_path, seed):
    _, frame, model, dataset = random_tree(tmp_path, seed)
    places = {column.name: place for place, column in enumerate(model.cleaning.columns)}
    trained = dataset.values[: dataset.n_train]
    rows = [
        {name: cell(model.cleaning.columns[place], own[place]) for name, place in places.items()}
        for own in trained
    ]
    rules = re.findall(r"\. If (.*)\n.*\n +training: (\d+) row", rules_text(model, dataset))
    assert len(rules) == model.trees.n_leaves > 5
    for rule, count in rules:
        met = [all(is_true(one, row, frame) for one in rule.split(" and ")) for row in rows]
        assert sum(met) == int(count), rule


def cell(column, value):
    if np.isnan(value):
        return None
    if column.name == "day":
        return pd.Timestamp(value, unit="s")
    if not column.has_levels:
        return value
    return column.levels[int(value)] if column.name == "port" else float(column.levels[int(value)])
