"""Columns that predict almost too well. They may be real, so they are named and stay in."""

from collections.abc import Callable

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.dataset.quick_model import tree_outputs
from treeport.dataset.splitter import FoldRows, Splitter
from treeport.errors import TooFewRows
from treeport.progress import counted
from treeport.scores.metrics import score_once
from treeport.trees.compiled import Array
from treeport.trees.encode import encode
from treeport.wording import metric_title, percent

_MOST_ROWS, _FEWEST_ROWS = 5000, 30
_NEARLY_PERFECT = 0.97  # the balanced accuracy or R2 of one column, on held-out rows
_ERRORS_LEFT = 0.25  # of those that always predicting the commonest class makes
_FEW_CODES = 20  # a column with no more whole numbers is judged as categories are
_FEW_COLUMNS = 10  # the most whose weighted sum or product gives the target away
_EXACT = 0.005  # of the target's spread, which allows for rounding
_SLIPS = 0.05  # the proportion of rows that may break a formula


def _predicts_alone(
    dataset: Dataset, rows: Array, index: int, halves: list[FoldRows]
) -> str | None:
    """Why the column is a suspect, if a tree on it alone does too well on rows it has not seen."""
    column, outcome = dataset.cleaning.columns[index], dataset.outcome.name
    X, target = dataset.values[rows, index, None], dataset.target[rows]
    data = encode(X, np.array([len(column.levels)]), target, dataset.n_classes)
    held = np.concatenate([held for _, held in halves])
    target, outputs = target[held], tree_outputs(data, halves)[held]
    metric = "balanced_accuracy" if dataset.n_classes else "r2"
    if (score := score_once(metric, target, outputs)) >= _NEARLY_PERFECT:
        return f"alone it predicts {outcome} almost perfectly ({metric_title(metric)} {score:.3f})"
    is_codes = column.has_levels or (column.whole and len(np.unique(X)) <= _FEW_CODES)
    if not (dataset.n_classes and is_codes):
        return None
    accuracy = score_once("accuracy", target, outputs)
    by_guessing = np.bincount(target.astype(np.intp)).max() / len(target)
    if 1 - accuracy > _ERRORS_LEFT * (1 - by_guessing):
        return None
    return f"its values each go with one class of {outcome}, in {percent(accuracy)} of the rows"


def _exact_terms(X: Array, target: Array) -> Array:
    """The columns of which the target is a weighted sum in nearly all rows, if it is one."""
    X, target = X[np.isfinite(target)], target[np.isfinite(target)]
    usable = np.flatnonzero(np.isfinite(X).sum(axis=0) >= (1 - _SLIPS) * len(X))
    both = np.column_stack([X[:, usable], target])
    both = both[np.isfinite(both).all(axis=1)]
    if len(both) < _FEWEST_ROWS or not len(usable):
        return usable[:0]
    both = both / np.abs(both).max(axis=0)
    both = np.nan_to_num((both - both.mean(axis=0)) / both.std(axis=0))
    X, target = both[:, :-1], both[:, -1]
    # With as many columns as rows, any target would fit.
    closest = np.sort(np.argsort(-np.abs(target @ X), kind="stable")[: min(len(X) // 3, 500)])
    X, rows = np.column_stack([X[:, closest], np.ones(len(X))]), np.arange(len(X))
    for _ in range(3):
        weights = np.linalg.lstsq(X[rows], target[rows], rcond=1e-9)[0]
        misses = np.abs(target - X @ weights)
        rows = np.argsort(misses, kind="stable")[: round(len(X) * (1 - _SLIPS))]
    miss = np.sqrt(np.mean(misses[rows] ** 2))
    terms = usable[closest[np.abs(weights[:-1]) > max(2 * miss, 1e-6)]]
    is_exact = miss < _EXACT * target[rows].std() and len(terms) <= _FEW_COLUMNS
    return terms if is_exact else usable[:0]


def _terms_of_the_target(dataset: Dataset, rows: Array, indices: list[int]) -> dict[str, str]:
    columns, reasons = dataset.cleaning.columns, dict[str, str]()
    numbers = np.array([index for index in indices if not columns[index].has_levels], np.intp)
    X = np.nan_to_num(dataset.values[rows][:, numbers])  # a blank part usually stands for nothing
    forms: dict[str, Callable[[Array], Array]] = {"sum": np.positive, "product": np.log}
    for word, form in forms.items():
        with np.errstate(all="ignore"):
            terms = _exact_terms(form(X), form(dataset.target[rows]))
        names = [columns[index].name for index in numbers[terms]]
        reason = f"{dataset.outcome.name} is exactly a weighted {word} of {', '.join(names)}"
        reasons |= dict.fromkeys(names, reason)
    return reasons


def _by_measurement(dataset: Dataset, seed: int) -> dict[str, str]:
    indices = dataset.cleaning.used
    if len(indices) < 2 or dataset.n_train < _FEWEST_ROWS:
        return {}
    rows = np.random.default_rng(seed).permutation(dataset.n_train)[:_MOST_ROWS]
    splitter = dataset.splitter.take(rows)
    classes = splitter.classes
    if classes is not None and np.sort(np.bincount(classes, minlength=2))[-2] < 2:
        return {}
    reasons = {}
    try:
        halves = splitter.folds(2)
    except TooFewRows:
        halves = Splitter(len(rows), classes).folds(2)
    for index in counted(indices, len(indices)):
        name = dataset.cleaning.columns[index].name
        if name in dataset.profile.split.subject_columns:  # whom a row is about is known before
            continue
        if reason := _predicts_alone(dataset, rows, index, halves):
            reasons[name] = reason
    return reasons if dataset.n_classes else reasons | _terms_of_the_target(dataset, rows, indices)


def find_suspects(dataset: Dataset, seed: int) -> dict[str, str]:
    """A leak that stays in, as one under `clean.keep` does, is a suspect too."""
    return _by_measurement(dataset, seed) | dataset.profile.suspects
