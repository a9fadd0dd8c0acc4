"""Reads durations and clock times into seconds, and writes them back as they were typed."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.cells import is_text
from treeport.table.dates import DAY

# In "m:ss", two parts are minutes and seconds, beside longer times that have three.
DurationStyle = Literal["h:mm", "h:mm:ss", "m:ss", "h:mm AM", "days"]
_SHAPE = (
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?(?P<first>\d+):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap])?(?:\.?m\.?)?$"
)


def _parts(text: pa.Array) -> dict[str, NDArray[np.float64]]:
    """NaN for a part that a cell lacks. `half` is 0 before noon and 12 after."""
    found = pc.extract_regex(text, _SHAPE)
    parts = {}
    for name, cells in zip(found.type.names, found.flatten(), strict=True):
        if name == "half":
            parts[name] = np.array(pc.index_in(pc.ascii_lower(cells), pa.array("ap")), float) * 12
        else:
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
            parts[name] = np.array(cells.cast(pa.float64()), np.float64)
    return parts


def duration_style(sample: pa.Array) -> DurationStyle | None:
    """How the cells are typed, if most of them are durations or clock times."""
    if not is_text(sample) or not len(sample):
        return None
    parts = _parts(sample)
    has = {name: ~np.isnan(values) for name, values in parts.items()}
    if has["first"].mean() <= 0.5:
        return None
    if has["half"].any():
        return "h:mm AM"
    if has["days"].any():
        return "days"
    if not has["third"].any():
        return "h:mm"
    return "m:ss" if np.any(parts["first"][~has["third"]] > 24) else "h:mm:ss"


def read_durations(column: pa.Array, style: str) -> NDArray[np.float64]:
    encoded = column.cast(pa.large_string()).dictionary_encode()
    days, hours, minutes, seconds, half = _parts(encoded.dictionary).values()
    hours = np.where(np.isnan(half), hours, hours % 12 + half)
    values = np.nan_to_num(days) * DAY + hours * 3600 + minutes * 60 + np.nan_to_num(seconds)
    if style == "m:ss":
        values = np.where(np.isnan(seconds), values / 60, values)
    return np.append(values, np.nan)[np.asarray(encoded.indices.fill_null(-1))]


def duration_text(value: float, style: str) -> str:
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
