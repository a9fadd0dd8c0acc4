import numpy as np
import pytest

from treeport.scores.decision import decide


@pytest.mark.parametrize(
    ("outputs", "answer"),
    [
        ([0.5, 0.5], 0),
        ([0.5, np.nextafter(0.5, 1)], 0),
        ([0.5, 0.5 + 1e-9], 1),
        ([0.1, 0.45, np.nextafter(0.45, 1)], 1),
        ([0.1, 0.45, 0.45 + 1e-9], 2),
        ([-7.5], -7.5),
    ],
)
def test_the_first_class_wins_a_tie_however_it_was_rounded(outputs, answer):
    assert decide(np.array([outputs])).tolist() == [answer]
