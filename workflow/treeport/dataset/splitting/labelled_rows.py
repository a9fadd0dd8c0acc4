"""Labelled rows of which some have a class that the model cannot predict."""

from typing import NamedTuple

from treeport.dataset.splitter import Splitter
from treeport.trees.compiled import Array


class LabelledRows(NamedTuple):
    """All of them count in the accuracy, but only those of known classes in other scores."""

    is_known: Array  # whether training has the row's class
    splitter: Splitter
    weights: Array
