"""Which nodes a view of a tree shows, and what it says of each."""

import heapq
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from treeport.explain.conditions import Conditions
from treeport.explain.tree_reader import TreeReader
from treeport.report.figures.style import BLUE, VERMILION, colour
from treeport.table.text.labels import spoken
from treeport.trees.compiled import Array
from treeport.wording import percent, plural


class ShownNode(NamedTuple):
    node: int
    parent: int
    depth: int
    conditions: Conditions
    label: int | None  # the class that `figure` is of: the positive of two, or else the predicted
    figure: str  # that class's proportion, or the mean
    rows: str  # how many it has, and how many of them are of that class
    strength: float  # from 0 to 1, for a colour or a bar
    colour: str
    is_end: bool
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


def window(reader: TreeReader, most_leaves: int, most_depth: int) -> Array:
    """Where to stop. Nodes with more rows are opened first, while there is room."""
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


class _Labeller:
    """Colours are scaled to the nodes that are shown, so that a rare outcome's risk shows too."""

    def __init__(self, reader: TreeReader, nodes: list[int]) -> None:
        self.reader, self.positive = reader, reader.model.positive
        if reader.model.is_classifier:
            self.figures = {node: reader.proportion(node, self.label(node) or 0) for node in nodes}
            self.low = 0.0
        else:
            self.figures = {node: float(reader.answers[node]) for node in nodes}
            self.low = min(self.figures.values())
        self.high = max(self.figures.values())

    def label(self, node: int) -> int | None:
        if not self.reader.model.is_classifier:
            return None
        return int(self.reader.answers[node]) if self.positive is None else self.positive

    def figure(self, node: int) -> str:
        if self.label(node) is None:
            return self.reader.prediction(node, [])
        proportion = self.figures[node]
        return f"{proportion:.1%}" if 0.0005 <= proportion < 0.0995 else percent(proportion)

    def rows(self, node: int) -> str:
        n_rows = self.reader.summary.n_rows[node]
        if self.label(node) is None or self.reader.is_weighted:
            return plural(n_rows, "row")
        return f"{round(self.figures[node] * n_rows):,} of {plural(n_rows, 'row')}"

    def strength(self, node: int) -> float:
        return (self.figures[node] - self.low) / (self.high - self.low or 1)

    def colour(self, node: int) -> str:
        label = self.label(node)
        if label is None:
            return BLUE
        return colour(label) if self.positive is None else VERMILION


def shown_nodes(reader: TreeReader, most_leaves: int, most_depth: int) -> list[ShownNode]:
    """Parents first. A root with very many branches shows its largest."""
    summary, stop = reader.summary, window(reader, most_leaves, most_depth)
    visits = list(reader.walk(stop))
    hidden_branches = max(int(summary.n_children[0]) - most_leaves, 0)
    if hidden_branches:
        largest = sorted(visits, key=lambda visit: -summary.n_rows[visit[0]])[: most_leaves + 1]
        visits = sorted(largest, key=lambda visit: visit[0])
    labeller, n_leaves = _Labeller(reader, [node for node, _ in visits]), _leaves_below(reader)
    return [
        ShownNode(
            node=node,
            parent=int(summary.parent[node]),
            depth=int(summary.depth[node]),
            conditions=conditions,
            label=labeller.label(node),
            figure=labeller.figure(node),
            rows=labeller.rows(node),
            strength=labeller.strength(node),
            colour=labeller.colour(node),
            is_end=bool(stop[node]),
            hidden_leaves=int(n_leaves[node]) if stop[node] and summary.n_children[node] else 0,
            hidden_branches=0 if node else hidden_branches,
        )
        for node, conditions in visits
    ]


def figure_title(reader: TreeReader, names: list[str]) -> str:
    """What the nodes' figures are."""
    model, target = reader.model, reader.model.target.name
    if not model.is_classifier:
        title = f"mean {target}"
    elif model.positive is None:
        title = "proportion of the predicted class"
    else:
        title = f'proportion of "{spoken(names[model.positive], target)}"'
    return f"weighted {title}" if reader.is_weighted else title
