"""The one place where a model's outputs become its answer."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from treeport.trees.compiled import Array

EQUAL = 1e-12  # numbers that differ by less than this proportion differ only by rounding


class Cutoff(Struct, frozen=True, forbid_unknown_fields=True):
    """Of two classes, `positive` is predicted where its probability passes the threshold."""

    positive: Annotated[int, Meta(ge=0, le=1)]
    threshold: Annotated[float, Meta(ge=0, le=1)]
    inclusive: bool = True  # whether a probability equal to the threshold passes

    @property
    def bound(self) -> float:
        """The least probability that passes, with rounding allowed for."""
        if self.inclusive:
            return self.threshold * (1 - EQUAL)
        return max(self.threshold * (1 + EQUAL), float(np.finfo(float).tiny))


class Decision(Struct, frozen=True, forbid_unknown_fields=True):
    """The cut-off decides if there is one, then the gains, and otherwise the most probable wins."""

    cutoff: Cutoff | None = None
    # Actual class x predicted class. The prediction with the highest expected gain wins.
    gains: list[list[float]] | None = None
    # The same table as the user gave it, for the score `value`.
    values: list[list[float]] | None = None

    def fits(self, n_classes: int) -> bool:
        tables = [table for table in (self.gains, self.values) if table is not None]
        return (self.cutoff is None or n_classes == 2) and all(
            np.shape(table) == (n_classes, n_classes) and np.isfinite(table).all()
            for table in tables
        )


MOST_PROBABLE = Decision()


def decide(outputs: Array, decision: Decision = MOST_PROBABLE) -> Array:
    """Along the last axis: the number, or the index of the predicted class.

    Of classes that are equally good but for rounding, the first wins.
    """
    if outputs.shape[-1] == 1:
        return outputs[..., 0]
    if cutoff := decision.cutoff:
        passes = outputs[..., cutoff.positive] >= cutoff.bound
        return np.where(passes, cutoff.positive, 1 - cutoff.positive)
    if decision.gains is not None:
        gains = np.array(decision.gains)
        outputs = np.einsum("...a,ap->...p", outputs, gains / (np.abs(gains).max() or 1))
    if outputs.shape[-1] == 2:
        return (outputs[..., 1] > outputs[..., 0] + EQUAL).astype(np.intp)
    return np.argmax(outputs >= outputs.max(axis=-1, keepdims=True) - EQUAL, axis=-1)
