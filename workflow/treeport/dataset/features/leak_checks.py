"""Finds leaks, identifiers, free text and constant columns, from the training rows alone."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from treeport.table.columns.column import BOOLEAN, NUMBER, Column
from treeport.table.text.column_names import counts_rows, hints_at_id, named_as_id, names_a_period
from treeport.table.text.unspaced import is_unspaced
from treeport.trees.compiled import Array

_BY_CHANCE = 1e-6  # that an honest column is filled or set for one class so nearly
_FLAG_ODDS = 50  # times the odds of the class among all rows
_NOTHING = {"0", "no", "none", "false", "absent"}
_MUCH_OF_A_CLASS = 1 / 3  # a derived column that marks this much of a class is a suspect
_ENOUGH_ROWS = 8  # below this, any column may look like an identifier or a copy


class TrainingRows(NamedTuple):
    """What each column is checked against."""

    row_numbers: Array  # in the file
    target: Array
    outcome: Column


class Finding(NamedTuple):
    """Why a column is left out of the models, or is a suspect."""

    reason: str
    is_id: bool = False
    # Judged by its values alone. A table with no other columns is learned from, whatever they are.
    circumstantial: bool = False
    is_leak: bool = False  # if it stays in, it is a suspect
    is_only_suspect: bool = False  # it stays in whatever the config says
    is_too_varied: bool = False  # its parts may still repeat


EMPTY, CONSTANT = Finding("empty"), Finding("constant")


def _identifier(
    column: Column, known: Array, n_distinct: int, train: TrainingRows, is_unnamed: bool
) -> Finding | None:
    proportion, complete = n_distinct / len(known), len(known) == len(train.target)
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
        in_sequence = is_index or np.ptp(known) <= np.ptp(train.row_numbers) * 1.02 + 2
        if (in_sequence and proportion == 1) or counts_rows(known, train.row_numbers):
            return Finding("a row number", proportion == 1, not hints_at_id(column.name))
    if proportion < 1:
        return None
    if is_whole and len(known) >= 50 and hints_at_id(column.name) and known.min() > 0:
        return Finding("an identifier", is_id=complete) if known.max() < 20 * known.min() else None
    levels = column.levels[:100]
    if column.has_levels and not any(" " in level for level in levels) and not is_unspaced(levels):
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


def _copy(column: Column, values: Array, n_distinct: int, train: TrainingRows) -> Finding | None:
    filled = ~np.isnan(values)
    values, target = values[filled], train.target[filled]
    fewest_rows = max(2 * _ENOUGH_ROWS, len(filled) / 2 * train.outcome.has_levels)
    if len(values) < fewest_rows or n_distinct < 2:
        return None
    if train.outcome.has_levels:
        n_classes = len(train.outcome.levels)
        is_copy = n_distinct <= n_classes and n_distinct == len(np.unique(target))
        if is_copy:
            pairs = np.unique(values, return_inverse=True)[1] * n_classes + target
            is_copy = len(np.unique(pairs)) == n_distinct
    else:  # the target in another unit, or on another scale, keeps its order
        values, target = values[:5000], target[:5000]
        is_fine = min(len(np.unique(values)), len(np.unique(target))) >= 2 * _ENOUGH_ROWS
        orders = (signed[np.lexsort((signed, target))] for signed in (values, -values))
        is_copy = is_fine and any(np.all(signed[1:] >= signed[:-1]) for signed in orders)
    reason = f"a copy of {train.outcome.name} under other labels"
    return Finding(reason, circumstantial=True, is_leak=True) if is_copy else None


class _Imbalance(NamedTuple):
    """Marked rows, such as those where a column is filled, that nearly all have one class."""

    proportion: float  # of the marked rows that have the class
    base_rate: float
    recall: float  # the proportion of the class that is marked
    text: str


def _imbalance(state: str, marked: Array, train: TrainingRows) -> _Imbalance | None:
    if marked.all() or not marked.any() or not train.outcome.has_levels:
        return None
    counts = np.bincount(train.target[marked].astype(np.intp))
    label, n_marked = counts.argmax(), counts.sum()
    proportion, base_rate = counts[label] / n_marked, float(np.mean(train.target == label))
    almost_only = 1 - proportion <= min(0.05, (1 - base_rate) / 5)
    if not almost_only or stats.binom.sf(counts[label] - 1, n_marked, base_rate) >= _BY_CHANCE:
        return None
    text = (
        f"{state} almost only where {train.outcome.name} is {train.outcome.levels[label]} "
        f"({counts[label]:,} of {n_marked:,} rows)"
    )
    return _Imbalance(proportion, base_rate, counts[label] / np.sum(train.target == label), text)


def _flag_imbalance(column: Column, values: Array, train: TrainingRows) -> _Imbalance | None:
    """Where 0 or "no" stands for a blank. Honest flags are often imbalanced, so this asks more."""
    keys = map(column.key, column.levels[:100])
    unset = [code for code, key in enumerate(keys) if key in _NOTHING]
    if column.kind not in (NUMBER, BOOLEAN) and not unset:
        return None
    imbalance = _imbalance("set", ~np.isnan(values) & ~np.isin(values, unset or [0]), train)
    if imbalance is None:
        return None
    proportion, base_rate = imbalance.proportion, imbalance.base_rate
    is_slight = proportion * (1 - base_rate) < _FLAG_ODDS * (1 - proportion) * base_rate
    return None if is_slight else imbalance


def _suspect(reason: str) -> Finding:
    return Finding(f"it is {reason}", is_leak=True, is_only_suspect=True)


def _known_afterwards(column: Column, values: Array, train: TrainingRows) -> Finding | None:
    """Whether the column is filled or set for one class only."""
    filled = _imbalance("filled", ~np.isnan(values), train)
    if not (imbalance := filled or _flag_imbalance(column, values, train)):
        return None
    # A flag that only rules out a rare class is as often a real protection as a leak.
    if not filled and imbalance.base_rate > 2 / 3:
        return _suspect(imbalance.text)
    reason = f"{imbalance.text}, so probably known only afterwards"
    return Finding(reason, circumstantial=not filled, is_leak=True)


def check_column(
    column: Column, values: Array, train: TrainingRows, is_unnamed: bool
) -> Finding | None:
    """Why the column should be left out, if it should. pandas leaves its index unnamed."""
    known = values[~np.isnan(values)]
    if not len(known):
        return EMPTY
    n_distinct = len(np.unique(known))
    if n_distinct == 1 and len(known) == len(values):
        return CONSTANT
    identifier = _identifier(column, known, n_distinct, train, is_unnamed)
    if identifier and (identifier.is_id or not identifier.is_too_varied):
        return identifier
    by_outcome = _known_afterwards(column, values, train)
    if identifier:  # its parts would carry a leak into the model
        is_leak = by_outcome and not by_outcome.is_only_suspect
        return by_outcome if is_leak else identifier
    copy = _copy(column, values, n_distinct, train)
    return copy or by_outcome or _free_text(column, known, n_distinct)


def check_derived_column(column: Column, values: Array, train: TrainingRows) -> Finding | None:
    """A column that is derived from one that is no leak can at most be a suspect.

    Many honest words go with one class, so it must also give much of that class away.
    """
    finding = check_column(column, values, train, is_unnamed=False)
    if not (finding and finding.is_leak):
        return finding
    is_filled = ~np.isnan(values)
    if copy := _copy(column, values, len(np.unique(values[is_filled])), train):
        return _suspect(copy.reason)
    filled, flagged = _imbalance("filled", is_filled, train), _flag_imbalance(column, values, train)
    for imbalance in (filled, flagged):
        if imbalance and imbalance.recall >= _MUCH_OF_A_CLASS:
            return _suspect(imbalance.text)
    return None
