"""A table made ready for modelling: typed, split and checked for leaks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.dataset.features.refit_columns import RefitColumns
from treeport.dataset.features.word_source import WordSource
from treeport.dataset.profile import Profile
from treeport.dataset.splitter import FoldRows, Splitter
from treeport.dataset.splitting.labelled_rows import LabelledRows
from treeport.dataset.subgroups import Subgrouping
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_STRETCHES = 26  # a fortnight each, in a year


@dataclass(frozen=True)
class Dataset:
    cleaning: Cleaning  # not yet learned
    values: Array  # rows x the cleaning's columns, not yet cleaned; the training rows come first
    target: Array
    weights: Array  # of each row: above 0, and 1 on average over the training rows
    n_train: int
    splitter: Splitter
    later_levels: list[list[str]]  # for each column, the categories that only test rows have
    profile: Profile
    subgroups: list[Subgrouping]
    word_sources: list[WordSource]
    refit: RefitColumns
    # The test rows together with those of classes that training lacks, if a test table has any.
    labelled: LabelledRows | None = None

    @property
    def subjects(self) -> Array | None:
        """Each row's subject, numbered from 0, if the split is in time and the rows form a panel.

        A row that names none has a number of its own.
        """
        return self.splitter.subjects

    @property
    def outcome(self) -> Column:
        """The target's column. Its levels are the classes."""
        return self.profile.outcome

    @property
    def n_classes(self) -> int:
        return len(self.outcome.levels)

    @property
    def n_tested_columns(self) -> int:
        """Its columns, not counting those that only a refitted model has."""
        added = {part.name for part in self.refit.parts}
        return sum(column.name not in added for column in self.cleaning.columns)

    @property
    def train(self) -> Array:
        return np.arange(self.n_train)

    @property
    def test(self) -> Array:
        return np.arange(self.n_train, len(self.target))

    @property
    def trades_date_for_calendar(self) -> bool:
        """Whether it is a refit's, and has a cycle's parts in place of the folds' raw date."""
        return bool(self.refit.raw_dates) and self.n_train == len(self.target)

    @cached_property
    def tuning_splitter(self) -> Splitter:
        """For the folds on which a model tunes itself, as boosting does by early stopping.

        A model that has only just seen a whole cycle is unlike any forward fold, none of which
        has. Stretches of time that are held out from within the cycle stand in for its next round.
        """
        times = self.splitter.times
        if times is None or not self.trades_date_for_calendar:
            return self.splitter
        stretches = np.sort(times).searchsorted(times) * _STRETCHES // len(times)
        return Splitter(len(times), self.splitter.classes, stretches)

    def of_fold(self, fold: FoldRows) -> "Dataset":
        """A dataset that trains on one side of a fold, whose words are selected from that side."""
        rows = np.concatenate(fold)
        values = self.values.take(rows, axis=0)
        outcomes = Outcomes(self.target[fold[0]], self.outcome.has_levels)
        for source in self.word_sources:
            source.choose_again(self.cleaning, values, rows, outcomes)
        return replace(
            self,
            values=values,
            target=self.target[rows],
            weights=self.weights[rows],
            n_train=len(fold[0]),
            splitter=self.splitter.take(rows),
            subgroups=[],
            word_sources=[],
            labelled=None,
        )

    def on_all_rows(self) -> "Dataset":
        """The dataset in which every row is a training row, for `refit`."""
        columns = tuple(
            replace(column, levels=(*column.levels, *later))
            for column, later in zip(self.cleaning.columns, self.later_levels, strict=True)
        )
        cleaning, values = self.refit.applied(replace(self.cleaning, columns=columns), self.values)
        return replace(self, cleaning=cleaning, values=values, n_train=len(self.target))
