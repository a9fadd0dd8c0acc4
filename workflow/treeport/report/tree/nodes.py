"""Which nodes a view of a tree shows, and what it says of each."""

import heapq
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from treeport.explain.conditions import Conditions
from treeport.explain.tree_reader import TreeReader
from treeport.report.figures.style import VERMILION, colour
from treeport.trees.compiled import Array
from treeport.wording import percent, plural


class ShownNode(NamedTuple):
    node: int
    parent: int
    depth: int
    conditions: Conditions
    condition: str  # the last of them, in words
    label: int | None  # the reported class
    statistic: str  # that class's proportion, or the mean
    rows: str  # how many it has, and how many of them are of that class
    strength: float  # from 0 to 1, for a colour or a bar
    colour: str
    is_end: bool  # a leaf, or a node whose branches are not shown
    hidden_leaves: int  # beyond an end
    hidden_branches: int  # of a root that has more than there is room for

    @property
    def fill(self) -> str:
        """Pale enough for dark text."""
        red, green, blue = 1 - (1 - np.array(to_rgb(self.colour))) * (0.04 + 0.56 * self.strength)
        return to_hex((red, green, blue))


def _leaves_below(reader: TreeReader) -> Array:
    parent, n_leaves = reader.summary.parent, (reader.summary.n_children == 0).astype(int)
    for node in range(len(n_leaves) - 1, 0, -1):
        n_leaves[parent[node]] += n_leaves[node]
    return n_leaves


def view_ends(reader: TreeReader, most_leaves: int, most_depth: int) -> Array:
    """Masks the nodes whose branches are not shown. Those with most rows are opened first."""
    summary = reader.summary
    stop, n_ends, frontier = np.ones(len(summary.parent), bool), 1, [(0.0, 0)]
    while frontier:
        node = heapq.heappop(frontier)[1]
        more = summary.n_children[node] - 1
        fits = node == 0 or (n_ends + more <= most_leaves and summary.depth[node] < most_depth)
        if more > 0 and fits:
            stop[node], n_ends = False, n_ends + more
            for child in reader.children(node):
                heapq.heappush(frontier, (-summary.n_rows[child], child))
    return stop


def _statistic(reader: TreeReader, node: int) -> float:
    label = reader.reported_class(node)
    return float(reader.answers[node]) if label is None else reader.proportion(node, label)


def _in_words(reader: TreeReader, node: int, statistic: float) -> tuple[str, str]:
    """The node's statistic and its rows."""
    n_rows = reader.summary.n_rows[node]
    rows = plural(n_rows, "row")
    if not reader.model.is_classifier:
        return reader.prediction(node, []), rows
    text = f"{statistic:.1%}" if 0.0005 <= statistic < 0.0995 else percent(statistic)
    return text, rows if reader.is_weighted else f"{round(statistic * n_rows):,} of {rows}"


def shown_nodes(reader: TreeReader, most_leaves: int, most_depth: int) -> list[ShownNode]:
    """Parents first. A root with very many branches shows its largest."""
    summary, stop = reader.summary, view_ends(reader, most_leaves, most_depth)
    visits = list(reader.walk(stop))
    hidden_branches = max(int(summary.n_children[0]) - most_leaves, 0)
    if hidden_branches:
        largest = sorted(visits, key=lambda visit: -summary.n_rows[visit[0]])[: most_leaves + 1]
        visits = sorted(largest, key=lambda visit: visit[0])
    statistics, n_leaves = [_statistic(reader, node) for node, _ in visits], _leaves_below(reader)
    # Colours are scaled to the nodes that are shown, so that a rare outcome's risk shows too.
    low, high = 0.0 if reader.model.is_classifier else min(statistics), max(statistics)
    is_binary, nodes = reader.model.positive is not None, []
    for (node, conditions), statistic in zip(visits, statistics, strict=True):
        label, (text, rows) = reader.reported_class(node), _in_words(reader, node, statistic)
        shown = ShownNode(
            node=node,
            parent=int(summary.parent[node]),
            depth=int(summary.depth[node]),
            conditions=conditions,
            condition=reader.step(node, conditions),
            label=label,
            statistic=text,
            rows=rows,
            strength=(statistic - low) / (high - low or 1),
            colour=VERMILION if is_binary else colour(label or 0),
            is_end=bool(stop[node]),
            hidden_leaves=int(n_leaves[node]) if stop[node] and summary.n_children[node] else 0,
            hidden_branches=0 if node else hidden_branches,
        )
        nodes.append(shown)
    return nodes
