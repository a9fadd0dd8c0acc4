"""A formula in SQLite's SQL, in steps, so that no part is written twice or nested too deeply."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from treeport.cleaning.formulas import dates
from treeport.cleaning.formulas.terms import DATE, TEXT, Term
from treeport.cleaning.sql_text import sql_name, sql_text

_DEEPEST = 4  # SQLite's parser has a stack of 100 entries
_LONGEST = 200


class Query(NamedTuple):
    steps: list[dict[str, str]]  # the columns that each adds; the last has the formula's own
    tables: list[str]  # named steps that these look things up in
    needs: list[str]  # functions that SQLite lacks


class _Written(NamedTuple):
    sql: str
    step: int = 0  # the first in which it can be computed
    depth: int = 0


def _constant(value: float | str | bool | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return sql_text(value)
    sql = repr(int(value) if isinstance(value, bool) else value).replace("inf", "9e999")
    return f"({sql})" if sql.startswith("-") else sql


def _call(term: Term, arguments: Sequence[str]) -> str:
    assert term.operation
    sql = term.operation.sql
    if isinstance(sql, str):
        return sql.format(*arguments, *map(_constant, term.settings))
    return sql(*arguments, *term.settings)


def _uses(terms: Sequence[Term]) -> Counter[Term]:
    """How often each would be written."""
    uses: Counter[Term] = Counter()
    for term in terms:
        marks = [f"\0{place}\0" for place in range(len(term.arguments))]
        sql = _call(term, marks) if term.operation else ""
        for argument, mark in zip(term.arguments, marks, strict=True):
            uses[argument] += sql.count(mark)
    return uses


def write(name: str, root: Term, read: Callable[[Term], str], taken: Collection[str]) -> Query:
    """`read` gives a column's SQL. The steps' own columns keep clear of the names in `taken`."""
    terms, steps = root.in_order(), list[dict[str, str]]()
    uses, written = _uses(terms), dict[Term, _Written]()
    prefix = "term "
    while any(one.lower().startswith(prefix) for one in (name, *taken)):
        prefix = f"_{prefix}"

    def add(title: str, own: _Written) -> _Written:
        steps.extend({} for _ in range(len(steps), own.step + 1))
        steps[own.step][title] = own.sql
        return _Written(sql_name(title), own.step + 1)

    for term in terms:
        title = f"{prefix}{sum(map(len, steps)) + 1}"
        if term.is_constant:
            written[term] = _Written(_constant(term.value))
        elif term.column is not None:
            written[term] = add(title, _Written(read(term)))
        else:
            parts = [written[one] for one in term.arguments]
            sql = _call(term, [part.sql for part in parts])
            own = _Written(sql, max(one.step for one in parts), 1 + max(one.depth for one in parts))
            is_unwieldy = uses[term] > 1 or own.depth > _DEEPEST or len(sql) > _LONGEST
            written[term] = add(title, own) if is_unwieldy and term is not root else own
    last = written[root]
    add(
        name,
        last._replace(sql=_call(Term(TEXT, dates.TO_TEXT), [last.sql]))
        if root.type == DATE
        else last,
    )
    operations = [term.operation for term in terms if term.operation]
    tables = [one.table() for one in operations if one.table]
    return Query(steps, tables, [one.needs for one in operations if one.needs])
