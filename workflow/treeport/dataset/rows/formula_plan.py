"""Checks the names of the formulas in `clean.derive`, and finds the columns that each reads."""

from collections.abc import Sequence
from typing import NamedTuple

from treeport.cleaning.formulas.formula import check_amount, columns_read
from treeport.cleaning.formulas.terms import FormulaError
from treeport.config import Config
from treeport.errors import InputError
from treeport.table.text.names import find_column, header_key, tidy


class PlannedFormula(NamedTuple):
    text: str
    reads: list[str]


def _new_names(given: Sequence[str], columns: Sequence[str], source: str) -> list[str]:
    taken = {header_key(name): f"the column {name!r} of {source}" for name in columns}
    for name in given:
        if not header_key(name):
            raise InputError("A formula under `clean.derive` has no name. Give it one.")
        if header_key(name) in taken:
            raise InputError(
                f"`clean.derive.{name}` has the name of {taken[header_key(name)]}. Rename it. "
                "To replace a column, list the old one under `clean.drop`."
            )
        taken[header_key(name)] = f"the formula {name!r}"
    return list(map(tidy, given))


def plan_formulas(config: Config, columns: Sequence[str], target: str) -> dict[str, PlannedFormula]:
    given, source = config.clean.derive, config.data
    texts = list(map(str, given.values()))  # YAML makes a number of 0.2, and a boolean of true
    check_amount(texts)
    names = _new_names(list(given), columns, source)
    planned: dict[str, PlannedFormula] = {}

    def find(spelt: str) -> str:
        try:
            column = find_column(spelt, [*columns, *names], "it uses the", source)
        except InputError as error:
            raise FormulaError(f"{error} (Text goes in 'single' quotes.)") from None
        if column == target:
            raise FormulaError(
                f"{target!r} is the target, which new rows will not have. Leave it out."
            )
        if column in names and column not in planned:
            raise FormulaError(
                f"{column!r} is not made yet. A formula can use only those above it."
            )
        return column

    for name, text in zip(names, texts, strict=True):
        planned[name] = PlannedFormula(text, columns_read(name, text, find))
    return planned
