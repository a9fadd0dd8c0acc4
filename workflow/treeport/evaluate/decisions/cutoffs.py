"""What every possible cut-off flags, and the choice of one from out-of-fold predictions."""

from typing import NamedTuple

import numpy as np

from treeport.evaluate.decisions.goal import DecisionGoal
from treeport.evaluate.folds.out_of_fold import OutputTraits, PooledFolds
from treeport.models.fitted.calibration import Calibration
from treeport.scores.decision import EQUAL, Cutoff, Decision, decide
from treeport.scores.metrics import unit_of
from treeport.trees.compiled import Array


class GainsCurve(NamedTuple):
    """Cumulative gains: flagging no one, then down to each distinct probability in turn.

    Rows with the same probability are flagged together or not at all.
    """

    lowest: Array  # the lowest probability that is flagged
    flagged: Array  # the weight of those rows
    caught: Array  # and of the positive ones among them

    @classmethod
    def of(cls, probabilities: Array, is_positive: Array, weights: Array) -> "GainsCurve":
        order = np.argsort(-probabilities, kind="stable")
        falling = probabilities[order]
        is_last = np.append(falling[1:] < falling[:-1] * (1 - 4 * EQUAL), True)
        flagged, caught = (np.cumsum(terms[order]) for terms in (weights, weights * is_positive))
        return cls(
            np.append(np.inf, falling[is_last]),
            np.append(0.0, flagged[is_last]),
            np.append(0.0, caught[is_last]),
        )

    @property
    def missed(self) -> Array:
        return self.caught[-1] - self.caught

    @property
    def false_alarms(self) -> Array:
        return self.flagged - self.caught

    def f1(self) -> Array:
        return np.append(0.0, 2 * self.caught[1:] / (self.flagged[1:] + self.caught[-1]))

    def balanced_accuracy(self) -> Array:
        recall = self.caught / self.caught[-1]
        return (recall + 1 - self.false_alarms / self.false_alarms[-1]) / 2

    def value(self, values: Array, positive: int) -> Array:
        """The total value at each cut-off, by a table of actual class x predicted class."""
        negative, spared = 1 - positive, self.false_alarms[-1] - self.false_alarms
        return (
            self.caught * values[positive, positive]
            + self.missed * values[positive, negative]
            + self.false_alarms * values[negative, positive]
            + spared * values[negative, negative]
        )

    def index_of(self, cutoff: Cutoff) -> int:
        return int(np.count_nonzero(self.lowest[1:] >= cutoff.bound))

    def cutoff_at(self, index: int, positive: int) -> Cutoff:
        """A cut-off at a round number, about midway between the flagged rows and the others."""
        if index == 0:
            return Cutoff(positive, 1.0, inclusive=False)
        if index == len(self.lowest) - 1:
            return Cutoff(positive, 0.0)
        above, below = self.lowest[index : index + 2]
        middle = float(above + below) / 2
        rounded = (float(f"{middle:.{digits}g}") for digits in range(2, 18))
        return Cutoff(positive, next(t for t in rounded if abs(t - middle) <= (above - below) / 4))


def _as_the_trees_decide(
    positive: int | None, traits: OutputTraits, calibration: Calibration
) -> Decision:
    """The most probable class. With class weights, the class that the weighted trees favour."""
    factors = np.ones(len(traits.class_weights))
    if np.ptp(traits.class_weights):
        factors = np.array(calibration.factors)
    if positive is not None:
        threshold = float(factors[positive] / factors.sum())
        return Decision(Cutoff(positive, threshold, inclusive=positive == 0))
    return Decision(gains=np.diag(1 / factors).tolist()) if np.ptp(factors) else Decision()


def _within(capacity: float, probabilities: Array, weights: Array, positive: int) -> Cutoff:
    """The cut-off that flags as many rows as the capacity allows, and at least the top tie."""
    gains = GainsCurve.of(probabilities, np.zeros(len(weights)), weights)
    fits = gains.flagged <= capacity * gains.flagged[-1] * (1 + EQUAL)
    return gains.cutoff_at(max(int(fits.sum()) - 1, 1), positive)


def _most_valuable(values: Array, positive: int, pool: PooledFolds | None) -> Cutoff:
    """The break-even cut-off, unless the rows clearly show that another earns more.

    The best cut-off on a sample is partly luck, and the break-even is right if probabilities are.
    """
    values, negative = values / unit_of(values), 1 - positive
    gain = values[positive, positive] - values[positive, negative]
    loss = values[negative, negative] - values[negative, positive]
    even = Cutoff(positive, float(loss / (gain + loss)))
    if pool is None:
        return even
    gains = GainsCurve.of(pool.outputs[:, positive], pool.target == positive, pool.weights)
    best = gains.cutoff_at(int(gains.value(values, positive).argmax()), positive)
    by_best, by_even = (
        values[pool.target.astype(np.intp), decide(pool.outputs, Decision(cutoff))]
        for cutoff in (best, even)
    )
    more, error = pool.mean_and_error(by_best - by_even)
    return best if more > 2 * error else even


def choose_decision(
    goal: DecisionGoal, pool: PooledFolds | None, traits: OutputTraits, calibration: Calibration
) -> Decision:
    positive = goal.positive
    if pool and positive is not None:
        pool = pool._replace(outputs=calibration.apply(pool.outputs))
    if goal.values is not None:
        values = goal.values.tolist()
        if positive is None:
            return Decision(gains=values, values=values)
        return Decision(_most_valuable(goal.values, positive, pool), values=values)
    if positive is None:
        return _as_the_trees_decide(positive, traits, calibration)
    if goal.threshold is not None:
        return Decision(Cutoff(positive, float(goal.threshold)))
    if goal.capacity is not None and traits.leaves:
        # Other folds' trees have other leaves, and say little of how many rows this one flags.
        by_leaf = calibration.apply(traits.leaves.outputs)[:, positive]
        return Decision(_within(goal.capacity, by_leaf, traits.leaves.weights, positive))
    if goal.capacity is not None and pool:
        return Decision(_within(goal.capacity, pool.outputs[:, positive], pool.weights, positive))
    if goal.maximize and pool and np.ptp(pool.target):
        gains = GainsCurve.of(pool.outputs[:, positive], pool.target == positive, pool.weights)
        scores = gains.f1() if goal.maximize == "f1" else gains.balanced_accuracy()
        return Decision(gains.cutoff_at(int(scores.argmax()), positive))
    return _as_the_trees_decide(positive, traits, calibration)
