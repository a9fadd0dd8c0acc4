"""Trains single trees and forests, which both grow by exact splits."""

from collections.abc import Sequence
from typing import Self

from treeport.models.ensemble import Ensemble
from treeport.models.exact.growing import grow_trees, out_of_bag
from treeport.models.exact.pruning import fit_trees
from treeport.models.exact.settings import ExactParams
from treeport.models.exact.shared_trees import SharedTrees
from treeport.models.hyperparameters import Params
from treeport.models.trainer import Candidates, Fitted, Task, Trainer, TrainingSet
from treeport.trees.compiled import Array
from treeport.trees.threads import part_of


class ExactTrainer(Trainer):
    def __init__(self, settings: ExactParams, classes: Array | None) -> None:
        self.settings, self._classes = settings, classes
        self.uses_entropy = settings.uses_entropy(0 if classes is None else len(classes))

    def updated(self, params: Params) -> Self:
        return type(self)(self.settings.updated(params, self._classes), self._classes)

    def check(self) -> None:
        self.settings.check()

    def fit(self, training: TrainingSet, threads: int = 1) -> Fitted:
        return fit_trees(self.settings, training, threads)

    @classmethod
    def share(cls, trainers: Sequence[Self]) -> Candidates:
        return SharedTrees(trainers, [trainer.settings for trainer in trainers])

    def grow_part(
        self, training: TrainingSet, part: int, parts: int, threads: int
    ) -> Ensemble | None:
        indexes = part_of(range(self.settings.n_estimators), part, parts)
        return Ensemble(grow_trees(self.settings, training, threads, indexes)) if indexes else None

    def out_of_bag(self, training: TrainingSet, ensemble: Ensemble, threads: int) -> Array | None:
        if not self.settings.bootstrap:
            return None
        return out_of_bag(self.settings, training, ensemble.trees, threads)


def tree_trainer(task: Task, algorithm: str) -> ExactTrainer:
    return ExactTrainer(ExactParams(task.seed, algorithm), task.classes)


def forest_trainer(task: Task) -> ExactTrainer:
    columns = 1.0 if task.classes is None else "sqrt"
    defaults = {"n_estimators": 100, "bootstrap": True, "max_features": columns}
    return tree_trainer(task, "cart").updated(defaults)
