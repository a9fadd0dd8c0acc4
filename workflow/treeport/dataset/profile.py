"""What the report, the terminal and later steps need to know about a table."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from treeport.errors import InputError, listed
from treeport.dataset.features import Features
from treeport.dataset.usable_rows import UsableRows
from treeport.dataset.split import Split
from treeport.table.names import find_label
from treeport.table.numbers import decimal_mark, signs_in
from treeport.trees.compiled import Array

_MOST_CLASSES_SHOWN = 9
_RARE = 5


def _shown_classes(rows: UsableRows, counts: Array) -> list[int]:
    """The positive class of two, or the largest of more."""
    outcome = rows.target.column
    if "positive" in rows.config:
        if len(counts) != 2:
            has = f"has {len(counts)}" if len(counts) else "is taken as numbers; see `task`"
            raise InputError(f"`positive` is for two classes, and {outcome.name!r} {has}.")
        return [find_label(rows.config["positive"], outcome.levels, "positive")]
    if len(counts) == 2:
        return [int(counts[1] <= counts[0])]
    return sorted(np.argsort(-counts, kind="stable")[:_MOST_CLASSES_SHOWN].tolist())


def _class_warnings(labels: tuple[str, ...], trained: Array, tested: Array) -> Iterator[str]:
    if rare := [labels[label] for label in np.flatnonzero(trained < _RARE)]:
        yield (
            f"Classes with fewer than {_RARE} training rows can hardly be learned: {listed(rare)}."
        )
    if absent := [labels[label] for label in np.flatnonzero(tested == 0)]:
        yield f"No test row is of class {listed(absent)}, so no test score covers it."


def _profile(rows: UsableRows, features: Features) -> Iterator[dict[str, Any]]:
    """One entry for each column of the file, over all its usable rows."""
    for name in rows.cells.columns:
        is_target, left_out = name == rows.roles.target, features.left_out.get(name)
        column, values = (rows.target if is_target else features.typed[name])[:2]
        gaps, words = np.isnan(values), sorted(rows.cells.missing_as.get(name, {}).items())
        yield {
            "column": name,
            "type": "identifier" if name in (rows.roles.id, *features.identifiers) else column.kind,
            "missing": int(gaps.sum()),
            "distinct": len(np.unique(values[~gaps])),
            "taken_as_missing": ", ".join(f"{word} ({count})" for word, count in words),
            "use": "target" if is_target else f"left out: {left_out}" if left_out else "feature",
        }


def gather_facts(rows: UsableRows, split: Split, features: Features) -> dict[str, Any]:
    roles, labels, classes = rows.roles, rows.target.column.levels, split.layout.classes
    trained, tested = (
        np.zeros(0) if classes is None else np.bincount(classes[side], minlength=len(labels))
        for side in (split.train, split.test)
    )
    shown = _shown_classes(rows, trained)
    names = [column.name for column in features.cleaning.columns]
    samples = {name: rows.cells.columns[name].take(split.train[:1000]) for name in names}
    return {
        "task": "classification" if labels else "regression",
        "task_reason": rows.target.why,
        "target": roles.target,
        "classes": labels or [],
        "positive": labels[shown[0]] if len(labels) == 2 else None,
        "shown_classes": shown,
        "rows": {
            "train": len(split.train),
            "test": len(split.test),
            "without_target": rows.n_without_target,
            "duplicates": split.duplicates.n_rows,
        },
        "profile": list(_profile(rows, features)),
        "grouped": split.layout.groups is not None,
        "id": roles.id,
        "split": asdict(split.relation),
        "leaks": features.leaks,
        "decimal": rows.config["read"].get("decimal") or decimal_mark(samples.values()),
        "spellings": {
            name: {"name": rows.as_written[name] or name, "signs": signs_in(cells)}
            for name, cells in samples.items()
        },
        "left_out": features.left_out,
        "automatic": {name: verdict.reason for name, verdict in features.automatic.items()},
        "warnings": [
            *rows.warnings,
            *split.warnings(rows.config["split"]["test_size"]),
            *(typed.warning for typed in features.needed if typed.warning),
            *_class_warnings(labels, trained, tested),
        ],
    }
