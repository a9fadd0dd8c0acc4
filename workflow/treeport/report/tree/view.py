"""A tree as the page's nested list, whose branches fold and open."""

from typing import NamedTuple

from treeport.explain.tree_reader import TreeReader
from treeport.report.tree.nodes import ShownNode, shown_nodes, view_ends
from treeport.table.text.labels import spoken

_MOST_LEAVES, _MOST_DEPTH = 400, 24
_LEAVES_AT_FIRST, _DEPTH_AT_FIRST = 12, 5


class Branch(NamedTuple):
    shown: ShownNode
    prediction: str  # a class; empty in a regression, whose statistic is the prediction
    is_open: bool
    children: list["Branch"]


class TreeView(NamedTuple):
    name: str
    statistic_title: str
    has_two_classes: bool
    root: Branch
    is_cut: bool  # whether some branches are left out


def _statistic_title(reader: TreeReader, names: list[str]) -> str:
    model, target = reader.model, reader.model.target.name
    if not model.is_classifier:
        title = f"mean {target}"
    elif model.positive is None:
        title = "proportion of the predicted class"
    else:
        title = f'proportion of "{spoken(names[model.positive], target)}"'
    return f"weighted {title}" if reader.is_weighted else title


def tree_view(name: str, reader: TreeReader, names: list[str]) -> TreeView:
    nodes = shown_nodes(reader, _MOST_LEAVES, _MOST_DEPTH)
    is_folded = view_ends(reader, _LEAVES_AT_FIRST, _DEPTH_AT_FIRST)
    branches: dict[int, Branch] = {}
    for shown in nodes:
        node = shown.node
        prediction = reader.prediction(node, names) if names else ""
        branches[node] = Branch(shown, prediction, not is_folded[node], [])
        if node:
            branches[shown.parent].children.append(branches[node])
    is_cut = any(shown.hidden_leaves or shown.hidden_branches for shown in nodes)
    return TreeView(name, _statistic_title(reader, names), len(names) == 2, branches[0], is_cut)
