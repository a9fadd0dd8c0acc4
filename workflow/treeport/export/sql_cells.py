"""SQL that reads a raw cell as its column means it."""

from collections import Counter

from treeport.cleaning.sql_text import lower_spellings, sql_list, sql_text
from treeport.table.columns import DATE, Column
from treeport.table.dates import SERIAL_OF_1970
from treeport.table.numbers import LARGEST

_NEW = "''"  # stands for a category that training never saw; a blank can be no real one
_NUMBER_DATES = {
    "yyyymmdd": "SUBSTR({0}, 1, 4) || '-' || SUBSTR({0}, 5, 2) || '-' || SUBSTR({0}, 7, 2)",
    "serial": f"DATETIME(ROUND(({{0}} - {SERIAL_OF_1970}) * 86400), 'unixepoch')",
    "unix": "DATETIME({0} + 0, 'unixepoch')",
    "unix_ms": "DATETIME({0} / 1000, 'unixepoch')",
}


def _trimmed(cell: str) -> str:
    return f"TRIM(CAST({cell} AS VARCHAR(4000)))"


def bare_text(cell: str, missing: list[str]) -> str:
    text = _trimmed(cell)
    return f"CASE WHEN LOWER({text}) NOT IN {sql_list(['', *missing])} THEN {text} END"


def _category(column: Column, text: str) -> list[str]:
    n_spellings = Counter(map(column.key, column.levels))
    apart = [level for level in column.levels if n_spellings[column.key(level)] > 1]
    codes = [one for code in column.missing_codes for one in (code, f"{code}.0")]
    return [
        *([f"WHEN {text} IN {sql_list(codes)} THEN NULL"] if codes else []),
        *([f"WHEN {text} IN {sql_list(apart)} THEN {text}"] if apart else []),
        *(
            f"WHEN LOWER({text}) IN {sql_list(lower_spellings(column, level))} "
            f"THEN {sql_text(level)}"
            for level in column.levels
        ),
        f"ELSE {_NEW}",
    ]


def _date(column: Column, text: str) -> list[str]:
    length = 10 if column.whole else 19
    lines = [f"ELSE REPLACE(SUBSTR({text}, 1, {length}), 'T', ' ')"]
    if column.style:
        from_number = _NUMBER_DATES[column.style].format(text)
        lines.insert(0, f"WHEN INSTR({text}, '-') = 0 THEN SUBSTR({from_number}, 1, {length})")
    return lines


def _duration(column: Column, text: str) -> list[str]:
    colon = f"INSTR({text}, ':')"
    head = f"SUBSTR({text}, 1, {colon} - 1)"
    hours = f"CAST(SUBSTR({head}, LENGTH(RTRIM({head}, '0123456789')) + 1) AS INTEGER)"
    hours = (
        f"CASE WHEN {text} LIKE '%p%' THEN {hours} % 12 + 12 "
        f"WHEN {text} LIKE '%a%m%' THEN {hours} % 12 ELSE {hours} END"
    )
    days = f"CASE WHEN {text} LIKE '%day%' THEN CAST({text} AS INTEGER) ELSE 0 END"
    minutes = f"(({days}) * 24 + {hours}) * 60 + CAST(SUBSTR({text}, {colon} + 1, 2) AS INTEGER)"
    seconds = f"CAST(SUBSTR({text}, {colon} + 4) AS REAL)"
    return [
        f"WHEN {colon} = 0 THEN NULL",
        f"WHEN SUBSTR({text}, {colon} + 3, 1) = ':' THEN ({minutes}) * 60 + {seconds}",
        f"ELSE ({minutes}) * {1 if column.style == 'm:ss' else 60}",
    ]


def _number(column: Column, cell: str, signs: str, decimal: str | None) -> list[str]:
    """`signs` are those that training saw among the column's digits."""
    bare = text = _trimmed(cell)
    for unit in sorted(column.units, key=len, reverse=True):
        bare = f"TRIM(REPLACE(LOWER({bare}), {sql_text(unit.encode().lower().decode())}, ''))"
    changes = {"(": "-", "−": "-", decimal or ".": "."}
    for sign in sorted(signs, key=lambda sign: sign == decimal):
        if sign != changes.get(sign):
            bare = f"REPLACE({bare}, {sql_text(sign)}, {sql_text(changes.get(sign, ''))})"
    # A plain number is not passed through text, which might drop its last digits.
    number = f"CAST({cell if bare == text else bare} AS DOUBLE PRECISION)"
    for code in column.missing_codes:
        number = f"NULLIF({number}, {code})"
    first, last = f"SUBSTR({bare}, 1, 1)", f"SUBSTR({bare}, LENGTH({bare}), 1)"
    return [
        f"WHEN LOWER({text}) IN ('inf', '+inf', 'infinity', '+infinity') THEN {LARGEST!r}",
        f"WHEN LOWER({text}) IN ('-inf', '-infinity') THEN {-LARGEST!r}",
        f"WHEN {first} IN {sql_list('+-.0123456789')} AND {last} BETWEEN '0' AND '9'",
        f"THEN {number}",
    ]


def typed_value(column: Column, cell: str, missing: list[str], signs: str, mark: str | None) -> str:
    """A number, an ISO date or a category's usual spelling; NULL if the value is missing."""
    text = _trimmed(cell)
    if column.has_levels:
        lines = _category(column, text)
    elif column.kind == DATE:
        lines = _date(column, text)
    else:
        lines = (
            _duration(column, text) if column.is_duration else _number(column, cell, signs, mark)
        )
    blank = f"CASE WHEN {cell} IS NULL OR LOWER({text}) IN {sql_list(['', *missing])} THEN NULL"
    return "\n         ".join([blank, *lines]) + " END"
