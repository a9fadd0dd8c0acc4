"""Decides which nodes a picture of a tree shows, what they say and where they stand.

The tree grows from left to right with its leaves in one column, since lines of text stack far
better than they stand side by side.
"""

import heapq
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from treeport.explain.conditions import Paths
from treeport.export.dot import DotNode
from treeport.models.model import Model
from treeport.report.style import BLUE, colour, shortened, text_width
from treeport.trees.compiled import Array
from treeport.wording import percent, plural

SIZES = (12.0, 10.5)  # of a box's first lines, and of its last
LINE, PADDING = 14.0, 6.0
MOST_LEAVES, MOST_DEPTH = 32, 8
_WIDEST_TEXT, _GAP_ACROSS, _GAP_DOWN, _MARGIN = 210.0, 20.0, 7.0, 10.0
_CATEGORIES_NAMED = 4


@dataclass
class Box:
    node: int
    parent: int
    depth: int
    lines: list[str]  # the condition, then the prediction
    condition: str  # in full
    fill: str
    is_end: bool
    hides: bool  # whether the tree goes on beyond it
    x: float = 0
    y: float = 0  # of its middle
    width: float = 0

    @property
    def height(self) -> float:
        return len(self.lines) * LINE + PADDING

    def texts(self) -> list[tuple[str, float, float]]:
        """Each line with its baseline and size."""
        top = self.y - self.height / 2 + PADDING / 2 + LINE - 3
        first_small = len(self.lines) - 1 - self.hides
        return [
            (line, top + LINE * i, SIZES[i >= first_small]) for i, line in enumerate(self.lines)
        ]


@dataclass
class Picture:
    title: str
    boxes: list[Box]
    links: list[tuple[int, list[tuple[float, float]]]]  # the way to each node, as corners
    width: float
    height: float


def _from_below(paths: Paths) -> tuple[Array, Array]:
    """For each node: the leaves below it, and whether they all predict the same class."""
    summary = paths.summary
    n_leaves, alike = (
        (summary.n_children == 0).astype(int),
        np.full(len(summary.parent), paths.model.is_classifier),
    )
    for node in range(len(n_leaves) - 1, 0, -1):
        parent = summary.parent[node]
        n_leaves[parent] += n_leaves[node]
        alike[parent] &= alike[node] and paths.answers[node] == paths.answers[parent]
    return n_leaves, alike


def _window(paths: Paths, closed: Array, most_leaves: int, most_depth: int) -> Array:
    """Where to stop. Nodes with more rows are opened first, while there is room."""
    summary = paths.summary
    stop, n_ends, frontier = np.ones(len(closed), bool), 1, [(0.0, 0)]
    while frontier:
        node = heapq.heappop(frontier)[1]
        more = summary.n_children[node] - 1
        fits = node == 0 or (n_ends + more <= most_leaves and summary.depth[node] < most_depth)
        if more > 0 and fits and not closed[node]:
            stop[node], n_ends = False, n_ends + more
            for child in paths.children(node):
                heapq.heappush(frontier, (-summary.n_rows[child], child))
    return stop


def _wrapped(text: str) -> list[str]:
    """At most three lines, broken at spaces."""
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and len(lines) < 3 and text_width(f"{lines[-1]} {word}") > _WIDEST_TEXT:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return [shortened(line, _WIDEST_TEXT) for line in lines]


def _shade(paths: Paths, node: int, low: float, high: float) -> str:
    """The class's colour, stronger with its proportion; or one colour, stronger with the mean."""
    value = paths.summary.values_at(node)
    if paths.model.is_classifier:
        answer, least = paths.answers[node], 1 / len(value)
        if cutoff := paths.model.decision.cutoff:
            least = cutoff.threshold if answer == cutoff.positive else 1 - cutoff.threshold
        base, strength = colour(answer), max(paths.probability(node) - least, 0) / (1 - least or 1)
    else:
        base, strength = BLUE, (value[0] - low) / ((high - low) or 1)
    red, green, blue = 1 - (1 - np.array(to_rgb(base))) * (0.08 + 0.47 * strength)
    return to_hex((red, green, blue))


def boxes_of(
    paths: Paths,
    names: list[str],
    fold: bool = False,
    most_leaves: int = MOST_LEAVES,
    most_depth: int = MOST_DEPTH,
) -> list[Box]:
    """`fold` closes the splits whose sides all predict the same."""
    summary, (n_leaves, alike) = paths.summary, _from_below(paths)
    stop = _window(paths, alike & fold, most_leaves, most_depth)
    visits = list(paths.walk(stop))
    if summary.n_children[0] > most_leaves:  # a root with very many branches shows its largest
        largest = sorted(visits, key=lambda visit: -summary.n_rows[visit[0]])[: most_leaves + 1]
        visits = sorted(largest, key=lambda visit: visit[0])
    means = summary.values_at([node for node, _ in visits])[:, 0]
    short_names, boxes = [shortened(name, 130, SIZES[1]) for name in names], []
    for node, conditions in visits:
        answer = paths.prediction(node, short_names)
        if names:
            proportion = percent(paths.probability(node))
            answer += f" ({proportion})" if answer[-1].isdigit() else f" {proportion}"
        lines = _wrapped(paths.step(node, conditions, _CATEGORIES_NAMED))
        lines.append(f"{answer} · {percent(summary.n_rows[node] / summary.n_rows[0])} of rows")
        hides = bool(stop[node] and summary.n_children[node] and not (fold and alike[node]))
        if hides:
            lines.append(f"{plural(n_leaves[node], 'leaf', 'leaves')} further on")
        elif node == 0 and summary.n_children[0] > most_leaves:
            lines.insert(1, f"(largest {most_leaves} of {summary.n_children[0]:,} branches)")
        fill, condition = (
            _shade(paths, node, means.min(), means.max()),
            paths.step(node, conditions, 30),
        )
        parent, depth = int(summary.parent[node]), int(summary.depth[node])
        boxes.append(Box(node, parent, depth, lines, condition, fill, bool(stop[node]), hides))
    return boxes


def dot_nodes(paths: Paths, names: list[str]) -> list[DotNode]:
    """Graphviz lays a tree out itself, so it gets far more of it, with conditions in full."""
    return [
        DotNode(box.node, box.parent, [box.condition, *box.lines[-1 - box.hides :]], box.fill)
        for box in boxes_of(paths, names, most_leaves=1000, most_depth=100)
    ]


def tree_title(name: str, model: Model) -> str:
    return f"{name}: {'' if model.is_classifier else 'mean '}{model.target.name}"


def lay_out(boxes: list[Box], title: str) -> Picture:
    last = max(box.depth for box in boxes)
    column = {box.node: last if box.is_end else box.depth for box in boxes}
    widths = np.zeros(last + 1)
    for box in boxes:
        needed = max(text_width(line, size) for line, _, size in box.texts()) + 2 * PADDING
        widths[column[box.node]] = max(widths[column[box.node]], np.ceil(needed))
    starts = _MARGIN + np.append(0, np.cumsum(widths + _GAP_ACROSS))
    bottom = _MARGIN + 26
    for box in boxes:
        box.x, box.width = float(starts[column[box.node]]), float(widths[column[box.node]])
        if box.is_end:
            box.y, bottom = bottom + box.height / 2, bottom + box.height + _GAP_DOWN
    # An inner box is centred on at least two ends' rows, so it clears those of its neighbours.
    children: dict[int, list[Box]] = {}
    links = []
    for box in reversed(boxes):
        if own := children.get(box.node):
            box.y, edge = (own[0].y + own[-1].y) / 2, box.x + box.width
            bend = edge + _GAP_ACROSS / 2
            links += [
                (one.node, [(edge, box.y), (bend, box.y), (bend, one.y), (one.x, one.y)])
                for one in own
            ]
        children.setdefault(box.parent, []).append(box)
    width = max(starts[-1] - _GAP_ACROSS + _MARGIN, 380)
    return Picture(
        shortened(title, width - 2 * _MARGIN, 14), boxes, links, float(width), bottom + _MARGIN
    )
