"""Normalises and matches the names of columns, categories and classes."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from treeport.errors import InputError, suggestion

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})([.,]\d{1,17})?")
_TRUTHS = {"true": True, "yes": True, "y": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "n": False, "0": False}
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\ufeff\u200b\ufffe\uffff]")
TYPESET_MARKS, PLAIN_MARKS = "‘’“”–—", "''\"\"--"
_PLAIN_MARKS = str.maketrans(TYPESET_MARKS, PLAIN_MARKS)
TRUTH_PAIRS = ({"true", "false"}, {"yes", "no"}, {"y", "n"})


def tidy(text: object) -> str:
    """Text without stray spaces or control codes, its accents composed."""
    text = str(text)
    if not (text.isascii() and text.isprintable()):
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    return " ".join(text.split())


def name_key(name: object) -> str:
    if (text := tidy(name)).isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_MARKS)


def header_key(name: object) -> str:
    """The same for PassengerId, passenger_id and Passenger ID."""
    return name_key(name).replace(" ", "").replace("_", "")


def value_key(value: object) -> str:
    """The same for TRUE and True, and for 3 and 3.0. A code such as 007 stays itself."""
    key = name_key(value)
    if _NUMBER.fullmatch(key):
        return repr(float(key.replace(",", ".")) + 0.0).removesuffix(".0")
    return key


def truth_key(value: object) -> str:
    """As `value_key`, but yes, true and 1 are all the same."""
    key = value_key(value)
    return str(_TRUTHS.get(key, key)).lower()


def label_key(key: Callable[[object], str]) -> Callable[[object], str]:
    """The key for a class. Some files end each line, and so each label, with a full stop."""
    return lambda value: key(tidy(value).removesuffix(".") or ".")


def truth_spellings(key: str) -> list[str]:
    return [word for word in _TRUTHS if truth_key(word) == key]


def as_number(key: str) -> float | None:
    return float(key) if _NUMBER.fullmatch(key) else None


def sort_key(key: str) -> tuple[bool, float, str]:
    """Numbers by size, then text."""
    number = as_number(key)
    return number is None, number or 0.0, key


def find_column(name: object, names: Sequence[str], asked_by: str, source: str) -> str:
    """The one of `names` that `name` means."""
    matches = [column for column in names if column == tidy(name)]
    matches = matches or [column for column in names if name_key(column) == name_key(name)]
    matches = matches or [column for column in names if header_key(column) == header_key(name)]
    if not matches:
        hint = suggestion(name, names)
        raise InputError(f"{asked_by} column {str(name)!r}, which {source} does not have. {hint}")
    if len(matches) > 1:
        raise InputError(f"{source} has {len(matches)} columns named {name!r}. Rename all but one.")
    return matches[0]


def optional_column(name: str | None, names: Sequence[str]) -> str | None:
    """The one of `names` that `name` means, if any does."""
    if name is None or name in names:
        return name
    return next((column for column in names if header_key(column) == header_key(name)), None)


def find_label(label: object, labels: Sequence[str], asked_by: str) -> int:
    """Which class `label` means. YAML reads a bare yes or no as true or false, so those match."""
    for key in (tidy, value_key, truth_key, label_key(value_key)):
        keys = [key(known) for known in labels]
        if key(label) in keys:
            return keys.index(key(label))
    hint = suggestion(label, labels)
    raise InputError(f"`{asked_by}` names {label!r}, which is not a class of the target. {hint}")
