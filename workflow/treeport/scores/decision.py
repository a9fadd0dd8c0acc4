"""The one place where a model's outputs become its answer."""

import numpy as np

from treeport.trees.compiled import Array

_EQUAL = 1e-12


def decide(outputs: Array) -> Array:
    """Along the last axis: the number, or the index of the most probable class.

    Of probabilities that are equal but for rounding, the first wins.
    """
    if outputs.shape[-1] == 1:
        return outputs[..., 0]
    if outputs.shape[-1] == 2:
        return (outputs[..., 1] > outputs[..., 0] + _EQUAL).astype(np.intp)
    return np.argmax(outputs >= outputs.max(axis=-1, keepdims=True) - _EQUAL, axis=-1)
