"""The registry of model kinds. All that differs between kinds is said here, or by their trainers.

A run is planned from these entries before any large library has loaded, so an entry imports its
trainer only when it is asked for one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from treeport.models.hyperparameters import Grid, Params
from treeport.models.shape import LARGE, TableShape
from treeport.schema import parameters

if TYPE_CHECKING:
    from treeport.models.trainer import Task, Trainer


@dataclass(frozen=True)
class Kind:
    name: str
    title: str  # as it starts a sentence
    parameters: Mapping[str, Any]  # each hyperparameter with its JSON Schema
    trainer: Callable[["Task"], "Trainer"]  # with the kind's default hyperparameters
    links: tuple[str, ...] = ("mean",)  # the ways in which its trees may add up
    # The hyperparameters and the grid that it gets as one of a run's default models.
    default_search: Callable[[TableShape], tuple[Params, Grid]] | None = None
    is_searched_by_default: bool = False  # otherwise its `quick_search` picks from that grid
    # Of models that are about as good, the lowest is recommended: from 1, for a single tree, to 3.
    complexity: int = 3
    # It is small enough to read whole, so every run writes its SQL and each prediction's reason.
    is_readable: bool = False
    # It is one tree, whose leaves are rules. The page draws it, and a row's reason is its rule.
    # The reasons of other kinds are SHAP values.
    has_rules: bool = False
    # Its trees are the base and then the terms of a scorecard, each with a tree for every output.
    has_points: bool = False
    # Its probabilities are a few leaves' class proportions, whose order a calibration must keep.
    has_leaf_probabilities: bool = False
    has_independent_trees: bool = False  # threads and jobs can then share its trees
    # The outputs that only some kinds have, each by its first file in pipeline/outputs.py.
    files: tuple[str, ...] = ()
    # The parameters of a tiny fit, if its kernels are others than the exact grower's. A run
    # compiles them by that fit, while it reads the table.
    warm_up: Params | None = None


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def _readable_tree_search(shape: TableShape) -> tuple[Params, Grid]:
    # Leaves are counted in proportions of the rows, so that they suit a fold or a sample as well.
    n_rows = shape.n_rows
    leaf_sizes = [1, 3] if n_rows < 200 else [0.005, 0.02] if n_rows <= LARGE else [0.002]
    n_leaves = [2, 3, 4, 6, 8, 12, 16, 23, 31]
    return {"max_depth": 8}, {"max_leaf_nodes": n_leaves, "min_samples_leaf": leaf_sizes}


def _tree_trainer(task: "Task", algorithm: str) -> "Trainer":
    from treeport.models.exact.trainer import tree_trainer

    return tree_trainer(task, algorithm)


def _single_tree(algorithm: str, title: str) -> Kind:
    return Kind(
        algorithm,
        title,
        parameters("tree"),
        partial(_tree_trainer, algorithm=algorithm),  # a closure could not be pickled
        default_search=_readable_tree_search,
        is_searched_by_default=True,
        complexity=1,
        is_readable=True,
        has_rules=True,
        has_leaf_probabilities=True,
        files=("tree.png", "rules.txt"),
    )


def _forest_trainer(task: "Task") -> "Trainer":
    from treeport.models.exact.trainer import forest_trainer

    return forest_trainer(task)


def _forest_search(shape: TableShape) -> tuple[Params, Grid]:
    smallest = 1 if shape.n_rows <= LARGE else min(shape.n_rows // LARGE + 1, 20)  # for memory
    leaf_sizes = dict.fromkeys(max(size, smallest) for size in (3, 1, 8, 20))
    many = min(0.5, round(3 / shape.n_columns**0.5, 3))
    columns: list[Any] = ["sqrt", many] if shape.n_classes else [0.33, 0.8]
    grid: Grid = {"min_samples_leaf": list(leaf_sizes), "max_features": columns}
    return {"n_estimators": 200 if shape.n_rows <= 1000 else 100}, grid


def _boost_trainer(task: "Task") -> "Trainer":
    from treeport.models.boost.trainer import BoostTrainer

    return BoostTrainer(task)


def _scorecard_trainer(task: "Task") -> "Trainer":
    from treeport.models.scorecard.trainer import ScorecardTrainer

    return ScorecardTrainer(task)


_SUMS = ("sum", "exp", "logistic", "softmax")
register(_single_tree("cart", "A CART tree"))
register(_single_tree("id3", "An ID3 tree"))
register(_single_tree("c45", "A C4.5 tree"))
register(
    Kind(
        "forest",
        "A random forest",
        parameters("forest"),
        _forest_trainer,
        default_search=_forest_search,
        has_independent_trees=True,
    )
)
register(
    Kind(
        "boost",
        "Boosted trees",
        parameters("boost"),
        _boost_trainer,
        links=_SUMS,
        files=("learning.png",),
        warm_up={"n_estimators": 1},
    )
)
register(
    Kind(
        "scorecard",
        "A scorecard",
        parameters("scorecard"),
        _scorecard_trainer,
        links=_SUMS,
        complexity=2,
        is_readable=True,
        has_points=True,
        files=("points.csv", "points_refit.csv", "points.png"),
        warm_up={"interactions": 1},
    )
)
