"""A checked formula's syntax tree: typed terms, each a column, a constant or an operation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from treeport.cleaning.sql_text import SqlSource
from treeport.table.columns.column import Values

# Dates are seconds since 1970. "null" is the type of a bare NULL, which fits anywhere.
Type = Literal["number", "text", "boolean", "date", "null"]
NUMBER: Final = "number"
TEXT: Final = "text"
BOOLEAN: Final = "boolean"
DATE: Final = "date"
NULL: Final = "null"
ARROW = {NUMBER: pa.float64(), DATE: pa.float64(), TEXT: pa.large_string(), BOOLEAN: pa.bool_()}
# The length that a cell is taken to have, in working out how far a formula can make text grow.
CELL_SIZE = 100


class FormulaError(Exception):
    """What is wrong with a formula, and at which character if that is known."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class Scope(NamedTuple):
    """The query in which the formula of this name is being written."""

    row: SqlSource
    name: str

    def let(self, sql: str) -> str:
        return self.row.let(f"{self.name} term", sql)

    def give_up(self, condition: str) -> None:
        self.row.give_up(self.name, condition)

    def if_computed(self, sql: str, has_answer: str) -> str:
        """For a function that some engines compute for only some values, and else give NULL."""
        value = self.let(sql)
        self.give_up(f"{value} IS NULL AND {has_answer}")
        return value


@dataclass(frozen=True, eq=False)
class Operation:
    """A function or operator. `compute`, `sql` and `size` get its arguments, then its settings."""

    takes: tuple[Type, ...]  # the arguments, which may differ from row to row
    gives: Type
    compute: Callable[..., pa.Array]
    sql: str | Callable[..., str]  # portable SQL: a template, or a function that writes it
    settings: tuple[type, ...] = ()  # arguments that must be written out, as a pattern is
    defaults: tuple[Any, ...] = ()  # of the last settings
    size: Callable[..., float] | None = None  # the longest result, if it can outgrow its arguments
    in_steps: bool = False  # whether `sql` gets a `Scope` first


@dataclass(frozen=True, eq=False)
class Term:
    """An operation, a column of the table read as this type, or else a constant."""

    type: Type
    operation: Operation | None = None
    arguments: tuple["Term", ...] = ()
    settings: tuple[Any, ...] = ()
    column: str | None = None
    value: float | str | bool | None = None
    size: float = 0  # the most text that it can hold
    in_utc: bool = False  # for a column of times, and not on its own clock

    @property
    def is_constant(self) -> bool:
        return self.operation is None and self.column is None

    def in_order(self) -> list["Term"]:
        """The terms that it is computed from, each once and after its arguments; then itself."""
        done: dict[Term, None] = {}
        waiting = [self]
        while waiting:
            if unmet := [term for term in waiting[-1].arguments if term not in done]:
                waiting += reversed(unmet)
            else:
                done[waiting.pop()] = None
        return list(done)


def floats(array: pa.Array) -> Values:
    return np.asarray(array.cast(pa.float64()))


def numbers(values: Values) -> pa.Array:
    """NaN becomes NULL."""
    return pa.array(values, pa.float64(), from_pandas=True)


def on_floats(function: Callable[..., Values]) -> Callable[..., pa.Array]:
    """A function of numpy arrays, in which NaN is missing, as one of Arrow arrays."""

    def compute(*arguments: Any) -> pa.Array:
        plain = (floats(value) if isinstance(value, pa.Array) else value for value in arguments)
        with np.errstate(all="ignore"):
            return numbers(function(*plain))

    return compute


def by_distinct(array: pa.Array, function: Callable[[Any], str]) -> pa.Array:
    encoded = array.dictionary_encode()
    texts = pa.array(map(function, encoded.dictionary.to_pylist()), ARROW[TEXT])
    return texts.take(encoded.indices)
