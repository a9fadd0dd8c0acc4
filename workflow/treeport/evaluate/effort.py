"""How much work a table of a given size gets, where the config does not say."""

from typing import Any

from treeport.config import Config
from treeport.evaluate.study import Study

LARGE = 10_000  # training rows
CV_ROWS = 50_000  # nested cross-validation takes a sample of this many from a larger table
_READABLE_LEAVES = [2, 3, 4, 6, 8, 12, 16, 23, 31]


def search_folds(config: Config, study: Study) -> int:
    return config["search"].get("folds", 10 if study.n_train <= LARGE else 5)


def cv_repeats(config: Config, study: Study) -> int:
    if study.layout.times is not None:
        return 1  # forward folds are the same each time
    return config["cv"].get("repeats", 3 if study.n_train <= LARGE else 1)


def sized(model: dict[str, Any], study: Study) -> dict[str, Any]:
    """A default model with settings to suit the table. The user's own come back unchanged."""
    n_rows = study.facts["rows"]["train"]  # a refit on all rows must get the run's settings
    if not model.get("sized"):
        return model
    if model["kind"] != "forest":
        # Leaves are counted in shares of the rows, so that they suit a fold or a sample as well.
        leaf_sizes = [1, 3] if n_rows < 200 else [0.005, 0.02] if n_rows <= LARGE else [0.002]
        grid = {"max_leaf_nodes": _READABLE_LEAVES, "min_samples_leaf": leaf_sizes}
        return model | {"params": {"max_depth": 8}, "grid": grid}
    params: dict[str, Any] = {"n_estimators": 200 if n_rows <= LARGE else 100}
    if n_rows > LARGE:
        params["min_samples_leaf"] = min(n_rows // LARGE + 1, 20)
    if not study.n_classes and len(study.recipe.columns) >= 10:
        params["max_features"] = 0.33
    return model | {"params": params}
