"""Resolves the hyperparameter `class_weight` into a weight for each class and for each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treeport.errors import InputError, TooFewRows, suggestion
from treeport.models.trainer import TrainingSet
from treeport.table.text.names import find_label
from treeport.trees.compiled import Array
from treeport.trees.sampling import balanced

ClassWeight = str | tuple[float, ...] | None  # a way of balancing, or a weight for each class


def by_class_index(given: Any, labels: Sequence[str]) -> Any:
    """A config's `class_weight`, with each class's index in place of its label."""
    if not isinstance(given, dict):
        return given
    return {find_label(label, labels, "class_weight"): weight for label, weight in given.items()}


def in_class_order(given: Any, classes: Array | None) -> ClassWeight:
    """`class_weight` as a trainer keeps it. Classes that a dictionary leaves out weigh 1."""
    if not isinstance(given, dict) or classes is None:
        return given
    labels = classes.tolist()
    unknown = [label for label in given if label not in labels]
    # As in scikit-learn, a class that a fold lacks is no mistake if all others have a weight.
    if unknown and any(label not in given for label in labels):
        hint = suggestion(unknown[0], labels)
        raise InputError(f"`class_weight` names {unknown[0]!r}, which is not a class. {hint}")
    return tuple(float(given.get(label, 1)) for label in labels)


def class_weights(given: ClassWeight, target: Array, n_classes: int, weights: Array) -> Array:
    """Each class's weight. Balancing goes by these rows' target and sample weights."""
    if isinstance(given, str):
        return balanced(target, n_classes, weights)
    return np.resize(given or 1.0, n_classes)


def times_class_weights(weights: Array, target: Array, by_class: Array) -> Array:
    if (by_class == 1).all():
        return weights
    return weights * np.append(by_class, 1.0)[target.astype(np.intp)]  # -1 is a new class


def row_weights(given: ClassWeight, training: TrainingSet) -> Array:
    """Each training row's sample weight times its class's weight."""
    by_class = class_weights(given, training.target, training.n_classes, training.weights)
    if not (weights := times_class_weights(training.weights, training.target, by_class)).any():
        raise TooFewRows("Every row's weight is zero. Give some rows or classes a weight.")
    return weights
