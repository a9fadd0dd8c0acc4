"""model.sql: a tree, with its cleaning, as one standard SELECT over the raw columns."""

import math
from collections.abc import Mapping

from treeport.cleaning.sql_text import sql_list, sql_name, sql_text, sql_value
from treeport.dataset.profile import Spelling
from treeport.explain.conditions import Condition, Members, Paths, Range
from treeport.models.model import Model
from treeport.table.cells import missing_words
from treeport.table.columns import BOOLEAN, DATE, Column
from treeport.table.names import as_number, truth_spellings

_PREFACE = """\
-- Predicts from a table named data that has the original columns, typed or as text.
-- Dates must be of a date type or written as 2024-01-31, and times must be in UTC.
"""
_NEW = "''"  # stands for a category that training never saw; a blank can be no real one


def _spellings(column: Column, level: str) -> list[str]:
    """What LOWER can make of a category. Some databases lower only A to Z."""
    key = column.key(level)
    keys = truth_spellings(key) if column.kind == BOOLEAN else [key]
    cases = [level, level.upper(), level.title()]
    only_ascii = [case.encode().lower().decode() for case in cases]
    with_point = [
        f"{one}.0" for one in keys if as_number(one) is not None and one.lstrip("-").isdigit()
    ]
    return list(dict.fromkeys([level.lower(), *keys, *with_point, *only_ascii]))


def _number(text: str, signs: str, decimal: str | None) -> tuple[str, str]:
    """The cell without the signs that training saw in its column, and a test for a number."""
    changes = {"(": "-", "−": "-", decimal or ".": "."}
    for sign in sorted(signs, key=lambda sign: sign == decimal):
        if sign != changes.get(sign):
            text = f"REPLACE({text}, {sql_text(sign)}, {sql_text(changes.get(sign, ''))})"
    first, last = f"SUBSTR({text}, 1, 1)", f"SUBSTR({text}, LENGTH({text}), 1)"
    return text, f"{first} IN {sql_list('+-.0123456789')} AND {last} BETWEEN '0' AND '9'"


def _read(column: Column, spelling: Spelling, missing: list[str], decimal: str | None) -> str:
    """A raw column as a number, an ISO date or a category's usual spelling; NULL if missing."""
    # Qualified, since SQLite takes a quoted name that it cannot find for text.
    name = f"data.{sql_name(spelling.name)}"
    text = f"TRIM(CAST({name} AS VARCHAR(4000)))"
    lines = [f"CASE WHEN {name} IS NULL OR LOWER({text}) IN {sql_list(['', *missing])} THEN NULL"]
    if column.has_levels:
        lines += [
            f"WHEN LOWER({text}) IN {sql_list(_spellings(column, level))} THEN {sql_text(level)}"
            for level in column.levels
        ]
        otherwise = _NEW
    elif column.kind == DATE:
        otherwise = f"REPLACE(SUBSTR({text}, 1, {10 if column.whole else 19}), 'T', ' ')"
    else:
        bare, is_number = _number(text, spelling.signs, decimal)
        # A plain number is not passed through text, which might drop its last digits.
        number = name if bare == text else bare
        lines, otherwise = (
            [f"CASE WHEN {is_number}", f"THEN CAST({number} AS DOUBLE PRECISION)"],
            "NULL",
        )
    return "\n         ".join([*lines, f"ELSE {otherwise} END"])


def _values_test(condition: Condition) -> str | None:
    name, column = sql_name(condition.column.name), condition.column
    if isinstance(condition, Members):
        named = condition.names(inside=not condition.new)
        if named:
            return f"{name} {'NOT IN' if condition.new else 'IN'} {sql_list(named)}"
        return f"{name} IS NOT NULL" if condition.new else None
    assert isinstance(condition, Range)
    if not condition.has_values:
        return None
    bounds = ((">", condition.low), ("<=", condition.high))
    tests = [
        f"{name} {sign} {sql_value(column, bound)}"
        for sign, bound in bounds
        if math.isfinite(bound)
    ]
    return " AND ".join(tests) or f"{name} IS NOT NULL"


def _test(condition: Condition, is_filled: bool) -> str:
    if_missing = (
        f"{sql_name(condition.column.name)} IS NULL"
        if condition.missing and not is_filled
        else None
    )
    tests = [test for test in (_values_test(condition), if_missing) if test]
    return f"({' OR '.join(tests)})" if len(tests) > 1 else (tests or ["1 = 0"])[0]


def _select(expressions: Mapping[str, str], source: str) -> str:
    lines = (f"    {value} AS {sql_name(name)}" for name, value in expressions.items())
    return "(\n  SELECT\n" + ",\n".join(lines) + f"\n  FROM {source}\n)"


def model_sql(model: Model, spellings: Mapping[str, Spelling]) -> str:
    paths, columns = Paths(model), model.cleaning.columns
    labels = model.classes_.tolist() if model.is_classifier else []
    is_numbered = all(type(label) in (int, float) for label in labels)
    answers = (
        [repr(label) for label in labels]
        if is_numbered
        else list(map(sql_text, model.target.levels))
    )
    tested, cases = set[int](), []
    for leaf, conditions in paths.leaves():
        answer = (
            answers[paths.answers[leaf]] if answers else repr(float(paths.summary.value[leaf, 0]))
        )
        tests = [_test(condition, place in paths.filled) for place, condition in conditions.items()]
        cases.append(f"  WHEN {' AND '.join(tests)}\n    THEN {answer}\n")
        tested |= set(conditions)
    if not tested:
        return f"{_PREFACE}SELECT {answer} AS prediction FROM data;\n"

    transforms = [edit for edit in model.cleaning.edits if edit.column in tested]
    needed = [columns[place] for place in sorted(tested.union(*(one.reads for one in transforms)))]
    missing, decimal = missing_words(model.reading.options), model.reading.decimal
    read = {one.name: _read(one, spellings[one.name], missing, decimal) for one in needed}
    source = _select(read, "data") + " AS typed"
    if transforms:
        cleaned = {columns[place].name: sql_name(columns[place].name) for place in sorted(tested)}
        cleaned |= {columns[one.column].name: one.to_sql(columns) for one in transforms}
        source = _select(cleaned, source.replace("\n  ", "\n    ")) + " AS filled"
    return f"{_PREFACE}SELECT CASE\n{''.join(cases)}END AS prediction\nFROM {source};\n"
