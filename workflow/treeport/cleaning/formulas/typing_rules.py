"""Type-checks terms as it builds them, and converts a value wherever SQL would."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa

from treeport.cleaning.formulas import dates, logic, maths, text
from treeport.cleaning.formulas.inputs import Input
from treeport.cleaning.formulas.terms import (
    ARROW,
    BOOLEAN,
    CELL_SIZE,
    DATE,
    NULL,
    NUMBER,
    TEXT,
    FormulaError,
    Operation,
    Term,
    Type,
)
from treeport.table.columns.column import Column
from treeport.table.rows.cells import cell_text

_WORDS = {NUMBER: "a number", TEXT: "text", BOOLEAN: "true or false", DATE: "a date"}
_CONVERSIONS: dict[tuple[Type, Type], Operation] = {
    (BOOLEAN, NUMBER): logic.AS_NUMBER,
    (NUMBER, BOOLEAN): logic.FROM_NUMBER,
    (NUMBER, TEXT): text.FROM_NUMBER,
    (BOOLEAN, TEXT): text.FROM_BOOLEAN,
    (DATE, TEXT): dates.TO_TEXT,
}
_ADVICE = {
    (TEXT, NUMBER): " CAST(... AS DOUBLE) makes a number of it, or NULL where it is none.",
    (TEXT, DATE): " CAST(... AS DATE) reads text such as 2024-01-31.",
    (DATE, NUMBER): " Subtract another date, or take a part such as year(...).",
}
_HINTS = {DATE: "Write dates as '2024-01-31'."}
# Between two columns, these go by the time that has passed, whatever the local clocks show.
_ON_INSTANTS = {
    dates.DAYS_BETWEEN,
    dates.PARTS["epoch"],
    *(dates.BY_UNIT["date_diff"][unit] for unit in ("second", "minute", "hour")),
    *(logic.comparison(sign, DATE) for sign in logic.COMPARISONS),
}
_TRUTHS = Input(Column("", "boolean"), BOOLEAN)
_SHORT = 25  # the text of a number or a date


def constant(value: float | str | bool | None) -> Term:
    if isinstance(value, str):
        return Term(TEXT, value=value, size=len(value))
    return Term(
        NULL if value is None else BOOLEAN if isinstance(value, bool) else NUMBER, value=value
    )


def _read_constant(written: str, wanted: Type) -> Term | None:
    """Text in quotes as the number, date or truth that it spells, if it does."""
    cell = pa.array([written], ARROW[TEXT])
    if wanted == BOOLEAN:
        truths = [
            truth
            for truth in (True, False)
            if _TRUTHS.matching([str(truth)]).compute(cell)[0].as_py()
        ]
        return constant(truths[0]) if truths else None
    value = (dates.FROM_TEXT if wanted == DATE else text.TO_NUMBER).compute(cell)[0].as_py()
    return None if value is None else Term(wanted, value=value)


class TermBuilder:
    """Builds typed terms. `sizes` has each input's longest text. Only `is_strict` checks types."""

    def __init__(
        self, inputs: Mapping[str, Input], sizes: Mapping[str, float], is_strict: bool
    ) -> None:
        self._inputs, self._sizes, self._is_strict = inputs, sizes, is_strict
        self._views: dict[tuple[str, Type], Term] = {}
        self._origins: dict[Term, Input] = {}

    def column(self, name: str, wanted: Type | None = None) -> Term:
        origin = self._inputs[name]
        wanted = wanted or origin.type
        if (name, wanted) not in self._views:
            if wanted == NULL:
                term = Term(NULL)
            elif wanted == BOOLEAN:
                term = self._truth(self.column(name, TEXT))
            else:
                size = self._sizes.get(name, CELL_SIZE) if wanted == TEXT else 0
                term = Term(wanted, column=name, size=size)
            self._views[name, wanted] = term
            self._origins[term] = origin
        return self._views[name, wanted]

    def apply(self, operation: Operation, *arguments: Term, settings: Sequence[Any] = ()) -> Term:
        arguments = tuple(map(self.convert, arguments, operation.takes))
        if operation in _ON_INSTANTS:
            arguments = self._in_utc(arguments)
        if settings:  # a trial shows what is wrong with them
            try:
                operation.compute(*(pa.nulls(1, ARROW[term.type]) for term in arguments), *settings)
            except pa.ArrowInvalid as error:
                raise FormulaError(f"{str(error)[0].lower()}{str(error)[1:]}.") from None
        sizes = [term.size for term in arguments]
        size = operation.size(*sizes, *settings) if operation.size else max(_SHORT, *sizes)
        size = size if operation.gives == TEXT else 0
        return Term(operation.gives, operation, arguments, tuple(settings), size=size)

    def _in_utc(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        """The terms in UTC if all are columns of times with a zone, and otherwise unchanged."""
        columns = [self._inputs[term.column].column for term in terms if term.column]
        zoned = [column for column in columns if column.clock.offsets and not column.whole]
        if len(zoned) < len(terms):
            return terms
        return tuple(Term(DATE, column=column.name, in_utc=True) for column in columns)

    def _converted(self, term: Term, wanted: Type) -> Term | None:
        if term.type == wanted:
            return term
        if term.type == NULL:
            return Term(wanted)
        if origin := self._origins.get(term):
            if wanted == TEXT and origin.type != DATE:
                return self.column(origin.column.name, TEXT)
            if term.type == TEXT and origin.has_numbers and wanted != DATE:
                return self._converted(self.column(origin.column.name, NUMBER), wanted)
            if wanted == DATE and origin.column.is_duration:  # a time of day
                return self.apply(dates.FROM_SECONDS, term)
        if isinstance(term.value, str):
            return _read_constant(term.value, wanted)
        conversion = _CONVERSIONS.get((term.type, wanted))
        return self.apply(conversion, term) if conversion else None

    def convert(self, term: Term, wanted: Type) -> Term:
        if converted := self._converted(term, wanted):
            return converted
        if not self._is_strict:
            return Term(wanted)
        if isinstance(term.value, str):
            hint = _HINTS.get(wanted, 'A column takes "double" quotes.')
            raise FormulaError(f"{term.value!r} is not {_WORDS[wanted]}. {hint}")
        subject = repr(self._origins[term].column.name) if term in self._origins else "this"
        advice = _ADVICE.get((term.type, wanted), "")
        raise FormulaError(
            f"{subject} is {_WORDS[term.type]}, where {_WORDS[wanted]} is needed.{advice}"
        )

    def cast(self, term: Term, wanted: Type) -> Term:
        """As `convert`, but any text is read, and is NULL where it cannot be."""
        if term.type != TEXT or term.is_constant:
            return self.convert(term, wanted)
        if converted := self._converted(term, wanted):
            return converted
        if wanted == BOOLEAN:
            return self._truth(term)
        return self.apply(dates.FROM_TEXT if wanted == DATE else text.TO_NUMBER, term)

    def _truth(self, words: Term) -> Term:
        tests = [self.apply(_TRUTHS.matching([word]), words) for word in ("true", "false")]
        return self.case(tests, [constant(True), constant(False), constant(None)])

    def common_type(self, terms: Sequence[Term], or_text: bool = False) -> Type:
        """The type in which to compare these or, with `or_text`, to choose among them."""
        types = {term.type for term in terms}
        order: tuple[Type, ...] = (DATE, NUMBER, BOOLEAN, TEXT)
        first: Type = next((type_ for type_ in order if type_ in types), NUMBER)
        converted = (self._converted(term, first) for term in terms if term.type == TEXT)
        return TEXT if or_text and not all(converted) else first

    def case(self, conditions: Sequence[Term], values: Sequence[Term]) -> Term:
        operation = logic.case(self.common_type(values, or_text=True), len(conditions))
        return self.apply(operation, *conditions, *values)

    def choose(self, name: str, values: Sequence[Term]) -> Term:
        operation = logic.CHOICES[name](self.common_type(values, or_text=name == "coalesce"))
        return reduce(lambda left, right: self.apply(operation, left, right), values)

    def _category_test(self, term: Term, options: Sequence[Term]) -> Term | None:
        """A column of categories matches constants as its cells match its categories."""
        origin = self._origins.get(term)
        if not origin or origin.type not in (TEXT, BOOLEAN):
            return None
        if any(option.value is None or option.type == DATE for option in options):
            return None
        categories = [cell_text(option.value) for option in options]
        return self.apply(origin.matching(categories), self.column(origin.column.name, TEXT))

    def among(self, term: Term, options: Sequence[Term]) -> Term:
        if test := self._category_test(term, options):
            return test
        if term in self._origins and term.type == TEXT:
            tests = (self.equal(term, option) for option in options)
            return reduce(lambda left, right: self.apply(logic.OR, left, right), tests)
        return self.apply(
            logic.among(self.common_type([term, *options]), len(options)), term, *options
        )

    def equal(self, left: Term, right: Term) -> Term:
        if test := self._category_test(left, [right]) or self._category_test(right, [left]):
            return test
        inputs = [self._origins.get(side) for side in (left, right)]
        if all(origin and origin.type == TEXT and not origin.column.levels for origin in inputs):
            left, right = self.apply(text.LOWER, left), self.apply(text.LOWER, right)
        return self.compare("=", left, right)

    def compare(self, sign: str, left: Term, right: Term) -> Term:
        inputs = [self._origins.get(side) for side in (left, right)]
        are_numbers = all(origin and origin.has_numbers for origin in inputs)
        common = NUMBER if are_numbers else self.common_type([left, right])
        return self.apply(logic.comparison(sign, common), left, right)

    def is_null(self, term: Term) -> Term:
        return self.apply(logic.is_null(self.common_type([term])), term)

    def same(self, left: Term, right: Term) -> Term:
        """IS NOT DISTINCT FROM."""
        both_null = self.apply(logic.AND, self.is_null(left), self.is_null(right))
        return self.choose("coalesce", [self.equal(left, right), both_null])

    def add(self, left: Term, right: Term) -> Term:
        if NULL in (left.type, right.type):  # the sum may be a number or a date
            return constant(None)
        if DATE not in (left.type, right.type):
            return self.apply(maths.ADD, left, right)
        date, days = (left, right) if left.type == DATE else (right, left)
        return self.apply(dates.date_add("day"), date, days)

    def subtract(self, left: Term, right: Term) -> Term:
        if NULL in (left.type, right.type):
            return constant(None)
        if right.type == DATE or (left.type == DATE and isinstance(right.value, str)):
            return self.apply(dates.DAYS_BETWEEN, left, right)
        if left.type == DATE:
            return self.add(left, self.apply(maths.NEGATE, right))
        return self.apply(maths.SUBTRACT, left, right)
