"""model.sql: a tree, with its cleaning, as one standard SELECT over the raw columns."""

import math
from collections.abc import Mapping

from treeport.cleaning.cleaning import needed_for
from treeport.cleaning.formulas.formula import Formula
from treeport.cleaning.formulas.sqlite import Query
from treeport.cleaning.sql_text import sql_list, sql_name, sql_text, sql_value
from treeport.dataset.profile import Spelling
from treeport.explain.conditions import Condition, Members, Paths, Range
from treeport.export.sql_cells import bare_text, typed_value
from treeport.models.model import Model
from treeport.table.cells import missing_words
from treeport.table.columns import Column

_PREFACE = """\
-- Predicts from a table named data that has the original columns, typed or as text.
-- Dates must be of a date type or written as 2024-01-31, and times must be in UTC.
"""
_NEEDS = "-- SQLite lacks these functions. Define them first, with DuckDB's meanings:\n"


def _values_test(condition: Condition) -> str | None:
    name, column = sql_name(condition.column.name), condition.column
    if isinstance(condition, Members):
        named = condition.names(inside=not condition.new)
        if named:
            return f"{name} {'NOT IN' if condition.new else 'IN'} {sql_list(named)}"
        return f"{name} IS NOT NULL" if condition.new else None
    assert isinstance(condition, Range)
    if not condition.has_values:
        return None
    bounds = ((">", condition.low), ("<=", condition.high))
    tests = [
        f"{name} {sign} {sql_value(column, bound)}"
        for sign, bound in bounds
        if math.isfinite(bound)
    ]
    return " AND ".join(tests) or f"{name} IS NOT NULL"


def _test(condition: Condition, is_filled: bool) -> str:
    if_missing = (
        f"{sql_name(condition.column.name)} IS NULL"
        if condition.missing and not is_filled
        else None
    )
    tests = [test for test in (_values_test(condition), if_missing) if test]
    return f"({' OR '.join(tests)})" if len(tests) > 1 else (tests or ["1 = 0"])[0]


class _Steps:
    """The query's steps from raw cells to the columns that the tree tests."""

    def __init__(self, model: Model, spellings: Mapping[str, Spelling]) -> None:
        self._model, self._spellings = model, spellings
        self._missing = missing_words(model.reading.options)
        self._steps: list[str] = []
        self.needs: list[str] = []  # functions that SQLite lacks

    def _add(self, title: str, expressions: Mapping[str, str], source: str, how: str = "") -> None:
        lines = ",\n".join(
            f"    {value} AS {sql_name(name)}" for name, value in expressions.items()
        )
        self._steps.append(f"{title} AS {how}(\n  SELECT\n{lines}\n  FROM {source}\n)")

    def _add_formula(self, title: str, query: Query, cells: Mapping[str, str], source: str) -> None:
        """Unless its steps are materialized, SQLite copies each into every place that uses it."""
        self._steps += [table for table in dict.fromkeys(query.tables) if table not in self._steps]
        self.needs += query.needs
        for number, added in enumerate(query.steps, 1):
            own = title if number == len(query.steps) else f"{title}_{number}"
            self._add(own, {**cells, **added}, source, "MATERIALIZED ")
            source, cells = own, {name: sql_name(name) for name in (*cells, *added)}

    def _missing_in(self, name: str) -> list[str]:
        """Only a file's own cells have words that stand for a missing value."""
        return self._missing if name in self._model.cleaning.inputs else []

    def _typed(self, column: Column, cell: str) -> str:
        signs, mark = self._spellings[column.name].signs, self._model.reading.decimal
        return typed_value(column, cell, self._missing_in(column.name), signs, mark)

    def up_to(self, tested: set[int]) -> str:
        """The last step is `cleaned`."""
        cleaning, columns, source = self._model.cleaning, self._model.cleaning.columns, "data"
        edits = [edit for edit in cleaning.edits if edit.column in tested]
        needed = [columns[place] for place in sorted(tested.union(*(one.reads for one in edits)))]
        names = [column.name for column in needed]
        # Qualified, since SQLite takes a quoted name that it cannot find for text.
        cells = {
            one: f"data.{sql_name(self._spellings[one].name)}" for one in cleaning.inputs_of(names)
        }
        for number, one in enumerate(needed_for(cleaning.derived, names), 1):
            typed = {own.name: self._typed(own, cells[own.name]) for own in one.typed_inputs}
            text = {name: bare_text(cells[name], self._missing_in(name)) for name in one.reads}
            if isinstance(one, Formula):
                self._add_formula(
                    f"derived_{number}", one.to_query(typed, text, cells), cells, source
                )
            else:
                self._add(f"derived_{number}", cells | {one.name: one.to_sql(typed, text)}, source)
            source, cells = (
                f"derived_{number}",
                {name: sql_name(name) for name in (*cells, one.name)},
            )
        self._add("typed", {one.name: self._typed(one, cells[one.name]) for one in needed}, source)
        cleaned = {columns[place].name: sql_name(columns[place].name) for place in sorted(tested)}
        cleaned |= {columns[edit.column].name: edit.to_sql(columns) for edit in edits}
        self._add("cleaned", cleaned, "typed")
        return "WITH " + ",\n".join(self._steps)


def model_sql(model: Model, spellings: Mapping[str, Spelling]) -> str:
    paths = Paths(model)
    labels = model.classes_.tolist() if model.is_classifier else []
    is_numbered = all(type(label) in (int, float) for label in labels)
    answers = (
        [repr(label) for label in labels]
        if is_numbered
        else list(map(sql_text, model.target.levels))
    )
    tested, cases = set[int](), []
    for leaf, conditions in paths.leaves():
        answer = answers[paths.answers[leaf]] if answers else repr(float(paths.answers[leaf]))
        tests = [_test(condition, place in paths.filled) for place, condition in conditions.items()]
        cases.append(f"  WHEN {' AND '.join(tests)}\n    THEN {answer}\n")
        tested |= set(conditions)
    if not tested:
        return f"{_PREFACE}SELECT {answer} AS prediction FROM data;\n"

    steps = _Steps(model, spellings)
    cleaning = steps.up_to(tested)
    needs = "".join(f"--   {function}\n" for function in sorted(set(steps.needs)))
    preface = f"{_NEEDS}{needs}{_PREFACE}" if needs else _PREFACE
    return f"{preface}{cleaning}\nSELECT CASE\n{''.join(cases)}END AS prediction\nFROM cleaned;\n"
