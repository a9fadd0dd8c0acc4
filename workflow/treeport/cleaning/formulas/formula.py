"""A column that the config defines by a SQL expression."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import pyarrow as pa

from treeport.cleaning.derivation import Derivation, Source
from treeport.cleaning.formulas import dates, sql, text
from treeport.cleaning.formulas.inputs import Input
from treeport.cleaning.formulas.terms import (
    ARROW,
    BOOLEAN,
    CELL_SIZE,
    DATE,
    NULL,
    NUMBER,
    TEXT,
    Mistake,
    Scope,
    Term,
    Type,
)
from treeport.cleaning.formulas.typing_rules import Terms
from treeport.cleaning.sql_text import Cell, SqlSource
from treeport.errors import InputError
from treeport.table.columns.column import Column
from treeport.table.text.names import find_column
from treeport.table.values.numbers import LARGEST

if TYPE_CHECKING:
    from sqlglot import exp

_MOST_FORMULAS = 200
_LONGEST, _LONGEST_IN_ALL = 10_000, 50_000  # characters
_MOST_GROWTH, _MOST_GROWTH_IN_ALL = 200, 1000  # times the length of a cell
_BATCH_BYTES = 2**26


@contextmanager
def _located(name: str, written: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        where = ""
        if (place := mistake.place) is not None:
            rest = " ".join(written[place:].split())
            where = f", at character {place + 1} ({rest[:30]}{'...' if rest[30:] else ''})"
        raise InputError(f"In the formula `clean.derive.{name}`{where}: {mistake}") from None


def _translated(written: str, terms: Terms, find: Callable[[str], str]) -> Term:
    # sqlglot takes a while to load, and most runs have no formula.
    from treeport.cleaning.formulas.syntax import parse
    from treeport.cleaning.formulas.translate import Translator

    if len(written) > _LONGEST:
        raise Mistake(f"it has over {_LONGEST:,} characters. Divide it into several formulas.")
    if "\0" in written or written.encode(errors="replace").decode() != written:
        raise Mistake("it holds a character that is no text.")
    return Translator(terms, find).term(parse(written))


def check_amount(texts: Collection[str]) -> None:
    if len(texts) > _MOST_FORMULAS or sum(map(len, texts)) > _LONGEST_IN_ALL:
        raise InputError(
            f"`clean.derive` can have {_MOST_FORMULAS} formulas, with {_LONGEST_IN_ALL:,} "
            "characters in all. Make some of the columns in the table itself."
        )


def columns_read(name: str, written: str, find: Callable[[str], str]) -> list[str]:
    """Checks all that can be checked before the columns' types are known."""
    inputs: dict[str, Input] = {}

    def note(spelt: str) -> str:
        found = find(spelt)
        inputs[found] = Input(Column(found, NUMBER), NULL)
        return found

    with _located(name, written):
        _translated(written, Terms(inputs, {}, is_strict=False), note)
    return list(inputs)


@lru_cache(maxsize=2 * _MOST_FORMULAS)
def _root(formula: "Formula", sizes: tuple[float, ...] = ()) -> Term:
    """The term for its cells. `sizes` has the most text that each input can hold."""
    terms = Terms(formula.by_name, dict(zip(formula.reads, sizes, strict=False)), is_strict=True)

    def find(spelt: str) -> str:
        try:
            return find_column(spelt, formula.reads, "it uses the", "the model")
        except InputError as error:
            raise Mistake(str(error)) from None

    with _located(formula.name, formula.text):
        root = _translated(formula.text, terms, find)
    if root.type == NULL or (root.type == BOOLEAN and formula.is_numeric):
        return terms.convert(root, NUMBER)
    if root.type == BOOLEAN:
        return terms.apply(text.FROM_BOOLEAN, root)
    return terms.apply(text.AS_CELL, root) if root.type == TEXT else root


def _compute(terms: Sequence[Term], columns: Mapping[Term, pa.Array], rows: range) -> pa.Array:
    done: dict[Term, pa.Array] = {}
    for term in terms:
        if term.operation:
            done[term] = term.operation.compute(*map(done.get, term.arguments), *term.settings)
        elif term in columns:
            done[term] = columns[term][rows.start : rows.stop]
        else:
            done[term] = pa.repeat(pa.scalar(term.value, ARROW[term.type]), len(rows))
    return done[terms[-1]]


class Formula(Derivation, frozen=True):
    text: str
    inputs: tuple[Input, ...]
    is_numeric: bool = False  # whether true and false become 1 and 0

    @property
    def expression(self) -> "exp.Expr":
        """The text as sqlglot parses it."""
        from treeport.cleaning.formulas.syntax import parse

        return parse(self.text).copy()

    @property
    def by_name(self) -> dict[str, Input]:
        return {one.column.name: one for one in self.inputs}

    @property
    def root(self) -> Term:
        return _root(self)

    @property
    def gives(self) -> Type:
        return self.root.type

    @property
    def reads(self) -> list[str]:
        return list(self.by_name)

    @property
    def typed_inputs(self) -> list[Column]:
        terms, inputs = self.root.in_order(), self.by_name
        return [inputs[one.column].typed for one in terms if one.column and one.type != TEXT]

    @property
    def origin(self) -> str:
        return f"made by {' '.join(self.text.split())}"

    def _input_of(self, term: Term) -> Input:
        own = self.by_name[term.column or ""]
        return Input(own.column.in_utc, own.type) if term.in_utc else own

    def evaluate(self, term: Term, source: Source) -> pa.Array:
        """The values of its root, or of a term below it."""
        terms = term.in_order()
        columns = {one: self._input_of(one).read(source, one.type) for one in terms if one.column}
        rows = range(len(next(iter(source.cells.values()))))
        batch = max(1, int(_BATCH_BYTES / sum(8 + one.size for one in terms)))
        starts = range(0, max(len(rows), 1), batch)
        return pa.concat_arrays([_compute(terms, columns, rows[at : at + batch]) for at in starts])

    def apply(self, source: Source) -> pa.Array:
        if not source.cells:
            raise InputError(f"The model reads no column, since {self.name!r} is a constant.")
        cells = self.evaluate(self.root, source)
        return dates.moments(cells) if self.gives == DATE else cells

    def to_sql(self, row: SqlSource) -> Cell:
        scope, root = Scope(row, self.name), self.root

        def read(term: Term) -> str:
            return self._input_of(term).to_sql(scope, term.type)

        value = sql.write(root, scope, read)
        if root.type != NUMBER:
            return Cell(value, "date" if root.type == DATE else "text")
        number = row.let(f"{self.name} made", value)
        scope.give_up(f"ABS({number}) > {LARGEST!r}")  # in some engines, NaN is too
        return Cell(number, "number")


def check_formulas(derived: Sequence[Derivation]) -> None:
    """Refuse formulas that are wrong, or whose time and memory would be out of proportion."""
    check_amount([one.text for one in derived if isinstance(one, Formula)])
    sizes: dict[str, float] = {}
    in_all = 0.0
    for one in derived:
        given = tuple(sizes.get(name, CELL_SIZE) for name in one.reads)
        if not isinstance(one, Formula):
            sizes[one.name] = max(given, default=CELL_SIZE)
            continue
        root = _root(one, given) if set(given) - {CELL_SIZE} else _root(one)
        growths = [term.size / CELL_SIZE for term in root.in_order()]
        sizes[one.name] = max(root.size, CELL_SIZE)
        in_all += sum(growth - 1 for growth in growths if growth > 1)
        if max(growths) > _MOST_GROWTH or in_all > _MOST_GROWTH_IN_ALL:
            raise InputError(
                f"The formula `clean.derive.{one.name}` could make its text too long. "
                "Use fewer replacements and joins, in it and in the formulas before it."
            )
