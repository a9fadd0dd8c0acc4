"""Recognises columns that name rows, or count them, and so describe nothing."""

import re

import numpy as np

from treeport.trees.compiled import Array

_ID_WORDS = {"id", "uuid", "guid", "rowid", "rownames", "unnamed"}
_ID_ENDINGS = ("编号", "序号", "番号")
_COUNTER_WORDS = {"no", "nr", "num", "number", "row", "code", "key", "index", "idx"}
_TIME_WORDS = {"year", "yr", "jahr", "age"}


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_as_id(name: str) -> bool:
    words = _words(name)
    at_an_end = set(words[:1]) & {"id", "unnamed"} or set(words[-1:]) & _ID_WORDS
    return bool(at_an_end) or name.endswith(_ID_ENDINGS) or name.startswith("__index_level_")


def hints_at_id(name: str) -> bool:
    """Too weak to decide alone: `paid` ends like `customerid`, and `number` may be a count."""
    words = _words(name)
    return named_as_id(name) or (
        bool(words) and (words[-1] in _COUNTER_WORDS or words[-1].endswith("id"))
    )


def names_a_time(name: str) -> bool:
    return bool(_TIME_WORDS.intersection(_words(name)))


def counts_rows(values: Array, places: Array) -> bool:
    """Whether whole numbers step with the rows' places in the file, even if they start again."""
    order = np.argsort(places)
    return len(values) >= 3 and np.mean(np.diff(values[order]) == np.diff(places[order])) >= 0.9
