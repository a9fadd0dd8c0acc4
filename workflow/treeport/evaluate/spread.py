"""How far a score may lie from its true value, given each row's influence on it."""

import math

import numpy as np
from scipy import special

from treeport.evaluate.resampling import Units, t_quantile
from treeport.scores.score import Score
from treeport.trees.compiled import Array

_LEAST_SKEW = 1e-4
_FEWEST_DEGREES = 4


def skewed_margins(influence: Array, units: Units) -> tuple[float, float]:
    """How far the interval reaches below and above a score that is the sum of these influences.

    A few large losses can make up most of a score. The margins are the exact ones for a count of
    rare events that has the same variance and skew, and become Student's as the skew vanishes.
    """
    if not units.are_enough:
        return math.nan, math.nan
    totals, n_units = units.totals(influence), units.n_units
    size = math.sqrt(np.square(totals).sum())
    if size == 0:
        return 0.0, 0.0
    skew = float(np.power(totals / size, 3).sum())
    n_events = max(abs(skew), _LEAST_SKEW) ** -2
    # Where a few units make up the variance, it is itself unsure, and more often low than high.
    n_telling = max(1 / np.power(totals / size, 4).sum(), _FEWEST_DEGREES)
    tail, far_tail = (
        special.ndtr(-t_quantile(min(n_units - 1, one))) for one in (n_units, n_telling)
    )
    event = size * math.sqrt(n_units / (n_units - 1) / n_events)
    short = float(n_events - special.gammaincinv(n_events, tail)) * event
    long = float(special.gammainccinv(n_events + 1, far_tail) - n_events) * event
    return (short, long) if skew >= 0 else (long, short)


def mean_of(values: Array, units: Units, weights: Array) -> Score:
    """The weighted mean of a number that each row has."""
    mean = float(np.average(values, weights=weights))
    scale = float(np.abs(values).max()) or 1.0  # so that squares neither overflow nor vanish
    below, above = skewed_margins((values - mean) / scale * weights / weights.sum(), units)
    return Score(mean, mean - below * scale, mean + above * scale)
