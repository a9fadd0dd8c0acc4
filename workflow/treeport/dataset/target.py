"""Reads the target column and decides the task."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from treeport.errors import InputError, listed
from treeport.limits import within_limit
from treeport.table.columns import CATEGORY, NUMBER, Column, Parser
from treeport.table.infer import infer_column
from treeport.trees.compiled import Array

_MOST_NUMBERED_CLASSES = 10


class Target(NamedTuple):
    column: Column
    values: Array  # NaN where a row has none
    why: str  # the reason for the task
    warning: str


def _holds_classes(numbers: Array) -> bool:
    distinct = np.unique(numbers)
    repeating = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(numbers) / 3)
    return len(distinct) <= 2 or (repeating and bool(np.all(distinct % 1 == 0)))


def read_target(name: str, cells: pa.Array, parser: Parser, task: str | None) -> Target:
    rows, subject = np.arange(len(cells)), f"The target {name!r}"
    typed = infer_column(name, cells, rows, parser, CATEGORY if task == "classification" else None)
    column, known = typed.column, typed.values[~np.isnan(typed.values)]
    if not len(known):
        raise InputError(f"{subject} is empty in {parser.source}. Name a column that has values.")
    if task == "regression" and column.kind != NUMBER:
        examples = listed(column.levels, 3) or "dates"
        raise InputError(f"`task` is regression, but {name!r} holds {examples}, not just numbers.")
    if column.kind == NUMBER and (task or not _holds_classes(known)):
        parser.ask(name, typed.question)
        if known.min() == known.max():
            raise InputError(
                f"{subject} has the same value in every row, so nothing can be learned."
            )
        why = f"{name} holds {len(np.unique(known)):,} different numbers"
        return Target(Column(name, NUMBER), typed.values, why, typed.warning)

    if not column.has_levels:
        typed = infer_column(name, cells, rows, parser, CATEGORY)
    levels = typed.column.levels
    if len(levels) < 2:
        raise InputError(f"{subject} has only the class {levels[0]!r}, so nothing can be learned.")
    within_limit("classes", len(levels), subject, "Merge rare classes, or name another target.")
    if len(levels) > max(len(known) / 2, _MOST_NUMBERED_CLASSES) and not task:
        raise InputError(
            f"{subject} is different in most rows and is not a number ({listed(levels, 3)}). "
            "Name another target, or set `task: classification`."
        )
    why = f"{name} holds {len(levels)} different values"
    return Target(Column(name, typed.column.kind, levels), typed.values, why, "")
