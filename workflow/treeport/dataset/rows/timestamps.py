"""A column as each row's time. A date and a time of day beside it count as one timestamp."""

import numpy as np

from treeport.table.columns.column import DATE
from treeport.table.columns.infer import TypedColumn, TypeInference
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import Cells
from treeport.table.values.dates import DAY
from treeport.table.values.durations import duration_style


def is_time_of_day(typed: TypedColumn) -> bool:
    """Whether a column holds times of day."""
    return typed.column.is_duration and not np.any((typed.values < 0) | (typed.values >= DAY))


def time_of_day_beside(name: str, cells: Cells, inference: TypeInference) -> TypedColumn | None:
    names = list(cells.columns)
    index = names.index(name)
    for other in (*names[index + 1 : index + 2], *names[max(index - 1, 0) : index]):
        if "dur" not in other.lower() and duration_style(cells.columns[other][:200].drop_null()):
            clock = inference.column(other, cells.columns[other])
            if is_time_of_day(clock):
                return clock
    return None


def read_timestamps(name: str, cells: Cells, parser: Parser) -> TypedColumn:
    inference = TypeInference(parser, np.arange(len(cells.rows)))
    typed = inference.column(name, cells.columns[name])
    if typed.column.has_offsets:
        return typed._replace(values=parser.read(typed.column.in_utc, cells.columns[name])[0])
    is_day = typed.column.kind == DATE and typed.column.whole
    if is_day and (clock := time_of_day_beside(name, cells, inference)):
        return typed._replace(values=typed.values + np.nan_to_num(clock.values))
    return typed
