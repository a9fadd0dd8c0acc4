"""Finds the group or the time by which the rows must be split, if there is one.

This is the one choice that looks at all rows. It can only make the test harder.
"""

from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from treeport.dataset.features.features import Features
from treeport.dataset.quick_model import forest_outputs
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.splitter import FoldRows, Splitter, groups_of
from treeport.dataset.splitting.panels import Panel, PanelSearch
from treeport.dataset.splitting.relation import Relation
from treeport.dataset.splitting.relation_candidates import (
    FEWEST_SUBJECTS,
    RelationCandidate,
    find_candidates,
    times_in_parts,
)
from treeport.errors import TooFewRows
from treeport.scores.metrics import METRICS
from treeport.table.columns.spellings import value_codes
from treeport.trees.compiled import Array
from treeport.trees.encode import encode
from treeport.wording import joined

_SURELY_A_GROUP = 100  # values of an identifier
_FEW_REPEATS = 0.05  # of the rows
_MOST_MEASURED = 8
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 40, 6000, 600_000
_FOLDS, _DRAWS, _STRETCHES = 4, 100, 40
_STANDARD_ERRORS = 3  # by which a candidate's split must lower the score
_GUESSING = {"auc": 0.5, "r2": 0.0, "accuracy": 0.0}


class _Measurement(NamedTuple):
    metric: str
    at_random: float
    harder: float
    is_clearly_lower: bool


def _stretches_in_time(times: Array, n_rows: int) -> Array:
    """Runs of neighbouring rows from the whole period. Scattered rows would hide their likeness."""
    stretches = np.array_split(np.argsort(times, kind="stable"), _STRETCHES)
    return np.concatenate([stretch[: n_rows // _STRETCHES] for stretch in stretches])


def _whole_groups(groups: Array, n_rows: int) -> Array:
    """Groups drawn at random. Very large ones are thinned, so that enough of them fit."""
    rng = np.random.default_rng(0)
    order = rng.permutation(len(groups))
    rank_in_group = pd.Series(groups[order]).groupby(groups[order]).cumcount().to_numpy()
    order = order[rank_in_group < n_rows // FEWEST_SUBJECTS]
    turn = rng.permutation(groups.max() + 1)[groups[order]]
    return order[np.argsort(turn, kind="stable")[:n_rows]]


class _QuickForest:
    """A quick forest on some rows, with the columns that a random split would give it."""

    def __init__(self, table: DataTable, rows: Array, without: str | None, threads: int) -> None:
        sample, self._threads = table.take(rows), threads
        sample.split_by(without or sample.roles.group, None)
        self._X, self._n_levels = Features(sample, np.arange(len(rows))).plain_matrix()
        self._target, self._n_classes = sample.target.values, len(sample.target.column.levels)
        self.splitter = Splitter(len(rows), sample.classes)
        draws = np.random.default_rng(0).poisson(1.0, (len(rows), _DRAWS))
        self._weights = np.column_stack([np.ones(len(rows)), draws])

    def _outputs(self, folds: list[FoldRows]) -> Array:
        if not self._X.shape[1]:
            return np.full((len(self._target), 1), np.nan)
        data = encode(self._X, self._n_levels, self._target, self._n_classes)
        return forest_outputs(data, folds, self._threads)

    @cached_property
    def _at_random(self) -> Array:
        return self._outputs(self.splitter.folds(_FOLDS, seed=0))

    def _scores(self, metric: str, outputs: Array) -> Array:
        """The score of the held-out rows, then that of each bootstrap draw of them."""
        held = ~np.isnan(outputs[:, 0])
        if not held.any():
            return np.full(1 + _DRAWS, np.nan)
        score = METRICS[metric].score
        return score(self._target[held], outputs[None, held], self._weights[held])[0]

    def measure(self, harder: list[FoldRows]) -> _Measurement:
        outputs, metric = self._outputs(harder), "auc" if self._n_classes else "r2"
        if self._n_classes and harder and np.isnan(self._scores(metric, outputs)[0]):
            metric = "accuracy"  # the latest rows have one class
        random, hard = (self._scores(metric, side) for side in (self._at_random, outputs))
        # Below guessing, one score is as useless as another.
        falls = np.maximum(random, _GUESSING[metric]) - np.maximum(hard, _GUESSING[metric])
        noise = pd.Series(falls[1:]).std()
        # On many rows any trifle is beyond noise. Near a perfect score, small falls matter.
        worth_it = np.clip((1 - random[0]) / 3, 0.01, 0.05)
        is_lower = bool(falls[0] > worth_it and falls[0] > _STANDARD_ERRORS * noise)
        return _Measurement(metric, float(random[0]), float(hard[0]), is_lower)


class _Comparison:
    """Measures how much lower a forest scores when a candidate splits the rows."""

    def __init__(self, table: DataTable, originals: Array, threads: int) -> None:
        self._table, self._originals, self._threads = table, originals, threads
        self._most_rows = int(np.clip(_MOST_CELLS // len(table.cells.columns), 1000, _MOST_ROWS))
        self._forests: dict[tuple[bytes, str | None], _QuickForest] = {}

    def _sample(self, candidate: RelationCandidate) -> Array:
        rows = self._originals
        if candidate.is_time:
            rows = rows[~np.isnan(candidate.values[rows])]
        if len(rows) <= self._most_rows:
            return rows
        if candidate.is_time:
            return np.sort(rows[_stretches_in_time(candidate.values[rows], self._most_rows)])
        return np.sort(rows[_whole_groups(groups_of(candidate.values[rows]), self._most_rows)])

    def measure(self, candidate: RelationCandidate, at_random: bool = False) -> _Measurement | None:
        rows = self._sample(candidate)
        if len(rows) < _FEWEST_ROWS:
            return None
        without = candidate.name if candidate.may_be_a_category else None
        if (key := (rows.tobytes(), without)) not in self._forests:
            self._forests[key] = _QuickForest(self._table, rows, without, self._threads)
        forest = self._forests[key]
        splitter, values = forest.splitter, candidate.values[rows]
        try:
            if at_random:
                return forest.measure([])
            if candidate.is_time:
                return forest.measure([splitter._replace(times=values).holdout(1 / _FOLDS, 0)])
            return forest.measure(splitter._replace(groups=groups_of(values)).folds(_FOLDS, 0))
        except TooFewRows:
            return None


def _relation(column: RelationCandidate, why: str, found: bool = True) -> Relation:
    group, time = (None, column.name) if column.is_time else (column.name, None)
    return Relation(group, time, why, found, time_columns=column.time_columns)


def _as_configured(table: DataTable, comparison: _Comparison) -> Relation:
    group, time = table.roles.group, table.roles.time
    if time and table.times is not None:
        column = RelationCandidate(time.title, table.times, "", time.names)
    else:
        column = RelationCandidate(group or "", value_codes(table.cells.columns[group or ""]), "")
    relation = replace(_relation(column, "the config says so", found=False), group=group)
    return _with_score(relation, comparison.measure(column, at_random=True))


def _with_score(relation: Relation, measured: _Measurement | None) -> Relation:
    if measured is None or np.isnan(measured.at_random):
        return relation
    return replace(relation, metric=measured.metric, at_random=measured.at_random)


def _precedence(candidate: RelationCandidate) -> int:
    """Identifiers come first, but one that hardly repeats must not hide a real relation."""
    if not candidate.is_identifier:
        return 1
    named = candidate.values[candidate.values >= 0]
    return 0 if len(named) - named.max() - 1 > _FEW_REPEATS * len(candidate.values) else 2


def _hardest(candidates: list[RelationCandidate], comparison: _Comparison) -> Relation | None:
    for precedence in range(3):
        equals = (column for column in candidates if _precedence(column) == precedence)
        chosen: list[tuple[float, Relation]] = []
        for column in islice(equals, _MOST_MEASURED):
            measured = comparison.measure(column)
            if measured and measured.is_clearly_lower:
                others = "later rows" if column.is_time else "subjects that it has not seen"
                why = f"{column.why}, and a model does clearly worse on {others}"
            elif column.is_identifier and column.values.max() + 1 >= _SURELY_A_GROUP:
                why = f"{column.name} is an identifier that repeats"
            else:
                continue
            score = np.nan_to_num(measured.harder, nan=np.inf) if measured else np.inf
            chosen.append((score, _with_score(_relation(column, why), measured)))
        if chosen:
            return min(chosen, key=lambda pair: pair[0])[1]
    return None


def _has_enough_periods(table: DataTable, times: Array) -> bool:
    """Whether the latest can be tested on, with enough earlier ones left for forward folds."""
    times = times[~np.isnan(times)]
    splitter = Splitter(len(times), times=times)
    try:
        if table.config.test is None:
            splitter = splitter.take(splitter.holdout(table.config.split.test_size, 0)[0])
        splitter.folds(2)
    except TooFewRows:
        return False
    return True


def _of_panel(table: DataTable, panel: Panel, comparison: _Comparison) -> Relation:
    """A panel needs no test. One that is too short to split in time keeps its subjects whole."""
    subject, (names, times) = joined(panel.subject), panel.period
    why = f"the table is a panel, which follows each {subject} over time"
    if _has_enough_periods(table, times):
        column = RelationCandidate(joined(names), times, why, names)
    else:
        why += ", but has too few periods to test on the latest"
        codes = value_codes(table.cells.columns[panel.subject[0]])
        # A test table's rows would all be dropped, as members of the training groups.
        if panel.subject[1:] or codes.max() + 1 < FEWEST_SUBJECTS or table.config.test:
            return Relation(None, None, why)
        column = RelationCandidate(subject, codes, why)
    return _with_score(_relation(column, why), comparison.measure(column, at_random=True))


def _by_search(table: DataTable, originals: Array, comparison: _Comparison) -> Relation:
    if relation := _hardest(list(find_candidates(table, originals)), comparison):
        return relation
    search = PanelSearch(table, originals)
    if panel := search.find():
        return _of_panel(table, panel, comparison)
    relation = _hardest(list(times_in_parts(search.periods)), comparison)
    return relation or Relation(None, None, "no column was found that relates the rows")


def find_relation(table: DataTable, originals: Array, threads: int) -> Relation:
    """`originals` leaves out copied rows, which would make every column seem a subject."""
    comparison = _Comparison(table, originals, threads)
    if table.roles.group or table.roles.time:
        return _as_configured(table, comparison)
    if table.roles.order_by or table.config.split.independent:
        key = "order_by" if table.roles.order_by else "independent"
        return Relation(None, None, f"split.{key} turns off the check for related rows")
    return _by_search(table, originals, comparison)
