"""SQL that reads a cell's text as a number, as `table/values/numbers.py` does."""

from treeport.cleaning.code_parts import number_and_unit
from treeport.cleaning.sql_text import SqlSource, case, fits, sql_list, sql_number, sql_text
from treeport.table.columns.column import Column
from treeport.table.text.names import truth_spellings
from treeport.table.values.numbers import LARGEST

# What may stand around a number's digits, which are # here. Every currency is $.
_POSITIVE = ("#", "+#", "'#", "$#", "$ #", "+$#", "#$", "# $", "#%", "# %", "+#%", "+# %")
_NEGATIVE = ("-#", "-$#", "-$ #", "$-#", "-#$", "-# $", "-#%", "-# %")
_ACCOUNTING = ("(#)", "($#)", "(#%)", "#-")
_AROUND = "-+$%()' "
# A letter or a mark that no number has, a range such as 2-5, and two points side by side.
_NO_NUMBERS = ("*[a-df-z<>=~?/:*#_]*", "*[0-9 ][-+]*[0-9]*", "*..*")


def settled(column: Column, number: str) -> str:
    """NULL for a code that stands for a missing value."""
    codes = ", ".join(sql_number(float(code)) for code in column.missing_codes)
    return f"CASE WHEN {number} NOT IN ({codes}) THEN {number} END" if codes else number


def _without_unit(row: SqlSource, column: Column, text: str) -> str:
    number, unit = number_and_unit(row, column.name, text)
    spellings = {*map(str.lower, column.units)}
    spellings |= {spelling.encode().lower().decode() for spelling in column.units}
    is_known = f"fold({unit}) IN {sql_list(sorted(spellings))}"
    if not all(map(str.isascii, column.units)):
        row.give_up(column.name, f"NOT {is_known} AND {fits(unit, '*[^ -~]*')}")
    return row.let(f"{column.name} bare", case([(is_known, number)], text))


def _unsigned(row: SqlSource, name: str, digits: str, mark: str | None, is_text: str) -> str:
    """The digits as a number. An ambiguous cell is read with the training file's decimal mark."""
    if mark == ",":
        swapped = f"REPLACE(REPLACE(REPLACE({digits}, ',', ';'), '.', ','), ';', '.')"
        digits = row.let(
            f"{name} point", case([(f"{is_text} AND NOT {fits(digits, '*;*')}", swapped)], digits)
        )
    spaced = f"swap({digits}, {sql_text(' ’' + chr(39))}, ',,,')"
    grouped = row.let(f"{name} grouped", case([(fits(digits, "*,*"), digits)], spaced))
    is_grouped, ungrouped = f"is_grouped({grouped})", f"REPLACE({grouped}, ',', '')"
    if mark is None:
        is_unclear = f"{fits(digits, '*,*')} AND NOT {fits(digits, '*,*[,.]*')}"
        row.give_up(name, f"{is_unclear} AND {is_grouped}")
    pointed = [
        (is_grouped, ungrouped),
        (f"NOT {fits(digits, '*e*')}", f"REPLACE({digits}, ',', '.')"),
    ]
    plain = row.let(f"{name} plain", case(pointed, digits))
    return case([(f"{plain} IN ('inf', 'infinity', '∞')", repr(LARGEST))], f"parse_number({plain})")


def read_number(row: SqlSource, column: Column, text: str, mark: str | None, is_text: str) -> str:
    """`is_text` tells a cell of text from a typed one, which always has a decimal point."""
    name = column.name
    text = _without_unit(row, column, text) if column.units else text
    text = row.let(f"{name} signs", f"swap(fold({text}), '€£¥₹−\u00a0\u202f', '$$$$-  ')")
    digits = row.let(f"{name} digits", f"trim_both({text}, {sql_text(_AROUND)})")
    frame = f"REPLACE({text}, {digits}, '#')"
    signs = [
        (f"{frame} IN {sql_list(_POSITIVE)}", "1"),
        (f"{frame} IN {sql_list(_NEGATIVE)}", "-1"),
        (f"{frame} IN {sql_list(_ACCOUNTING)} AND NOT {fits(digits, '*[^0-9.,]*')}", "-1"),
    ]
    sign = row.let(f"{name} sign", case(signs))
    number = f"{sign} * {_unsigned(row, name, digits, mark, is_text)}"
    if column.whole:
        truths = (f"{text} IN {sql_list(truth_spellings(key))}" for key in ("true", "false"))
        number = case(zip(truths, ("1.0", "0.0"), strict=True), number)
    number = row.let(f"{name} number", number)
    is_none = f"{fits(text, *_NO_NUMBERS)} OR NOT {fits(text, '*[^ -/:-~–—]*')}"
    row.give_up(name, f"{number} IS NULL AND NOT ({is_none})")
    return row.let(f"{name} value", settled(column, number))
