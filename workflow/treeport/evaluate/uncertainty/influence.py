"""Confidence intervals from a score's influence function, which allow for skew."""

import math

import numpy as np
from scipy import special

from treeport.evaluate.uncertainty.resampling import Units, t_quantile
from treeport.scores.metrics import unit_of
from treeport.scores.score import Score
from treeport.trees.compiled import Array

_LEAST_SKEW = 1e-4
_FEWEST_DEGREES = 4
_LEAST_TAIL = 1e-9
UNBOUNDED = (-math.inf, math.inf)


def _tail(degrees: float) -> float:
    """The normal tail that lies beyond Student's bound."""
    return max(float(special.ndtr(-t_quantile(degrees))), _LEAST_TAIL)


def ends_within(value: float, margin: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """`value` less and plus `margin`, on a log scale beside one bound or a logit between two."""
    least, most = bounds
    below, above = value - least, most - value
    if bounds == UNBOUNDED or math.isnan(margin):
        return value - margin, value + margin
    if min(below, above) <= 0:
        return value, value
    steps = margin * (1 / below + 1 / above) * np.array([-1, 1])
    if most == math.inf:
        low, high = least + below * np.exp(steps)
    elif least == -math.inf:
        low, high = most - above * np.exp(-steps)
    else:
        low, high = least + (most - least) * special.expit(math.log(below / above) + steps)
    return min(float(low), value), max(float(high), value)


def _short_margin(n_events: float, tail: float) -> float:
    """The distance from a count down to its exact lower bound, in standard deviations."""
    return float(n_events - special.gammaincinv(n_events, tail)) / math.sqrt(n_events)


def _short_of_bound(margin: float, room: float, tail: float) -> float:
    """Shortens a margin, in standard deviations, so that it stays within the score's bound."""
    if margin <= room / 2:
        return margin
    return min(margin, max(room / 2, _short_margin(room**2, tail))) if room > 0 else 0.0


def skewed_ends(
    value: float, influence: Array, units: Units, weights: Array, bounds: tuple[float, float]
) -> tuple[float, float]:
    """The interval of a score that varies as the sum of these influences does.

    A few large losses can make up most of a score. The ends are the exact ones for a count of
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
        return value, value
    skew = float(np.power(totals / size, 3).sum())
    n_events = max(abs(skew), _LEAST_SKEW) ** -2
    degrees = max(1 / np.square(parts).sum() - 1, 1)
    # Where a few units make up the variance, it is itself unsure, and more often low than high.
    far_degrees = min(degrees, max(1 / np.power(totals / size, 4).sum(), _FEWEST_DEGREES))
    tail, far_tail = _tail(degrees), _tail(far_degrees)
    short = _short_margin(n_events, tail)
    long = float(special.gammainccinv(n_events + 1, far_tail) - n_events) / math.sqrt(n_events)
    below, above = (short, long) if skew >= 0 else (long, short)
    return (
        value - size * _short_of_bound(below, (value - bounds[0]) / size, tail),
        value + size * _short_of_bound(above, (bounds[1] - value) / size, tail),
    )


def mean_of(
    values: Array, units: Units, weights: Array, bounds: tuple[float, float] = UNBOUNDED
) -> Score:
    """The weighted mean of a number that each row has."""
    mean, unit = float(np.average(values, weights=weights)), unit_of(values)
    influence = (values - mean) / unit * weights / weights.sum()
    in_unit = (bounds[0] / unit, bounds[1] / unit)
    low, high = skewed_ends(mean / unit, influence, units, weights, in_unit)
    return Score(mean, low * unit, high * unit)
