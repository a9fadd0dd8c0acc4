"""Names and values as SQL. Whatever they hold stays text."""

from collections.abc import Iterable

from treeport.table.columns import DATE, Column
from treeport.table.dates import date_text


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
