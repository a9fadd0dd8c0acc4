"""Partial dependence, the mean prediction as one column varies, beside the observed outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from treeport.dataset.dataset import Dataset
from treeport.explain.compared_values import compared_values
from treeport.explain.value_groups import ValueGroup, value_groups
from treeport.models.fitted.model import Model
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_PROBE_ROWS, _PROBE_PREDICTIONS = 16, 3200
_POOL, _PAIRS = 20_000, 200
_PREDICTIONS, _MOST_ROWS = 5000, 1000  # for one column: the fewer its groups, the more rows
# Two gaps count as the same if they differ by less than this proportion of the larger.
_SAME_GAP = 0.25
# A confounder must explain at least this much: of the difference, of what the first one explains,
# and in standard errors.
_OF_ALL, _OF_FIRST, _ERRORS = 0.05, 0.4, 3


class ValueSet(Struct):
    """Some of a column's values, with the mean prediction and the mean outcome there."""

    values: str  # in the words that follow "is"
    n_rows: int
    predicted: float
    observed: float


class Effect(Struct):
    """A column's effect, as the two sets of its values that show it best."""

    first: ValueSet
    second: ValueSet
    row_change: float  # how far a row's prediction moves between the two, up or down, on average
    confounders: list[str]  # columns that explain why the observed gap is not the model's

    @property
    def predicted_gap(self) -> float:
        return self.first.predicted - self.second.predicted

    @property
    def observed_gap(self) -> float:
        return self.first.observed - self.second.observed


class Dependence(Struct):
    column: Column
    made_from: list[str]  # empty unless the column is derived
    groups: list[ValueGroup]
    means: Array  # groups x outputs: the mean prediction if every row had the group's values
    observed: Array  # groups x outputs: the mean outcome of the group's own rows
    output: int  # of the shown classes, the one that the column moves most
    effect: Effect | None  # None if no two groups differ in any prediction


def _evenly(items: Array, size: int) -> Array:
    return items[((np.arange(size) + 0.5) * len(items) / size).astype(np.intp)]


class PartialDependence:
    """Computes one model's curves on a sample of all rows, which a reader compares them with."""

    def __init__(self, model: Model, dataset: Dataset, seed: int, threads: int):
        self.model, self.dataset, self.threads = model, dataset, threads
        self.random, self.shown = np.random.default_rng(seed), dataset.profile.shown_classes or [0]
        pool = self.random.choice(len(dataset.target), min(len(dataset.target), _POOL), False)
        # In order of outcome, so that an even sample's mean is close to the table's.
        self.pool = pool[np.argsort(dataset.target[pool], kind="stable")]

    def _replaced(self, rows: Array, versions: Array, columns: Sequence[int]) -> Array:
        """Columns x versions x rows x outputs, with one column at a time taken from a version."""
        cleaning = self.model.cleaning
        features = cleaning.apply(versions.reshape(-1, rows.shape[1]))
        outputs = self.model.ensemble.outputs_replaced(
            cleaning.apply(rows),
            features.reshape(len(versions), len(rows), -1),
            [np.flatnonzero(cleaning.sources == column) for column in columns],
            self.threads,
        )
        return self.model.calibrate(outputs)

    def _overwritten(self, rows: Array, index: int, values: Array) -> Array:
        """Versions x rows x outputs, from the column's values as versions x rows."""
        versions = np.repeat(rows[None], len(values), axis=0)
        versions[..., index] = values
        return self._replaced(rows, versions, [index])[0]

    def _probe(self, rows: Array, index: int, values: Array) -> Array:
        rows = rows[: min(_PROBE_PREDICTIONS // len(values), _PROBE_ROWS)]
        return self._overwritten(rows, index, values[:, None]).mean(axis=1)[:, self.shown]

    def _drawn(self, rows: Array, size: int) -> Array:
        """In proportion to their weights, and with no more repeats than that needs."""
        mass = self.dataset.weights[rows].cumsum()
        drawn = rows[np.searchsorted(mass, (np.arange(size) + 0.5) * mass[-1] / size)]
        return self.random.permutation(drawn)

    def _observed(self, rows: Array) -> Array:
        target, weights = self.dataset.target[rows], self.dataset.weights[rows]
        if not self.dataset.n_classes:
            return np.array([np.average(target, weights=weights)])
        return np.bincount(target.astype(np.intp), weights, self.dataset.n_classes) / weights.sum()

    def _confounders(
        self, rows: list[Array], others: Sequence[int], output: int, excess: float
    ) -> list[str]:
        """The columns that take most of `excess` out of the gap if the two sides swap them."""
        n_pairs = min(_PAIRS, max(map(len, rows)))
        high, low = (self.dataset.values[self._drawn(side, n_pairs)] for side in rows)
        both, swapped = np.vstack([high, low]), np.vstack([low, high])
        after = self._replaced(both, swapped[None], others)[:, 0, :, output]
        change = self.model.outputs(both, self.threads)[:, output] - after
        parts = (change[:, :n_pairs] - change[:, n_pairs:]) / 2 / excess
        part, error = parts.mean(axis=1), parts.std(axis=1) / min(n_pairs, *map(len, rows)) ** 0.5
        is_clear = part > np.maximum(max(_OF_ALL, _OF_FIRST * part.max()), _ERRORS * error)
        clear = [others[rank] for rank in np.argsort(-part, kind="stable") if is_clear[rank]]
        return [self.model.cleaning.columns[index].name for index in clear[:2]]

    def _effect(
        self,
        curve: Dependence,
        members: list[Array],
        sample: Array,
        outputs: Array,
        others: Sequence[int],
    ) -> Effect:
        """`outputs` are the sample's, as groups x rows."""
        dataset, means = self.dataset, curve.means[:, curve.output]
        weights = np.array([dataset.weights[rows].sum() for rows in members])
        covers_all_rows = sum(map(len, members)) == len(dataset.target)
        chosen = compared_values(curve.column, curve.groups, weights, means, covers_all_rows)
        rows = [np.concatenate([members[group] for group in groups]) for _, groups in chosen]
        by_row = [np.average(outputs[groups], 0, weights[groups]) for _, groups in chosen]
        mean = partial(np.average, weights=dataset.weights[sample])
        observed = [float(self._observed(side)[curve.output]) for side in rows]
        first, second = (
            ValueSet(text, len(rows[side]), float(mean(by_row[side])), observed[side])
            for side, (text, _) in enumerate(chosen)
        )
        effect = Effect(first, second, float(mean(np.abs(by_row[0] - by_row[1]))), [])
        gap, observed_gap = effect.predicted_gap, effect.observed_gap
        if others and abs(observed_gap - gap) > _SAME_GAP * max(abs(observed_gap), abs(gap)):
            effect.confounders = self._confounders(rows, others, curve.output, observed_gap - gap)
        return effect

    def on(self, index: int, sensitive: Array, others: Sequence[int]) -> Dependence:
        """`sensitive` are rows that the column matters to, on which its values are first tried.

        `others` are the columns that may explain a difference from the observed outcome.
        """
        dataset, cleaning = self.dataset, self.model.cleaning
        column, values = cleaning.columns[index], dataset.values[:, index].copy()
        made_from = [name for name in cleaning.inputs_of([column.name]) if name != column.name]
        grouped = value_groups(
            column, values, dataset.weights, partial(self._probe, sensitive, index)
        )
        if not grouped:
            nothing = np.empty((0, self.model.ensemble.n_outputs))
            return Dependence(column, made_from, [], nothing, nothing, self.shown[0], None)
        groups, members = [group for group, _ in grouped], [rows for _, rows in grouped]
        sample = _evenly(self.pool, min(_PREDICTIONS // len(groups), _MOST_ROWS, len(self.pool)))
        drawn = np.array([values[self._drawn(rows, len(sample))] for rows in members])
        outputs = self._overwritten(dataset.values[sample], index, drawn)
        means = np.average(outputs, 1, dataset.weights[sample])
        observed = np.array(list(map(self._observed, members)))
        output = self.shown[np.ptp(means[:, self.shown], axis=0).argmax()]
        curve = Dependence(column, made_from, groups, means, observed, output, None)
        if np.ptp(outputs[..., output], axis=0).any():
            curve.effect = self._effect(curve, members, sample, outputs[..., output], others)
        return curve
