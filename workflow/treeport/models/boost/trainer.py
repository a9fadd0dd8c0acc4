"""Trains boosted trees: a given number of rounds, or a blend that tunes itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from treeport.errors import InputError
from treeport.models.boost.boosters import BoostingData, divided
from treeport.models.boost.settings import AUTO, BoosterParams, directions
from treeport.models.boost.tuning import Effort, fold_effort, full_effort, tune
from treeport.models.class_weights import ClassWeight, in_class_order, row_weights
from treeport.models.ensemble import Ensemble
from treeport.models.hyperparameters import Params, plain_value
from treeport.models.trainer import CandidateOutputs, Candidates, Fitted, Task, Trainer, TrainingSet
from treeport.schema import check, parameters
from treeport.scores.losses import loss_for
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array


@dataclass(frozen=True)
class BoostTrainer(Trainer):
    family: ClassVar[str] = "boost"  # of its parameters in the schema
    task: Task
    n_estimators: int | None = None
    loss: str | None = None
    quantile: float | None = None
    power: float | None = None
    monotonic_cst: Any = None
    class_weight: ClassWeight = None
    shape: Params = field(default_factory=dict)  # the fields of BoosterParams that are not "auto"
    effort: Callable[[BoostingData], Effort] = full_effort

    def updated(self, params: Params) -> Self:
        rules = parameters(self.family)
        given = {key: plain_value(value) for key, value in params.items() if key in rules}
        for key, value in given.items():
            check(value, rules[key], key)
        if "class_weight" in given:
            given["class_weight"] = in_class_order(given["class_weight"], self.task.classes)
        shape = self.shape | {key: given.pop(key) for key in BoosterParams._fields if key in given}
        shape = {key: value for key, value in shape.items() if value != AUTO}
        return replace(self, **given, shape=shape)

    def check(self) -> None:
        classes = self.task.classes
        if self.loss and (self.loss == "log_loss") == (classes is None):
            task = "regression" if classes is None else "classification"
            raise InputError(
                f"`loss` cannot be {self.loss!r} in {task}. Remove it for the default."
            )
        if (self.loss == "quantile") != (self.quantile is not None):
            raise InputError("`loss: quantile` and a `quantile`, such as 0.9, go together.")
        if self.power is not None and self.loss != "tweedie":
            raise InputError("`power` is for `loss: tweedie`. Set that loss, or remove it.")
        if self.monotonic_cst is not None and classes is not None and len(classes) > 2:
            raise InputError("`monotonic_cst` needs a target of numbers or of two classes.")

    def for_a_fold(self) -> Self:
        return replace(self, effort=fold_effort)

    def boosting(self, training: TrainingSet, threads: int) -> BoostingData:
        training = replace(training, weights=divided(training.weights, training.weights.max()))
        weights = row_weights(self.class_weight, training)
        if not weights.all():
            training, weights = training.take(np.flatnonzero(weights)), weights[weights > 0]
        direction = directions(self.monotonic_cst, self.task.columns, training.n_levels)
        direction *= -1 if self.task.positive == 0 else 1  # raw scores are the second class's
        loss = loss_for(training.n_classes, Scoring.of(vars(self)))
        return BoostingData(training, weights, loss, direction, self.task.seed, threads)

    def fit(self, training: TrainingSet, threads: int = 1) -> Fitted:
        boosting = self.boosting(training, threads)
        if self.n_estimators is None:
            return tune(boosting, self.shape, self.task.seed, self.effort(boosting))
        return boosting.fit(BoosterParams(**self.shape), self.n_estimators)

    @classmethod
    def share(cls, trainers: Sequence[Self]) -> Candidates:
        return _SharingRounds(trainers)


class _SharingRounds(Candidates):
    """Candidates that differ only in `n_estimators` take the first rounds of one booster."""

    def __init__(self, trainers: Sequence[BoostTrainer]) -> None:
        super().__init__(trainers)
        self._boosters, self._families = trainers, dict[object, list[int]]()
        for index, trainer in enumerate(trainers):
            key = repr(replace(trainer, n_estimators=0)) if trainer.n_estimators else index
            self._families.setdefault(key, []).append(index)

    def predict(self, training: TrainingSet, X: Array, threads: int) -> Iterator[CandidateOutputs]:
        for indexes in self._families.values():
            rounds = {index: self._boosters[index].n_estimators or 0 for index in indexes}
            longest = self._boosters[max(indexes, key=rounds.__getitem__)]
            trees, link, _ = longest.fit(training, threads).ensemble
            for index, n_rounds in rounds.items():
                # The first tree of each output is its constant.
                first = trees.part(0, (1 + n_rounds) * trees.n_outputs) if n_rounds else trees
                yield CandidateOutputs.of(index, Ensemble(first, link), X, threads)
