"""Operations on text. Positions count characters, from 1."""

import string
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.formulas.logic import COMPARISONS
from treeport.cleaning.formulas.terms import (
    ARROW,
    BOOLEAN,
    NUMBER,
    TEXT,
    FormulaError,
    Operation,
    Scope,
    by_distinct,
    floats,
    numbers,
)
from treeport.cleaning.sql_text import case, clipped, fits, sql_text, truncated
from treeport.table.columns.column import Values
from treeport.trees.compiled import Array

_FAR = 10**9  # beyond the end of any text
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def _strings(text: pa.Array) -> Array:
    return np.asarray(text.fill_null("")).astype(np.dtypes.StringDType())


def _lengths(text: pa.Array) -> Values:
    return floats(pc.utf8_length(text))


def _whole(values: pa.Array) -> Values:
    return np.trunc(floats(values)).clip(-_FAR, _FAR)


def _whole_sql(scope: Scope, value: str) -> str:
    return scope.let(clipped(value, str(-_FAR), str(_FAR), truncated(value)))


def _slice_sql(scope: Scope, text: str, one_end: str, other_end: str) -> str:
    """Engines agree about SUBSTRING only within the text."""
    length = f"n_characters({text})"
    a, b = (scope.let(clipped(end, "0", length)) for end in (one_end, other_end))
    start = case([(f"{a} < {b}", a)], b)
    return f"SUBSTRING({text}, as_integer({start} + 1), as_integer(ABS({a} - {b})))"


def _substr_sql(scope: Scope, text: str, position: str, count: str | None = None) -> str:
    first = _whole_sql(scope, position)
    start = case([(f"{first} < 0", f"n_characters({text}) + {first}")], f"{first} - 1")
    length = _whole_sql(scope, count) if count else 2 * _FAR
    return _slice_sql(scope, text, scope.let(start), scope.let(f"{start} + {length}"))


def _slice(text: pa.Array, start: Values, stop: Values) -> pa.Array:
    """From `start` up to `stop`, both counted from 0. Either may lie outside the text."""
    lengths = _lengths(text)
    missing = np.isnan(lengths + start + stop)
    first, end = (np.where(missing, 0, at.clip(0, lengths)).astype(int) for at in (start, stop))
    cut = np.strings.slice(_strings(text), first, np.maximum(first, end))
    return pa.array(cut.astype(object), ARROW[TEXT], mask=missing)


def _substr(text: pa.Array, position: pa.Array, count: pa.Array | None = None) -> pa.Array:
    """A negative position counts from the end, and a negative count takes what comes before."""
    first = _whole(position)
    start = np.where(first < 0, _lengths(text) + first, first - 1)
    other_end = start + (2 * _FAR if count is None else _whole(count))
    return _slice(text, np.minimum(start, other_end), np.maximum(start, other_end))


def _kept(text: pa.Array, count: pa.Array) -> Values:
    """A negative count says how many characters to leave out."""
    whole = _whole(count)
    return np.where(whole < 0, _lengths(text) + whole, whole)


def _left(text: pa.Array, count: pa.Array) -> pa.Array:
    return _slice(text, np.zeros(len(text)), _kept(text, count))


def _right(text: pa.Array, count: pa.Array) -> pa.Array:
    return _slice(text, _lengths(text) - _kept(text, count), _lengths(text))


def _kept_sql(scope: Scope, text: str, count: str) -> str:
    whole = _whole_sql(scope, count)
    return case([(f"{whole} < 0", f"n_characters({text}) + {whole}")], whole)


def _left_sql(scope: Scope, text: str, count: str) -> str:
    return _slice_sql(scope, text, "0", _kept_sql(scope, text, count))


def _right_sql(scope: Scope, text: str, count: str) -> str:
    length = f"n_characters({text})"
    return _slice_sql(scope, text, f"{length} - {_kept_sql(scope, text, count)}", length)


def _ends_with(text: pa.Array, part: pa.Array) -> pa.Array:
    return pc.equal(_right(text, pc.utf8_length(part)), part)


def _ends_with_sql(scope: Scope, text: str, part: str) -> str:
    length = f"n_characters({text})"
    ending = scope.let(_slice_sql(scope, text, f"{length} - n_characters({part})", length))
    return f"flag(comparable({ending}) = comparable({part}))"


def _instr(text: pa.Array, part: pa.Array) -> pa.Array:
    missing = np.asarray(pc.or_(text.is_null(), part.is_null()))
    return numbers(np.where(missing, np.nan, np.strings.find(_strings(text), _strings(part)) + 1))


def _position_test(sign: str, position: int) -> Operation:
    def compute(text: pa.Array, part: pa.Array) -> pa.Array:
        return COMPARISONS[sign](_instr(text, part), position)

    sql = f"flag(STR_POSITION({{0}}, {{1}}) {sign} {position})"
    return Operation((TEXT, TEXT), BOOLEAN, compute, sql)


def _replace(text: pa.Array, old: str, new: str) -> pa.Array:
    return pc.replace_substring(text, old, new) if old else text


def _split_part(text: pa.Array, separator: str, position: int) -> pa.Array:
    if not separator or not position:
        raise FormulaError(
            "the separator cannot be empty, and parts count from 1, or back from -1."
        )
    parts = pc.split_pattern(text.fill_null(""), separator)
    ends = np.asarray(parts.offsets)
    wanted = ends[:-1] + position - 1 if position > 0 else ends[1:] + position
    chosen = parts.values.take(pa.array(wanted, mask=(wanted < ends[:-1]) | (wanted >= ends[1:])))
    return pc.if_else(text.is_valid(), chosen.fill_null(""), None)


def _trim(function: Callable[..., pa.Array], name: str) -> Operation:
    return Operation((TEXT,), TEXT, function, f"{name}({{0}}, {{1}})", (str,), (" ",))


@cache
def letters_changed(case: str) -> tuple[str, str]:
    """The letters that `lower` or `upper` changes, and what they become."""
    change = getattr(pc, f"utf8_{case}")
    letters = pa.array(filter(str.isprintable, map(chr, range(0x20000))))
    letters = letters.filter(pc.not_equal(letters, change(letters)))
    return "".join(letters.to_pylist()), "".join(change(letters).to_pylist())


def _if_computed(function: str) -> Callable[[Scope, str], str]:
    return lambda scope, value: scope.if_computed(
        f"exact({function}({value}))", f"{value} IS NOT NULL"
    )


def _to_number_sql(scope: Scope, text: str) -> str:
    trimmed = scope.let(f"trim_both({text}, {sql_text(string.whitespace)})")
    is_extreme = fits(trimmed, "*[0-9.][eE]*[0-9][0-9][0-9]")
    return scope.if_computed(f"parse_number({trimmed})", is_extreme)


def _replace_sql(text: str, old: str, new: str) -> str:
    return f"REPLACE({text}, {sql_text(old)}, {sql_text(new)})" if old else text


def _join(left: pa.Array, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, pa.scalar("", ARROW[TEXT]))


def _to_number(text: pa.Array) -> pa.Array:
    text = pc.ascii_trim_whitespace(text)
    return pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None).cast(ARROW[NUMBER])


def number_text(values: pa.Array) -> pa.Array:
    return by_distinct(values, lambda value: f"{value + 0.0:.15g}".replace("inf", "Inf"))


def _as_cell(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim(pc.replace_substring_regex(text, "  +", " "), " ")
    return pc.if_else(pc.equal(text, ""), None, text)


JOIN = Operation((TEXT, TEXT), TEXT, _join, "({0} || {1})", size=lambda left, right: left + right)
LOWER = Operation((TEXT,), TEXT, pc.utf8_lower, _if_computed("lower_case"), in_steps=True)
UPPER = Operation((TEXT,), TEXT, pc.utf8_upper, _if_computed("upper_case"), in_steps=True)
TO_NUMBER = Operation((TEXT,), NUMBER, _to_number, _to_number_sql, in_steps=True)
FROM_NUMBER = Operation((NUMBER,), TEXT, number_text, _if_computed("fifteen_digits"), in_steps=True)
FROM_BOOLEAN = Operation(
    (BOOLEAN,),
    TEXT,
    lambda truths: truths.cast(ARROW[TEXT]),
    "exact(CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END)",
)
# As a category is spelt: with single spaces, none at the ends, and missing if nothing is left.
AS_CELL = Operation(
    (TEXT,),
    TEXT,
    _as_cell,
    "NULLIF(trim_both(REPLACE(REPLACE(REPLACE({0}, ' ', ' \x01'), '\x01 ', ''), "
    "'\x01', ''), ' '), '')",
)

FUNCTIONS: dict[str, list[Operation]] = {
    "lower": [LOWER],
    "upper": [UPPER],
    "trim": [_trim(pc.utf8_trim, "trim_both")],
    "ltrim": [_trim(pc.utf8_ltrim, "trim_start")],
    "rtrim": [_trim(pc.utf8_rtrim, "trim_end")],
    "length": [
        Operation(
            (TEXT,), NUMBER, lambda text: numbers(_lengths(text)), "as_double(n_characters({0}))"
        )
    ],
    "substr": [
        Operation((TEXT, NUMBER), TEXT, _substr, _substr_sql, in_steps=True),
        Operation((TEXT, NUMBER, NUMBER), TEXT, _substr, _substr_sql, in_steps=True),
    ],
    "left": [Operation((TEXT, NUMBER), TEXT, _left, _left_sql, in_steps=True)],
    "right": [Operation((TEXT, NUMBER), TEXT, _right, _right_sql, in_steps=True)],
    "replace": [
        Operation(
            (TEXT,),
            TEXT,
            _replace,
            _replace_sql,
            (str, str),
            size=lambda size, old, new: size * max(1, len(new) / max(len(old), 1)),
        )
    ],
    "split_part": [Operation((TEXT,), TEXT, _split_part, "nth_part({0}, {1}, {2})", (str, int))],
    "instr": [Operation((TEXT, TEXT), NUMBER, _instr, "as_double(STR_POSITION({0}, {1}))")],
    "contains": [_position_test(">", 0)],
    "starts_with": [_position_test("=", 1)],
    "ends_with": [Operation((TEXT, TEXT), BOOLEAN, _ends_with, _ends_with_sql, in_steps=True)],
}
