"""A model's hyperparameters, as the config or an estimator gives them."""

from typing import Any

Params = dict[str, Any]  # by name
Grid = dict[str, list[Any]]  # the values to try for each
