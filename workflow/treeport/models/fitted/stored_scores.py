"""The scores that a model had on its test rows, as its file keeps them."""

import math
from typing import Annotated, Self

from msgspec import Meta, Struct

from treeport.scores.score import Score, Scores
from treeport.scores.scoring import SQUARED_ERROR, Scoring

Stored = tuple[float | None, float | None, float | None]  # JSON has no NaN


def _stored(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


class StoredScores(Struct):
    n_rows: Annotated[int, Meta(ge=0)]
    stored: dict[str, Stored]
    is_of_twin: bool = False  # a refitted model has learned from its test rows
    scoring: Scoring = SQUARED_ERROR
    fingerprint: str | None = None  # of the training and the test rows together

    @classmethod
    def of(cls, n_rows: int, scores: Scores, scoring: Scoring = SQUARED_ERROR) -> Self:
        stored = {
            name: (_stored(score.value), _stored(score.low), _stored(score.high))
            for name, score in scores.items()
        }
        return cls(n_rows, stored, scoring=scoring)

    @property
    def scores(self) -> Scores:
        return {
            name: Score(*(math.nan if number is None else number for number in numbers))
            for name, numbers in self.stored.items()
        }
