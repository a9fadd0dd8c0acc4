import numpy as np
import pytest

from treeport.models.exact.settings import ExactParams


def test_a_proportion_of_the_rows_is_rounded_up():
    settings = ExactParams().updated({"min_samples_leaf": 0.1, "min_samples_split": 0.3}, None)
    rules = settings.rules(n_rows=25, n_columns=3, n_classes=0, weight=25.0)
    assert (rules.min_samples_leaf, rules.min_samples_split) == (3, 8)


@pytest.mark.parametrize(("most", "draws"), [(None, 40), (1, 1), (1.0, 40), (0.25, 10), (0.001, 1)])
def test_max_samples_is_a_count_or_a_proportion(most, draws):
    settings = ExactParams(bootstrap=True).updated({"max_samples": most}, None)
    assert settings.n_draws(np.ones(40)) == draws
