"""A tree as the page's nested list, whose branches fold and open."""

from typing import NamedTuple

from treeport.explain.tree_reader import TreeReader
from treeport.report.tree.nodes import ShownNode, figure_title, shown_nodes, window

_MOST_LEAVES, _MOST_DEPTH = 400, 24
_LEAVES_AT_FIRST, _DEPTH_AT_FIRST = 12, 5


class Branch(NamedTuple):
    shown: ShownNode
    condition: str
    prediction: str  # a class; empty in a regression, whose figure is the prediction
    is_open: bool
    children: list["Branch"]


class TreeView(NamedTuple):
    name: str
    figure_title: str
    has_two_classes: bool
    root: Branch
    is_cut: bool


def tree_view(name: str, reader: TreeReader, names: list[str]) -> TreeView:
    nodes = shown_nodes(reader, _MOST_LEAVES, _MOST_DEPTH)
    is_folded = window(reader, _LEAVES_AT_FIRST, _DEPTH_AT_FIRST)
    branches: dict[int, Branch] = {}
    for shown in nodes:
        node = shown.node
        condition = reader.step(node, shown.conditions)
        prediction = reader.prediction(node, names) if names else ""
        branches[node] = Branch(shown, condition, prediction, not is_folded[node], [])
        if node:
            branches[shown.parent].children.append(branches[node])
    is_cut = any(shown.hidden_leaves or shown.hidden_branches for shown in nodes)
    return TreeView(name, figure_title(reader, names), len(names) == 2, branches[0], is_cut)
