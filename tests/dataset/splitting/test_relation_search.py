"""The split matches how the rows are related, and stays random where they are not."""

import numpy as np
import pandas as pd
import pytest

from running import ROOT
from tables import config_for, customers, dataset_of, readings, repeat_customers, tuned_model
from treeport.dataset.prepare import Preparation
from treeport.evaluate.folds.cross_validation import outer_folds
from treeport.models.builder import ModelBuilder
from treeport.scores.metrics import score_once


def split_of(folder, frame, target="y", **settings):
    return dataset_of(folder, frame, target, **settings).profile.split


def forest_score(folder, frame, metric, **settings):
    models = {"m": {"kind": "forest", "params": {"n_estimators": 30}}}
    config = config_for(folder, frame, "y", models=models, **settings)
    dataset = Preparation(config).dataset()
    outputs = tuned_model(ModelBuilder(config, dataset, "m")).outputs(dataset.values[dataset.test])
    return score_once(metric, dataset.target[dataset.test], outputs)


def test_repeated_customers_do_not_inflate_the_score(tmp_path):
    frame = repeat_customers()
    assert abs(forest_score(tmp_path, frame, "auc") - 0.5) < 0.2
    assert forest_score(tmp_path, frame, "auc", split={"independent": True}) > 0.95
    split = split_of(tmp_path, frame)
    assert (split.group, split.time, split.metric) == ("customer_id", None, "auc")
    assert split.at_random > 0.95


def test_a_found_group_stays_on_one_side_of_every_fold(tmp_path):
    config = config_for(tmp_path, repeat_customers(), "y")
    preparation = Preparation(config)
    dataset, split = preparation.dataset(), preparation.split
    ids = repeat_customers()["customer_id"].to_numpy()[np.append(split.train, split.test)]
    searched = ModelBuilder(config, dataset, "cart").search_folds(dataset.train)
    for kept, held in [(dataset.train, dataset.test), *outer_folds(config, dataset), *searched]:
        assert set(ids[kept]).isdisjoint(ids[held])


@pytest.mark.parametrize("settings", [{"clean": {"drop": ["customer_id"]}}, {"id": "customer_id"}])
def test_a_column_that_is_no_feature_still_relates_the_rows(tmp_path, settings):
    assert split_of(tmp_path, repeat_customers(), **settings).group == "customer_id"


def test_an_identifier_with_a_hundred_values_needs_no_measurement(tmp_path):
    rng = np.random.default_rng(0)
    many, few = (customers(900).assign(shop_id=rng.integers(0, n, 900)) for n in (120, 60))
    assert split_of(tmp_path, many, "churn").group == "shop_id"
    assert split_of(tmp_path, few, "churn").group is None


@pytest.mark.parametrize("n_subjects", [25, 200, 4000])
@pytest.mark.parametrize(
    "spell", [int, "K-{}".format, lambda n: "".join(chr(97 + int(d)) for d in str(n))]
)
def test_a_code_that_fixes_other_columns_is_a_subject_whatever_its_name(
    tmp_path, spell, n_subjects
):
    frame = repeat_customers(n_subjects, 4 if n_subjects > 1000 else 12)
    frame["y"] = frame["y"] ^ (np.random.default_rng(0).random(len(frame)) < 0.1)
    frame["who"] = frame.pop("customer_id").map(spell)
    assert split_of(tmp_path, frame).group == "who"


@pytest.mark.parametrize(("voice", "group"), [(1, "name"), (0, None)])
def test_a_column_that_fixes_only_the_target_needs_others_that_tell_it_apart(
    tmp_path, voice, group
):
    rng, who = np.random.default_rng(0), np.arange(600) % 40
    traits = voice * rng.normal(size=(40, 4))[who] + rng.normal(size=(600, 4)) / 10
    frame = pd.DataFrame(traits).add_prefix("x").assign(y=rng.permutation(40)[who] < 20)
    assert split_of(tmp_path, frame.assign(name=[f"n{one}" for one in who])).group == group


@pytest.mark.parametrize("n_rows", [300, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_unrelated_walks_are_tested_on_the_latest_rows(tmp_path, n_rows, seed):
    split = split_of(tmp_path, readings(n_rows, seed).sample(frac=1, random_state=0))
    assert (split.group, split.time, split.metric) == (None, "when", "r2")
    assert split.at_random > 0.8


def test_time_does_not_inflate_the_score(tmp_path):
    # One walk may by chance stay where it was, so several are taken.
    scores = [forest_score(tmp_path, readings(seed=seed), "r2") for seed in range(5)]
    assert np.mean(scores) < 0
    assert forest_score(tmp_path, readings(), "r2", split={"independent": True}) > 0.85


def test_unix_time_is_a_clock_and_rows_without_one_are_set_aside(tmp_path):
    frame = readings().assign(created_at=lambda rows: rows.pop("when").astype("int64") // 10**6)
    frame.loc[:9, "created_at"] = None
    profile = dataset_of(tmp_path, frame, "y").profile
    assert profile.split.time == "created_at"
    assert profile.rows.train + profile.rows.test == len(frame) - 10


def test_a_panel_gets_its_identifier_and_no_time(tmp_path):
    frame = pd.concat(readings(40, seed).assign(store_id=seed) for seed in range(40))
    frame["y"] += np.tile(np.arange(40), 40) + 40 * np.sin(frame["store_id"])
    split = split_of(tmp_path, frame.assign(size=np.cos(frame["store_id"] * 7)))
    assert (split.group, split.time) == ("store_id", None)


def test_an_identifier_that_hardly_repeats_does_not_hide_a_clock(tmp_path):
    frame = readings().assign(order_id=lambda rows: rows.index.where(rows.index != 7, 6))
    assert split_of(tmp_path, frame).time == "when"


def test_of_two_identifiers_the_harder_one_is_taken(tmp_path):
    frame = repeat_customers()
    frame.insert(0, "product_id", np.random.default_rng(0).integers(0, 150, len(frame)))
    assert split_of(tmp_path, frame).group == "customer_id"


RNG = np.random.default_rng(0)
LEVEL, EFFECT = RNG.integers(0, 40, 2000), RNG.normal(size=40)
DAY = pd.Timestamp("1960-01-01") + pd.to_timedelta(RNG.integers(0, 15_000, 2000), "D")
NAME = np.array([f"{a}{b}" for a in "ABCDEFGH" for b in "vwxyz"])[LEVEL]
GRADE = np.array(list("ABCDEFGH"))[LEVEL // 5]
ORDINARY = {
    "a plain category": ({"kind": NAME}, EFFECT[LEVEL]),
    "nested categories": ({"sub": GRADE + (LEVEL % 5).astype(str), "top": GRADE}, EFFECT[LEVEL]),
    "a category and its price": ({"plan": NAME, "fee": np.cos(LEVEL).round(2)}, EFFECT[LEVEL]),
    "a US state": ({"State": NAME, "area": LEVEL % 4, "tax": np.cos(LEVEL)}, EFFECT[LEVEL]),
    "twelve stores": ({"store_id": LEVEL % 12, "size": np.cos(LEVEL % 12)}, EFFECT[LEVEL % 12]),
    "a measurement": ({"index": EFFECT[LEVEL] + 90, "rate": np.cos(LEVEL)}, np.sin(LEVEL * 3)),
    "a number and its band": ({"floor": LEVEL, "band": LEVEL // 10}, EFFECT[LEVEL]),
    "a bare year": ({"date": DAY.year}, DAY.year / 4),
    "a year as a date": ({"made": DAY.to_period("Y").start_time}, DAY.year / 4),
    "a date of birth": ({"DateOfBirth": DAY}, DAY.year / 4),
    "a date that does not matter": ({"when": DAY, "kind": NAME}, EFFECT[LEVEL]),
}  # fmt: skip


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_tables_keep_their_random_split_even_if_sorted(tmp_path, name):
    columns, signal = ORDINARY[name]
    x, noise = np.random.default_rng(1).normal(size=(2, 2000))
    frame = pd.DataFrame(columns).assign(x=x, y=np.asarray(signal) + x / 3 + noise / 5)
    split = split_of(tmp_path, frame.sort_values("y"))
    assert (split.group, split.time, split.at_random) == (None, None, None)


@pytest.mark.parametrize("seed", range(8))
def test_the_titanics_shared_tickets_make_no_group(tmp_path, seed):
    frame = pd.read_csv(ROOT / "data/titanic.csv").sample(frac=1, random_state=seed)
    assert split_of(tmp_path, frame, "Survived").group is None


def test_a_configured_split_also_says_what_a_random_one_would_show(tmp_path):
    split = split_of(tmp_path, readings(), split={"time": "when"})
    assert (split.why, split.found) == ("the config says so", False)
    assert split.at_random == split_of(tmp_path, readings()).at_random
