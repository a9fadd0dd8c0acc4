"""Decides how a table's rows are related, and so how they must be split.

This is the one choice that looks at all rows. It can only make the test harder.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from treeport.dataset.features.features import Features
from treeport.dataset.quick_model import forest_outputs
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.splitter import FoldRows, Splitter, groups_of
from treeport.dataset.splitting.relation_candidates import (
    FEWEST_SUBJECTS,
    RelationCandidate,
    find_candidates,
)
from treeport.errors import TooFewRows
from treeport.scores.metrics import METRICS
from treeport.table.columns.spellings import value_codes
from treeport.trees.compiled import Array
from treeport.trees.encode import encode
from treeport.wording import joined, metric_title, metric_value

_SURELY_A_GROUP = 100  # values of an identifier
_FEW_REPEATS = 0.05  # of the rows
_MOST_MEASURED = 8
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 40, 6000, 600_000
_FOLDS, _DRAWS, _STRETCHES = 4, 100, 40
_STANDARD_ERRORS = 3
_GUESSING = {"auc": 0.5, "r2": 0.0, "accuracy": 0.0}


@dataclass(frozen=True)
class GivenTestCounts:
    """What became of the rows of the table that `test` names."""

    rows: int
    # These two count in no score:
    copies: int  # of training rows
    in_training_groups: int
    of_new_classes: int  # these count as wrong in the accuracy, and in no other score
    new_class_proportion: float  # of the rows that count in the accuracy, by weight
    look_alikes: int  # that equal a training row by coincidence, and so do count

    @property
    def description(self) -> str:
        counts = {
            "copied from training rows": self.copies,
            "in a group that has training rows": self.in_training_groups,
        }
        left_out = [f"{count:,} {what}" for what, count in counts.items() if count]
        less = f", less {joined(left_out)}" if left_out else ""
        text = f"The test rows are those of the given test table{less}."
        if self.look_alikes:
            text += (
                f" As chance would have it, {self.look_alikes:,} of them are the same as a "
                "training row; they count."
            )
        return text


@dataclass(frozen=True)
class Relation:
    """`split` in metrics.json."""

    group: str | None
    time: str | None
    why: str
    found: bool = False  # by the run, where the config names no split
    metric: str | None = None
    at_random: float | None = None  # a quick forest's score on a random split
    test: GivenTestCounts | None = None
    test_period: tuple[str, str] | None = None  # the first and the last time among the test rows

    @property
    def is_notable(self) -> bool:
        """Whether the test rows are other than a random part of the table."""
        return bool(self.group or self.time or self.test)

    @property
    def description(self) -> str:
        """Which split is used, why, and what a random one would have shown."""
        if self.test:
            return f"{self.test.description} {self._of_the_folds}".strip()
        if self.time:
            how = f"The test rows are the latest by {self.time}"
            how += f", and rows with the same {self.group} stay together" if self.group else ""
        elif self.group:
            how = f"Rows with the same {self.group} stay together, in the split and in every fold"
        else:
            how = "The test rows were drawn at random"
        if self.metric is None or self.at_random is None:
            return f"{how}: {self.why}."
        score = f"{metric_title(self.metric)} of about {metric_value(self.metric, self.at_random)}"
        return f"{how}: {self.why}. A random split would have shown an {score}."

    @property
    def _of_the_folds(self) -> str:
        ways = [f"run forward by {self.time}"] if self.time else []
        if self.group:
            ways.append(f"keep rows with the same {self.group} together")
        return f"The folds {joined(ways)}: {self.why}." if ways else ""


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
    place_in_group = pd.Series(groups[order]).groupby(groups[order]).cumcount().to_numpy()
    order = order[place_in_group < n_rows // FEWEST_SUBJECTS]
    turn = rng.permutation(groups.max() + 1)[groups[order]]
    return order[np.argsort(turn, kind="stable")[:n_rows]]


class _Trial:
    """A quick forest on some rows, with the columns that a random split would give it."""

    def __init__(self, table: DataTable, places: Array, without: str | None, threads: int) -> None:
        sample, self._threads = table.take(places), threads
        sample.relate(without or sample.roles.group, None)
        self._X, self._n_levels = Features(sample, np.arange(len(places))).plain_matrix()
        self._target, self._n_classes = sample.target.values, len(sample.target.column.levels)
        self.splitter = Splitter(
            len(places), self._target.astype(np.intp) if self._n_classes else None
        )
        draws = np.random.default_rng(0).poisson(1.0, (len(places), _DRAWS))
        self._weights = np.column_stack([np.ones(len(places)), draws])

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
        return METRICS[metric].score(self._target[held], outputs[None, held], self._weights[held])[
            0
        ]

    def measure(self, harder: list[FoldRows]) -> _Measurement:
        outputs, metric = self._outputs(harder), "auc" if self._n_classes else "r2"
        if self._n_classes and harder and np.isnan(self._scores(metric, outputs)[0]):
            metric = "accuracy"  # the latest rows have one class
        random, hard = (self._scores(metric, one) for one in (self._at_random, outputs))
        # Below guessing, one score is as useless as another.
        falls = np.maximum(random, _GUESSING[metric]) - np.maximum(hard, _GUESSING[metric])
        noise = pd.Series(falls[1:]).std()
        # On many rows any trifle is beyond noise. Near a perfect score, small falls matter.
        worth_it = np.clip((1 - random[0]) / 3, 0.01, 0.05)
        is_lower = bool(falls[0] > worth_it and falls[0] > _STANDARD_ERRORS * noise)
        return _Measurement(metric, float(random[0]), float(hard[0]), is_lower)


class _Judge:
    def __init__(self, table: DataTable, usable: Array, threads: int) -> None:
        self._table, self._usable, self._threads = table, usable, threads
        self._most_rows = int(np.clip(_MOST_CELLS // len(table.cells.columns), 1000, _MOST_ROWS))
        self._trials: dict[tuple[bytes, str | None], _Trial] = {}

    def _sample(self, candidate: RelationCandidate) -> Array:
        places = self._usable
        if candidate.is_time:
            places = places[~np.isnan(candidate.values[places])]
        if len(places) <= self._most_rows:
            return places
        if candidate.is_time:
            return np.sort(places[_stretches_in_time(candidate.values[places], self._most_rows)])
        return np.sort(places[_whole_groups(groups_of(candidate.values[places]), self._most_rows)])

    def measure(
        self, candidate: RelationCandidate, only_at_random: bool = False
    ) -> _Measurement | None:
        places = self._sample(candidate)
        if len(places) < _FEWEST_ROWS:
            return None
        without = candidate.name if candidate.may_be_a_category else None
        if (key := (places.tobytes(), without)) not in self._trials:
            self._trials[key] = _Trial(self._table, places, without, self._threads)
        trial, values = self._trials[key], candidate.values[places]
        try:
            if only_at_random:
                return trial.measure([])
            if candidate.is_time:
                return trial.measure([trial.splitter._replace(times=values).holdout(1 / _FOLDS, 0)])
            return trial.measure(trial.splitter._replace(groups=groups_of(values)).folds(_FOLDS, 0))
        except TooFewRows:
            return None


def _as_configured(table: DataTable, judge: _Judge) -> Relation:
    group, time = table.roles.group, table.roles.time
    if table.times is not None:
        candidate = RelationCandidate(time or "", table.times, "", is_time=True)
    else:
        candidate = RelationCandidate(
            group or "", value_codes(table.cells.columns[group or ""]), ""
        )
    measured = judge.measure(candidate, only_at_random=True)
    return _with_score(Relation(group, time, "the config says so"), measured)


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


def _by_search(table: DataTable, usable: Array, judge: _Judge) -> Relation:
    candidates = list(find_candidates(table, usable))
    for precedence in range(3):
        equals = [one for one in candidates if _precedence(one) == precedence]
        chosen: list[tuple[float, Relation]] = []
        for one in equals[:_MOST_MEASURED]:
            measured = judge.measure(one)
            if measured and measured.is_clearly_lower:
                others = "later rows" if one.is_time else "subjects that it has not seen"
                why = f"{one.why}, and a model does clearly worse on {others}"
            elif one.is_identifier and one.values.max() + 1 >= _SURELY_A_GROUP:
                why = f"{one.name} is an identifier that repeats"
            else:
                continue
            group, time = (None, one.name) if one.is_time else (one.name, None)
            score = np.nan_to_num(measured.harder, nan=np.inf) if measured else np.inf
            chosen.append((score, _with_score(Relation(group, time, why, found=True), measured)))
        if chosen:
            return min(chosen, key=lambda pair: pair[0])[1]
    return Relation(None, None, "no column was found that relates the rows")


def find_relation(table: DataTable, usable: Array, threads: int) -> Relation:
    """`usable` are the rows less their copies, which would make every column seem a subject."""
    judge = _Judge(table, usable, threads)
    if table.roles.group or table.roles.time:
        return _as_configured(table, judge)
    if table.roles.order_by or table.config.split.independent:
        key = "order_by" if table.roles.order_by else "independent"
        return Relation(None, None, f"split.{key} turns off the check for related rows")
    return _by_search(table, usable, judge)
