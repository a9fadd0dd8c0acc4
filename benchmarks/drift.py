"""Simulations of the drift check: how often is it wrong, and what does it find?"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import signal, special

from benchmarks.timing import heading, row
from treeport.cleaning.cleaning import Cleaning
from treeport.evaluate.monitoring.drift import find_shifts
from treeport.evaluate.monitoring.row_sample import RowSample
from treeport.models.fitted.training_summary import summarise
from treeport.table.columns.column import CATEGORY, NUMBER, Column
from treeport.trees.nodes import UNSEEN

_RUNS = 200
_GROUP_SIZE = 20
NORMAL, SKEWED, FOUR_CATEGORIES = 0, 1, 4  # places among the columns


class Case(NamedTuple):
    n_train: int
    n_new: int
    n_columns: int = 12
    design: str = "rows"  # or "groups", "unnamed groups" or "time"


def _noise(rng: np.random.Generator, shape: tuple[int, int], design: str) -> tuple[Any, Any]:
    """Standard normal columns, and each row's group. Nine tenths of the variance is shared."""
    own, groups = rng.normal(size=shape), None
    if design == "rows":
        return own, groups
    if design == "time":
        steps = rng.normal(size=(shape[0] + 300, shape[1])) * np.sqrt(1 - 0.98**2)
        shared = signal.lfilter([1], [1, -0.98], steps, axis=0)[300:]
    else:
        sizes = rng.geometric(1 / _GROUP_SIZE, shape[0])
        sizes = sizes[: np.searchsorted(sizes.cumsum(), shape[0]) + 1]
        groups = np.repeat(np.arange(len(sizes)), sizes)[: shape[0]]
        shared = rng.normal(size=(len(sizes), shape[1]))[groups]
    return np.sqrt(0.1) * own + np.sqrt(0.9) * shared, groups


# Each makes a column from normal noise. The last two make categories.
_SHAPES: list[Callable[[Any], Any]] = [
    lambda z: 50 + 10 * z,
    lambda z: np.exp(3 + z),
    lambda z: np.where(z < 0.5, 0, np.ceil(3 * z)),
    lambda z: np.where(z > 1, np.nan, z),
    lambda z: np.digitize(z, [-1, 0, 1.5]),
    lambda z: np.floor(1000 ** special.ndtr(z)),
]


def _table(rng: np.random.Generator, n_rows: int, case: Case) -> tuple[Any, Any]:
    values, groups = _noise(rng, (n_rows, case.n_columns), case.design)
    for place in range(case.n_columns):
        values[:, place] = _SHAPES[place % len(_SHAPES)](values[:, place])
    return values, groups


def shifted_columns(
    rng: np.random.Generator, case: Case, change: Callable[[Any], None] | None = None
) -> set[int]:
    """The columns that are reported in one fresh pair of tables, once `change` has edited one."""
    (train, groups), (new, new_groups) = (_table(rng, n_rows, case) for n_rows in case[:2])
    if change:
        change(new)
    columns = []
    for place in range(case.n_columns):
        if place % len(_SHAPES) < FOUR_CATEGORIES:
            columns.append(Column(str(place), NUMBER))
            continue
        levels, train[:, place] = np.unique(train[:, place], return_inverse=True)
        is_known = np.isin(new[:, place], levels)
        new[:, place] = np.where(is_known, np.searchsorted(levels, new[:, place]), UNSEEN)
        columns.append(Column(str(place), CATEGORY, tuple(map(str, levels))))
    cleaning = Cleaning(tuple(columns), tuple(range(case.n_columns)))
    times = np.arange(case.n_train) if case.design == "time" else None
    sample = RowSample(case.n_columns)
    sample.add(new, {}, pa.array(new_groups) if case.design == "groups" else None)
    summary = summarise(cleaning, train, groups, times, None)
    return {int(name) for name, _ in find_shifts(cleaning, summary, sample)}


def _change(place: int, edit: Callable[[Any], Any], every: int = 1) -> tuple[int, Callable]:
    def change(values: Any) -> None:
        values[::every, place] = edit(values[::every, place])

    return place, change


CHANGES = {
    "Cents for dollars": _change(SKEWED, lambda values: values * 100),
    "Pounds for kilograms": _change(NORMAL, lambda values: values * 2.2),
    "Up by a standard deviation": _change(NORMAL, lambda values: values + 10),
    "A new category in a fifth": _change(FOUR_CATEGORIES, lambda values: 99, every=5),
    "A quarter missing": _change(NORMAL, lambda values: np.nan, every=4),
    "Up by a tenth of a standard deviation": _change(NORMAL, lambda values: values + 1),
}


def false_alarms(rng: np.random.Generator, case: Case, n_runs: int) -> float:
    return float(np.mean([bool(shifted_columns(rng, case)) for _ in range(n_runs)]))


def power(rng: np.random.Generator, case: Case, name: str, n_runs: int) -> float:
    place, change = CHANGES[name]
    return float(np.mean([place in shifted_columns(rng, case, change) for _ in range(n_runs)]))


def drift(options: Any) -> None:
    rng, sizes = np.random.default_rng(options.seed), (1, 10, 100, 1000, 12_000)
    titles = (f"{size:,} new rows" for size in sizes)
    heading(f"False alarms, in {_RUNS} runs each", "Design", "Training rows", "Columns", *titles)
    designs = [("rows", 30, 12), ("rows", 300, 1), ("rows", 300, 60), ("rows", 10_000, 12)]
    for design in ("groups", "unnamed groups"):
        designs += [(design, 300, 12), (design, 5000, 12)]
    designs += [("time", n_train, 12) for n_train in (60, 300, 1000, 5000)]
    for design, n_train, n_columns in designs:
        cases = (Case(n_train, size, n_columns, design) for size in sizes)
        rates = (f"{false_alarms(rng, case, _RUNS):.1%}" for case in cases)
        row(design, f"{n_train:,}", n_columns, *rates)
    cases = [Case(1000, size) for size in (10, 30, 100, 1000)]
    cases += [Case(5000, 1000, design=design) for design in ("groups", "time")]
    titles = (f"{case.n_new:,} new rows ({case.design})" for case in cases)
    heading(f"Changes that are found, in {_RUNS // 2} runs each", "Change", *titles)
    for name in CHANGES:
        row(name, *(f"{power(rng, case, name, _RUNS // 2):.0%}" for case in cases))
