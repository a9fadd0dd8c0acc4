"""Whether the models get the raw date, which sends every later row to the latest rows' leaf."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats
from sklearn.linear_model import LinearRegression

from treeport.cleaning.date_parts import CYCLE_DAYS, DatePart, Part, covers_cycle
from treeport.dataset.quick_model import forest_outputs
from treeport.dataset.splitter import FoldRows, Splitter
from treeport.errors import TooFewRows
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import DATE
from treeport.table.columns.infer import TypedColumn
from treeport.table.values.dates import DAY
from treeport.trees.compiled import Array
from treeport.trees.encode import encode

_SAMPLE, _MOST_CELLS, _FEWEST_ROWS = 6000, 300_000, 50
_FOLDS = 5
_IN_STEP = 0.999  # a rank correlation with time that only another count of time has

_BY_FOLDS = "no help on later dates, which the forward folds predict better without it"
_IN_FIRST_CYCLE = "no help on later dates, which go by the same point in the calendar"


class RawDates:
    """The columns that count time, judged on a sample of the training rows."""

    def __init__(
        self,
        used: Mapping[str, TypedColumn],
        train: Array,
        splitter: Splitter,
        outcomes: Outcomes,
        weights: Array,
    ) -> None:
        assert splitter.times is not None
        size = min(len(train), _SAMPLE, max(_MOST_CELLS // len(used), _SAMPLE // 10))
        rows = np.sort(np.random.default_rng(0).choice(train, size, replace=False))
        self._rows = rows = rows[np.argsort(splitter.times[rows], kind="stable")]
        self._used, self._splitter, self._weights = used, splitter.take(rows), weights[rows]
        self._target = outcomes.values[rows]
        self._n_classes = int(self._target.max()) + 1 if outcomes.has_classes else 0
        # One column for each class, or the number, scaled so that no square overflows.
        self._unit = 1.0 if self._n_classes else np.abs(self._target).max() or 1.0
        self._actual = self._target[:, None] / self._unit
        if self._n_classes:
            self._actual = (self._actual == np.arange(self._n_classes)).astype(float)
        self.names = self._counting_time(splitter.times[rows]) if size >= _FEWEST_ROWS else []

    def _counting_time(self, times: Array) -> list[str]:
        """The date and its copies as numbers. A year is coarser, and gives the latest level."""
        counts = {}
        for name, typed in self._used.items():
            values = typed.values[self._rows]
            varies = not typed.column.has_levels and values.min() < values.max()
            if varies and np.ptp(times) and stats.spearmanr(values, times).statistic > _IN_STEP:
                counts[name] = len(np.unique(values))
        of_dates = [count for name, count in counts.items() if self._used[name].column.kind == DATE]
        n_moments = min([len(np.unique(times)), *of_dates])
        return [name for name, count in counts.items() if count > n_moments / 2]

    def _errors(self, names: Sequence[str], folds: Sequence[FoldRows], threads: int) -> Array:
        """A quick forest's mean squared error, or Brier score, on each fold's later rows."""
        typed = [self._used[name] for name in names]
        X = np.column_stack([column.values[self._rows] for column in typed])
        n_levels = np.array([len(column.column.levels) for column in typed])
        data = encode(X, n_levels, self._target / self._unit, self._n_classes)
        errors = np.square(forest_outputs(data, folds, threads) - self._actual).sum(axis=1)
        return np.array(
            [np.average(errors[held], weights=self._weights[held]) for _, held in folds]
        )

    def _is_trend(self, dates: Array, part: Part) -> bool:
        """Whether a straight line fits the outcome better than one wave for each cycle does."""
        angles = 2 * np.pi * (dates - dates.min()) / (CYCLE_DAYS[part] * DAY)
        line, wave = (
            LinearRegression().fit(X, self._actual).score(X, self._actual)
            for X in (angles[:, None], np.column_stack([np.sin(angles), np.cos(angles)]))
        )
        return bool(line > wave)

    def reason_to_drop(
        self, names: Sequence[str], parts: Sequence[DatePart], threads: int
    ) -> str | None:
        """Why a model that knows the calendar's `parts` is better off without these columns."""
        others = [name for name in self._used if name not in names]
        if not (names and others):
            return None
        try:
            folds = self._splitter.folds(_FOLDS)
        except TooFewRows:
            return None
        if parts := [part for part in parts if part.of.name in self.names]:
            # A fold that has not seen a whole cycle needs the raw date, unlike the model.
            longest = max(parts, key=lambda part: CYCLE_DAYS[part.part])
            dates = self._used[longest.of.name].values[self._rows]
            folds = [fold for fold in folds if covers_cycle(longest.part, dates[fold[0]])]
            if not folds:
                return None if self._is_trend(dates, longest.part) else _IN_FIRST_CYCLE
        without = self._errors(others, folds, threads)
        gains = self._errors([*self._used], folds, threads) - without
        # Without the date, a model forgets the latest level. That can cost much, so doubt keeps it.
        error = stats.sem(gains) if len(gains) > 1 else 0
        return _BY_FOLDS if gains.mean() > error else None
