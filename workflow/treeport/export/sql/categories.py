"""SQL that finds a cell's category, as `Column.code_of` does."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache
from itertools import groupby

from treeport.cleaning.sql_text import SqlSource, case, fits, sql_list, sql_number, sql_text
from treeport.export.sql.engines import UNCASED
from treeport.table.columns.column import BOOLEAN, Column
from treeport.table.text.names import (
    PLAIN_MARKS,
    TYPESET_MARKS,
    as_number,
    name_key,
    truth_spellings,
)

NEW = "''"  # stands for a category that training never saw; a blank can be no real one
# Latin, Greek and Cyrillic letters.
_CASED = (range(0xC0, 0x180), range(0x391, 0x3CA), range(0x400, 0x460))
# What a database's reader turns into a boolean.
_TRUTH_WORDS = {"true": ("t", "y", "yes", "1"), "false": ("f", "n", "no", "0")}


@cache
def _variants() -> dict[int, str]:
    """The cased letters that stand for others, such as É for é and ß for ss."""
    keys = {code: name_key(chr(code)) for codes in _CASED for code in codes}
    return {code: key for code, key in keys.items() if key != chr(code)}


def _unsure_characters(keys: Collection[str]) -> str:
    """A pattern for the characters with which a cell might spell a key in a way that SQL misses."""
    all_keys, ranges = "\n".join(keys), []
    variants = {code for code, key in _variants().items() if key in all_keys}
    for codes in _CASED:
        for is_variant, run in groupby(codes, variants.__contains__):
            if not is_variant:
                letters = list(map(chr, run))
                ranges.append(f"{letters[0]}-{letters[-1]}")
    return f"*[^ -~{''.join(ranges)}{UNCASED}{TYPESET_MARKS}]*"


def _keys(column: Column) -> dict[str, str]:
    """What `value_key` can make of a cell, and the SQL of its category then."""
    keys: dict[str, str] = {}
    for key, code in column.codes_by_key.items():
        spellings = truth_spellings(key) if column.kind == BOOLEAN else []
        keys |= dict.fromkeys(spellings or [key], sql_text(column.levels[code]))
    return keys | dict.fromkeys(column.missing_codes, "NULL")


def _exact_spellings(column: Column) -> Iterator[tuple[str, str]]:
    """The spellings whose category SQL's lower case would miss, each with that category."""
    for level in column.levels:
        cased = (level, level.upper(), level.lower(), level.title(), level.capitalize())
        decomposed = (unicodedata.normalize("NFD", form) for form in cased)
        for text in dict.fromkeys((*cased, *decomposed)):
            code = column.code_of(unicodedata.normalize("NFC", text))
            is_found = name_key(text) == text.encode().lower().decode()
            if code < len(column.levels) and not (
                is_found and code == column.codes_by_key.get(column.key(text))
            ):
                yield sql_text(text), sql_text(column.levels[code])


def by_number(column: Column, number: str, otherwise: str = NEW) -> str:
    numbered = ((as_number(key), level) for key, level in _keys(column).items() if "," not in key)
    known = [(sql_number(value), level) for value, level in numbered if value is not None]
    return case(known, otherwise, of=number)


def _as_number(row: SqlSource, name: str, text: str) -> str:
    """The text as a number, or NULL for a code such as 007 or 1e3."""
    pointed = row.let(f"{name} point", f"REPLACE({text}, ',', '.')")
    is_code = fits(f"trim_start({pointed}, '+-')", "0[0-9]*", ".*", "*.", "*[eE]*")
    return row.let(f"{name} number", case([(f"NOT {is_code}", f"parse_number({pointed})")]))


def read_category(row: SqlSource, column: Column, text: str, is_text: str | None = None) -> str:
    """`is_text` tells a cell of text from a typed one, if it can be typed."""
    name, keys = column.name, _keys(column)
    has_numbers = any(as_number(key) is not None for key in keys)
    text = row.let(f"{name} tidy", f"tidy({text})")
    marks = f"{sql_text(TYPESET_MARKS)}, {sql_text(PLAIN_MARKS)}"
    lower = row.let(f"{name} lower", f"swap(fold({text}), {marks})")
    value = by_number(column, _as_number(row, name, lower)) if has_numbers else NEW
    if is_text and column.kind != BOOLEAN:
        for truth, words in _TRUTH_WORDS.items():
            if len(levels := {keys[word] for word in words if word in keys}) == 1:
                value = case([(f"{lower} = '{truth}' AND NOT {is_text}", levels.pop())], value)
    value = case(((sql_text(key), level) for key, level in keys.items()), value, of=lower)
    value = case(dict(_exact_spellings(column)).items(), value, of=text)
    value = row.let(f"{name} value", f"exact({case([(f'{text} IS NULL', 'NULL')], value)})")
    is_unsure = fits(text, _unsure_characters(keys))
    # An engine may write a float as 1.0e-05.
    if any(re.fullmatch(r"[-\d.]+e-\d+", key) for key in keys):
        is_unsure += f" OR {fits(lower, '*[0-9]e*')} AND parse_number({lower}) IS NOT NULL"
    row.give_up(name, f"{value} = {NEW} AND ({is_unsure})")
    return value


def is_among(value: str, column: Column, levels: Collection[int], new: bool, missing: bool) -> str:
    """A test of what `read_category` gives, by the shorter list of names."""
    names = dict(enumerate([*column.levels, ""]))
    inside = {*levels, len(column.levels)} if new else set(levels)
    outside = names.keys() - inside
    if not outside or not inside:
        test = f"{value} IS NOT NULL" if inside else "1 = 0"
    else:
        is_negated = len(outside) < len(inside) or (len(outside) == len(inside) and new)
        listed = [names[code] for code in sorted(outside if is_negated else inside)]
        if len(listed) == 1:
            test = f"{value} {'<>' if is_negated else '='} {sql_text(listed[0])}"
        else:
            test = f"{'NOT ' if is_negated else ''}{value} IN {sql_list(listed)}"
    return f"{test} OR {value} IS NULL" if missing else test
