"""A model, compressed for the page, where predict.js reads it."""

import base64
import zlib

import numpy as np
from msgspec import Struct, json

from treeport.cleaning.cleaning import Cleaning, Feature
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.models.fitted.ranges import Ranges
from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, Trees

_NODES_IN_A_SAMPLE = 50_000  # fewer pack worse than the whole


class FillValues(Struct):
    """What the cleaning puts in for a column's missing value, each with its text."""

    overall: tuple[float, str]
    by: int | None  # the column whose value chooses among the others
    others: list[tuple[float, tuple[float, str]]]


class PackedModel(Struct):
    arrays: dict[str, tuple[str, str]]  # of the trees: each one's type in JavaScript, and its bytes
    n_outputs: int
    link: str
    features: tuple[Feature, ...]
    fills: dict[int, FillValues]
    calibration: Calibration | None
    cutoff: tuple[int, float] | None  # the positive class, and its least probability that passes
    gains: list[list[float]] | None
    ranges: Ranges | None


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 4)).decode()


def packed_json(record: object) -> str:
    return _packed(json.encode(record))


def _arrays(trees: Trees) -> dict[str, Array]:
    """The node table field by field, without the leaves' counts. That packs far smaller."""
    nodes, is_leaf = trees.nodes, trees.nodes["kind"] == LEAF
    in_own_tree = np.arange(len(nodes)) - trees.starts[trees.tree_of_nodes(), 0]
    # How far on an inner node's first child is, or where a leaf's values are.
    offsets = np.where(is_leaf, nodes["child"], nodes["child"] - in_own_tree)
    return {
        "kinds": nodes["kind"],
        "thresholds": np.where(is_leaf, 0.0, nodes["threshold"]),
        "features": np.where(is_leaf, 0, nodes["column"]),
        "offsets": offsets.astype(np.uint32),
        "values": trees.values,
        "labels": trees.classes["label"],
        "is_last": trees.classes["is_last"],
        "routes": trees.routes,
        "starts": trees.starts.astype(np.uint32),
        "tree_outputs": trees.tree_outputs.astype(np.uint32),
    }


def _packed_trees(trees: Trees) -> dict[str, tuple[str, str]]:
    return {
        name: (f"{array.dtype.name.capitalize()}Array", _packed(array.tobytes()))
        for name, array in _arrays(trees).items()
    }


def estimated_size(trees: Trees) -> float:
    """Bytes in the page, judged by the first trees. Packing a large forest whole takes a while."""
    sample = trees.part(0, int(np.searchsorted(trees.starts[:-1, 0], _NODES_IN_A_SAMPLE)))
    size = sum(len(text) for _, text in _packed_trees(sample).values())
    return size * len(trees.nodes) / len(sample.nodes)


def _fill_values(cleaning: Cleaning) -> dict[int, FillValues]:
    """Found by cleaning rows that lack the value, so that the browser needs no cleaning."""
    fills = {}
    for edit in cleaning.edits:
        rows = np.full((len(edit.groups) + 1, len(cleaning.columns)), np.nan)
        by = edit.by if edit.groups else None
        if by is not None:
            rows[1:, by] = edit.groups
        values = cleaning.edited(rows)[:, edit.column].tolist()
        overall, *others = ((value, cleaning.columns[edit.column].text(value)) for value in values)
        fills[edit.column] = FillValues(overall, by, list(zip(edit.groups, others, strict=True)))
    return fills


def packed_model(model: Model) -> PackedModel:
    cutoff = model.decision.cutoff
    return PackedModel(
        arrays=_packed_trees(model.trees),
        n_outputs=model.trees.n_outputs,
        link=model.ensemble.link,
        features=model.cleaning.features,
        fills=_fill_values(model.cleaning),
        calibration=model.calibration,
        cutoff=(cutoff.positive, cutoff.bound) if cutoff else None,
        gains=model.decision.gains,
        ranges=model.ranges,
    )
