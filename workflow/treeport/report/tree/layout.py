"""Decides what the boxes in a picture of a tree say, and where they stand.

The tree grows from left to right with its leaves in one column, since lines of text stack far
better than they stand side by side.
"""

from dataclasses import dataclass

import numpy as np

from treeport.explain.tree_reader import TreeReader
from treeport.export.dot import DotNode
from treeport.models.fitted.model import Model
from treeport.report.figures.style import shortened, text_width
from treeport.report.tree.nodes import ShownNode, shown_nodes
from treeport.table.text.labels import spoken
from treeport.wording import plural

SIZES = (12.0, 10.5)  # of a box's condition, and of its notes
LINE, PADDING = 14.0, 6.0
MOST_LEAVES, MOST_DEPTH = 32, 8
_WIDEST_TEXT, _GAP_ACROSS, _GAP_DOWN, _MARGIN = 210.0, 20.0, 7.0, 10.0
_CATEGORIES_NAMED = 4


@dataclass
class Box:
    shown: ShownNode
    heading: list[str]  # the condition, shortened and wrapped
    notes: list[str]
    x: float = 0
    y: float = 0  # of its middle
    width: float = 0

    @property
    def lines(self) -> list[str]:
        return self.heading + self.notes

    @property
    def height(self) -> float:
        return len(self.lines) * LINE + PADDING

    def texts(self) -> list[tuple[str, float, float]]:
        """Each line with its baseline and size."""
        top = self.y - self.height / 2 + PADDING / 2 + LINE - 3
        first_small = len(self.heading)
        return [
            (line, top + LINE * i, SIZES[i >= first_small]) for i, line in enumerate(self.lines)
        ]


@dataclass
class Picture:
    title: str
    boxes: list[Box]
    edges: list[list[tuple[float, float]]]  # the line to each box, by its corners
    width: float
    height: float


def _wrapped(text: str) -> list[str]:
    """At most three lines, broken at spaces."""
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and len(lines) < 3 and text_width(f"{lines[-1]} {word}") > _WIDEST_TEXT:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return [shortened(line, _WIDEST_TEXT) for line in lines]


def _notes(reader: TreeReader, shown: ShownNode, names: list[str]) -> list[str]:
    """The node's statistic, and for an end its prediction or what lies beyond it."""

    def short(label: int) -> str:
        return shortened(spoken(names[label], reader.model.target.name), 150, SIZES[1])

    subject = "mean" if shown.label is None else f"{short(shown.label)}:"
    weighted = " (weighted)" if reader.is_weighted else ""
    notes = [f"{subject} {shown.statistic}{weighted} · {shown.rows}"]
    if shown.hidden_leaves:
        notes.append(f"{plural(shown.hidden_leaves, 'leaf', 'leaves')} further on")
    elif shown.is_end and reader.model.positive is not None:
        notes.append(f"predicts {short(reader.answers[shown.node])}")
    if shown.hidden_branches:
        notes.append(f"{plural(shown.hidden_branches, 'small branch', 'small branches')} not drawn")
    return notes


def boxes_of(reader: TreeReader, names: list[str]) -> list[Box]:
    boxes = []
    for shown in shown_nodes(reader, MOST_LEAVES, MOST_DEPTH):
        heading = _wrapped(reader.step(shown.node, shown.conditions, _CATEGORIES_NAMED))
        boxes.append(Box(shown, heading, _notes(reader, shown, names)))
    return boxes


def dot_nodes(reader: TreeReader, names: list[str]) -> list[DotNode]:
    """Graphviz lays a tree out itself, so it gets far more of it, with conditions in full."""
    return [
        DotNode(node.node, node.parent, [node.condition, *_notes(reader, node, names)], node.fill)
        for node in shown_nodes(reader, most_leaves=1000, most_depth=100)
    ]


def tree_title(name: str, model: Model) -> str:
    return f"{name}: {'' if model.is_classifier else 'mean '}{model.target.name}"


def lay_out(boxes: list[Box], title: str) -> Picture:
    last = max(box.shown.depth for box in boxes)
    columns = [last if box.shown.is_end else box.shown.depth for box in boxes]
    widths = np.zeros(last + 1)
    for box, column in zip(boxes, columns, strict=True):
        needed = max(text_width(line, size) for line, _, size in box.texts()) + 2 * PADDING
        widths[column] = max(widths[column], np.ceil(needed))
    starts = _MARGIN + np.append(0, np.cumsum(widths + _GAP_ACROSS))
    bottom = _MARGIN + 26
    for box, column in zip(boxes, columns, strict=True):
        box.x, box.width = float(starts[column]), float(widths[column])
        if box.shown.is_end:
            box.y, bottom = bottom + box.height / 2, bottom + box.height + _GAP_DOWN
    # An inner box is centred on at least two ends' rows, so it clears those of its neighbours.
    children: dict[int, list[Box]] = {}
    edges = []
    for box in reversed(boxes):
        if below := children.get(box.shown.node):
            box.y, right = (below[0].y + below[-1].y) / 2, box.x + box.width
            bend = right + _GAP_ACROSS / 2
            edges += [[(right, box.y), (bend, box.y), (bend, to.y), (to.x, to.y)] for to in below]
        children.setdefault(box.shown.parent, []).append(box)
    width = max(starts[-1] - _GAP_ACROSS + _MARGIN, 380)
    return Picture(
        shortened(title, width - 2 * _MARGIN, 14), boxes, edges, float(width), bottom + _MARGIN
    )
