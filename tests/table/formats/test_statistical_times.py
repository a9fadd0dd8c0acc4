"""Dates and durations in SPSS, Stata and SAS files."""

from datetime import date, datetime

import pandas as pd
import pyreadstat
import pytest

from table_files import cells_of
from treeport.errors import InputError

SPSS, STATA, SAS = pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport
DAY, MOMENT = date(2021, 7, 1), datetime(2021, 7, 1, 8, 30, 5)
DAYS = (DAY - date(1960, 1, 1)).days
SECONDS = (MOMENT - datetime(1960, 1, 1)).total_seconds()
SPSS_1960 = (date(1960, 1, 1) - date(1582, 10, 14)).days * 86400


def read_back(folder, write, display, numbers):
    frame = pd.DataFrame({"x": [*numbers, None], "y": 1}, dtype=float)
    write(frame, folder / "t", variable_format={"x": display})
    *cells, missing = cells_of(folder, folder / "t")["x"]
    assert missing is None
    return cells


@pytest.mark.parametrize(
    ("write", "display"),
    [(SPSS, "TIME8"), (SPSS, "DTIME11"), (SPSS, "MTIME8"), (SAS, "TIME8."), (SAS, "HHMM5.")],
)
def test_durations_do_not_wrap(tmp_path, write, display):
    cells = read_back(tmp_path, write, display, [3600.5, 90_000, 200_000])
    assert cells == ["01:00:00.5", "25:00:00", "55:33:20"]


@pytest.mark.parametrize(
    ("write", "displays", "number", "meant"),
    [
        (SPSS, "DATE11 EDATE10 MOYR8 QYR8 WKYR10", SPSS_1960 + DAYS * 86400, DAY),
        (SPSS, "DATETIME20 YMDHMS19", SPSS_1960 + SECONDS, MOMENT),
        (SPSS, "F8.2 WKDAY3 MONTH3", 3, 3),
        (STATA, "%td %tdDD/NN/CCYY %-tdMon_dd %d", DAYS, DAY),
        (STATA, "%tm %tmCCYY-NN", 61 * 12 + 6, DAY),
        (STATA, "%tq", 61 * 4 + 2, DAY),
        (STATA, "%th", 61 * 2 + 1, DAY),
        (STATA, "%tw", 61 * 52 + 2, date(2021, 1, 15)),
        (STATA, "%tw %tm %tq %th", 0, date(1960, 1, 1)),
        (STATA, "%tm", -1, date(1959, 12, 1)),
        (STATA, "%tc %tcDD/NN/CCYY_HH:MM", SECONDS * 1000, MOMENT),
        (STATA, "%tcHH:MM:SS", SECONDS * 1000, "08:30:05"),
        (STATA, "%ty %9.0g", 2021, 2021),
        (SAS, "DATE9. MONYY7. YYQ6. DDMMYYS10. WORDDATE18. E8601DA10.", DAYS, DAY),
        (SAS, "DATETIME20. DTDATE9. E8601DT19.", SECONDS, MOMENT),
        (SAS, "TOD8.", SECONDS, "08:30:05"),
        (SAS, "BEST12. DOLLAR8.2", 3, 3),
    ],
)
def test_the_display_format_says_what_a_number_means(tmp_path, write, displays, number, meant):
    for display in displays.split():
        assert read_back(tmp_path, write, display, [number]) == [meant], display


def test_a_date_beyond_the_calendar_is_named(tmp_path):
    with pytest.raises(InputError, match="x has a date outside"):
        read_back(tmp_path, STATA, "%td", [1e8])
