"""A cell is read in SQL as the parser reads it, or else its row is given up."""

from datetime import date, datetime
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from databases import DIALECTS, read_in_sql
from treeport.config import ReadOptions
from treeport.table.columns.column import Column
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import tidy_cells
from treeport.table.values.clocks import IN_UTC, Clock


def column(kind="number", *levels, **fields):
    return Column("x", kind, levels, **fields)


NEW_YORK = (-5 * 3600, -4 * 3600)
CLOCKS = {
    "offsets": Clock(None, NEW_YORK),
    "named zone": Clock("America/New_York", NEW_YORK),
    "utc": IN_UTC,
}
# A column, the training file's decimal mark, and cells that SQL must be able to read.
CASES = {
    "numbers": (
        column(),
        ".",
        "1|-2.5|+.5|3.|1e3|-1.5E-2|2-5|30.5-|(30)|($1,200.50)|$1,200|-$5|12 %|5€|1 234|1'234.5|1,5"
        "|1,234|−3|inf|-Infinity|n.a.|-|—|ca. 700|<5|1/2|12:30|NA| 7\t|007|'12|0x1F|1_000|nan",
    ),
    "commas": (column(), ",", "1,5|1.234|1.234,5|1.5|1 234,5|-0,25 €|1,234"),
    "whole": (column(whole=True, missing_codes=("-9999",)), None, "1|-9999|-9999.0|Yes|false|x"),
    "units": (
        column(units=("kg", "°C", "m2")),
        ".",
        "70 kg|70KG|1,200.5 kg|70|70 lb|-3 °C|5 m2|kg",
    ),
    "day first": (
        column("date", day_first=True),
        None,
        "31/01/2024|1.2.2024|01-02-24|1/2/50|2024-01-31|2024/1/5|2024-02|29 Feb 2024|1-mar-24"
        "|March 5, 2024|Jul-23|May 2021|1969-12-31 23:59:59.5|2024-01-31T10:30Z|9999-12-31|soon"
        "|31/01/2024 9:05 PM|2024-01-31 12:00 am|2024-01-31 10:30:00+05:30|1900-03-01 01:00 -0800",
    ),
    **{
        name: (
            column("date", clock=clock),
            None,
            "2024-01-31 23:30:00-05:00|2024-07-31T10:30-0400|2024-07-31 10:30|2024-07-31",
        )
        for name, clock in CLOCKS.items()
    },
    "births": (column("date", day_first=False, first_year=1928), None, "6/15/48|1/2/27|1-Jan-28"),
    "own mark": (column(decimal=","), ".", "1,5|1,234|1.234"),
    "1h 30m": (
        column(style="1h 30m"),
        None,
        "2h 50m|19h|5m|1.5 hours|2 Days, 3 hrs|1w2d|PT2H50M|45 sec|1 min 3s|2:50|soon",
    ),
    "month first": (column("date", day_first=False), None, "01/31/2024|1/2/2024 13:00"),
    "no order": (column("date"), None, "31/01/2024|01/31/2024|05/05/2024"),
    "yyyymmdd": (column("date", style="yyyymmdd"), None, "20240131|20240229.0|2024-01-31"),
    "serial": (column("date", style="serial"), None, "45292|45292.25"),
    "unix_ms": (column("date", style="unix_ms"), None, "1704067200500"),
    "durations": (
        column(style="h:mm:ss"),
        None,
        "1:02:03|100:00|12:00:00.5|2 days 01:00:00|-1 days +23:00:00|1 day, 0:01"
        "|7:45 PM|12:10a.m.|5",
    ),
    "m:ss": (column(style="m:ss"), None, "59:30|1:02:03"),
    "categories": (
        column("category", "AA", "Aa", "größer", "Éire", "new york", "istanbul", "日本"),
        None,
        "AA|Aa|aa|aA|größer|GRÖSSER|Größer|éire|ÉIRE|New  York|日本|中国|Москва|other|aa.|?",
    ),
    "spaced": (
        column("category", "new york", "Éire", "rock 'n' roll", "1-2"),
        None,
        "new\xa0york|new\tyork|New\r\n      York|new\u3000york\u2003|\ufeffnew \u200b york"
        "|new\x0b\x85york|ne\x02w york|new\u202fjersey|NA\u3000|E\u0301ire|rock ’n’ roll|1–2",
    ),
    "numbered": (
        column("category", "1", "2.5", "007", "x", missing_codes=("-1",)),
        None,
        "1|1.0|1.00|+1|1,0|2.50|007|7|01|-1|-1.0|X",
    ),
    "digits": (column("category", "02134", "10001", style="digits"), None, "2134|2134.0|02134"),
    "truths": (column("boolean", "No", "Yes"), None, "yes|Y|TRUE|1|1.0|0|n|false|maybe"),
}


def by_the_parser(own, mark, cells):
    """None stands for a missing value, and a blank for a new category."""
    mark = own.decimal or mark
    parser = Parser("rows", ReadOptions(["NA", "?"], [], mark))
    tidied = tidy_cells(pd.DataFrame({"x": cells}), ["x"], parser.missing).columns["x"]
    values = parser.values(own, tidied)
    names = dict(enumerate(own.levels))
    return [None if np.isnan(one) else names.get(one, "") if names else one for one in values]


def in_sql(dialect, own, mark, cells):
    return read_in_sql(dialect, pa.table({"x": cells}), lambda row: row.value(own), decimal=mark)


def mutated(cells, count):
    """The cells with a character or two added, dropped or changed."""
    rng, alphabet = np.random.default_rng(0), [*"0159-+.,:/ e$%()TamßİÖ\u0301１'", ""]
    for _ in range(count):
        cell = cells[rng.integers(len(cells))]
        for place in rng.integers(0, len(cell) + 1, rng.integers(1, 3)):
            cell = cell[:place] + str(rng.choice(alphabet)) + cell[place + rng.integers(2) :]
        yield cell


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_cells_as_people_write_them_and_with_slips(dialect, name):
    own, mark, written = CASES[name]
    usual = written.split("|")
    cells = [*usual, *mutated(usual, 400)]
    found, is_read = in_sql(dialect, own, mark, cells)
    assert [cell for cell, read in zip(usual, is_read, strict=False) if not read] == []
    read = list(compress(cells, is_read))
    both = zip(read, compress(found, is_read), by_the_parser(own, mark, read), strict=True)
    assert [(cell, one, other) for cell, one, other in both if one != other] == []


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("numbers", [0.1 + 0.2, 1e-7, -1.5e22, 2 / 3, None]),
        ("commas", [1.234, 1234.5]),
        ("whole", [True, False]),
        ("whole", [3, -9999, 2**53]),
        ("day first", [date(2024, 2, 1), date(1950, 12, 31)]),
        ("day first", [datetime(2024, 2, 1, 10, 30, 5, 250_000)]),
        ("yyyymmdd", [20240131]),
        ("numbered", [1.0, 2.5, -1.0, 7.0]),
        ("truths", [True, False, None]),
    ],
)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_typed_cells(dialect, name, cells):
    own, mark, _ = CASES[name]
    assert in_sql(dialect, own, mark, cells) == (
        by_the_parser(own, mark, cells),
        [True] * len(cells),
    )


@pytest.mark.parametrize(("name", "cell"), [("no order", "01/02/2024"), ("whole", "1,234")])
def test_a_cell_that_reads_two_ways_is_not_guessed(name, cell):
    own, mark, _ = CASES[name]
    assert in_sql("sqlite", own, mark, [cell])[1] == [False]
