"""How the form computes derived columns from its fields, so that they cannot contradict them.

derivations.js runs the instructions. It has the operations on numbers and dates. Whatever
depends on one category alone is computed here for each of its values, and looked up there.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct

from treeport.cleaning.cleaning import Derived
from treeport.cleaning.date_parts import CYCLE_DAYS, DatePart, Part, numbered
from treeport.cleaning.derivation import SourceTable
from treeport.cleaning.formulas import dates, logic, maths, text
from treeport.cleaning.formulas.formula import Formula
from treeport.cleaning.formulas.terms import ARROW, DATE, NUMBER, TEXT, Operation, Term
from treeport.cleaning.sql_text import SECONDS
from treeport.models.fitted.model import Model
from treeport.table.columns.column import Column, Values
from treeport.table.values.dates import DAY
from treeport.trees.nodes import UNSEEN

Value = float | str | bool | None

_CYCLES: dict[Part, int] = {"hour": 24, "weekday": 7, "month": 12}
_FEWEST_CYCLES, _FEWEST_DATES = 1.25, 15
_NAMES: dict[Operation, str] = {
    maths.ADD: "+",
    maths.SUBTRACT: "-",
    maths.MULTIPLY: "*",
    maths.DIVIDE: "/",
    maths.QUOTIENT: "//",
    maths.NEGATE: "negate",
    maths.TO_INTEGER: "round to even",
    logic.AND: "and",
    logic.OR: "or",
    logic.NOT: "not",
    logic.AS_NUMBER: "as number",
    logic.FROM_NUMBER: "as truth",
    text.FROM_BOOLEAN: "as text",
    dates.DAYS_BETWEEN: "days between",
    **{dates.date_add(unit): f"add {unit}" for unit in SECONDS},
    **{
        operation: f"{function} {unit}"
        for function in ("date_diff", "date_trunc")
        for unit, operation in dates.BY_UNIT[function].items()
    },
    **{
        operation: name
        for name, operations in (maths.FUNCTIONS | dates.FUNCTIONS).items()
        for operation in operations
    },
}


class Instruction(Struct):
    operation: str
    arguments: tuple[int, ...]  # earlier instructions
    settings: tuple[object, ...]


class Derivations(NamedTuple):
    instructions: list[Instruction]
    sources: dict[int, set[int]]  # for each computed column, the fields that it follows
    origins: dict[int, str]  # of the columns whose names do not tell them


class _NotComputableError(Exception):
    """The form lacks one of a column's inputs, or the browser one of its operations."""


def _name_of(operation: Operation) -> str:
    of, count = operation.takes[-1], len(operation.takes)
    for_this_type = {
        logic.is_null(of): "is null",
        logic.among(of, count - 1): "in",
        logic.case(of, count // 2): "case",
        **{logic.comparison(sign, of): sign for sign in logic.COMPARISONS},
        **{choice(of): name for name, choice in logic.CHOICES.items()},
    }
    if name := _NAMES.get(operation) or for_this_type.get(operation):
        return name
    raise _NotComputableError


def _repeated_parts(
    columns: tuple[Column, ...], training: Values
) -> Iterator[tuple[int, int, Part, list[list[float]]]]:
    """Columns that are a date's hour, weekday or month under other labels in every training row.

    Gives the column, the date, the part, and the column's value for each value of the part.
    """
    for date in (index for index, column in enumerate(columns) if column.kind == DATE):
        seconds = training[:, date]
        if np.isnan(seconds).any() or len(np.unique(seconds)) < _FEWEST_DATES:
            continue
        for part, length in _CYCLES.items():
            # Until the cycle is well into its second round, a counter would pass for its part.
            if np.ptp(seconds) < _FEWEST_CYCLES * CYCLE_DAYS[part] * DAY:
                continue
            numbers, firsts, of_row = np.unique(
                numbered(part, seconds), return_index=True, return_inverse=True
            )
            for index, labels in enumerate(training[firsts].T):
                is_one_to_one = len(np.unique(labels)) == length
                if is_one_to_one and np.array_equal(labels[of_row], training[:, index]):
                    yield index, date, part, np.column_stack([numbers, labels]).tolist()


class _Compiler:
    """Turns derived columns into instructions. A method that adds one returns its number."""

    def __init__(self, model: Model) -> None:
        self._model, self._columns = model, model.cleaning.columns
        self.indices = {column.name: index for index, column in enumerate(self._columns)}
        self.instructions: list[Instruction] = []
        self.sources: list[set[int]] = []  # the fields behind each instruction
        self.results: dict[str, int] = {}  # the instruction that gives each computed column
        self._open_ended: set[str] = set()  # formulas that may give a new category

    def add(self, operation: str, *arguments: int, settings: tuple[object, ...] = ()) -> int:
        self.instructions.append(Instruction(operation, arguments, settings))
        self.sources.append(set().union(*(self.sources[argument] for argument in arguments)))
        return len(self.instructions) - 1

    def read(self, name: str) -> int:
        if name in self.results:
            return self.results[name]
        if name not in self.indices:
            raise _NotComputableError
        instruction = self.add("field", settings=(self.indices[name],))
        self.sources[instruction] = {self.indices[name]}
        return instruction

    def _levels(self, names: set[str]) -> tuple[str, SourceTable] | None:
        """If these are one column of categories: a table of its values, then a missing one."""
        name, *others = names or [""]
        levels = self._columns[self.indices[name]].levels if name in self.indices else ()
        if others or not levels or name in self._open_ended:
            return None
        cells = pa.array([*levels, None], ARROW[TEXT])
        return name, SourceTable({name: cells}, self._model.parser("the form"))

    def _by_level(self, name: str, values: list[Value]) -> int:
        pairs = [*enumerate(values[:-1]), (None, values[-1])]
        return self.add("look up", self.read(name), settings=(pairs,))

    def _as_column(self, column: Column, cells: pa.Array) -> list[Value]:
        return list(self._model.parser("the form").values(column, cells).tolist())

    def _formula(self, formula: Formula) -> int:
        reads: dict[Term, set[str]] = {}
        for term in formula.root.in_order():
            direct = {term.column} if term.column else set()
            reads[term] = direct.union(*(reads[argument] for argument in term.arguments))
        # The last step of a text only tidies its spaces, which is done below for each text.
        root = formula.root.arguments[0] if formula.root.operation is text.AS_CELL else formula.root
        needed = {root}
        for term in reversed(root.in_order()):
            if term in needed and not self._levels(reads[term]):
                needed.update(term.arguments)

        compiled: dict[Term, int] = {}
        possible: list[Value] = []
        for term in filter(needed.__contains__, root.in_order()):
            if levels := self._levels(reads[term]):
                values = formula.evaluate(term, levels[1]).to_pylist()
                compiled[term] = self._by_level(levels[0], values)
                possible += values
            elif term.operation:
                name, inputs = _name_of(term.operation), [compiled[part] for part in term.arguments]
                compiled[term] = self.add(name, *inputs, settings=term.settings)
                possible += ["true", "false"] if term.operation is text.FROM_BOOLEAN else []
            elif term.column is None:
                compiled[term] = self.add("constant", settings=(term.value,))
                possible.append(term.value)
            elif term.type != TEXT and formula.by_name[term.column].type in (NUMBER, DATE):
                compiled[term] = self.read(term.column)
            else:
                raise _NotComputableError
        texts = sorted({value for value in possible if type(value) is str})
        return self._typed(formula, compiled[root], texts)

    def _typed(self, formula: Formula, result: int, texts: list[str]) -> int:
        """A formula's result as its column's value. `texts` has all that it can give."""
        if formula.name not in self.indices:  # it is only a step towards another formula
            return result
        column = self._columns[self.indices[formula.name]]
        if formula.gives == TEXT:
            cells = text.AS_CELL.compute(pa.array(texts, ARROW[TEXT]))
            pairs = list(zip(texts, self._as_column(column, cells), strict=True))
            if any(value == UNSEEN for _, value in pairs):
                self._open_ended.add(formula.name)
            return self.add("look up", result, settings=(pairs,))
        if not column.has_levels:
            return result
        self._open_ended.add(formula.name)
        read = dates.FROM_TEXT if formula.gives == DATE else text.TO_NUMBER
        values = read.compute(pa.array(column.levels, ARROW[TEXT])).to_pylist()
        codes = [*((value, code) for code, value in enumerate(values)), (None, None)]
        return self.add("look up", result, settings=(codes, UNSEEN))

    def derive(self, derivation: Derived) -> int:
        if isinstance(derivation, DatePart):
            return self.add(f"part {derivation.part}", self.read(derivation.of.name))
        if isinstance(derivation, Formula):
            return self._formula(derivation)
        levels = self._levels(set(derivation.reads))
        if not levels or derivation.name not in self.indices:
            raise _NotComputableError
        column = self._columns[self.indices[derivation.name]]
        return self._by_level(levels[0], self._as_column(column, derivation.apply(levels[1])))


def derivations(model: Model, training: Values) -> Derivations:
    """A derived column that cannot be computed is left out, and the form asks for it."""
    compiler, columns = _Compiler(model), model.cleaning.columns
    made = {derivation.name: derivation for derivation in model.cleaning.derived}
    origins = {
        index: formula.origin
        for index, column in enumerate(columns)
        if isinstance(formula := made.get(column.name), Formula)
    }
    for index, date, part, labels in _repeated_parts(columns, training):
        name, date_name = columns[index].name, columns[date].name
        if name not in made and date_name not in made:
            number = compiler.add(f"part {part}", compiler.read(date_name))
            compiler.results[name] = compiler.add("look up", number, settings=(labels,))
            origins[index] = f"the {part} of {date_name}"
    for name, derivation in made.items():
        with suppress(_NotComputableError):
            compiler.results[name] = compiler.derive(derivation)

    sources = {}
    for index, column in enumerate(columns):
        if (result := compiler.results.get(column.name)) is not None:
            compiler.add("store", result, settings=(index,))
            sources[index] = compiler.sources[result]
    return Derivations(compiler.instructions, sources, origins)
