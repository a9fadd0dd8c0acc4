import numpy as np
import pytest

from treeport.models.scorecard.axes import roundest


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 1, 0),
        (-3.2, 4.1, 0),
        (29.7, 30.4, 30),
        (17, 20, 18),
        (0.2871, 0.3104, 0.3),
        (-0.0731, -0.0692, -0.07),
        (48_211, 51_007, 50_000),
        (1, np.nextafter(1, 2), 1),
    ],
)
def test_the_roundest_number_of_an_interval(low, high, expected):
    assert roundest(np.array([low], float), np.array([high], float))[0].tolist() == [expected]


def test_it_lies_in_the_interval_at_any_scale():
    rng = np.random.default_rng(0)
    ends = np.unique(rng.normal(size=2000) * 10.0 ** rng.integers(-320, 308, 2000))
    found = roundest(ends[:-1], ends[1:])[0]
    assert np.all((ends[:-1] <= found) & (found < ends[1:]))
