"""Scorecards, for classes and for numbers."""

from typing import Any

from treeport.estimators.base import Regressor
from treeport.estimators.boost import BaseBoost, SummedClassifier


class ScorecardClassifier(SummedClassifier, BaseBoost):
    """A scorecard for classes: each column's value gives points, and their total the probability.

    It tunes itself, and has at most `max_lines` lines. X may hold text, categories and missing
    values as they are. docs/config.md describes every parameter.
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


class ScorecardRegressor(Regressor, BaseBoost):
    """A scorecard for numbers: points that add, or for amounts factors that multiply.

    It has the parameters of ScorecardClassifier, and the losses of BoostRegressor.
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
