import re

from treeport.export.dot import DotNode, as_dot


def test_arrows_lead_from_each_parent_to_its_children():
    nodes = [DotNode(node, parent, ["x"], "#fff") for node, parent in enumerate([-1, 0, 0, 2])]
    assert re.findall(r"\S+ -> \d+", as_dot(nodes, "tree")) == ["0 -> 1", "0 -> 2", "2 -> 3"]
