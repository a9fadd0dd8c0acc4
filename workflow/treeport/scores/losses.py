"""What boosting minimises: one small class for each loss. Their gradients are in the engine."""

from typing import NamedTuple

import numpy as np

from treeport.errors import InputError
from treeport.scores.metrics import unit_of, weighted_quantile
from treeport.scores.scoring import Scoring
from treeport.trees.boost import gradients
from treeport.trees.compiled import Array

_LEAST_PROPORTION = 1e-12
_SMALL_COUNT = 0.1  # as a quantile of the targets above 0


class ScaledTarget(NamedTuple):
    """A target on the scale that the engine works on, whatever the user's unit or offset."""

    target: Array
    start: Array  # each output's best constant on that scale
    offset: float = 0.0  # the model's raw score is offset + unit * the engine's
    unit: float = 1.0


class Loss:
    gradient: int
    link: str  # how raw scores become outputs
    setting = 0.0  # the quantile or the power, if it has one

    def scaled(self, target: Array, weights: Array) -> ScaledTarget:
        raise NotImplementedError

    def of_rows(self, target: Array, raw: Array) -> Array:
        """Each row's loss, from its raw scores (rows x outputs), on the engine's scale."""
        raise NotImplementedError

    def middle(self, target: Array) -> float:
        """The raw score of a numeric target's median."""
        return float(np.median(target))

    def imbalance(self, target: Array, raw: Array, weights: Array) -> float:
        """What to add to these rows' raw scores, so that they predict the target's total."""
        return 0.0


class SquaredError(Loss):
    gradient, link = gradients.SQUARED, "sum"

    def _centre(self, target: Array, weights: Array) -> float:
        return float(np.average(target, weights=weights))

    def scaled(self, target: Array, weights: Array) -> ScaledTarget:
        unit = unit_of(target)
        centre = self._centre(target / unit, weights)
        return ScaledTarget(target / unit - centre, np.zeros(1), centre * unit, unit)

    def of_rows(self, target: Array, raw: Array) -> Array:
        return np.square(raw[:, 0] - target)


class Quantile(SquaredError):
    gradient = gradients.PINBALL

    def __init__(self, quantile: float = 0.5) -> None:
        self.quantile = self.setting = quantile

    def _centre(self, target: Array, weights: Array) -> float:
        return float(weighted_quantile(target, self.quantile, weights))

    def of_rows(self, target: Array, raw: Array) -> Array:
        under = target - raw[:, 0]
        return np.maximum(self.quantile * under, (self.quantile - 1) * under)


class AbsoluteError(Quantile):
    def of_rows(self, target: Array, raw: Array) -> Array:
        return np.abs(raw[:, 0] - target)


class Poisson(Loss):
    gradient, link, name = gradients.POISSON, "exp", "poisson"

    def _check(self, target: Array) -> None:
        if target.min() < 0 or not target.any():
            raise InputError(
                f"`loss: {self.name}` needs a target that is never negative and not always 0, but "
                f"its least value is {target.min():g}. Use squared_error."
            )

    def scaled(self, target: Array, weights: Array) -> ScaledTarget:
        self._check(target)
        # Hessians are in this unit. By the mean, a few large counts would make the rest look empty.
        small = float(np.quantile(target[target > 0], _SMALL_COUNT, method="lower"))
        start = np.log([np.average(target / small, weights=weights)])
        return ScaledTarget(target / small, start, float(np.log(small)))

    def middle(self, target: Array) -> float:
        return float(np.log(np.median(target[target > 0])))

    def imbalance(self, target: Array, raw: Array, weights: Array) -> float:
        """Noise on a log scale lowers the mean, by a tenth or more where most amounts are 0."""
        predicted = np.exp(raw[:, 0])
        sizes = weights * np.minimum(predicted, gradients.VAST_COUNT)
        return float(np.log(np.average(target / predicted, weights=sizes)))

    def of_rows(self, target: Array, raw: Array) -> Array:
        best = np.where(target > 0, self._up_to(target, np.log(np.where(target > 0, target, 1))), 0)
        return self._up_to(target, raw[:, 0]) - best

    def _up_to(self, target: Array, raw: Array) -> Array:
        """The loss up to a constant: Poisson's up to `VAST_COUNT`, and gamma's above it."""
        usual = np.minimum(raw, np.log(gradients.VAST_COUNT))
        beyond = gradients.VAST_COUNT * (raw - usual) + target * np.expm1(usual - raw)
        return np.exp(usual) - target * usual + beyond


class Tweedie(Poisson):
    gradient, name = gradients.TWEEDIE, "tweedie"

    def __init__(self, power: float) -> None:
        self.setting = power

    def _up_to(self, target: Array, raw: Array) -> Array:
        power, usual = self.setting, np.minimum(raw, np.log(gradients.VAST_COUNT))
        ratio = target * np.exp(-usual)
        beyond = raw - usual + ratio * np.expm1(usual - raw)
        return np.exp((2 - power) * usual) * (1 / (2 - power) + ratio / (power - 1) + beyond)


class Gamma(Poisson):
    gradient = gradients.GAMMA

    def _check(self, target: Array) -> None:
        if target.min() <= 0:
            raise InputError(
                f"`loss: gamma` needs a target above 0, but its least value is {target.min():g}. "
                "Use tweedie or poisson, which take zeros, or squared_error."
            )

    def of_rows(self, target: Array, raw: Array) -> Array:
        return raw[:, 0] - np.log(target) + target * np.exp(-raw[:, 0]) - 1


def _log_proportions(target: Array, weights: Array, n_classes: int) -> Array:
    totals = np.bincount(target.astype(np.intp), weights, n_classes)
    return np.log(np.maximum(totals / totals.sum(), _LEAST_PROPORTION))


class BinaryLogLoss(Loss):
    gradient, link = gradients.LOGISTIC, "logistic"

    def scaled(self, target: Array, weights: Array) -> ScaledTarget:
        return ScaledTarget(target, np.diff(_log_proportions(target, weights, 2)))

    def of_rows(self, target: Array, raw: Array) -> Array:
        return np.log1p(np.exp(raw[:, 0] * (1 - 2 * target)))


class LogLoss(Loss):
    gradient, link = gradients.SOFTMAX, "softmax"

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes

    def scaled(self, target: Array, weights: Array) -> ScaledTarget:
        return ScaledTarget(target, _log_proportions(target, weights, self.n_classes))

    def of_rows(self, target: Array, raw: Array) -> Array:
        return np.log(np.exp(raw).sum(axis=1)) - raw[np.arange(len(raw)), target.astype(np.intp)]


def loss_for(n_classes: int, scoring: Scoring) -> Loss:
    if n_classes:
        return BinaryLogLoss() if n_classes == 2 else LogLoss(n_classes)
    return {
        "rmse": SquaredError(),
        "mae": AbsoluteError(),
        "pinball": Quantile(scoring.quantile),
        "poisson_deviance": Poisson(),
        "gamma_deviance": Gamma(),
        "tweedie_deviance": Tweedie(scoring.power),
    }[scoring.loss]
