"""The results that the page links to. They lie beside it."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

_MEANINGS = {
    "model.npz": "The saved model, for treeport predict and Python",
    "predictions.csv": "Predictions for the new rows",
    "rules.txt": "Every rule of the tree",
    "points.csv": "Every line of the scorecard",
    "points_refit.csv": "Every line of the scorecard that was refitted on all rows",
    "model.sql": "The model as a SQL query",
    "cutoffs.csv": "What each cut-off flags, catches and misses",
    "importance.csv": "The importance of every column",
    "search.csv": "Every candidate of the search",
    "tree.svg": "The tree as a picture",
    "metrics.json": "Every score, with its interval",
    "subgroups.csv": "The scores in each subgroup",
    "profile.csv": "The table of columns",
}


class FileRow(NamedTuple):
    name: str
    meaning: str
    links: dict[str, str]  # each address's model, or "" for a file of the whole run


def linked_files(paths: Iterable[str]) -> list[FileRow]:
    """`paths` are those of the run's results, from the page's folder."""
    rows = {name: FileRow(name, meaning, {}) for name, meaning in _MEANINGS.items()}
    for path in map(PurePosixPath, paths):
        if row := rows.get(path.name):
            row.links[quote(str(path))] = path.parts[1] if path.parts[0] == "models" else ""
    return [row for row in rows.values() if row.links]
