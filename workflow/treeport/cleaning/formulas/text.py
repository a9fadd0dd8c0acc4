"""Operations on text. Places count characters, from 1."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.formulas.terms import (
    ARROW,
    BOOLEAN,
    NUMBER,
    TEXT,
    Mistake,
    Operation,
    by_distinct,
    floats,
    numbers,
)
from treeport.cleaning.sql_text import sql_text
from treeport.table.columns import Values
from treeport.trees.compiled import Array

_FAR = 10**9  # beyond the end of any text
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def _strings(text: pa.Array) -> Array:
    return np.asarray(text.fill_null("")).astype(np.dtypes.StringDType())


def _lengths(text: pa.Array) -> Values:
    return floats(pc.utf8_length(text))


def _whole(values: pa.Array) -> Values:
    return np.trunc(floats(values)).clip(-_FAR, _FAR)


def _whole_sql(value: str) -> str:
    return f"CAST(MAX(MIN({value}, {_FAR}), -{_FAR}) AS INTEGER)"


def _slice(text: pa.Array, start: Values, stop: Values) -> pa.Array:
    """From `start` up to `stop`, both counted from 0. Either may lie outside the text."""
    lengths = _lengths(text)
    missing = np.isnan(lengths + start + stop)
    first, end = (np.where(missing, 0, one.clip(0, lengths)).astype(int) for one in (start, stop))
    cut = np.strings.slice(_strings(text), first, np.maximum(first, end))
    return pa.array(cut.astype(object), ARROW[TEXT], mask=missing)


def _substr(text: pa.Array, place: pa.Array, count: pa.Array | None = None) -> pa.Array:
    """A negative place counts from the end, and a negative count takes what comes before."""
    first = _whole(place)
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


def _kept_sql(text: str, count: str) -> str:
    return f"MAX({_whole_sql(count)} + ({count} <= -1) * LENGTH({text}), 0)"


def _search(function: Callable[[Array, Array], Array], text: pa.Array, part: pa.Array) -> pa.Array:
    missing = np.asarray(pc.or_(text.is_null(), part.is_null()))
    return pa.array(function(_strings(text), _strings(part)), mask=missing)


def _instr(text: pa.Array, part: pa.Array) -> pa.Array:
    return numbers(floats(_search(np.strings.find, text, part)) + 1)


def _replace(text: pa.Array, old: str, new: str) -> pa.Array:
    return pc.replace_substring(text, old, new) if old else text


def _split_part(text: pa.Array, separator: str, place: int) -> pa.Array:
    if not separator or not place:
        raise Mistake("the separator cannot be empty, and parts count from 1, or back from -1.")
    parts = pc.split_pattern(text.fill_null(""), separator)
    ends = np.asarray(parts.offsets)
    wanted = ends[:-1] + place - 1 if place > 0 else ends[1:] + place
    found = parts.values.take(pa.array(wanted, mask=(wanted < ends[:-1]) | (wanted >= ends[1:])))
    return pc.if_else(text.is_valid(), found.fill_null(""), None)


def _split_part_sql(text: str, separator: str, place: int) -> str:
    mark = sql_text(separator)
    end = f"COALESCE(NULLIF(INSTR(rest, {mark}), 0), LENGTH(rest) + 1)"
    wanted = str(place) if place > 0 else f"(SELECT MAX(n) FROM parts) - {-place - 1}"
    return (
        f"(WITH RECURSIVE parts(n, rest) AS (SELECT 1, {text} UNION ALL "
        f"SELECT n + 1, SUBSTR(rest, INSTR(rest, {mark}) + {len(separator)}) FROM parts "
        f"WHERE INSTR(rest, {mark})) SELECT COALESCE(MAX(SUBSTR(rest, 1, {end} - 1)), "
        f"SUBSTR({text}, 1, 0)) FROM parts WHERE n = {wanted})"
    )


def _trim(function: Callable[..., pa.Array], name: str) -> Operation:
    return Operation((TEXT,), TEXT, function, f"{name}({{0}}, {{1}})", (str,), (" ",))


def _change_case(function: Callable[..., pa.Array], name: str) -> Operation:
    """SQLite knows the cases of A to Z alone, so other letters are looked up one by one."""

    @cache
    def table() -> str:
        letters = pa.array(filter(str.isprintable, map(chr, range(0x20000))))
        letters = letters.filter(pc.not_equal(letters, function(letters)))
        old, new = ("".join(one.to_pylist()) for one in (letters, function(letters)))
        return f"{name}_case(letters, changed) AS (\n  SELECT '{old}',\n    '{new}'\n)"

    letter = "SUBSTR(rest, 1, 1)"
    changed = f"SUBSTR(changed, NULLIF(INSTR(letters, {letter}), 0), 1)"
    sql = (
        "CASE WHEN {0} GLOB '*[^ -~]*' "
        f"THEN (WITH RECURSIVE walk(done, rest) AS (SELECT '', {{0}} "
        f"UNION ALL SELECT done || COALESCE({changed}, {letter}), SUBSTR(rest, 2) "
        f"FROM walk, {name}_case WHERE rest <> '') SELECT done FROM walk WHERE rest = '') "
        f"ELSE {name.upper()}({{0}}) END"
    )
    return Operation((TEXT,), TEXT, function, sql, table=table)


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
LOWER = _change_case(pc.utf8_lower, "lower")
# Compared with a number, text that is one whole is converted, and other text is not.
TO_NUMBER = Operation(
    (TEXT,), NUMBER, _to_number, "CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END"
)
FROM_NUMBER = Operation(
    (NUMBER,), TEXT, number_text, "CASE WHEN {0} IS NOT NULL THEN PRINTF('%.15g', {0} + 0.0) END"
)
FROM_BOOLEAN = Operation(
    (BOOLEAN,),
    TEXT,
    lambda truths: truths.cast(ARROW[TEXT]),
    "CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END",
)
# As a category is spelt: with single spaces, none at the ends, and missing if nothing is left.
AS_CELL = Operation(
    (TEXT,),
    TEXT,
    _as_cell,
    "NULLIF(TRIM(REPLACE(REPLACE(REPLACE({0}, ' ', ' ' || CHAR(1)), CHAR(1) || ' ', ''), "
    "CHAR(1), '')), '')",
)

FUNCTIONS: dict[str, list[Operation]] = {
    "lower": [LOWER],
    "upper": [_change_case(pc.utf8_upper, "upper")],
    "trim": [_trim(pc.utf8_trim, "TRIM")],
    "ltrim": [_trim(pc.utf8_ltrim, "LTRIM")],
    "rtrim": [_trim(pc.utf8_rtrim, "RTRIM")],
    "length": [Operation((TEXT,), NUMBER, lambda text: numbers(_lengths(text)), "LENGTH({0})")],
    "substr": [
        Operation((TEXT, NUMBER), TEXT, _substr, f"SUBSTR({{0}}, {_whole_sql('{1}')})"),
        Operation(
            (TEXT, NUMBER, NUMBER),
            TEXT,
            _substr,
            f"SUBSTR({{0}}, {_whole_sql('{1}')}, {_whole_sql('{2}')})",
        ),
    ],
    "left": [
        Operation((TEXT, NUMBER), TEXT, _left, f"SUBSTR({{0}}, 1, {_kept_sql('{0}', '{1}')})")
    ],
    "right": [
        Operation(
            (TEXT, NUMBER),
            TEXT,
            _right,
            f"SUBSTR({{0}}, LENGTH({{0}}) + 1, -{_kept_sql('{0}', '{1}')})",
        )
    ],
    "replace": [
        Operation(
            (TEXT,),
            TEXT,
            _replace,
            "REPLACE({0}, {1}, {2})",
            (str, str),
            size=lambda size, old, new: size * max(1, len(new) / max(len(old), 1)),
        )
    ],
    "split_part": [Operation((TEXT,), TEXT, _split_part, _split_part_sql, (str, int))],
    "instr": [Operation((TEXT, TEXT), NUMBER, _instr, "INSTR({0}, {1})")],
    "contains": [
        Operation(
            (TEXT, TEXT),
            BOOLEAN,
            lambda text, part: pc.greater(_instr(text, part), 0),
            "(INSTR({0}, {1}) > 0)",
        )
    ],
    "starts_with": [
        Operation(
            (TEXT, TEXT),
            BOOLEAN,
            lambda text, part: pc.equal(_instr(text, part), 1),
            "(INSTR({0}, {1}) = 1)",
        )
    ],
    "ends_with": [
        Operation(
            (TEXT, TEXT),
            BOOLEAN,
            lambda text, part: pc.equal(_right(text, pc.utf8_length(part)), part),
            "(SUBSTR({0}, LENGTH({0}) + 1, -LENGTH({1})) = {1})",
        )
    ],
}
