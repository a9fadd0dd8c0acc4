"""A tree as Graphviz dot."""

from collections.abc import Iterable
from typing import NamedTuple


class DotNode(NamedTuple):
    node: int
    parent: int
    lines: list[str]
    fill: str


def _quoted(lines: list[str]) -> str:
    # Graphviz reads entities and backslash codes even inside plain quotes.
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def as_dot(nodes: Iterable[DotNode], title: str) -> str:
    lines = [
        "digraph tree {",
        f"  label={_quoted([title])}; labelloc=t; rankdir=LR;",
        '  node [shape=box, style="rounded,filled", fontname="sans-serif"];',
    ]
    for node in nodes:
        lines.append(f'  {node.node} [label={_quoted(node.lines)}, fillcolor="{node.fill}"];')
        if node.node:
            lines.append(f"  {node.parent} -> {node.node};")
    return "\n".join([*lines, "}"]) + "\n"
