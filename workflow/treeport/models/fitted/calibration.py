"""Probability calibration: corrects the trees' probabilities to match observed frequencies."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from treeport.trees.compiled import Array

SLOPES = (0.01, 20.0)
FLOORS = (1e-9, 0.5)


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """Each probability p becomes factor * (p + floor) ** slope, and they are scaled to sum to 1.

    That rises strictly with p. With a floor above 0 it is never 0 or 1.
    """

    factors: list[Annotated[float, Meta(ge=1e-100, le=1)]]  # one for each class
    floor: Annotated[float, Meta(ge=0, le=FLOORS[1])] = 0.0
    slope: Annotated[float, Meta(ge=SLOPES[0], le=SLOPES[1])] = 1.0

    def apply(self, outputs: Array) -> Array:
        """Calibrate probabilities, whose classes lie along the last axis."""
        scaled = (outputs + self.floor) ** self.slope * np.array(self.factors)
        return scaled / scaled.sum(axis=-1, keepdims=True)
