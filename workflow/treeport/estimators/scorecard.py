"""Scorecards, for classes and for numbers."""

from typing import Any

from treeport.estimators.base import Regressor
from treeport.estimators.boost import BaseBoost, SummedClassifier
from treeport.estimators.docstrings import documented


@documented
class ScorecardClassifier(SummedClassifier, BaseBoost):
    """A scorecard for classes: each column's value gives points, and their total a probability.

    It tunes itself, and `points` gives its lines (docs/scorecard.md).

    X may hold text, categories, dates and missing values, with no encoding.

    Examples
    --------
    {iris}
    >>> model = treeport.ScorecardClassifier(max_lines=10, random_state=0).fit(X, y == 2)
    >>> model.predict(X[::50])
    array([False, False,  True])
    """

    _kind = "scorecard"

    def __init__(
        self,
        *,
        interactions: int | str = "auto",
        max_lines: int | str = "auto",
        loss: str = "log_loss",
        monotonic_cst: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


@documented
class ScorecardRegressor(Regressor, BaseBoost):
    """A scorecard for numbers: points that add up or, for amounts, factors that multiply.

    It tunes itself, and `points` gives its lines (docs/scorecard.md).

    X may hold text, categories, dates and missing values, with no encoding.

    Examples
    --------
    {diabetes}
    >>> model = treeport.ScorecardRegressor(max_lines=20, random_state=0).fit(X, y)
    >>> len(model.points()) <= 20, model.score(X, y) > 0.4
    (True, True)
    """

    _kind = "scorecard"

    def __init__(
        self,
        *,
        interactions: int | str = "auto",
        max_lines: int | str = "auto",
        loss: str = "squared_error",
        quantile: float | None = None,
        power: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())
