import numpy as np

from treeport.dataset.splitter import Splitter
from treeport.evaluate.uncertainty.resampling import Units


def test_time_is_drawn_in_blocks():
    times = np.random.default_rng(0).permutation(500)
    units = Units.of(Splitter(500, times=times))
    assert 10 <= units.n_units <= 25
    assert np.count_nonzero(np.diff(units.of_row[np.argsort(times)])) == units.n_units - 1
