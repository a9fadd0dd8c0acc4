"""Reads time zones and UTC offsets, and converts times to the training table's zone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Seconds = NDArray[np.float64]
UTC = "UTC"
_PER_SECOND: Mapping[str, float] = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_TIME = r"\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
_OFFSET = r"(?i:z|utc|gmt)?(?: ?[-+]\d\d?(?::?[0-5]\d)?)?"
_NAME = r"[A-Z]{2,4}T|\(\w+\)"  # EST, or (EST) after an offset
_ZONED = rf"^(?P<local>.*?{_TIME}) ?(?P<zone>{_OFFSET} ?(?:{_NAME})?)$"
_UNKNOWN = np.inf  # the offset of a zone such as CST, which several countries have


def is_zone(name: str) -> bool:
    """Whether it is the name of a time zone, such as America/New_York."""
    try:
        ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        return False
    return True


def _distinct(offsets: Seconds) -> tuple[int, ...]:
    return tuple(sorted(map(int, pd.unique(offsets[np.isfinite(offsets)]))))


@dataclass(frozen=True)
class Clock:
    """A time is read as it is written, unless it comes from another zone than the clock's own."""

    zone: str | None = None  # that of the training cells, if they named it
    offsets: tuple[int, ...] = ()  # those of the training cells, in seconds ahead of UTC

    @classmethod
    def of(cls, cells: pa.Array, offsets: Seconds) -> "Clock":
        distinct = _distinct(offsets)
        zone = getattr(cells.type, "tz", None)
        if zone and zone != UTC and is_zone(zone):
            return cls(zone, distinct)
        return IN_UTC if distinct == (0,) else cls(None, distinct)

    def far_offsets(self, offsets: Seconds) -> list[int]:
        """Those that cannot be converted, and that summer time does not explain."""
        if self.zone or not self.offsets:
            return []
        gaps = {new: min(abs(new - known) for known in self.offsets) for new in _distinct(offsets)}
        return [offset for offset, gap in gaps.items() if gap > 3600]

    def show(self, written: Seconds, offsets: Seconds, held_as: pa.DataType) -> Seconds:
        """These times on this clock. `offsets` has NaN for a time that is local anyway."""
        own_zone = getattr(held_as, "tz", None)
        if self.zone in (None, own_zone):
            return written
        moved = ~np.isnan(offsets)
        if not own_zone:  # text with one of the zone's own offsets is local already
            moved &= ~np.isin(offsets, self.offsets)
        if not moved.any():
            return written
        shown = written.copy()
        instants = np.where(offsets == _UNKNOWN, np.nan, written - offsets)[moved]
        if self.zone == UTC:
            shown[moved] = instants
            return shown
        whole = pa.array(np.floor(np.nan_to_num(instants)).astype(np.int64))
        shown[moved] = instants + typed_offsets(whole.cast(pa.timestamp("s", self.zone)))[1]
        return shown


AS_WRITTEN = Clock()
IN_UTC = Clock(UTC, (0,))


def typed_offsets(moments: pa.Array) -> tuple[pa.Array, Seconds]:
    """Typed times as their own zone shows them, and their offsets."""
    if not getattr(moments.type, "tz", None):
        return moments, np.full(len(moments), np.nan)
    local = pc.local_timestamp(moments)
    ahead = pc.subtract(local.view(pa.int64()), moments.view(pa.int64()))
    return local, np.array(ahead, np.float64) / _PER_SECOND[moments.type.unit]


def _offset(zone: str) -> float:
    written = "".join(re.findall(f"^{_OFFSET}", zone))
    digits = written.lower().strip("zutcgm ")
    if not digits:
        return 0 if written else _UNKNOWN if zone else np.nan
    number = int(digits[1:].replace(":", ""))
    hours, minutes = divmod(number, 100) if len(digits) > 3 else (number, 0)
    return (hours * 3600 + minutes * 60) * (-1 if digits[0] == "-" else 1)


def written_offsets(text: pa.Array) -> tuple[pa.Array, Seconds]:
    """The cells without the zones that follow their times, and those zones' offsets."""
    offsets = np.full(len(text), np.nan)
    zoned = pc.match_substring_regex(text, r":\d\d.*[-+A-Zzu]").fill_null(False)
    if not zoned.true_count:
        return text, offsets
    local, zones = pc.extract_regex(text.filter(zoned), _ZONED).flatten()
    zones = zones.fill_null("").dictionary_encode()
    by_zone = np.array(list(map(_offset, zones.dictionary.to_pylist())), float)
    offsets[np.asarray(zoned)] = by_zone[np.asarray(zones.indices)]
    return pc.replace_with_mask(text, zoned, pc.coalesce(local, text.filter(zoned))), offsets


def offset_text(offset: int) -> str:
    hours, seconds = divmod(abs(offset), 3600)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{seconds // 60:02}"
