"""A model's hyperparameters, as the config or an estimator gives them."""

import math
from typing import Any

Params = dict[str, Any]  # by name
Grid = dict[str, list[Any]]  # the values to try for each


def as_rows(limit: float, n_rows: int) -> int:
    """A limit as a number of rows. It is given as a whole count, or else as a proportion."""
    return min(limit, n_rows + 1) if isinstance(limit, int) else math.ceil(limit * n_rows)


def plain_value(value: Any) -> Any:
    """A hyperparameter's value with Python's own numbers and lists in place of numpy's."""
    import numpy as np  # a run is planned without it

    if isinstance(value, dict):
        return {key: plain_value(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain_value, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
