"""A model's whole cleaning: the derivations and transforms that turn columns into features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from treeport.cleaning.code_parts import CodePart, Unit
from treeport.cleaning.date_parts import DatePart
from treeport.cleaning.derivation import SourceTable
from treeport.cleaning.dummies import Dummies
from treeport.cleaning.fill import Fill
from treeport.cleaning.formulas.formula import Formula, check_formulas
from treeport.cleaning.transform import Index, Transform
from treeport.cleaning.words import Word
from treeport.errors import InputError
from treeport.table.columns.column import NUMBER, Column, Values, extremes_of

Edit = Fill  # the transforms that change a column's values in place; a union, once there are more
Derived = DatePart | CodePart | Unit | Word | Formula
Step = TypeVar("Step", bound=Transform)


class Feature(NamedTuple):
    """A column that the trees see: one of the user's, or the dummy for one of its categories."""

    column: int
    level: int | None = None


def needed_for(derived: Sequence[Derived], names: Iterable[str]) -> list[Derived]:
    """The derivations behind these columns, in their order."""
    needed = set(names)
    for derivation in reversed(derived):
        needed.update(derivation.reads if derivation.name in needed else ())
    return [derivation for derivation in derived if derivation.name in needed]


@dataclass(frozen=True)
class Cleaning:
    columns: tuple[Column, ...]
    plain: tuple[Index, ...]  # the columns that the trees see as one feature each
    edits: tuple[Edit, ...] = ()  # each reads the columns as they were before any edit
    dummies: tuple[Dummies, ...] = ()
    derived: tuple[Derived, ...] = ()  # how the derived columns are made, in order

    @property
    def transforms(self) -> tuple[Transform, ...]:
        return (*self.edits, *self.dummies)

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        one_hot = (Feature(step.column, level) for step in self.dummies for level in step.levels)
        return (*map(Feature, self.plain), *one_hot)

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """The user's column behind each feature."""
        return np.array([feature.column for feature in self.features], np.intp)

    @property
    def used(self) -> list[int]:
        """The columns that have a feature. Another may be there only to group a fill."""
        return sorted([*self.plain, *(dummies.column for dummies in self.dummies)])

    @property
    def n_levels(self) -> NDArray[np.int64]:
        counts = np.zeros(len(self.features), np.int64)
        counts[: len(self.plain)] = [len(self.columns[index].levels) for index in self.plain]
        return counts

    @property
    def names(self) -> list[str]:
        pairs = ((self.columns[feature.column], feature.level) for feature in self.features)
        return [
            column.name if level is None else f"{column.name}_{column.levels[level]}"
            for column, level in pairs
        ]

    def inputs_of(self, names: Iterable[str]) -> list[str]:
        """The file's columns that these are, or are made from."""
        reads: dict[str, list[str]] = {}

        def inputs(names: Iterable[str]) -> list[str]:
            return list(dict.fromkeys(chain(*(reads.get(name, [name]) for name in names))))

        for derivation in self.derived:
            reads[derivation.name] = inputs(derivation.reads)
        return inputs(names)

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that a file must have."""
        return self.inputs_of(column.name for column in self.columns)

    @property
    def typed_columns(self) -> list[Column]:
        """Its columns, and those that its derivations read as numbers, dates or categories."""
        return [*self.columns, *chain(*(derivation.typed_inputs for derivation in self.derived))]

    def parse(self, source: SourceTable) -> Values:
        """The columns of raw rows as numbers, not yet edited. `source` has the `inputs`."""
        for derivation in self.derived:
            source.cells[derivation.name] = derivation.apply(source)
        return np.column_stack(list(map(source.values, self.columns)))

    def learn(self, values: Values) -> "Cleaning":
        def learned(steps: Sequence[Step]) -> tuple[Step, ...]:
            return tuple(filter(None, (step.learn(values, self.columns) for step in steps)))

        columns, edits = list(self.columns), learned(self.edits)
        for edit in edits:
            columns[edit.column] = edit.changed(columns[edit.column])
        return replace(self, columns=tuple(columns), edits=edits, dummies=learned(self.dummies))

    def with_extremes(self, X: Values) -> "Cleaning":
        """`X` holds the features of the rows that a model is fitted on."""
        columns = list(self.columns)
        for feature, index in enumerate(self.plain):
            if columns[index].kind == NUMBER and columns[index].whole:
                columns[index] = replace(columns[index], extremes=extremes_of(X[:, feature]))
        return replace(self, columns=tuple(columns))

    def edited(self, values: Values) -> Values:
        edited = values.copy() if self.edits else values
        for edit in self.edits:
            edited[:, edit.column] = edit.apply(values)
        return edited

    def to_features(self, edited: Values) -> Values:
        """The features of rows that are edited already."""
        if not self.dummies and self.plain == tuple(range(len(self.columns))):
            return edited
        plain = edited.take(np.array(self.plain, np.intp), axis=1)
        return np.hstack([plain, *(dummies.apply(edited) for dummies in self.dummies)])

    def apply(self, values: Values) -> Values:
        return self.to_features(self.edited(values))

    def without(self, names: Sequence[str]) -> "Cleaning":
        """This cleaning, not yet learned, with no use of the named columns."""
        gone = {index for index, column in enumerate(self.columns) if column.name in names}
        return replace(
            self,
            plain=tuple(index for index in self.plain if index not in gone),
            edits=tuple(edit.without(gone) for edit in self.edits),
            dummies=tuple(dummies for dummies in self.dummies if dummies.column not in gone),
        )

    def find_fault(self) -> str | None:
        """What is wrong with a cleaning that came from a file, if anything."""
        if not self.used or self.used[-1] >= len(self.columns):
            return "its cleaning does not match its columns"
        try:
            check_formulas(self.derived)
        except InputError as error:
            return f"a formula cannot be used ({error})"
        if not all(column.is_sound for column in self.typed_columns):
            return "a column's description does not match its kind"
        made = [derivation.name for derivation in self.derived]
        for index, derivation in enumerate(self.derived):
            reads_later = not set(derivation.reads).isdisjoint(made[index:])
            if derivation.name in made[:index] or reads_later:
                return "a derived column is made twice, or from a later one"
        if not all(transform.is_valid(self.columns) for transform in self.transforms):
            return "a step of its cleaning does not match its column"
        return None
