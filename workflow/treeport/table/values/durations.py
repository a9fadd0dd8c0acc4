"""Reads durations and clock times into seconds, and writes them back as they were typed."""

from typing import Final, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.rows.cells import is_text
from treeport.table.values.conventions import are_strays, distinct_cells
from treeport.table.values.dates import DAY

# In "m:ss", two parts are minutes and seconds, beside longer times that have three.
DurationStyle = Literal["h:mm", "h:mm:ss", "m:ss", "h:mm AM", "days", "1h 30m"]
_SHAPE = (
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?(?P<first>\d+):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap])?(?:\.?m\.?)?$"
)
IN_WORDS: Final = "1h 30m"
# Each unit's letter, its seconds, and its other names from the longest down.
TIME_UNITS = {
    "w": (7 * DAY, ("weeks", "week", "wks", "wk")),
    "d": (DAY, ("days", "day")),
    "h": (3600, ("hours", "hour", "hrs", "hr")),
    "m": (60, ("minutes", "minute", "mins", "min")),
    "s": (1, ("seconds", "second", "secs", "sec")),
}
_WORDS = "(?i)^(?:pt)?{}$".format(  # PT2H50M is ISO 8601
    "".join(
        rf"(?:(?P<{letter}>\d+(?:\.\d+)?) ?(?:{'|'.join(names)}|{letter}),? ?)?"
        for letter, (_, names) in TIME_UNITS.items()
    )
)


def _parts(text: pa.Array, shape: str = _SHAPE) -> dict[str, NDArray[np.float64]]:
    """NaN for a part that a cell lacks. `half` is 0 before noon and 12 after."""
    groups = pc.extract_regex(text, shape)
    parts = {}
    for name, cells in zip(groups.type.names, groups.flatten(), strict=True):
        if name == "half":
            parts[name] = np.array(pc.index_in(pc.ascii_lower(cells), pa.array("ap")), float) * 12
        else:
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
            parts[name] = np.array(cells.cast(pa.float64()), np.float64)
    return parts


def _amounts(text: pa.Array) -> NDArray[np.float64]:
    """Cells x units of time, with NaN for a unit that a cell lacks."""
    return np.column_stack(list(_parts(text, _WORDS).values()))


def _are_in_words(sample: pa.Array, n_clocks: int) -> bool:
    """5m alone may be metres, and 12D a seat. With 2h 50m or 19h beside it, it is a duration."""
    worded = sample.filter(pc.match_substring_regex(sample, _WORDS))
    if are_strays(len(worded), n_clocks) or len(worded) + n_clocks <= len(sample) / 2:
        return False
    has_unit = ~np.isnan(_amounts(worded))
    if n_clocks or (has_unit.sum(axis=1) > 1).any():
        return True
    is_code = pc.any(pc.match_substring_regex(worded, r"^\d+[A-Z]$")).as_py()
    is_all = are_strays(len(sample) - len(worded), len(worded))
    return is_all and not is_code and has_unit.any(axis=0).sum() > 1


def duration_style(sample: pa.Array) -> DurationStyle | None:
    """How the cells are typed, if most of them are durations or clock times."""
    if not is_text(sample) or not pc.any(pc.match_substring_regex(sample, r"^(-|PT)?\d")).as_py():
        return None
    parts = _parts(sample)
    has = {name: ~np.isnan(values) for name, values in parts.items()}
    n_clocks = int(has["first"].sum())
    if _are_in_words(sample, n_clocks):
        return IN_WORDS
    if n_clocks <= len(sample) / 2:
        return None

    def are_usual(cells: NDArray[np.bool_], among: int = n_clocks) -> bool:
        return not are_strays(int(cells.sum()), among - int(cells.sum()))

    if are_usual(has["half"]):
        return "h:mm AM"
    if are_usual(has["days"]):
        return "days"
    if not has["third"].any():
        return "h:mm"
    short = parts["first"][has["first"] & ~has["third"]]
    return "m:ss" if are_usual(short > 24, len(short)) else "h:mm:ss"


def read_durations(column: pa.Array, style: str) -> NDArray[np.float64]:
    text, _, of_row = distinct_cells(column.cast(pa.large_string()))
    days, hours, minutes, seconds, half = _parts(text).values()
    hours = np.where(np.isnan(half), hours, hours % 12 + half)
    values = np.nan_to_num(days) * DAY + hours * 3600 + minutes * 60 + np.nan_to_num(seconds)
    if style == "m:ss":
        values = np.where(np.isnan(seconds), values / 60, values)
    if style == IN_WORDS:
        amounts = _amounts(text) * [length for length, _ in TIME_UNITS.values()]
        values = np.where(np.isnan(amounts).all(axis=1), values, np.nansum(amounts, axis=1))
    return np.append(values, np.nan)[of_row]


def _in_words(value: float) -> str:
    words, rest = [], round(value, 3)
    for letter in "dhm" if rest >= 2 * DAY else "hm":
        count, rest = divmod(rest, TIME_UNITS[letter][0])
        words += [f"{count:.0f}{letter}"] * bool(count)
    words += [f"{round(rest, 3):g}s"] * bool(rest or not words)
    return " ".join(words)


def duration_text(value: float, style: str) -> str:
    if style == IN_WORDS and value >= 0:
        return _in_words(value)
    days, value = divmod(value, DAY) if style == "days" or value < 0 else (0, value)
    hours, rest = divmod(round(value, 3), 3600)
    minutes, seconds = divmod(rest, 60)
    tail = f":{seconds:06.3f}".rstrip("0").rstrip(".")
    if style in ("h:mm", "h:mm AM") and not seconds:
        tail = ""
    if style == "h:mm AM":
        return f"{hours % 12 or 12:.0f}:{minutes:02.0f}{tail} {'AM' if hours % 24 < 12 else 'PM'}"
    if style == "m:ss" and not hours:
        return f"{minutes:.0f}{tail}"
    if style == "days" or days:
        return f"{days:.0f} days {hours:02.0f}:{minutes:02.0f}{tail}"
    return f"{hours:0{2 if style == 'h:mm' else 1}.0f}:{minutes:02.0f}{tail}"
