"""A formula in portable SQL, in steps, so that no part is written twice or nested too deeply.

Numbers and dates are floats, and a truth is 1 or 0, since not every engine can store a condition.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from treeport.cleaning.formulas.terms import BOOLEAN, TEXT, Scope, Term
from treeport.cleaning.sql_text import sql_number, sql_text

_DEEPEST = 4  # SQLite's parser has a stack of 100 entries
_LONGEST = 200
# An engine's spelling of one of treeport's functions may repeat its arguments.
_OWN_FUNCTION = re.compile(r"\b[a-z_]+\(")


def _constant(term: Term) -> str:
    value = term.value
    if term.type == TEXT:
        return f"exact({'as_text(NULL)' if value is None else sql_text(str(value))})"
    if term.type == BOOLEAN:
        return "as_integer(NULL)" if value is None else str(int(value))
    if value is None:
        return "as_double(NULL)"
    return f"constant({sql_number(float(value))})"


def _call(term: Term, arguments: Sequence[str]) -> str:
    assert term.operation
    sql = term.operation.sql
    if isinstance(sql, str):
        settings = (sql_text(value) if isinstance(value, str) else value for value in term.settings)
        return sql.format(*arguments, *settings)
    return sql(*arguments, *term.settings)


def _uses(terms: Sequence[Term]) -> Counter[Term]:
    """How often each would be written, if that is once; otherwise some higher number."""
    uses: Counter[Term] = Counter()
    for term in terms:
        if term.operation and term.operation.in_steps:
            uses.update(term.arguments * 2)
        elif term.operation:
            marks = [f"\0{position}\0" for position in range(len(term.arguments))]
            sql = _call(term, marks)
            may_repeat = bool(_OWN_FUNCTION.search(sql.removeprefix("flag")))
            for argument, mark in zip(term.arguments, marks, strict=True):
                uses[argument] += sql.count(mark) + may_repeat
    return uses


def write(root: Term, scope: Scope, read: Callable[[Term], str]) -> str:
    """`read` gives a column's SQL."""
    terms = root.in_order()
    uses, written, depths = _uses(terms), dict[Term, str](), Counter[Term]()
    for term in terms:
        if not term.operation:
            written[term] = _constant(term) if term.is_constant else scope.let(read(term))
            continue
        arguments = [written[argument] for argument in term.arguments]
        if term.operation.in_steps:
            assert callable(term.operation.sql)
            sql = term.operation.sql(scope, *arguments, *term.settings)
        else:
            sql = _call(term, arguments)
        depth = 1 + max(depths[argument] for argument in term.arguments)
        if uses[term] > 1 or depth > _DEEPEST or len(sql) > _LONGEST:
            written[term] = scope.let(sql)
        else:
            written[term], depths[term] = sql, depth
    return written[root]
