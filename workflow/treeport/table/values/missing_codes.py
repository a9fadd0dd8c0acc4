"""Numbers that stand for a missing value, such as -9999."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from treeport.table.text.names import as_number, value_key

_NINES = re.compile(r"9+[6-9]|9{2,}\.9+|8{3,}|7{3,}")
_MOST_CODES = 3  # at each end of the range
_FAR = 3  # times the range of the other values
_MANY_VALUES = 10


def numbers_among(words: Iterable[object]) -> list[float]:
    numbers = (as_number(value_key(word)) for word in words)
    return [number for number in numbers if number is not None]


def _are_codes(codes: NDArray[np.float64], rest: NDArray[np.float64]) -> bool:
    """Both are distinct values in order. The codes all lie on one side of the rest."""
    is_low = codes[0] < rest[0]
    distance = rest[0] - codes[-1] if is_low else codes[0] - rest[-1]
    is_far = distance > _FAR * (rest[-1] - rest[0])
    looks = [bool(_NINES.fullmatch(f"{abs(code):.15g}")) for code in codes]
    if not is_low:  # a cap lies next to the other values, and a jackpot is not all nines
        return bool(is_far and all(looks))
    if codes[-1] >= 0 or not np.all((codes % 1 == 0) | looks):
        return False
    # The only negative number of a column, unless it is simply the next step down.
    stands_alone = len(codes) == 1 and rest[0] >= 0 and len(rest) > _MANY_VALUES
    return bool(is_far or (stands_alone and distance > 1.5 * np.median(np.diff(rest))))


def find_missing_codes(values: NDArray[np.float64]) -> list[float]:
    """The values that repeat, and lie too far from all others to be readings."""
    distinct, counts = np.unique(values[np.abs(values) < 1e15], return_counts=True)
    codes: list[float] = []
    for is_low in (True, False, True):  # each end's codes can hide those of the other
        for n_codes in range(min(_MOST_CODES, len(distinct) - 3), 0, -1):
            at_end = np.arange(len(distinct))[:: 1 if is_low else -1] < n_codes
            repeats = counts[at_end].sum() >= max(3, counts.sum() / 2000)
            if repeats and _are_codes(distinct[at_end], distinct[~at_end]):
                codes += distinct[at_end].tolist()
                distinct, counts = distinct[~at_end], counts[~at_end]
                break
    return sorted(codes)
