"""`Trainer`, which each kind of model implements, with its inputs and its results."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct

from treeport.dataset.splitter import Splitter
from treeport.models.ensemble import Ensemble
from treeport.models.hyperparameters import Params
from treeport.trees.compiled import Array, frozen
from treeport.trees.encode import Encoded, encode
from treeport.trees.exact.grower import Grower


class Task(NamedTuple):
    classes: Array | None  # the labels by which parameters name them; None for regression
    seed: int
    columns: Sequence[str] = ()  # the names of the first columns, by which parameters name them
    positive: int = 1  # of two classes, the one that parameters speak of


class HeldOutSet(NamedTuple):
    X: Array
    target: Array
    weights: Array


@dataclass(frozen=True)
class TrainingSet:
    X: Array  # rows x columns; a category is its code, and a missing value NaN
    n_levels: Array  # categories in each column, 0 for a number
    target: Array  # a class's index, or the number to predict
    n_classes: int  # 0 for regression
    weights: Array
    splitter: Splitter
    threads: int = 1  # for encoding
    part_of: tuple["TrainingSet", Array] | None = None  # more rows, and which of them these are

    @classmethod
    def of(
        cls,
        X: Array,
        n_levels: Array,
        target: Array,
        n_classes: int,
        weights: Array,
        threads: int = 1,
    ) -> "TrainingSet":
        """A training set whose rows have no groups and no order in time."""
        classes = target.astype(np.min_scalar_type(n_classes)) if n_classes else None
        X, target = frozen(X, np.float64), frozen(target, np.float64)
        return cls(X, n_levels, target, n_classes, weights, Splitter(len(X), classes), threads)

    @cached_property
    def data(self) -> Encoded:
        """The columns as ranks, for the exact grower. They are sorted once for all folds."""
        if self.part_of:
            whole, rows = self.part_of
            ranks = whole.data.ranks_of_rows(rows)
            return whole.data._replace(X=self.X, ranks=ranks, target=self.target)
        return encode(self.X, self.n_levels, self.target, self.n_classes, self.threads)

    @cached_property
    def grower(self) -> Grower:
        return Grower(self.data)

    def take(self, rows: Array) -> "TrainingSet":
        X = frozen(self.X.take(rows, axis=0), np.float64)
        target = frozen(self.target.take(rows), np.float64)
        weights, splitter = self.weights[rows], self.splitter.take(rows)
        return replace(
            self, X=X, target=target, weights=weights, splitter=splitter, part_of=(self, rows)
        )

    def held_out(self, rows: Array | slice) -> HeldOutSet:
        return HeldOutSet(self.X[rows], self.target[rows], self.weights[rows])


class PruningCurve(Struct):
    """The errors along the weakest-link path, and where the pruned tree stands."""

    alphas: Array
    leaves: Array
    train_error: Array
    held_out_error: Array
    chosen_leaves: int
    chosen_error: float
    chosen_alpha: float | None  # if cross-validation chose it


class LearningCurve(Struct):
    """One booster's loss as its rounds are added."""

    name: str
    rounds: list[int]
    losses: list[float]
    chosen: int  # rounds
    weight: float  # in the model
    is_held_out: bool


class FitDetails(Struct):
    """What the figures and tables need to know of a fit, besides its trees."""

    uses_entropy: bool
    curve: PruningCurve | None
    learning: list[LearningCurve]
    root_splits: dict[str, list[Any]] | None  # the columns of root_splits.csv


class Fitted(NamedTuple):
    ensemble: Ensemble
    curve: PruningCurve | None = None
    rows: Array | None = None  # those that it grew on, if some were held back
    learning: Sequence[LearningCurve] = ()
    warning: str | None = None  # that self-tuning gave up, and why


class Trainer(ABC):
    """Fits one kind of model, with all its hyperparameters set."""

    uses_entropy = False  # for the impurity importance; otherwise Gini, or squared error

    @abstractmethod
    def updated(self, params: Params) -> Self:
        """A copy with these hyperparameters. A value that cannot be used is an InputError."""

    def check(self) -> None:  # noqa: B027 (most kinds have nothing to check)
        """Raise an InputError if the parameters do not go together."""

    @abstractmethod
    def fit(self, training: TrainingSet, threads: int = 1) -> Fitted: ...

    def for_a_fold(self) -> Self:
        """The trainer that cross-validation fits. It may take less care, but never more."""
        return self

    def candidates(self, grid: Sequence[Params]) -> "Candidates":
        trainers = [self.updated(params) for params in grid]
        for trainer in trainers:
            trainer.check()
        return self.share(trainers)

    @classmethod
    def share(cls, trainers: Sequence[Self]) -> "Candidates":
        """These trainers as a search's candidates. Override this if they can share work."""
        return Candidates(trainers)

    def grow_part(
        self, training: TrainingSet, part: int, parts: int, threads: int
    ) -> Ensemble | None:
        """One job's trees, if it has any. Only for kinds that have independent trees."""
        raise NotImplementedError

    def out_of_bag(self, training: TrainingSet, ensemble: Ensemble, threads: int) -> Array | None:
        """Each row's outputs by the trees that did not draw it, or NaN if every tree did."""
        return None


class CandidateOutputs(NamedTuple):
    """Some candidates' outputs for held-out rows."""

    indexes: list[int]
    outputs: Array  # candidates x rows x outputs
    n_leaves: Array

    @classmethod
    def of(cls, index: int, ensemble: Ensemble, X: Array, threads: int) -> Self:
        return cls([index], ensemble.outputs(X, threads)[None], np.array([ensemble.trees.n_leaves]))


class Candidates:
    """A trainer for each combination of hyperparameters in a search's grid."""

    def __init__(self, trainers: Sequence[Trainer]) -> None:
        self.trainers = trainers

    def predict(self, training: TrainingSet, X: Array, threads: int) -> Iterator[CandidateOutputs]:
        """Fit every candidate on `training`, and give its outputs for X."""
        for index, trainer in enumerate(self.trainers):
            yield CandidateOutputs.of(index, trainer.fit(training, threads).ensemble, X, threads)

    def quick_search(self, training: TrainingSet, threads: int) -> int:
        """The candidate that a default model takes, if its kind is not searched on folds."""
        return 0
