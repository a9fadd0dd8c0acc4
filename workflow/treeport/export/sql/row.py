"""SQL that turns a row's raw cells into the columns that the trees test."""

from dataclasses import replace

import numpy as np

from treeport.cleaning.formulas.dates import as_text
from treeport.cleaning.formulas.terms import Scope
from treeport.cleaning.sql_text import SqlValue, case, sql_list, sql_number, sql_text
from treeport.export.sql.categories import NEW, by_number, read_category
from treeport.export.sql.dates import date_from_number, read_date, read_duration
from treeport.export.sql.engines import SPACE_CHARACTERS
from treeport.export.sql.numbers import read_number, settled
from treeport.export.sql.steps import QuerySteps
from treeport.models.fitted.model import Model
from treeport.table.columns.column import DATE, Column
from treeport.table.rows.cells import missing_words
from treeport.table.values.clocks import IN_UTC


class RowReader:
    """A `SqlSource`. It reads and derives only the columns that are asked for."""

    def __init__(self, model: Model, steps: QuerySteps, time_zone: str | None = None) -> None:
        self._model, self._steps, self._time_zone = model, steps, time_zone
        self._derivations = {derivation.name: derivation for derivation in model.cleaning.derived}
        self._derived: dict[str, SqlValue] = {}
        self._values: dict[Column, str] = {}
        self._flags: dict[str, str] = {}  # of cells that cannot be read, with their columns
        self._unreadable = "NULL"

    def let(self, name: str, sql: str) -> str:
        return self._steps.let(name, sql)

    def give_up(self, name: str, condition: str) -> None:
        self._flags[self.let(f"{name} unreadable", case([(condition, "1")]))] = name

    def unreadable(self) -> str:
        """The name of the first column whose cell could not be read so far, or NULL."""
        earlier = [(f"{self._unreadable} IS NOT NULL", self._unreadable)]
        named = [(f"{flag} = 1", sql_text(name)) for flag, name in self._flags.items()]
        tests = named if self._unreadable == "NULL" else earlier + named
        self._unreadable, self._flags = self.let("unreadable", case(tests)), {}
        return self._unreadable

    def cell(self, name: str) -> str:
        return self._steps.cell(self._model.reading.as_written.get(name, name))

    def derive(self, name: str) -> SqlValue:
        if name not in self._derived:
            made = self._derivations[name].to_sql(self)
            sql = f"exact({made.sql})" if made.holds == "text" else made.sql
            self._derived[name] = made._replace(sql=self.let(f"{name} made", sql))
        return self._derived[name]

    def text(self, name: str, conversion: str = "as_text", *settings: str) -> str:
        if name in self._derivations:
            made = self.derive(name)
            if made.holds == "text":
                return made.sql
            if made.holds == "date":
                return as_text(Scope(self, name), made.sql)
            text = self.let(f"{name} text", f"fifteen_digits({made.sql})")
            self.give_up(name, f"{text} IS NULL AND {made.sql} IS NOT NULL")
            return text
        arguments = ", ".join([self.cell(name), *map(sql_text, settings)])
        raw = f"exact({conversion}({arguments}))"
        trimmed = self.let(f"{name} trimmed", f"trim_both({raw}, {sql_text(SPACE_CHARACTERS)})")
        words = sql_list(["", *missing_words(self._model.reading.options)])
        return self.let(f"{name} text", case([(f"NOT fold({trimmed}) IN {words}", trimmed)]))

    def is_among(self, name: str, text: str, column: Column) -> str:
        is_text = self._is_text(column.name) if column.name in self._model.cleaning.inputs else None
        return f"{read_category(self, replace(column, name=name), text, is_text)} <> {NEW}"

    def _is_text(self, name: str) -> str:
        return self.let(f"{name} is text", f"flag(is_text({self.cell(name)}))") + " = 1"

    def _from_text(self, column: Column) -> str:
        name = column.name
        is_text = None if name in self._derivations else self._is_text(name)
        if column.has_levels:
            return read_category(self, column, self.text(name), is_text)
        if column.is_duration:
            return read_duration(self, column, self.text(name))
        if column.kind == DATE:
            zone = None if column.clock == IN_UTC else column.clock.zone or self._time_zone
            text = self.text(name, "in_zone", zone) if zone else self.text(name, "date_as_text")
            is_typed = "0" if name in self._derivations else f"flag(is_typed({self.cell(name)}))"
            is_typed = self.let(f"{name} is typed", is_typed)
            return read_date(self, column, text, f"{is_typed} = 1", bool(zone))
        mark = column.decimal or self._model.reading.decimal
        text = self.text(name, "number_as_text")
        return read_number(self, column, text, mark, is_text or "1 = 1")

    def _from_typed(self, column: Column, made: SqlValue) -> str:
        if column.has_levels and made.holds == "date":
            seconds = np.array(column.levels, "datetime64[s]").astype(float)
            known = zip(map(sql_number, seconds), map(sql_text, column.levels), strict=True)
            level = case(known, NEW, of=made.sql)
        elif column.has_levels:
            level = by_number(column, made.sql)
        elif column.kind == DATE:
            return made.sql if made.holds == "date" else date_from_number(self, column, made.sql)
        else:
            return settled(column, made.sql)
        return f"exact({case([(f'{made.sql} IS NOT NULL', level)])})"

    def value(self, column: Column) -> str:
        if column not in self._values:
            made = self.derive(column.name) if column.name in self._derivations else None
            if made and made.holds != "text":
                sql = self._from_typed(column, made)
            else:
                sql = self._from_text(column)
            self._values[column] = self.let(f"{column.name} value", sql)
        return self._values[column]
