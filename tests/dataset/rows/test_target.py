import pandas as pd
import pytest

from tables import dataset_of


@pytest.mark.parametrize(
    ("values", "n_classes"), [([1, 2, 3], 3), ([1, 2, 3.5], 0), ([0.5, 1.5], 2), (range(12), 0)]
)
def test_two_values_or_a_few_whole_numbers_are_classes(tmp_path, values, n_classes):
    frame = pd.DataFrame({"y": list(values) * 12})
    frame["x"] = frame.index * 7 % 25 / 4
    assert dataset_of(tmp_path, frame, "y").n_classes == n_classes
