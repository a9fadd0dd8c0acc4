"""A model as the bytes that templates/predict.js reads."""

import base64
import zlib

import numpy as np
from msgspec import Struct, json

from treeport.cleaning.cleaning import Feature
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.models.fitted.ranges import Ranges
from treeport.report.form.fields import IfEmpty, stand_ins
from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, Trees

_NODES_IN_A_SAMPLE = 50_000  # fewer pack worse than the whole


class Threshold(Struct):
    positive: int
    bound: float


class Header(Struct):
    """All but the trees."""

    n_outputs: int
    link: str
    features: tuple[Feature, ...]
    if_empty: dict[int, IfEmpty]
    calibration: Calibration | None
    cutoff: Threshold | None
    gains: list[list[float]] | None
    ranges: Ranges | None


class PackedModel(Struct):
    header: Header
    arrays: dict[str, tuple[str, str]]  # each one's type in JavaScript, and its packed bytes


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 4)).decode()


def packed_json(record: object) -> str:
    return packed(json.encode(record))


def _arrays(trees: Trees) -> dict[str, Array]:
    """The node table field by field, without the leaves' counts. That packs far smaller."""
    nodes, is_leaf = trees.nodes, trees.nodes["kind"] == LEAF
    in_own_tree = np.arange(len(nodes)) - trees.starts[trees.tree_of_nodes(), 0]
    return {
        "kinds": nodes["kind"],
        "thresholds": np.where(is_leaf, 0.0, nodes["threshold"]),
        "features": np.where(is_leaf, 0, nodes["column"]),
        # How far on an inner node's first child is, or where a leaf's values are.
        "links": np.where(is_leaf, nodes["child"], nodes["child"] - in_own_tree).astype(np.uint32),
        "values": trees.values,
        "labels": trees.classes["label"],
        "is_last": trees.classes["is_last"],
        "routes": trees.routes,
        "starts": trees.starts.astype(np.uint32),
        "tree_outputs": trees.tree_outputs.astype(np.uint32),
    }


def _packed_trees(trees: Trees) -> dict[str, tuple[str, str]]:
    return {
        name: (f"{array.dtype.name.capitalize()}Array", packed(array.tobytes()))
        for name, array in _arrays(trees).items()
    }


def estimated_size(trees: Trees) -> float:
    """In the page, judged by the first trees. Packing a large forest whole takes a while."""
    sample = trees.part(0, int(np.searchsorted(trees.starts[:-1, 0], _NODES_IN_A_SAMPLE)))
    size = sum(len(text) for _, text in _packed_trees(sample).values())
    return size * len(trees.nodes) / len(sample.nodes)


def packed_model(model: Model) -> PackedModel:
    cutoff = model.decision.cutoff
    header = Header(
        n_outputs=model.trees.n_outputs,
        link=model.ensemble.link,
        features=model.cleaning.features,
        if_empty=stand_ins(model),
        calibration=model.calibration,
        cutoff=Threshold(cutoff.positive, cutoff.bound) if cutoff else None,
        gains=model.decision.gains,
        ranges=model.ranges,
    )
    return PackedModel(header, _packed_trees(model.trees))
