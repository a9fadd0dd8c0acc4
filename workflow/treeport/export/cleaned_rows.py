"""train.csv and test.csv: the rows as the models see them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.dataset.prepare import Preparation
from treeport.progress import portion
from treeport.table.columns.column import NUMBER, Column
from treeport.table.write import Keys, as_cells, write_csv


def write_cleaned_rows(
    preparation: Preparation, dataset: Dataset, paths: Mapping[str, Path], threads: int
) -> None:
    """`paths` has the files for `train` and `test`."""
    cleaning = dataset.cleaning.learn(dataset.values[: dataset.n_train])
    named = dataset.on_all_rows().cleaning.columns  # with the categories that only test rows have
    kinds = [
        replace(cleaning.columns[index], levels=named[index].levels)
        if level is None
        else Column("", NUMBER, whole=True)
        for index, level in cleaning.features
    ]
    ids = list(filter(None, [dataset.profile.id]))
    for name, rows in (("train", dataset.train), ("test", dataset.test)):
        X = cleaning.apply(dataset.values[rows[0] : rows[-1] + 1])
        cells = (
            as_cells(kind, np.ascontiguousarray(values))
            for kind, values in zip(kinds, X.T, strict=True)
        )
        columns = [
            *((key, Keys(preparation.cells(key, name))) for key in ids),
            *zip(cleaning.names, cells, strict=True),
            (dataset.outcome.name, Keys(as_cells(dataset.outcome, dataset.target[rows]))),
        ]
        with portion(rows[0] / len(dataset.target), (rows[-1] + 1) / len(dataset.target)):
            write_csv(paths[name], columns, threads)
