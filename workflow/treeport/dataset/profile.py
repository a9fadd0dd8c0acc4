"""What the report, the terminal and later steps need to know about a table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from msgspec import Struct

from treeport.dataset.features.features import Features
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.dataset.splitting.given_test import GivenTest
from treeport.dataset.splitting.relation import Relation
from treeport.dataset.splitting.split import TrainTestSplit
from treeport.errors import InputError, listed
from treeport.limits import FEWEST_ROWS
from treeport.table.columns.column import BOOLEAN, Column
from treeport.table.text.names import find_label
from treeport.table.values.numbers import decimal_mark
from treeport.table.values.units import without_units
from treeport.trees.compiled import Array
from treeport.wording import joined, percent

_MOST_CLASSES_SHOWN = 9
_MANY_UNLABELLED = 0.1  # of the rows


class RowCounts(Struct):
    train: int
    test: int
    without_target: int
    duplicates: int


class ColumnProfile(Struct):
    """A row of profile.csv."""

    column: str
    type: str
    missing: int
    distinct: int
    taken_as_missing: str
    use: str
    note: str  # what was merged or converted, or what it is made from


class Profile(Struct):
    outcome: Column
    task_reason: str
    shown_classes: list[int]  # the positive class of two, or the largest of more
    rows: RowCounts
    columns: list[ColumnProfile]
    n_file_columns: int
    id: str | None
    weight: str | None
    split: Relation
    time: TimeColumns | None
    is_grouped: bool  # by a column, or by copies of rows
    decimal: str | None
    as_written: dict[str, str]  # the names that the header spells otherwise
    left_out: dict[str, str]  # each column with the reason
    automatic: dict[str, str]  # those of them that the config does not name
    used_through: dict[str, list[str]]  # for each of them, the columns that are made from it
    suspects: dict[str, str]
    reading: list[str]  # what was chosen, filled or skipped in the file
    doubts: list[str]  # the warnings that could change a decision, in words that need no manual
    remarks: list[str]  # the other warnings

    @property
    def warnings(self) -> list[str]:
        return self.doubts + self.remarks

    @property
    def left_out_sentences(self) -> list[str]:
        return [
            f"{name} is used only through {joined(parts, most=4)}; as a whole it is {reason}."
            if (parts := self.used_through[name])
            else f"Left out {name}: {reason}."
            for name, reason in self.automatic.items()
        ]

    @property
    def task(self) -> str:
        return "classification" if self.outcome.levels else "regression"

    @property
    def positive(self) -> int | None:
        return self.shown_classes[0] if len(self.outcome.levels) == 2 else None

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.outcome.levels[self.positive]


def _shown_classes(table: DataTable, counts: Array) -> list[int]:
    outcome = table.target.column
    if table.config.positive is not None:
        if len(counts) != 2:
            has = f"has {len(counts)}" if len(counts) else "is taken as numbers; see `task`"
            raise InputError(f"`positive` is for two classes, and {outcome.name!r} {has}.")
        return [find_label(table.config.positive, outcome.levels, "positive")]
    if len(counts) == 2 and outcome.kind == BOOLEAN:
        return [list(map(outcome.key, outcome.levels)).index("true")]
    if len(counts) == 2:
        return [int(counts[1] <= counts[0])]
    return sorted(np.argsort(-counts, kind="stable")[:_MOST_CLASSES_SHOWN].tolist())


def _class_warnings(labels: tuple[str, ...], trained: Array, tested: Array) -> Iterator[str]:
    """Each class is named once, for the worst of its faults."""
    is_rare, few = trained < FEWEST_ROWS, f"fewer than {FEWEST_ROWS}"
    faults = {
        f"Classes with {few} training rows can hardly be learned: {{}}.": is_rare,
        "No test row is of class {}, so no test score covers it.": ~is_rare & (tested == 0),
        f"Classes with {few} test rows are too few to judge the model on: {{}}.": (
            ~is_rare & (tested > 0) & (tested < FEWEST_ROWS)
        ),
    }
    for sentence, has_it in faults.items():
        if has_it.any():
            yield sentence.format(listed([labels[label] for label in np.flatnonzero(has_it)]))


def _unlabelled_warnings(table: DataTable) -> Iterator[str]:
    part = table.n_without_target / (table.n_without_target + len(table.target.values))
    if part > _MANY_UNLABELLED:
        yield (
            f"{percent(part)} of the rows have no {table.roles.target}. The scores say nothing of "
            "them, and they may differ from the others."
        )


def _test_period(
    table: DataTable, split: TrainTestSplit, given: GivenTest | None
) -> tuple[str, str] | None:
    if table.timeline is None or table.times is None:
        return None
    times, text = given.times if given else table.times[split.test], table.timeline.format.text
    return None if np.isnan(times).all() else (text(np.nanmin(times)), text(np.nanmax(times)))


def _column_profiles(table: DataTable, features: Features) -> Iterator[ColumnProfile]:
    """One for each column of the file and each derived one, over all the usable rows."""
    for name in (*table.cells.columns, *features.derived):
        is_target, left_out = name == table.roles.target, features.left_out.get(name)
        typed = table.target if is_target else features.typed[name]
        column, values, notes = typed.column, typed.values, [typed.note]
        if name in features.derived:
            notes.insert(0, features.derived[name].origin)
        missing, words = np.isnan(values), sorted(table.cells.missing_as.get(name, {}).items())
        strays = typed.strays.to_pylist() if typed.strays else []  # not missing from the file
        use = "target" if is_target else f"left out: {left_out}" if left_out else "feature"
        if left_out and (parts := features.used_through(name)):
            use += f"; used through {joined(parts, most=4)}"
        yield ColumnProfile(
            column=name,
            type="identifier" if name in (table.roles.id, *features.identifiers) else column.kind,
            missing=int(missing.sum()) - len(strays),
            distinct=len(np.unique(values[~missing])) + len(set(strays)),
            taken_as_missing=", ".join(f"{word} ({count})" for word, count in words),
            use=use,
            note="; ".join(filter(None, notes)),
        )


def _decimal_mark(features: Features, names: Iterable[str], rows: Array) -> str | None:
    cells, typed = features.source.cells, features.typed
    samples = (without_units(cells[name].take(rows), typed[name].column.units) for name in names)
    return decimal_mark(samples)


def make_profile(
    table: DataTable, split: TrainTestSplit, features: Features, given: GivenTest | None
) -> Profile:
    labels, target = table.target.column.levels, table.target.values
    test_target = given.target if given else target[split.test]
    trained, tested = (
        np.bincount(side.astype(np.intp), minlength=len(labels)) if labels else np.zeros(0)
        for side in (target[split.train], test_target)
    )
    n_without_target = table.n_without_target + (given.n_without_target if given else 0)
    n_test = len(test_target) + (given.counts.of_new_classes if given else 0)
    cleaning = features.cleaning
    names = [column.name for column in cleaning.columns]
    read = dict.fromkeys([*cleaning.inputs, *names, *(part.name for part in cleaning.derived)])
    inputs = [column.name for derived in cleaning.derived for column in derived.typed_inputs]
    warnings = (features.typed[name].warning for name in dict.fromkeys([*names, *inputs]))
    return Profile(
        outcome=table.target.column,
        task_reason=table.task_reason,
        shown_classes=_shown_classes(table, trained),
        rows=RowCounts(len(split.train), n_test, n_without_target, split.duplicates.n_rows),
        columns=list(_column_profiles(table, features)),
        n_file_columns=len(table.cells.columns),
        id=table.roles.id,
        weight=table.roles.weight,
        split=replace(
            split.relation,
            test=given.counts if given else None,
            test_period=_test_period(table, split, given),
        ),
        time=table.roles.time,
        is_grouped=split.splitter.groups is not None,
        decimal=table.config.read.decimal or _decimal_mark(features, read, split.train[:1000]),
        as_written={name: text for name, text in table.as_written.items() if text and text != name},
        left_out=features.left_out,
        automatic={name: finding.reason for name, finding in features.automatic.items()},
        used_through={name: features.used_through(name) for name in features.automatic},
        suspects=features.leaks,
        reading=table.notes + (given.notes if given else []),
        doubts=[
            *(given.doubts if given else []),
            *_unlabelled_warnings(table),
            *_class_warnings(labels, trained, tested),
        ],
        remarks=[
            *table.warnings,
            *(given.warnings if given else []),
            *split.warnings(table.config.split.test_size),
            *filter(None, warnings),
        ],
    )
