"""Decision trees, scorecards, random forests, boosted trees, and reports on them.

`analyze` runs the whole workflow, and `load` opens a model that it saved. The classes are
scikit-learn estimators. Each name has its own `help()`.

Attributes
----------
SNAKEFILE : str
    The path of the workflow's Snakefile, to use as a module of your own (docs/snakemake.md).
__version__ : str
    The release.

Examples
--------
>>> import treeport
>>> treeport.SNAKEFILE.endswith("Snakefile")
True
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treeport.paths import SNAKEFILE

if TYPE_CHECKING:
    from treeport.analysis import analyze
    from treeport.errors import InputError
    from treeport.estimators.boost import BoostClassifier, BoostRegressor
    from treeport.estimators.forest import ForestClassifier, ForestRegressor
    from treeport.estimators.inspection import permutation_importance
    from treeport.estimators.loaded import load
    from treeport.estimators.scorecard import ScorecardClassifier, ScorecardRegressor
    from treeport.estimators.search import TreeSearchCV
    from treeport.estimators.tree import TreeClassifier, TreeRegressor

__version__ = "0.3.0"
__all__ = [
    "SNAKEFILE",
    "BoostClassifier",
    "BoostRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "InputError",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "TreeClassifier",
    "TreeRegressor",
    "TreeSearchCV",
    "analyze",
    "load",
    "permutation_importance",
]

# Imported on first use, so that the command line starts without scikit-learn or numba.
_MODULES = {
    "BoostClassifier": "estimators.boost",
    "BoostRegressor": "estimators.boost",
    "ForestClassifier": "estimators.forest",
    "ForestRegressor": "estimators.forest",
    "InputError": "errors",
    "ScorecardClassifier": "estimators.scorecard",
    "ScorecardRegressor": "estimators.scorecard",
    "TreeClassifier": "estimators.tree",
    "TreeRegressor": "estimators.tree",
    "TreeSearchCV": "estimators.search",
    "analyze": "analysis",
    "load": "estimators.loaded",
    "permutation_importance": "estimators.inspection",
}


def __dir__() -> list[str]:
    """So that a notebook can complete the names that are not imported yet."""
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'treeport' has no attribute {name!r}")
    return getattr(import_module(f"treeport.{_MODULES[name]}"), name)
