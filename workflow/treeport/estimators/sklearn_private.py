"""Every use of scikit-learn's private API. Check these before raising its upper version bound."""

from typing import Any, NamedTuple

from sklearn.metrics._scorer import _Scorer
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import _check_sample_weight

from treeport.trees.compiled import Array


class Metadata(NamedTuple):
    """The keyword arguments of a search's `fit`, by who receives them."""

    fit: dict[str, Any]
    score: dict[str, Any]
    split: dict[str, Any]


def routed(search: GridSearchCV, params: dict[str, Any]) -> Metadata:
    """Route `params` as GridSearchCV does: by request if routing is enabled, or else by name."""
    routes = search._get_routed_params_for_fit(params)
    return Metadata(routes.estimator.fit, routes.scorer.score, routes.splitter.split)


def check_search_parameters(search: GridSearchCV) -> None:
    search._validate_params()


def is_metric_scorer(scoring: object) -> bool:
    """Whether it is from `make_scorer` or `get_scorer`, and so reads only predictions."""
    return type(scoring) is _Scorer


def checked_weights(sample_weight: Any, X: Array) -> Array:
    """One weight for each row: finite, not negative, and not all zero."""
    return _check_sample_weight(sample_weight, X, ensure_non_negative=True)
