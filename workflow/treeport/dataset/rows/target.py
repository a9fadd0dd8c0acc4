"""Reads the target column and decides the task."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from treeport.dataset.rows.wild_targets import refuse_wild_values
from treeport.errors import InputError, listed
from treeport.limits import within_limit
from treeport.table.columns.column import NUMBER
from treeport.table.columns.infer import TypedColumn, TypeInference
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import Cells
from treeport.table.rows.totals import ends_in_its_sum
from treeport.table.text.names import value_key
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array

_MOST_NUMBERED_CLASSES = 10


def _holds_classes(numbers: Array) -> bool:
    distinct = np.unique(numbers)
    repeating = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(numbers) / 3)
    return len(distinct) <= 2 or (repeating and bool(np.all(distinct % 1 == 0)))


def _refuse_odd_numbers(typed: TypedColumn, subject: str) -> None:
    if codes := ", ".join(typed.found_codes):
        raise InputError(
            f"{subject} holds {codes}, far from all its other values. If that stands for a missing "
            f"value, set `read.missing: [{codes}]`. "
            f"If it is real, set `read.not_missing: [{codes}]`."
        )
    if np.any(np.abs(typed.values) == LARGEST):
        raise InputError(
            f"{subject} holds infinity, which cannot be predicted. Replace it, or set "
            "`read.missing: [inf, -inf]` to leave those rows out."
        )


def _as_classes(inference: TypeInference, name: str, cells: pa.Array) -> TypedColumn:
    typed = inference.categories(name, cells, "label")
    if len(typed.column.levels) < 2:  # as AA, Aa and aa, the spellings are all there is to predict
        return inference.categories(name, cells, "label", apart=True)
    return typed


def _without_zero_decimals(levels: tuple[str, ...]) -> tuple[str, ...]:
    """pandas writes the classes 0 and 1 as 0.0 and 1.0, once a row has lacked its class."""
    keys = tuple(map(value_key, levels))
    are_whole = all(re.fullmatch(r"-?\d+([.,]0{1,2})?", level) for level in levels)
    return keys if are_whole and len(set(keys)) == len(keys) else levels


def read_target(
    name: str, table: Cells, parser: Parser, task: str | None
) -> tuple[TypedColumn, str]:
    """The target, with NaN where a row has none, and the reason for its task."""
    cells = table.columns[name]
    inference, subject = TypeInference(parser, np.arange(len(cells))), f"The target {name!r}"
    if task == "classification":
        typed = _as_classes(inference, name, cells)
    else:
        typed = inference.column(name, cells)
    if task == "regression" and (typed.column.style or typed.column.kind == NUMBER):
        typed = inference.column(name, cells, NUMBER)
    column, known = typed.column, typed.values[~np.isnan(typed.values)]
    if not len(known):
        raise InputError(f"{subject} is empty in {parser.source}. Name a column that has values.")
    if task == "regression" and column.kind != NUMBER:
        examples = listed(column.levels, 3) or "dates"
        raise InputError(f"`task` is regression, but {name!r} holds {examples}, not just numbers.")
    if len(column.units) > 1:
        raise InputError(f"{subject} mixes the units {listed(column.units)}. Convert it to one.")
    if column.kind == NUMBER:
        _refuse_odd_numbers(typed, subject)
        if not ends_in_its_sum(known):  # a total is dropped, and the target is then read again
            refuse_wild_values(name, typed.values, table.rows, parser)
    if column.kind == NUMBER and (task or not _holds_classes(known)):
        parser.ask(name, typed.question)
        if known.min() == known.max():
            raise InputError(
                f"{subject} has the same value in every row, so nothing can be learned."
            )
        why = f"{name} holds {len(np.unique(known)):,} different numbers"
        why += ", in seconds" if column.is_duration else ""
        plain = replace(column, whole=False, has_missing=False)
        return TypedColumn(plain, typed.values, typed.warning, note=typed.note), why

    typed = _as_classes(inference, name, cells)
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
    warning = f"Some labels of {name} were taken for others: {typed.note}." if typed.note else ""
    column = replace(typed.column, has_missing=False, levels=_without_zero_decimals(levels))
    return TypedColumn(column, typed.values, warning, note=typed.note), why
