"""A monotone constraint holds for the column as the user knows it, or the run says why not."""

import numpy as np
import pandas as pd
import pytest

from tables import config_for, dataset_of, fitted, metrics_of
from treeport.runtime.fingerprints import Fingerprints

RANDOM = {"independent": True}


def shifts(n_rows=600):
    """The outcome rises slowly with the start, and is far higher by day."""
    rng = np.random.default_rng(0)
    hours = rng.integers(0, 24 * 200, n_rows)
    y = hours / 2000 + 3 * (abs(hours % 24 - 13) < 5) + rng.normal(size=n_rows) / 3
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(hours, "h")
    size = np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows))
    return pd.DataFrame({"start": start, "size": size, "crew": rng.integers(1, 6, n_rows), "y": y})


def boosted(constraints):
    return {"m": {"kind": "boost", "params": {"n_estimators": 20, "monotonic_cst": constraints}}}


@pytest.mark.filterwarnings("ignore:The frame has")
@pytest.mark.parametrize("constraints", [{"Start": 1}, [1, 0, 0]])
def test_predictions_never_fall_with_a_constrained_date(tmp_path, constraints):
    params = boosted(constraints)["m"]["params"]
    model = fitted(tmp_path, shifts(), "y", "boost", params, split=RANDOM)[0]
    hours = pd.date_range("2023-01-02", periods=4000, freq="h")
    found = model.predict(pd.DataFrame({"start": hours, "size": 0.0, "crew": 2}))
    assert np.diff(found).min() >= 0 and found[-1] > found[0] + 1


@pytest.mark.parametrize(
    ("models", "has_parts"),
    [
        (boosted({"start": 0, "crew": 1}), True),
        (boosted({"hour of start": 1}), True),
        ({"m": {"kind": "boost", "grid": {"monotonic_cst": [None, {"start": -1}]}}}, False),
    ],
)
def test_only_a_constrained_column_goes_without_parts(tmp_path, models, has_parts):
    derived = dataset_of(tmp_path, shifts(), "y", models=models, split=RANDOM).cleaning.derived
    assert ("hour of start" in [one.name for one in derived]) == has_parts


@pytest.mark.parametrize(
    ("constraints", "clean", "named"),
    [
        ({"crew": 1}, {"derive": {"pairs": "crew % 2"}}, "pairs"),
        ({"crew": 1}, {"derive": {"a": "crew + 1", "b": "a * size"}, "drop": ["a"]}, "b"),
        ({"crew": 1}, {"impute": {"size": {"strategy": "mean", "by": "crew"}}}, "size"),
        ({"crew": 1, "twice": 1}, {"derive": {"twice": "crew * 2"}}, None),
        ({"size": 1}, {"impute": {"size": {"strategy": "mean", "by": "crew"}}}, None),
    ],
)
def test_a_run_names_what_a_constraint_does_not_reach(tmp_path, constraints, clean, named):
    settings = {"models": boosted(constraints), "clean": clean, "split": RANDOM}
    warnings = metrics_of(tmp_path, shifts(200), "y", **settings)[0].models["m"].warnings
    found = [one.split("computed from it: ")[1].split(".")[0] for one in warnings if "reach" in one]
    assert found == ([named] if named else [])


def test_a_new_constraint_prepares_the_table_again(tmp_path):
    class NoTables:
        paths, digest = (), None

    def fingerprint(models):
        return Fingerprints(config_for(tmp_path, "y", "y", models=models), NoTables).of_dataset(
            None
        )

    assert fingerprint({"m": {"kind": "cart"}}) == fingerprint(boosted(None))
    assert fingerprint(boosted({"start": 1})) != fingerprint(boosted(None))
