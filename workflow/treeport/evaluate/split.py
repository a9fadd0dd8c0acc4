"""Sets the test rows aside, before anything is learned."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from treeport.errors import InputError
from treeport.estimators.folds import Layout
from treeport.table.columns import identities
from treeport.trees.compiled import Array


def group_numbers(column: pa.Array) -> Array:
    """A row with no group is a group of its own."""
    groups = identities(column)
    return np.where(groups < 0, len(groups) + np.arange(len(groups)), groups)


def split_rows(
    layout: Layout, settings: dict[str, Any], order_by: pa.Array | None, seed: int
) -> tuple[Array, Array]:
    order = np.arange(layout.n_rows)
    if order_by is not None:
        order = np.argsort(pd.factorize(identities(order_by))[0], kind="stable")
    layout = layout.take(order)
    layout = layout if settings["stratify"] else layout._replace(classes=None)
    train, test = layout.holdout(settings["test_size"], seed)
    if len(train) < 3:
        raise InputError(
            f"Only {len(train)} of the {layout.n_rows} rows would be left to train on. "
            "Bring more rows, or lower `split.test_size`."
        )
    return order[train], order[test]
