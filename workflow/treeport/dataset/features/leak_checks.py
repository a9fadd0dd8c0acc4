"""Columns that a sound model must do without. Only training rows are looked at."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from treeport.table.columns.column import BOOLEAN, NUMBER, Column
from treeport.table.text.column_names import counts_rows, hints_at_id, named_as_id, names_a_period
from treeport.table.text.unspaced import is_unspaced
from treeport.trees.compiled import Array

_BY_CHANCE = 1e-6
_FLAG_ODDS = 50  # times the odds of the class among all rows
_NOTHING = {"0", "no", "none", "false", "absent"}
_MUCH_OF_A_CLASS = 1 / 3
_ENOUGH_ROWS = 8  # below this, any column may look like an identifier or a copy


class TrainingRows(NamedTuple):
    """The training rows."""

    places: Array  # in the file
    target: Array
    outcome: Column


class Finding(NamedTuple):
    reason: str
    is_id: bool = False
    # Judged by its values alone. A table with no other columns is learned from, whatever they are.
    circumstantial: bool = False
    is_leak: bool = False  # if it stays in, it is a suspect
    is_doubtful: bool = False  # it always stays in
    is_too_varied: bool = False  # its parts may still repeat


EMPTY, CONSTANT = Finding("empty"), Finding("constant")


def _identifier(
    column: Column, known: Array, n_distinct: int, seen: TrainingRows, is_unnamed: bool
) -> Finding | None:
    proportion, complete = n_distinct / len(known), len(known) == len(seen.target)
    is_whole = column.kind == NUMBER and column.whole and not (column.style or column.units)
    is_whole = is_whole and np.abs(known).max() < 1e300
    if (is_whole or column.has_levels) and named_as_id(column.name) and n_distinct > 10:
        if proportion < 1:
            return Finding("an identifier that repeats", is_too_varied=True)
        return Finding("an identifier", is_id=complete, is_too_varied=True)
    if len(known) < _ENOUGH_ROWS:
        return None
    if is_whole and complete and proportion >= 0.2 and not names_a_period(column.name):
        is_index = is_unnamed or column.name.casefold() == "index"
        in_sequence = proportion == 1 and (
            is_index or np.ptp(known) <= np.ptp(seen.places) * 1.02 + 2
        )
        if in_sequence or counts_rows(known, seen.places):
            return Finding("a row number", proportion == 1, not hints_at_id(column.name))
    if (
        is_whole
        and proportion == 1
        and len(known) >= 50
        and hints_at_id(column.name)
        and known.min() > 0
    ):
        return Finding("an identifier", is_id=complete) if known.max() < 20 * known.min() else None
    if (
        column.has_levels
        and proportion == 1
        and not any(" " in level for level in column.levels[:100])
        and not is_unspaced(column.levels[:100])
    ):
        return Finding("an identifier", is_id=complete, is_too_varied=True)
    return None


def _free_text(column: Column, known: Array, n_distinct: int) -> Finding | None:
    if not column.has_levels or len(known) < _ENOUGH_ROWS:
        return None
    if n_distinct > max(len(known) / 2, 20) or n_distinct == len(known):
        return Finding(
            f"free text or codes: {n_distinct:,} different values in {len(known):,} rows",
            is_too_varied=True,
        )
    sentences = [level.count(" ") >= 2 and level[-1] in ".!?" for level in column.levels]
    if np.mean(sentences) > 0.5 and np.any(np.bincount(known.astype(np.intp)) == 1):
        return Finding("free text: it holds sentences", is_too_varied=True)
    return None


def _copy(column: Column, values: Array, n_distinct: int, seen: TrainingRows) -> Finding | None:
    filled = ~np.isnan(values)
    values, target = values[filled], seen.target[filled]
    if (
        len(values) < max(2 * _ENOUGH_ROWS, len(filled) / 2 * seen.outcome.has_levels)
        or n_distinct < 2
    ):
        return None
    if seen.outcome.has_levels:
        n_classes = len(seen.outcome.levels)
        is_copy = n_distinct <= n_classes and n_distinct == len(np.unique(target))
        if is_copy:
            pairs = np.unique(values, return_inverse=True)[1] * n_classes + target
            is_copy = len(np.unique(pairs)) == n_distinct
    else:  # the target in another unit, or on another scale, keeps its order
        values, target = values[:5000], target[:5000]
        is_fine = min(len(np.unique(values)), len(np.unique(target))) >= 2 * _ENOUGH_ROWS
        orders = (own[np.lexsort((own, target))] for own in (values, -values))
        is_copy = is_fine and any(np.all(own[1:] >= own[:-1]) for own in orders)
    reason = f"a copy of {seen.outcome.name} under other labels"
    return Finding(reason, circumstantial=True, is_leak=True) if is_copy else None


class _Imbalance(NamedTuple):
    proportion: float  # of the marked rows that have the class
    base_rate: float
    recall: float  # the proportion of the class that is marked
    text: str


def _lopsided(marked: Array, seen: TrainingRows) -> _Imbalance | None:
    """The class that almost all the marked rows have, if there is one."""
    if marked.all() or not marked.any() or not seen.outcome.has_levels:
        return None
    counts = np.bincount(seen.target[marked].astype(np.intp))
    label, n_marked = counts.argmax(), counts.sum()
    proportion, base_rate = counts[label] / n_marked, float(np.mean(seen.target == label))
    almost_only = 1 - proportion <= min(0.05, (1 - base_rate) / 5)
    if not almost_only or stats.binom.sf(counts[label] - 1, n_marked, base_rate) >= _BY_CHANCE:
        return None
    text = (
        f"almost only where {seen.outcome.name} is {seen.outcome.levels[label]} "
        f"({counts[label]:,} of {n_marked:,} rows)"
    )
    return _Imbalance(proportion, base_rate, counts[label] / np.sum(seen.target == label), text)


def _as_suspect(state: str, found: _Imbalance) -> Finding:
    return Finding(f"it is {state} {found.text}", is_leak=True, is_doubtful=True)


def _filled_by_outcome(values: Array, seen: TrainingRows) -> Finding | None:
    found = _lopsided(~np.isnan(values), seen)
    if found is None:
        return None
    return Finding(f"filled {found.text}, so probably known only afterwards", is_leak=True)


def _lopsided_flag(column: Column, values: Array, seen: TrainingRows) -> _Imbalance | None:
    """Where 0 or "no" stands in place of a blank.

    Honest yes/no columns can be lopsided too, so this asks for more.
    """
    unset = [
        code for code, level in enumerate(column.levels[:100]) if column.key(level) in _NOTHING
    ]
    if column.kind not in (NUMBER, BOOLEAN) and not unset:
        return None
    found = _lopsided(~np.isnan(values) & ~np.isin(values, unset or [0]), seen)
    if found is None:
        return None
    proportion, base_rate = found.proportion, found.base_rate
    is_slight = proportion * (1 - base_rate) < _FLAG_ODDS * (1 - proportion) * base_rate
    return None if is_slight else found


def _set_by_outcome(column: Column, values: Array, seen: TrainingRows) -> Finding | None:
    """A flag that only rules out a rare class is as often a real protection as a leak."""
    found = _lopsided_flag(column, values, seen)
    if found is None:
        return None
    if found.base_rate > 2 / 3:
        return _as_suspect("set", found)
    reason = f"set {found.text}, so probably known only afterwards"
    return Finding(reason, circumstantial=True, is_leak=True)


def check_column(
    column: Column, values: Array, seen: TrainingRows, is_unnamed: bool
) -> Finding | None:
    """Why the column should be left out, if it should. pandas leaves its index unnamed."""
    known = values[~np.isnan(values)]
    if not len(known):
        return EMPTY
    n_distinct = len(np.unique(known))
    if n_distinct == 1 and len(known) == len(values):
        return CONSTANT
    identifier = _identifier(column, known, n_distinct, seen, is_unnamed)
    if identifier and (identifier.is_id or not identifier.is_too_varied):
        return identifier
    by_outcome = _filled_by_outcome(values, seen) or _set_by_outcome(column, values, seen)
    if identifier:  # its parts would carry a leak into the model
        is_leak = by_outcome and not by_outcome.is_doubtful
        return by_outcome if is_leak else identifier
    return (
        _copy(column, values, n_distinct, seen)
        or by_outcome
        or _free_text(column, known, n_distinct)
    )


def check_derived_column(column: Column, values: Array, seen: TrainingRows) -> Finding | None:
    """A part of a column that is no leak is at most a suspect.

    Many honest words go with one class, so it must also give much of that class away.
    """
    finding = check_column(column, values, seen, is_unnamed=False)
    if not (finding and finding.is_leak):
        return finding
    known = values[~np.isnan(values)]
    n_distinct = len(np.unique(known))
    if copy := _copy(column, values, n_distinct, seen):
        return Finding(f"it is {copy.reason}", is_leak=True, is_doubtful=True)
    lopsided = {
        "filled": _lopsided(~np.isnan(values), seen),
        "set": _lopsided_flag(column, values, seen),
    }
    for state, found in lopsided.items():
        if found and found.recall >= _MUCH_OF_A_CLASS:
            return _as_suspect(state, found)
    return None
