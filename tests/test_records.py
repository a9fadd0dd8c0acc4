import numpy as np
import pytest

from treeport.records import read_record, write_record
from treeport.trees.compiled import Array
from treeport.trees.nodes import NODE


@pytest.mark.parametrize(
    "array",
    [
        np.array([[np.nan, -0.0], [np.inf, 1e-320]]).T,
        np.empty((0, 3), np.uint32),
        np.array([True, False]),
        np.arange(100_000),
        np.ones(3, NODE),
    ],
)
def test_an_array_of_any_size_comes_back_whole_and_writable(tmp_path, array):
    write_record(tmp_path / "record.npz", {"one": array})
    found = read_record(tmp_path / "record.npz", dict[str, Array])["one"]
    assert (found.dtype, found.shape, found.tobytes()) == (
        array.dtype,
        array.shape,
        array.tobytes(),
    )
    assert found.flags.writeable
