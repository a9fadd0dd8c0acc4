"""Whether a score has clearly changed, and which way."""

from treeport.evaluate.scoring.model_scores import RANGE_COVERAGE
from treeport.scores.metrics import METRICS
from treeport.scores.score import Score
from treeport.scores.scoring import PROPORTION_BELOW

BETTER, WORSE = "better", "worse"
_AIM_AT_A_LEVEL = (RANGE_COVERAGE, PROPORTION_BELOW)


def sign_of(metric: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if the score aims at a level."""
    return METRICS[metric].sign if metric in METRICS else int(metric not in _AIM_AT_A_LEVEL)


def _direction(metric: str, is_higher: bool) -> str:
    if not (sign := sign_of(metric)):
        return "higher" if is_higher else "lower"
    return BETTER if is_higher == (sign > 0) else WORSE


def change_since_test(metric: str, now: Score, then: Score) -> str:
    """Names the change only if the intervals do not overlap: by chance, about 1 time in 200."""
    is_clear = now.low > then.high or now.high < then.low
    return _direction(metric, now.value > then.value) if is_clear else ""


def paired_change(metric: str, difference: Score, tolerance: float = 0) -> str:
    """Names the change only if its whole interval is further from 0 than the tolerance."""
    is_clear = difference.low > tolerance or difference.high < -tolerance
    return _direction(metric, difference.value > 0) if is_clear else ""
