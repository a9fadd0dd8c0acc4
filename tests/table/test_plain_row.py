import numpy as np
import pandas as pd
import pytest

from tables import customers, fitted
from treeport.table.plain_row import plain_row

ODD = [None, np.nan, pd.NA, True, 3, 2**60, -np.inf, "7,5", "Yes", "yes", " plus", "NA", "new", [1]]


@pytest.mark.filterwarnings("ignore:The (frame|dict)")
def test_one_row_is_read_as_it_is_among_others(tmp_path):
    frame = customers().drop(columns="joined")
    model, _ = fitted(tmp_path, frame)
    rows = frame[:5].to_dict("records")
    assert all(plain_row(model.cleaning.columns, row) is not None for row in rows)
    rows += [rows[0] | {name: cell} for name in model.feature_names_in_ for cell in ODD[:-1]]
    for row in rows:
        expected = model._values_of(pd.DataFrame([row, row]))[:1]
        np.testing.assert_array_equal(model._values_of(row), expected)
        np.testing.assert_array_equal(model._values_of(pd.DataFrame([row])), expected)
    assert plain_row(model.cleaning.columns, rows[0] | {"visits": ODD[-1]}) is None
    assert plain_row(model.cleaning.columns, {}) is None
