"""The scales on which a scorecard's points add up: log-odds, the target's own, or its logarithm."""

import math
from abc import ABC, abstractmethod

import numpy as np

from treeport.models.boost.boosters import BoostingData, typical_size
from treeport.models.ensemble import LINKS
from treeport.models.scorecard.unit import LOG_ODDS_OF_A_POINT
from treeport.scores.losses import Poisson, Quantile
from treeport.scores.metrics import weighted_quantile
from treeport.scores.scoring import Scoring
from treeport.trees.boost.gradients import VAST_COUNT
from treeport.trees.compiled import Array

_LARGEST_STEP = 2.0  # of one row's raw score, on a logarithmic scale
_LEAST_PULL, _PULL = 0.03, 0.3  # in units of a constant's hessian
_LEAST_NOISE = 1e-6  # of the target's variance
_ROUNDING = 20  # points are rounded to this fraction of a typical error, or finer
_LEAST_AMOUNT = 0.05  # of the mean; a teacher that adds can predict less, and even below 0


class Scale(ABC):
    """Compares a scorecard's raw scores with a teacher's predictions. All are rows x outputs."""

    link: str
    teacher: Array  # its raw scores on this scale
    noise: float  # what one more line gains by chance, if it is fitted to the real target
    left: float  # the proportion of a constant's loss that the teacher leaves on new rows
    total: float  # the teacher's loss on new rows, in the same units

    @property
    def closeness(self) -> float:
        """Near 1 if the teacher explains nearly all. It then differs little from the target."""
        return (1 - self.left) ** 4

    @abstractmethod
    def linearised(self, raw: Array) -> tuple[Array, Array]:
        """The weighted residuals and the hessians of Newton's method."""

    def shift(self, raw: Array) -> float:
        """What the base lacks for the predictions to suit the real target as a whole."""
        return 0.0

    @abstractmethod
    def rounded(self, points: Array, is_base: bool) -> Array:
        """As the model's raw scores, of which a reader is shown short numbers."""


def _damped(residuals: Array, hessians: Array) -> tuple[Array, Array]:
    return residuals, np.maximum(hessians, np.abs(residuals) / _LARGEST_STEP) + 1e-300


def _decimals_for(size: float) -> int:
    return -math.floor(math.log10(size / _ROUNDING)) if 0 < size < math.inf else 15


def _round(values: Array, decimals: int) -> Array:
    rounded = [round(value, decimals) + 0.0 for value in values.ravel().tolist()]
    return np.reshape(rounded, values.shape)


class LogOdds(Scale):
    def __init__(self, boosting: BoostingData, teacher: Array, left: float, loss: float) -> None:
        self.link, self.teacher, self.left = boosting.loss.link, teacher, left
        self._weights, n_outputs = boosting.weights[:, None], teacher.shape[1]
        self._wanted = self._probabilities(teacher)
        self.noise = math.sqrt(n_outputs) * np.average(boosting.weights, weights=boosting.weights)
        self.total = 2 * loss * boosting.weights.sum()
        # Friedman's factor, since all the classes' points move at once.
        self._caution = n_outputs / max(n_outputs - 1, 1)
        # Sure probabilities hide how far a row is from the boundary, and make merging lines seem
        # free. So the card is also pulled towards the raw scores, most where many are sure.
        rates = np.average(self._wanted, axis=0, weights=boosting.weights)
        self._pull = (_LEAST_PULL + _PULL * self.closeness) * rates * (1 - rates)

    def _probabilities(self, raw: Array) -> Array:
        return LINKS[self.link].outputs(raw)[:, -raw.shape[1] :]

    def linearised(self, raw: Array) -> tuple[Array, Array]:
        found = self._probabilities(raw)
        residuals = self._wanted - found + self._pull * (self.teacher - raw)
        hessians = found * (1 - found) * self._caution + self._pull
        return _damped(self._weights * residuals, self._weights * hessians)

    def rounded(self, points: Array, is_base: bool) -> Array:
        if points.shape[1] > 1:  # adding the same to every class changes nothing
            points = points - points.mean(axis=1, keepdims=True)
        return np.round(points / LOG_ODDS_OF_A_POINT) * LOG_ODDS_OF_A_POINT + 0.0


class _Numbers(Scale):
    """`predicted` are the teacher's outputs on the engine's scale."""

    def __init__(self, boosting: BoostingData, predicted: Array, left: float) -> None:
        self._boosting, self._weights, self._wanted = boosting, boosting.weights[:, None], predicted
        self._target, self.left = boosting.scaled.target[:, None], max(left, _LEAST_NOISE)
        self._quantile = boosting.loss.quantile if isinstance(boosting.loss, Quantile) else None
        if not self._quantile:  # a teacher blurs sharp steps, which a clear target shows better
            self._wanted = predicted + self.closeness * (self._target - predicted)

    def _set_noise(self, deviations: Array) -> None:
        """From the target's deviations from its mean, in units of each row's expected spread."""
        squares = np.square(self._weights * deviations)
        variance = typical_size(squares) if self._quantile else squares.mean()
        self.noise = float(self.left * variance / self._weights.mean())
        self.total = self.noise * len(squares)

    def _quantile_of(self, values: Array) -> float:
        return float(weighted_quantile(values[:, 0], self._quantile or 0.5, self._weights[:, 0]))

    def misfit(self, raw: Array) -> float:
        return float(
            (self._weights * np.square(LINKS[self.link].outputs(raw) - self._wanted)).sum()
        )


class Points(_Numbers):
    link = "sum"

    def __init__(self, boosting: BoostingData, predicted: Array, left: float) -> None:
        super().__init__(boosting, predicted, left)
        self.teacher = self._wanted
        self._set_noise(self._target)
        size = min(math.sqrt(self.noise), predicted.std() or math.inf) * boosting.scaled.unit
        self._decimals = _decimals_for(size)

    def linearised(self, raw: Array) -> tuple[Array, Array]:
        return self._weights * (self._wanted - raw), self._weights.copy()

    def shift(self, raw: Array) -> float:
        return self._quantile_of(self._target - raw) if self._quantile else 0.0

    def rounded(self, points: Array, is_base: bool) -> Array:
        scaled = self._boosting.scaled
        return _round(points * scaled.unit + scaled.offset * is_base, self._decimals)


class Factors(_Numbers):
    link = "exp"

    def __init__(
        self, boosting: BoostingData, predicted: Array, left: float, scoring: Scoring
    ) -> None:
        super().__init__(boosting, predicted, left)
        scaled, self._power = boosting.scaled, scoring.deviance_power(scoring.loss) or 0.0
        self._log_unit = scaled.offset
        if not self._power:  # the engine's scale is then centred, and factors need the true zero
            self._log_unit, zero = math.log(scaled.unit), scaled.offset / scaled.unit
            self._target, self._wanted = self._target + zero, self._wanted + zero
        mean = np.average(self._target, weights=self._weights)
        self.teacher = np.log(
            predicted if self._power else np.maximum(self._wanted, _LEAST_AMOUNT * mean)
        )
        # A deviance's spread depends on the prediction, so the teacher's stands in for the mean.
        centre = predicted if self._power else mean
        self._set_noise((self._target / centre - 1) * np.sqrt(self._hessians(centre)))
        if self._power:
            self.noise, self.total = self.noise / self.left, self.total / self.left
        relative = math.sqrt(self.noise / self._hessians(self._wanted).mean())
        self._decimals = max(_decimals_for(min(relative, self.teacher.std() or math.inf)), 2)

    def _hessians(self, predicted: Array) -> Array:
        return np.minimum(predicted, VAST_COUNT if self._power else np.inf) ** (2 - self._power)

    def linearised(self, raw: Array) -> tuple[Array, Array]:
        predicted = np.exp(raw)
        hessians = self._weights * self._hessians(predicted)
        return _damped(hessians * (self._wanted / predicted - 1), hessians)

    def shift(self, raw: Array) -> float:
        if isinstance(loss := self._boosting.loss, Poisson):
            return loss.imbalance(self._target[:, 0], raw, self._weights[:, 0])
        ratio = self._quantile_of(self._target / np.exp(raw)) if self._quantile else 1.0
        return math.log(ratio or 1.0)

    def rounded(self, points: Array, is_base: bool) -> Array:
        factors, digits = np.exp(points + self._log_unit * is_base), self._decimals + 1
        short = [float(f"{factor:.{digits}g}") for factor in factors[:, 0].tolist()]
        return np.log(short)[:, None]
