"""Holdouts and cross-validation folds: stratified, grouped or ordered in time."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit, train_test_split

from treeport.errors import TooFewRows
from treeport.trees.compiled import Array

FoldRows = tuple[Array, Array]  # the rows to fit on, and the rows to score on
_FOLDS_FOR_RARE_CLASSES = 3


class Splitter(NamedTuple):
    """Makes train/test splits and folds that keep groups together and time in order.

    Each array has an entry for every row. `times` are seconds since 1970 if the profile's
    `split.times_are_dates`, where a month or a quarter stands for its first day. Otherwise they are
    plain numbers, such as years.
    """

    n_rows: int
    classes: Array | None = None
    groups: Array | None = None
    times: Array | None = None
    is_grouped: Array | None = None  # if the rows are from two tables, and only one has groups
    subjects: Array | None = None  # of a panel that is split in time; they decide no split

    @property
    def are_related(self) -> bool:
        """Whether rows have groups or times, which make out-of-bag scores too optimistic."""
        return self.groups is not None or self.times is not None

    def take(self, rows: Array) -> "Splitter":
        has_groups = self.is_grouped is None or self.is_grouped[rows].any()
        groups = self.groups if has_groups else None
        arrays = (self.classes, groups, self.times, self.is_grouped, self.subjects)
        return Splitter(len(rows), *(None if array is None else array[rows] for array in arrays))

    def possible_folds(self, wanted: int) -> int:
        most = self.n_rows // 2
        if self.times is not None:
            most = min(most, len(np.unique(self.times)) - 1)
        elif self.groups is not None:
            return self._of_groups()[0].possible_folds(wanted)
        if self.classes is not None:
            counts = np.sort(np.unique(self.classes, return_counts=True)[1])
            # The second largest class must reach every fold, or some would have nothing to rank.
            most = min(most, counts[-2:][0], max(counts[0], _FOLDS_FOR_RARE_CLASSES))
        return int(max(2, min(wanted, most)))

    def folds(self, wanted: int, seed: int | None = None) -> list[FoldRows]:
        """As many of the wanted folds as the rows allow. Without a seed they keep their order."""
        n_folds, rows = self.possible_folds(wanted), np.arange(self.n_rows)
        if self.times is not None:
            return self._forward_folds(n_folds)
        shuffle = {"shuffle": seed is not None, "random_state": seed}
        if self.groups is not None:
            groups, group_of_row = self._of_groups()
            self._need(groups.n_rows >= n_folds, "groups")
            return [_rows_of(fold, group_of_row) for fold in groups.folds(n_folds, seed)]
        self._need(self.n_rows >= n_folds, "rows")
        if self.classes is None or np.bincount(self.classes).max() < n_folds:
            return list(KFold(n_folds, **shuffle).split(rows))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The number of unique")
            return list(StratifiedKFold(n_folds, **shuffle).split(rows, self.classes))

    def holdout(self, proportion: float, seed: int) -> FoldRows:
        """Set a proportion of the rows aside. Unless time orders them, both sides come shuffled."""
        rows, n_held = np.arange(self.n_rows), math.ceil(proportion * self.n_rows)
        self._need(n_held < self.n_rows, "rows")
        if self.times is not None:
            order = np.argsort(self.times, kind="stable")
            return self._cut_between_times(order, self.n_rows - n_held, self.n_rows)
        if self.groups is not None:
            groups, group_of_row = self._of_groups()
            self._need(math.ceil(proportion * groups.n_rows) < groups.n_rows, "groups")
            shuffle = np.random.RandomState(seed).permutation
            kept, held = _rows_of(groups.holdout(proportion, seed), group_of_row)
            return shuffle(kept), shuffle(held)
        if self.classes is None:
            return tuple(train_test_split(rows, test_size=proportion, random_state=seed))
        # A class's only row is needed for fitting, and cannot be stratified.
        counts = np.bincount(self.classes)
        lone = counts[self.classes] == 1
        rest = rows[~lone]
        n_held = math.ceil(proportion * len(rest))
        if not 0 < np.count_nonzero(counts > 1) <= min(n_held, len(rest) - n_held):
            return self._replace(classes=None).holdout(proportion, seed)
        kept, held = train_test_split(
            rest, test_size=proportion, random_state=seed, stratify=self.classes[rest]
        )
        return np.concatenate([kept, rows[lone]]), held

    def _of_groups(self) -> tuple["Splitter", Array]:
        """A splitter whose rows are the groups, and each row's group."""
        group_of_row, distinct = pd.factorize(self.groups)
        if self.classes is None:
            return Splitter(len(distinct)), group_of_row
        # A group counts as its rarest class, which spreads that class over the sides.
        by_rarity = np.argsort(np.bincount(self.classes), kind="stable")
        rarest = np.full(len(distinct), len(by_rarity))
        np.minimum.at(rarest, group_of_row, np.argsort(by_rarity)[self.classes])
        return Splitter(len(distinct), by_rarity[rarest]), group_of_row

    def _forward_folds(self, n_folds: int) -> list[FoldRows]:
        assert self.times is not None
        order = np.argsort(self.times, kind="stable")
        # Counted in distinct moments, so that none lies on both sides.
        starts = np.append(np.unique(self.times[order], return_index=True)[1], self.n_rows)
        self._need(len(starts) - 1 > n_folds, "distinct times")
        return [
            self._cut_between_times(order, starts[later[0]], starts[later[-1] + 1])
            for _, later in TimeSeriesSplit(n_folds).split(starts[1:])
        ]

    def _cut_between_times(self, order: Array, start: int, stop: int) -> FoldRows:
        assert self.times is not None
        times = self.times[order]
        start = int(times.searchsorted(times[start]) or times.searchsorted(times[0], "right"))
        self._need(start < stop, "distinct times")
        earlier, later = order[:start], order[start:stop]
        if self.groups is not None:  # a group that is scored is not also learned from
            earlier = earlier[~np.isin(self.groups[earlier], self.groups[later])]
            self._need(len(earlier) > 0, "groups that end before the latest rows begin")
        return earlier, later

    def _need(self, enough: bool, what: str) -> None:
        if not enough:
            raise TooFewRows(
                f"There are too few {what} to hold any out (n_samples={self.n_rows}). "
                "Bring more rows, or hold out fewer."
            )


def groups_of(subjects: Array) -> Array:
    """Groups numbered from 0. A row with no subject (-1) is a group of its own."""
    return pd.factorize(np.where(subjects < 0, -1 - np.arange(len(subjects)), subjects))[0]


def _rows_of(groups: FoldRows, group_of_row: Array) -> FoldRows:
    held = np.isin(group_of_row, groups[1])
    return np.flatnonzero(~held), np.flatnonzero(held)
