import numpy as np
import pandas as pd
import pytest

from tables import customers, dataset_of, repeat_customers
from treeport.dataset.suspects import find_suspects
from treeport.errors import InputError

FRAME, RNG = customers(400), np.random.default_rng(0)
LEFT = FRAME["churn"] == "left"
FLAG = (LEFT & (np.arange(400) % 5 < 2)).to_numpy()


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(400) + 17, "a row number"),
        ("n", RNG.permutation(400), "a row number"),
        ("sample", np.arange(400) % 150, "a row number"),
        ("customer_id", RNG.choice(10**6, 400, replace=False), "an identifier"),
        ("ref", [f"C-{i * 7919 % 1000}" for i in range(400)], "an identifier"),
        ("patient_id", RNG.integers(0, 30, 400), "an identifier that repeats"),
        ("__index_level_0__", np.sort(RNG.choice(900, 400, replace=False)), "an identifier"),
        ("shop", "the same", "constant"),
        ("remark", [f"called on day {i % 300}" for i in range(400)], "free text"),
        ("gone", np.where(LEFT, 7, 3), "a copy of churn"),
        (
            "exit_survey",
            np.where(LEFT & (RNG.random(400) < 0.6), RNG.integers(1, 5, 400), np.nan),
            "filled almost only",
        ),
        ("refunded", FLAG.astype(int), "set almost only where churn is left"),
        ("refunded", np.where(FLAG, "Yes", "No"), "set almost only"),
        ("refund", FLAG * np.arange(400) * 0.37, "set almost only"),
        ("fault", np.where(FLAG, np.resize(["heat", "wear"], 400), "None"), "set almost only"),
    ],
)
def test_left_out_with_a_reason_unless_kept(tmp_path, name, values, reason):
    frame = FRAME.assign(**{name: values})
    left_out = dataset_of(tmp_path, frame).profile.left_out
    assert list(left_out) == [name]
    assert reason in left_out[name]
    assert dataset_of(tmp_path, frame, clean={"keep": [name]}).profile.left_out == {}


@pytest.mark.parametrize("values", [FLAG * 1, np.where(FLAG, 1, np.nan), np.where(LEFT, 7, 3)])
def test_a_kept_leak_is_a_suspect(tmp_path, values):
    dataset = dataset_of(tmp_path, FRAME.assign(boat=values), clean={"keep": ["boat"]})
    assert list(find_suspects(dataset, 0)) == ["boat"]


def test_a_flag_that_only_rules_out_a_rare_class_stays_as_a_suspect(tmp_path):
    frame = customers(2000).assign(churn=lambda rows: rows.index % 10 == 0)
    dataset = dataset_of(tmp_path, frame.assign(renewed=(frame.index % 10 > 6) * 1))
    assert dataset.profile.left_out == {}
    assert list(find_suspects(dataset, 0)) == ["renewed"]


def test_a_strong_but_honest_flag_stays(tmp_path):
    rng = np.random.default_rng(0)
    contract = rng.random(5000) < 0.25
    churn = rng.random(5000) < np.where(contract, 0.028, 0.35)
    dataset = dataset_of(tmp_path, customers(5000).assign(contract=contract, churn=churn))
    assert dataset.profile.left_out == find_suspects(dataset, 0) == {}


@pytest.mark.parametrize("spell", [int, "type {}".format])
def test_categories_set_by_the_outcome_are_a_suspect(tmp_path, spell):
    rng = np.random.default_rng(0)
    diagnosis = rng.integers(1, 11, 400)
    ward = np.where(rng.random(400) < 0.1, diagnosis + 1, diagnosis) % 3
    dataset = dataset_of(tmp_path, FRAME.assign(diagnosis=list(map(spell, diagnosis)), churn=ward))
    assert dataset.profile.left_out == {}
    assert list(find_suspects(dataset, 0)) == ["diagnosis"]


def test_a_subjects_traits_are_no_suspects(tmp_path):
    assert find_suspects(dataset_of(tmp_path, repeat_customers(), "y"), 0) == {}


def test_honest_columns_stay(tmp_path):
    n_rows = 6000
    frame = pd.DataFrame(
        {
            "sparse": np.where(RNG.random(n_rows) < 0.05, RNG.random(n_rows), np.nan),
            "paid": RNG.choice(10**6, n_rows, replace=False),
            "hour": np.arange(n_rows) % 24,
            "store": RNG.integers(0, 40, n_rows),
            "price_index": RNG.integers(0, 4000, n_rows),
            "year": np.arange(n_rows),
            "town": [f"t{code}" for code in RNG.integers(0, 600, n_rows)],
            "flag": np.where(RNG.random(n_rows) < 0.3, "x", None),
            "churn": RNG.random(n_rows) < 0.01,
        }
    )
    assert dataset_of(tmp_path, frame).profile.left_out == {}


def test_a_numeric_target_on_another_scale_is_a_copy(tmp_path):
    frame = FRAME.assign(log_spend=np.log(FRAME["spend"]))
    assert list(dataset_of(tmp_path, frame, "spend").profile.left_out) == ["log_spend"]


def test_the_only_column_is_learned_from_but_nothing_is_no_table(tmp_path):
    x = np.arange(200)
    assert dataset_of(tmp_path, pd.DataFrame({"x": x, "y": np.sin(x)}), "y").profile.left_out == {}
    with pytest.raises(InputError, match=r"no column left.*row_id: an identifier.*clean\.keep"):
        dataset_of(tmp_path, pd.DataFrame({"row_id": x, "y": np.sin(x)}), "y")


def test_a_nearly_perfect_column_stays_as_a_suspect(tmp_path):
    odour = np.where(LEFT, RNG.choice(["foul", "fishy"], 400), RNG.choice(["none", "anise"], 400))
    dataset = dataset_of(tmp_path, FRAME.assign(odour=odour))
    assert dataset.profile.left_out == {}
    assert list(find_suspects(dataset, 0)) == ["odour"]
    assert find_suspects(dataset_of(tmp_path, FRAME), 0) == {}


@pytest.mark.parametrize("formula", ["a + b - c", "a * b * c"])
def test_columns_that_give_the_target_exactly_are_suspects(tmp_path, formula):
    frame = FRAME.assign(**{name: RNG.uniform(5, 90, 400).round(2) for name in "abc"})
    exact = frame.assign(total=frame.eval(formula).round(2))
    assert list(find_suspects(dataset_of(tmp_path, exact, "total"), 0)) == ["a", "b", "c"]
    noisy = exact.assign(total=exact["total"] * RNG.uniform(0.9, 1.1, 400))
    assert find_suspects(dataset_of(tmp_path, noisy, "total"), 0) == {}


def test_formulas_are_found_despite_zeros_slips_and_dates(tmp_path):
    count, price = RNG.integers(0, 9, 400), RNG.uniform(5, 90, 400).round(2)
    total = np.where(np.arange(400) % 90 == 0, 777, count * price)
    sales = FRAME.assign(count=count, price=price, total=total)
    assert list(find_suspects(dataset_of(tmp_path, sales, "total"), 0)) == ["count", "price"]
    days = RNG.integers(1, 30, 400)
    stays = FRAME.assign(ended=FRAME["joined"] + pd.to_timedelta(days, "D"), days=days)
    assert list(find_suspects(dataset_of(tmp_path, stays, "days"), 0)) == ["joined", "ended"]
