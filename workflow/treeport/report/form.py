"""A single tree as data for the page's form, which walks it in the browser."""

import math
from typing import Any

import numpy as np

from treeport.explain.conditions import Paths
from treeport.trees.nodes import GAPS_LEFT
from treeport.wording import percent, plural

MOST_NODES = 5000


def _node(paths: Paths, node: int, step: str, names: list[str]) -> dict[str, Any]:
    summary = paths.summary
    if not summary.n_children[node]:
        rows = plural(summary.n_rows[node], "training row")
        detail = (
            f"{percent(summary.value[node].max())} of {rows}" if names else f"the mean of {rows}"
        )
        return {"step": step, "answer": paths.prediction(node, names), "detail": detail}
    place, test = paths.column_of(node), paths.tree.nodes[node]
    entry = {"step": step, "column": place, "child": int(test["child"])}
    if paths.model.cleaning.columns[place].has_levels:
        *known, new, gap = paths.category_branches(node).tolist()
        others = {code: branch for code, branch in enumerate(known) if branch != new}
        return entry | {"gap": gap, "usual": new, "others": others}
    threshold = float(test["threshold"])
    limit = np.finfo(float).max if math.isinf(threshold) else threshold
    return entry | {"gap": int(test["kind"] != GAPS_LEFT), "threshold": limit}


def form_data(paths: Paths, names: list[str]) -> dict[str, Any] | None:
    """None for a tree that is too large to put into a page, or that asks nothing."""
    if not 1 < len(paths.tree.nodes) <= MOST_NODES:
        return None
    cleaning = paths.model.cleaning
    nodes = {
        node: _node(paths, node, paths.step(node, conditions, 8), names)
        for node, conditions in paths.walk()
    }
    asked = {node["column"] for node in nodes.values() if "column" in node}
    fills = [fill for fill in cleaning.fills if fill.column in asked]
    asked |= {fill.by for fill in fills if fill.by is not None}
    return {
        "fields": [(place, cleaning.columns[place]) for place in sorted(asked)],
        "script": {
            "nodes": [nodes[node] for node in sorted(nodes)],
            "fills": [fill._asdict() for fill in fills],
        },
    }
