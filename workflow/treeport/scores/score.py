"""A score with its interval."""

import math

from msgspec import Struct


class Score(Struct, frozen=True):
    """NaN stands for undefined, and is written as null."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def within(cls, value: float, low: float, high: float) -> "Score":
        """The interval is widened to hold the value, if it must be. An undefined end stays so."""
        return cls(
            value, float(value if value < low else low), float(value if value > high else high)
        )

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.value)

    @property
    def has_interval(self) -> bool:
        return not (math.isnan(self.low) or math.isnan(self.high))


Scores = dict[str, Score]  # by metric
