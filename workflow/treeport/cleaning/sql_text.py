"""Names and values as SQL. Whatever they hold stays text."""

from collections.abc import Iterable

from treeport.table.columns import BOOLEAN, DATE, Column
from treeport.table.dates import date_text
from treeport.table.names import as_number, truth_spellings


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(sql_text, texts))})"


def sql_value(column: Column, value: float) -> str:
    if column.has_levels:
        return sql_text(column.levels[int(value)])
    if column.kind == DATE:
        return sql_text(date_text(value, not column.whole))
    return repr(float(value))


def lower_spellings(column: Column, level: str) -> list[str]:
    """What LOWER can make of a category. Some databases lower only A to Z."""
    key = column.key(level)
    keys = truth_spellings(key) if column.kind == BOOLEAN else [key]
    if column.style == "digits" and column.levels[column.code_of(key.lstrip("0") or "0")] == level:
        keys.append(key.lstrip("0") or "0")
    only_ascii = [case.encode().lower().decode() for case in (level, level.upper(), level.title())]
    with_point = [
        f"{one}.0" for one in keys if as_number(one) is not None and one.lstrip("-").isdigit()
    ]
    return list(dict.fromkeys([level.lower(), *keys, *with_point, *only_ascii]))
