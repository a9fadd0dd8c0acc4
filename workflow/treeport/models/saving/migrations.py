"""Brings the model files of earlier releases up to the current format, a version at a time."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from treeport.trees.nodes import LEAF, NO_CLASSES, classes_of

Json = dict[str, Any]


def _column_from_1(old: Json) -> Json:
    """Infinity was read as missing."""
    column = {"has_missing" if key == "gaps" else key: value for key, value in old.items()}
    return column | {"missing_codes": ["inf", "-inf"] if column["kind"] == "number" else []}


def _cleaning_from_1(old: Json) -> Json:
    """Fills and features were lists; a feature was [column, its category or null]."""
    keys = ("column", "overall", "by", "groups", "values")
    fills = [dict(zip(keys, fill, strict=True), strategy=None) for fill in old["fills"]]
    features = [(column, level) for column, level in old["features"] if level is not None]
    dummies = [
        {"column": column, "levels": [level for _, level in pairs]}
        for column, pairs in groupby(features, lambda pair: pair[0])
    ]
    return {
        "columns": list(map(_column_from_1, old["columns"])),
        "plain": [column for column, level in old["features"] if level is None],
        "edits": [fill | {"transform": "fill"} for fill in fills],
        "dummies": dummies,
    }


def _leaves_from_1(arrays: Json) -> None:
    """A leaf's `child` field named a row of `outputs`, which had a column for every class."""
    outputs, nodes, starts = arrays.pop("outputs"), arrays["nodes"], arrays["starts"]
    arrays["n_outputs"] = np.array(outputs.shape[1], np.int64)
    if outputs.shape[1] == 1:
        tree_outputs = np.zeros(len(starts) - 1, np.int64)
        arrays.update(values=outputs[:, 0], classes=NO_CLASSES, tree_outputs=tree_outputs)
        return
    rows, labels = np.nonzero(outputs)
    counts = np.bincount(rows, minlength=len(outputs))
    if not counts.all():
        raise ValueError("a leaf has no class")
    arrays["values"], arrays["classes"] = outputs[rows, labels], classes_of(labels, counts)
    arrays["tree_outputs"] = np.empty(0, np.int64)
    place_of_row, leaves = np.append(0, np.cumsum(counts)), np.flatnonzero(nodes["kind"] == LEAF)
    trees_first_row = starts[np.searchsorted(starts[:, 0], leaves, "right") - 1, 1]
    places = place_of_row[trees_first_row + nodes["child"][leaves]]
    nodes["child"][leaves] = places - place_of_row[trees_first_row]
    starts[:, 1] = place_of_row[starts[:, 1]]


def _from_1(about: Json, arrays: Json) -> None:
    _leaves_from_1(arrays)
    about["cleaning"], about["link"] = _cleaning_from_1(about["cleaning"]), "mean"
    about["target"] = _column_from_1(about["target"])
    read = about.pop("read")
    about["reading"] = {
        "header": about.pop("header"),
        "n_columns": about.pop("n_file_columns"),
        "missing": read["missing"],
        "not_missing": read["not_missing"],
        "decimal": about.pop("decimal"),
    }


def _from_2(about: Json, arrays: Json) -> None:
    """Times with a zone were turned into UTC, and two-digit years were 1950 to 2049.

    A split's time was one column.
    """
    columns = [about["target"], *about["cleaning"]["columns"]]
    for derivation in about["cleaning"].get("derived", ()):
        columns += [derivation["of"]] if derivation["derivation"] == "datepart" else []
        columns += [source["column"] for source in derivation.get("inputs", ())]
    for column in columns:
        if column["kind"] == "date":
            column["clock"] = {"zone": "UTC", "offsets": [0]}
            column["first_year"] = 1950
    if (origin := about.get("origin")) and origin["time"] is not None:
        origin["time"] = {"names": [origin["time"]]}


# Each changes a file's description and arrays, in place, into those of the next version.
MIGRATIONS: list[Callable[[Json, Json], None]] = [_from_1, _from_2]
FORMAT_VERSION = len(MIGRATIONS) + 1
