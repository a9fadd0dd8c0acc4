"""A column that the config defines by a SQL expression."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

import pyarrow as pa

from treeport.cleaning.derivation import Derivation, SourceTable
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
    FormulaError,
    Scope,
    Term,
    Type,
)
from treeport.cleaning.formulas.typing_rules import TermBuilder
from treeport.cleaning.sql_text import SqlSource, SqlValue
from treeport.errors import InputError
from treeport.table.columns.column import Column
from treeport.table.text.names import find_column
from treeport.table.values.numbers import LARGEST

_MOST_FORMULAS = 200
_LONGEST, _LONGEST_IN_ALL = 10_000, 50_000  # characters
_MOST_GROWTH, _MOST_GROWTH_IN_ALL = 200, 1000  # times the length of a cell
_BATCH_BYTES = 2**26


@contextmanager
def _located(name: str, written: str) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        where = ""
        if (position := error.position) is not None:
            rest = " ".join(written[position:].split())
            where = f", at character {position + 1} ({rest[:30]}{'...' if rest[30:] else ''})"
        raise InputError(f"In the formula `clean.derive.{name}`{where}: {error}") from None


def _translated(written: str, terms: TermBuilder, find: Callable[[str], str]) -> Term:
    # sqlglot takes a while to load, and most runs have no formula.
    from treeport.cleaning.formulas.syntax import parse
    from treeport.cleaning.formulas.translate import Translator

    if len(written) > _LONGEST:
        raise FormulaError(f"it has over {_LONGEST:,} characters. Divide it into several formulas.")
    if "\0" in written or written.encode(errors="replace").decode() != written:
        raise FormulaError("it holds a character that is no text.")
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
        column = find(spelt)
        inputs[column] = Input(Column(column, NUMBER), NULL)
        return column

    with _located(name, written):
        _translated(written, TermBuilder(inputs, {}, is_strict=False), note)
    return list(inputs)


@lru_cache(maxsize=2 * _MOST_FORMULAS)
def _root(formula: "Formula", sizes: tuple[float, ...] = ()) -> Term:
    """The term for its cells. `sizes` has the most text that each input can hold."""
    size_of = dict(zip(formula.reads, sizes, strict=False))
    terms = TermBuilder(formula.by_name, size_of, is_strict=True)

    def find(spelt: str) -> str:
        try:
            return find_column(spelt, formula.reads, "it uses the", "the model")
        except InputError as error:
            raise FormulaError(str(error)) from None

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
    def by_name(self) -> dict[str, Input]:
        return {input.column.name: input for input in self.inputs}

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
        return [inputs[term.column].typed for term in terms if term.column and term.type != TEXT]

    @property
    def origin(self) -> str:
        return f"made by {' '.join(self.text.split())}"

    def _input_of(self, term: Term) -> Input:
        input = self.by_name[term.column or ""]
        return Input(input.column.in_utc, input.type) if term.in_utc else input

    def evaluate(self, term: Term, source: SourceTable) -> pa.Array:
        """The values of its root, or of a term below it."""
        terms = term.in_order()
        reads = [part for part in terms if part.column]
        columns = {part: self._input_of(part).read(source, part.type) for part in reads}
        rows = range(len(next(iter(source.cells.values()))))
        batch = max(1, int(_BATCH_BYTES / sum(8 + part.size for part in terms)))
        starts = range(0, max(len(rows), 1), batch)
        return pa.concat_arrays([_compute(terms, columns, rows[at : at + batch]) for at in starts])

    def apply(self, source: SourceTable) -> pa.Array:
        if not source.cells:
            raise InputError(f"The model reads no column, since {self.name!r} is a constant.")
        cells = self.evaluate(self.root, source)
        return dates.moments(cells) if self.gives == DATE else cells

    def to_sql(self, row: SqlSource) -> SqlValue:
        scope, root = Scope(row, self.name), self.root

        def read(term: Term) -> str:
            return self._input_of(term).to_sql(scope, term.type)

        value = sql.write(root, scope, read)
        if root.type != NUMBER:
            return SqlValue(value, "date" if root.type == DATE else "text")
        number = row.let(f"{self.name} made", value)
        scope.give_up(f"ABS({number}) > {LARGEST!r}")  # in some engines, NaN is too
        return SqlValue(number, "number")


def check_formulas(derived: Sequence[Derivation]) -> None:
    """Refuse formulas that are wrong, or whose time and memory would be out of proportion."""
    check_amount([formula.text for formula in derived if isinstance(formula, Formula)])
    sizes: dict[str, float] = {}
    in_all = 0.0
    for derivation in derived:
        given = tuple(sizes.get(name, CELL_SIZE) for name in derivation.reads)
        if not isinstance(derivation, Formula):
            sizes[derivation.name] = max(given, default=CELL_SIZE)
            continue
        root = _root(derivation, given) if set(given) - {CELL_SIZE} else _root(derivation)
        growths = [term.size / CELL_SIZE for term in root.in_order()]
        sizes[derivation.name] = max(root.size, CELL_SIZE)
        in_all += sum(growth - 1 for growth in growths if growth > 1)
        if max(growths) > _MOST_GROWTH or in_all > _MOST_GROWTH_IN_ALL:
            raise InputError(
                f"The formula `clean.derive.{derivation.name}` could make its text too long. "
                "Use fewer replacements and joins, in it and in the formulas before it."
            )
