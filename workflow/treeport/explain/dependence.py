"""Partial dependence, the mean prediction as one column varies, beside the observed outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from treeport.dataset.dataset import Dataset
from treeport.explain.compared_values import contrasted
from treeport.explain.value_groups import Group, value_groups
from treeport.models.fitted.model import Model
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_PROBE_ROWS, _PROBE_PREDICTIONS = 16, 3200
_POOL, _PAIRS = 20_000, 200
_PREDICTIONS, _MOST_ROWS = 5000, 1000  # for one column: the fewer its groups, the more rows
# Of the larger: two gaps that differ by less than this tell the same story.
_SAME_GAP = 0.25
# To be named for a difference, a column must explain this much: of the difference, of what the
# first column explains, and in standard errors.
_OF_ALL, _OF_FIRST, _ERRORS = 0.05, 0.4, 3


class Side(Struct):
    values: str  # in the words that follow "is"
    n_rows: int
    predicted: float
    observed: float


class Contrast(Struct):
    """The two sets of a column's values that show its effect best."""

    first: Side
    second: Side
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
    groups: list[Group]
    means: Array  # groups x outputs: the mean prediction if every row had the group's values
    observed: Array  # groups x outputs: the mean outcome of the group's own rows
    output: int  # of the shown classes, the one that the column moves most
    contrast: Contrast | None  # None if no two groups differ in any prediction


def _evenly(items: Array, size: int) -> Array:
    return items[((np.arange(size) + 0.5) * len(items) / size).astype(np.intp)]


class PartialDependence:
    """Of one model, on a sample of all rows, since that is what a reader compares it with."""

    def __init__(self, model: Model, dataset: Dataset, seed: int, threads: int):
        self.model, self.dataset, self.threads = model, dataset, threads
        self.random, self.shown = np.random.default_rng(seed), dataset.profile.shown_classes or [0]
        pool = self.random.choice(len(dataset.target), min(len(dataset.target), _POOL), False)
        # In order of outcome, so that an even sample's mean is close to the table's.
        self.pool = pool[np.argsort(dataset.target[pool], kind="stable")]

    def _replaced(self, rows: Array, versions: Array, places: Sequence[int]) -> Array:
        """Places x versions x rows x outputs, with the column at a place taken from a version."""
        cleaning = self.model.cleaning
        features = cleaning.apply(versions.reshape(-1, rows.shape[1]))
        outputs = self.model.ensemble.outputs_replaced(
            cleaning.apply(rows),
            features.reshape(len(versions), len(rows), -1),
            [np.flatnonzero(cleaning.sources == place) for place in places],
            self.threads,
        )
        return self.model.calibrate(outputs)

    def _overwritten(self, rows: Array, place: int, values: Array) -> Array:
        """Versions x rows x outputs, from the column's values as versions x rows."""
        versions = np.repeat(rows[None], len(values), axis=0)
        versions[..., place] = values
        return self._replaced(rows, versions, [place])[0]

    def _probe(self, rows: Array, place: int, values: Array) -> Array:
        rows = rows[: min(_PROBE_PREDICTIONS // len(values), _PROBE_ROWS)]
        return self._overwritten(rows, place, values[:, None]).mean(axis=1)[:, self.shown]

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
        """The columns that take most of `excess` out of the gap if the two sides trade them."""
        n_pairs = min(_PAIRS, max(map(len, rows)))
        high, low = (self.dataset.values[self._drawn(own, n_pairs)] for own in rows)
        both, traded = np.vstack([high, low]), np.vstack([low, high])
        after = self._replaced(both, traded[None], others)[:, 0, :, output]
        change = self.model.outputs(both, self.threads)[:, output] - after
        parts = (change[:, :n_pairs] - change[:, n_pairs:]) / 2 / excess
        part, error = parts.mean(axis=1), parts.std(axis=1) / min(n_pairs, *map(len, rows)) ** 0.5
        is_clear = part > np.maximum(max(_OF_ALL, _OF_FIRST * part.max()), _ERRORS * error)
        clear = [others[at] for at in np.argsort(-part, kind="stable") if is_clear[at]]
        return [self.model.cleaning.columns[place].name for place in clear[:2]]

    def _contrast(
        self,
        found: Dependence,
        members: list[Array],
        sample: Array,
        outputs: Array,
        others: Sequence[int],
    ) -> Contrast:
        """`outputs` are the sample's, as groups x rows."""
        dataset, means = self.dataset, found.means[:, found.output]
        weights = np.array([dataset.weights[own].sum() for own in members])
        covers_all_rows = sum(map(len, members)) == len(dataset.target)
        chosen = contrasted(found.column, found.groups, weights, means, covers_all_rows)
        rows = [np.concatenate([members[at] for at in places]) for _, places in chosen]
        by_row = [np.average(outputs[places], 0, weights[places]) for _, places in chosen]
        mean = partial(np.average, weights=dataset.weights[sample])
        first, second = (
            Side(text, len(own), float(mean(predicted)), float(self._observed(own)[found.output]))
            for (text, _), own, predicted in zip(chosen, rows, by_row, strict=True)
        )
        contrast = Contrast(first, second, float(mean(np.abs(by_row[0] - by_row[1]))), [])
        gap, seen = contrast.predicted_gap, contrast.observed_gap
        if others and abs(seen - gap) > _SAME_GAP * max(abs(seen), abs(gap)):
            contrast.confounders = self._confounders(rows, others, found.output, seen - gap)
        return contrast

    def on(self, place: int, sensitive: Array, others: Sequence[int]) -> Dependence:
        """`sensitive` are rows that the column matters to, on which its values are first tried.

        `others` are the columns that may explain a difference from the observed outcome.
        """
        dataset, cleaning = self.dataset, self.model.cleaning
        column, values = cleaning.columns[place], dataset.values[:, place].copy()
        made_from = [name for name in cleaning.inputs_of([column.name]) if name != column.name]
        grouped = value_groups(
            column, values, dataset.weights, partial(self._probe, sensitive, place)
        )
        if not grouped:
            nothing = np.empty((0, self.model.ensemble.n_outputs))
            return Dependence(column, made_from, [], nothing, nothing, self.shown[0], None)
        groups, members = [group for group, _ in grouped], [rows for _, rows in grouped]
        sample = _evenly(self.pool, min(_PREDICTIONS // len(groups), _MOST_ROWS, len(self.pool)))
        drawn = np.array([values[self._drawn(own, len(sample))] for own in members])
        outputs = self._overwritten(dataset.values[sample], place, drawn)
        means = np.average(outputs, 1, dataset.weights[sample])
        observed = np.array(list(map(self._observed, members)))
        output = self.shown[np.ptp(means[:, self.shown], axis=0).argmax()]
        found = Dependence(column, made_from, groups, means, observed, output, None)
        if np.ptp(outputs[..., output], axis=0).any():
            found.contrast = self._contrast(found, members, sample, outputs[..., output], others)
        return found
