"""Turns the trees' features into the columns of a linear model."""

import numpy as np
from scipy import sparse

from treeport.trees.compiled import Array

_MOST_DENSE_LEVELS = 100  # of all the categories together; more are kept as a sparse matrix


class DesignMatrix:
    """Standardised numbers, a flag for each that can be missing, and a dummy for each category."""

    def __init__(self, X: Array, n_levels: Array) -> None:
        self._is_number, self._n_levels = n_levels == 0, n_levels[n_levels > 0]
        numbers = X[:, self._is_number]
        known = np.isfinite(numbers)
        filled = np.where(known, numbers, 0.0)
        # In units of the largest value, so that no square overflows.
        self._unit = np.maximum(np.abs(filled).max(axis=0, initial=0), np.finfo(float).tiny)
        filled, counts = filled / self._unit, np.maximum(known.sum(axis=0), 1)
        self._mean = filled.sum(axis=0) / counts
        centred = (filled - self._mean) * known
        spread = np.sqrt(np.square(centred).sum(axis=0) / counts)
        self._scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-13)
        # A trend may go on beyond the training values, but one wild value must not set the score.
        self._reach = 3 * np.abs(centred).max(axis=0, initial=0)
        self._can_be_missing = ~known.all(axis=0)

    def _dummies(self, codes: Array) -> sparse.csr_array:
        """A missing or unseen category has none."""
        is_known = (codes >= 0) & (codes < self._n_levels)
        columns = (codes + np.cumsum(self._n_levels) - self._n_levels)[is_known].astype(np.int32)
        starts = np.append(0, np.cumsum(is_known.sum(axis=1))).astype(np.int32)
        shape = (len(codes), int(self._n_levels.sum()))
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape)

    def of(self, X: Array) -> Array | sparse.csr_array:
        numbers = X[:, self._is_number]
        with np.errstate(over="ignore"):
            centred = np.clip(numbers / self._unit - self._mean, -self._reach, self._reach)
        missing = np.isnan(numbers)
        dense = [np.where(missing, 0.0, centred) * self._scale, missing[:, self._can_be_missing]]
        dummies = self._dummies(X[:, ~self._is_number])
        if dummies.shape[1] <= _MOST_DENSE_LEVELS:
            return np.hstack([*dense, dummies.toarray()])
        return sparse.hstack([sparse.csr_array(np.hstack(dense)), dummies], format="csr")
