"""Converts a frame's times with a zone to local time, as a run's model would."""

from collections.abc import Mapping

import pandas as pd

from treeport.table.frames import held_types
from treeport.table.rows.cells import as_arrow
from treeport.table.values.clocks import Clock
from treeport.table.values.dates import read_dates


def find_clocks(frame: pd.DataFrame) -> dict[int, Clock]:
    """The clock of each column of times, by the column's index."""
    clocks = {}
    for index, held in enumerate(held_types(frame, frame.shape[1])):
        if held == "moment":
            cells = as_arrow(frame.iloc[:, index])
            clocks[index] = Clock.of(cells, read_dates(cells).offsets)
    return clocks


def on_clocks(frame: pd.DataFrame, clocks: Mapping[int, Clock]) -> pd.DataFrame:
    """The frame with such times as seconds since 1970 on their clocks."""
    for index, clock in clocks.items():
        column = frame.iloc[:, index]
        may_have_zones = isinstance(column.dtype, pd.DatetimeTZDtype | pd.ArrowDtype)
        may_have_zones |= column.dtype == object
        if may_have_zones and held_types(column.to_frame(), 1) == ["moment"]:
            cells = as_arrow(column)
            dates, frame = read_dates(cells), frame.copy(deep=False)
            frame.isetitem(index, clock.show(dates.values, dates.offsets, cells.type))
    return frame
