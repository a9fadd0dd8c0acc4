"""What a kind of model must do to be trained and searched, and the rows that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from treeport.dataset.layout import Layout
from treeport.models.ensemble import Ensemble
from treeport.models.kinds import Params
from treeport.trees.compiled import Array
from treeport.trees.encode import Encoded
from treeport.trees.exact.grower import Grower


class Task(NamedTuple):
    classes: Array | None  # the labels by which parameters name them; None for regression
    seed: int


class HeldOut(NamedTuple):
    X: Array
    target: Array
    weights: Array


@dataclass(frozen=True)
class Training:
    data: Encoded
    weights: Array
    layout: Layout

    @classmethod
    def of(cls, data: Encoded, weights: Array) -> "Training":
        classes = data.target.astype(np.intp) if data.n_classes else None
        return cls(data, weights, Layout(len(weights), classes))

    @cached_property
    def grower(self) -> Grower:
        return Grower(self.data)

    def take(self, rows: Array) -> "Training":
        return Training(self.data.take(rows), self.weights[rows], self.layout.take(rows))

    def held_out(self, rows: Array | slice) -> HeldOut:
        return HeldOut(self.data.X[rows], self.data.target[rows], self.weights[rows])


class PruningCurve(Struct):
    """The errors along the weakest-link path, and where the pruned tree stands."""

    alphas: Array
    leaves: Array
    train_error: Array
    held_out_error: Array
    chosen_leaves: int
    chosen_error: float
    chosen_alpha: float | None  # if cross-validation chose it


class Fitted(NamedTuple):
    ensemble: Ensemble
    curve: PruningCurve | None = None
    rows: Array | None = None  # those that it grew on, if some were held back


class OutOfBag(NamedTuple):
    by_row: Array  # each row's outputs by the trees that did not draw it; NaN if every tree did
    # The rows to score, which are those with outputs and a sample weight above zero:
    target: Array
    outputs: Array
    weights: Array


class Trainer(ABC):
    """One kind of model with all its parameters set."""

    uses_entropy = False  # for the impurity importance; otherwise Gini, or squared error

    @abstractmethod
    def updated(self, params: Params) -> Self:
        """With these parameters changed. A value that cannot be used is an InputError."""

    def check(self) -> None:  # noqa: B027 (most kinds have nothing to check)
        """Raise an InputError if the parameters do not go together."""

    @abstractmethod
    def fit(self, training: Training, threads: int = 1) -> Fitted: ...

    def candidates(self, grid: Sequence[Params]) -> "Candidates":
        trainers = [self.updated(params) for params in grid]
        for trainer in trainers:
            trainer.check()
        return self.share(trainers)

    @classmethod
    def share(cls, trainers: Sequence[Self]) -> "Candidates":
        """Override this if candidates can share work."""
        return Candidates(trainers)

    def grow_part(self, training: Training, part: int, parts: int, threads: int) -> Ensemble | None:
        """One job's trees, if it has any. Only for kinds that have independent trees."""
        raise NotImplementedError

    def out_of_bag(self, training: Training, ensemble: Ensemble, threads: int) -> OutOfBag | None:
        return None


class Trial(NamedTuple):
    """Some candidates' outputs for held-out rows."""

    places: list[int]
    outputs: Array  # candidates x rows x outputs
    n_leaves: Array


class Candidates:
    def __init__(self, trainers: Sequence[Trainer]) -> None:
        self.trainers = trainers

    def trials(self, training: Training, X: Array, threads: int) -> Iterator[Trial]:
        for place in range(len(self.trainers)):
            yield self._alone(place, training, X, threads)

    def _alone(self, place: int, training: Training, X: Array, threads: int) -> Trial:
        ensemble = self.trainers[place].fit(training, threads).ensemble
        n_leaves = np.array([ensemble.trees.n_leaves])
        return Trial([place], ensemble.outputs(X, threads)[None], n_leaves)
