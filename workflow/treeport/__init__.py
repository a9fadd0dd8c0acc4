"""Decision trees, random forests and reports on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treeport.estimators.forest import ForestClassifier, ForestRegressor
    from treeport.estimators.search import TreeSearchCV
    from treeport.estimators.storage import load
    from treeport.estimators.tree import TreeClassifier, TreeRegressor

__version__ = "0.1.0"
__all__ = [
    "ForestClassifier",
    "ForestRegressor",
    "TreeClassifier",
    "TreeRegressor",
    "TreeSearchCV",
    "load",
]

# Imported on first use, so that the command line starts without scikit-learn or numba.
_MODULES = {
    "ForestClassifier": "forest",
    "ForestRegressor": "forest",
    "TreeClassifier": "tree",
    "TreeRegressor": "tree",
    "TreeSearchCV": "search",
    "load": "storage",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'treeport' has no attribute {name!r}")
    return getattr(import_module(f"treeport.estimators.{_MODULES[name]}"), name)
