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
    for one in nodes:
        lines.append(f'  {one.node} [label={_quoted(one.lines)}, fillcolor="{one.fill}"];')
        if one.node:
            lines.append(f"  {one.parent} -> {one.node};")
    return "\n".join([*lines, "}"]) + "\n"
