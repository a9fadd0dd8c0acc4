import numpy as np
import pandas as pd
import pytest

from tables import dataset_of


@pytest.mark.parametrize(("name", "length"), [("month", 12), ("Monat", 12), ("trial_no", 40)])
def test_rows_that_differ_in_a_cycling_count_are_no_duplicates(tmp_path, name, length):
    keys = [list("ABCDEFGH"), range(2015, 2020), range(1, length + 1)]
    frame = pd.MultiIndex.from_product(keys, names=["city", "year", name]).to_frame(index=False)
    frame["sales"] = np.random.default_rng(0).integers(100, 160, len(frame))
    assert frame.duplicated(["city", "year", "sales"]).any()
    dataset = dataset_of(tmp_path, frame, "sales")
    assert dataset.profile.rows.duplicates == 0 and not dataset.profile.is_grouped


def test_months_of_a_small_table_are_no_row_number(tmp_path):
    frame = pd.DataFrame({"month": np.arange(36) % 12 + 1, "x": np.sin(np.arange(36))})
    assert not dataset_of(tmp_path, frame.assign(y=np.cos(frame.index)), "y").profile.left_out


def test_the_index_of_joined_tables_does_not_hide_copies(tmp_path):
    once = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("aby"))
    joined = pd.concat([once, once[140:].reset_index(drop=True)])
    assert dataset_of(tmp_path, joined.to_csv(), "y").profile.rows.duplicates == 60
