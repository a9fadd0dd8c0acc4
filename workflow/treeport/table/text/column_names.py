"""Guesses from a column's name, or from its counting the rows, whether it is an id or a date."""

import re

import numpy as np

from treeport.trees.compiled import Array

_ID_WORDS = {"id", "uuid", "guid", "rowid", "rownames", "unnamed"}
_ID_ENDINGS = ("编号", "序号", "番号")
_COUNTER_WORDS = {"no", "nr", "num", "number", "row", "code", "key", "index", "idx"}
_PERIOD_WORDS = {"year", "yr", "jahr", "age", "month", "week", "day", "hour", "hr", "minute"}
_SUBJECT_WORDS = {"subject", "subj", "patient", "participant", "respondent", "person", "individual"}
_SUBJECT_WORDS |= {"customer", "client", "user", "member", "account", "household", "speaker"}
_NAMING_WORDS = {"no", "nr", "num", "number", "code", "key", "name", "ref"}
_PLACE_WORDS = {"state", "province", "country", "region", "county", "city", "town", "district"}
_PLACE_WORDS |= {"zip", "zipcode", "postcode", "postal", "neighborhood", "neighbourhood"}
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha"}
_ATTRIBUTE_DATE = re.compile(
    r"birth|\b(dob|born|bday|built|founded|expir\w*)\b|geburt|naissance|nacimiento|nascita|出生|生日"
)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_as_id(name: str) -> bool:
    words = _words(name)
    at_an_end = set(words[:1]) & {"id", "unnamed"} or set(words[-1:]) & _ID_WORDS
    return bool(at_an_end) or name.endswith(_ID_ENDINGS) or name.startswith("__index_level_")


def hints_at_id(name: str) -> bool:
    """Too weak to decide alone: `paid` ends like `customerid`, and `number` may be a count."""
    last = "".join(_words(name)[-1:])
    return named_as_id(name) or last in _COUNTER_WORDS or last.endswith("id")


def names_a_period(name: str) -> bool:
    """A year, a month, an age and the like, which count up without being row numbers."""
    return bool(_PERIOD_WORDS.intersection(_words(name)))


def names_a_subject(name: str) -> bool:
    """`patient`, `subject#`, `Customer No` or `userid`, but not `customer_age`."""
    words = [word for word in _words(name) if word not in _NAMING_WORDS]
    return len(words) == 1 and words[0].removesuffix("id") in _SUBJECT_WORDS


def names_an_attribute(name: str) -> bool:
    """A place, an age or a part of the calendar. New rows will have the same ones again."""
    return bool((_PERIOD_WORDS | _PLACE_WORDS).intersection(_words(name)))


def names_a_date(name: str) -> bool:
    words = _words(name)
    return bool(_DATE_WORDS.intersection(words)) and words[-2:] != ["to", "date"]


def names_a_moment(name: str) -> bool:
    """Weaker than `names_a_date`, since a `time` is often a duration."""
    return names_a_date(name) or bool({"time", "ts", "at", "epoch"}.intersection(_words(name)))


def names_an_attribute_date(name: str) -> bool:
    return bool(_ATTRIBUTE_DATE.search(f"{' '.join(_words(name))} {name}"))


def counts_rows(values: Array, row_numbers: Array) -> bool:
    """Whether whole numbers step with the file's row numbers, even if they start again."""
    order = np.argsort(row_numbers)
    steps = np.diff(np.clip(values[order], -1e300, 1e300))
    return len(values) >= 3 and np.mean(steps == np.diff(row_numbers[order])) >= 0.9
