"""How far a score may lie from its true value, given each row's influence on it."""

import math

import numpy as np
from scipy import special

from treeport.evaluate.resampling import Units, t_quantile
from treeport.scores.score import Score
from treeport.trees.compiled import Array

_LEAST_SKEW = 1e-4
_FEWEST_DEGREES = 4
_LEAST_TAIL = 1e-9


def _tail(degrees: float) -> float:
    """The normal tail that lies beyond Student's bound."""
    return max(float(special.ndtr(-t_quantile(degrees))), _LEAST_TAIL)


def skewed_margins(influence: Array, units: Units, weights: Array) -> tuple[float, float]:
    """How far the interval reaches below and above a score that is the sum of these influences.

    A few large losses can make up most of a score. The margins are the exact ones for a count of
    rare events that has the same variance and skew, and become Student's as the skew vanishes.
    """
    if not units.are_enough:
        return math.nan, math.nan
    parts = units.totals(weights) / weights.sum()
    if parts.max() == 1:
        return math.nan, math.nan
    # A unit draws the score towards itself by its part of the weight, which hides its influence.
    totals = units.totals(influence) / np.sqrt(1 - parts)
    size = math.sqrt(np.square(totals).sum())
    if size == 0:
        return 0.0, 0.0
    skew = float(np.power(totals / size, 3).sum())
    n_events = max(abs(skew), _LEAST_SKEW) ** -2
    event = size / math.sqrt(n_events)
    degrees = max(1 / np.square(parts).sum() - 1, 1)
    # Where a few units make up the variance, it is itself unsure, and more often low than high.
    far_degrees = min(degrees, max(1 / np.power(totals / size, 4).sum(), _FEWEST_DEGREES))
    tail, far_tail = _tail(degrees), _tail(far_degrees)
    short = float(n_events - special.gammaincinv(n_events, tail)) * event
    long = float(special.gammainccinv(n_events + 1, far_tail) - n_events) * event
    return (short, long) if skew >= 0 else (long, short)


def mean_of(values: Array, units: Units, weights: Array) -> Score:
    """The weighted mean of a number that each row has."""
    mean = float(np.average(values, weights=weights))
    scale = float(np.abs(values).max()) or 1.0  # so that squares neither overflow nor vanish
    below, above = skewed_margins((values - mean) / scale * weights / weights.sum(), units, weights)
    return Score(mean, mean - below * scale, mean + above * scale)
