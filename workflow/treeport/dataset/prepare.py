"""From a config to a dataset: read, split, type and screen, in that order."""

import numpy as np

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.features import Features
from treeport.dataset.profile import make_profile
from treeport.dataset.split import split_rows
from treeport.dataset.usable_rows import UsableRows
from treeport.dataset.weights import around_one


class Preparation:
    def __init__(self, config: Config, threads: int = 1) -> None:
        self.rows = UsableRows(config)
        self.split = split_rows(self.rows, threads)
        self.features = Features(self.rows, self.split.train, threads)

    def dataset(self) -> Dataset:
        split, target, cleaning = self.split, self.rows.target, self.features.cleaning()
        needed = [self.features.typed[column.name] for column in cleaning.columns]
        order = np.concatenate([split.train, split.test])
        values = np.empty((len(order), len(needed)))
        for place, typed in enumerate(needed):
            values[:, place] = typed.values[order]
        return Dataset(
            cleaning=cleaning,
            values=values,
            target=target.values[order],
            weights=around_one(self.rows.weights[order], len(split.train)),
            n_train=len(split.train),
            layout=split.layout.take(order),
            later_levels=[list(typed.later_levels) for typed in needed],
            profile=make_profile(self.rows, split, self.features, cleaning),
        )
