"""The results that the page links to. They lie beside it."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

_MEANINGS = {
    "model.npz": "The saved model, for treeport predict and Python",
    "predictions.csv": "Predictions for the new rows",
    "rules.txt": "Every rule of the tree",
    "model.sql": "The model as a SQL query",
    "cutoffs.csv": "What each cut-off flags, catches and misses",
    "importance.csv": "The importance of every column",
    "search.csv": "Every candidate of the search",
    "tree.svg": "The tree as a picture",
    "metrics.json": "Every score, with its interval",
    "subgroups.csv": "The scores in each subgroup",
    "profile.csv": "The table of columns",
}


class Link(NamedTuple):
    address: str
    model: str  # empty for a file of the whole run


class Files(NamedTuple):
    name: str
    meaning: str
    links: list[Link]


def linked_files(paths: Iterable[str]) -> list[Files]:
    """`paths` are those of the run's results, from the page's folder."""
    links: dict[str, list[Link]] = {name: [] for name in _MEANINGS}
    for path in map(PurePosixPath, paths):
        if path.name in links:
            model = path.parts[1] if path.parts[0] == "models" else ""
            links[path.name].append(Link(quote(str(path)), model))
    return [Files(name, _MEANINGS[name], own) for name, own in links.items() if own]
