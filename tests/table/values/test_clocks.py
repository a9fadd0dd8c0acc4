"""Hours and weekdays are local; the order of times and the time between them are not."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import treeport
from databases import DIALECTS, run_query, sql_predictions
from tables import column_of, dataset_of, fitted
from treeport.errors import InputError
from treeport.table.values.dates import date_text, read_dates

pytestmark = pytest.mark.filterwarnings("ignore:The frame has shifted")
ZONE = "America/New_York"


def visits(n_rows, seed):
    minutes = np.random.default_rng(seed).integers(0, 365 * 1440, n_rows)
    at = (pd.Timestamp("2023-01-01", tz="UTC") + pd.to_timedelta(minutes, "min")).tz_convert(ZONE)
    return pd.DataFrame({"at": at, "y": np.where((at.hour >= 9) & (at.hour < 17), "high", "low")})


def as_text(frame):
    return frame.assign(at=[moment.isoformat() for moment in frame["at"]])


def model_of(folder, table):
    return fitted(folder, table, "y", split={"independent": True})[0]


@pytest.fixture(scope="module")
def from_text(tmp_path_factory):
    return model_of(tmp_path_factory.mktemp("text"), as_text(visits(1500, 0)))


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("-04:00", -4),
        (" +0530", 5.5),
        ("+02", 2),
        ("Z", 0),
        (" UTC", 0),
        (" GMT-0400", -4),
        (" EDT", np.inf),
        (" AM -04:00", -4),
        ("", np.nan),
    ],
)
def test_the_time_is_that_written_in_the_cell(zone, offset):
    cells = [f"{day} 10:00:00{zone}" for day in ("2023-07-12", "Jul 12, 2023", "12.7.23")]
    dates = read_dates(pa.array(cells), lambda _: True)
    assert {date_text(value, True) for value in dates.values} == {"2023-07-12 10:00:00"}
    np.testing.assert_array_equal(dates.offsets, offset * 3600)


def test_local_hours_are_learned_and_read_in_every_form(from_text):
    rows = visits(300, 1)
    dropped = rows.assign(at=rows["at"].dt.tz_localize(None))
    objects = pd.Series(list(map(datetime.fromisoformat, as_text(rows)["at"])), dtype=object)
    for given in (rows, as_text(rows), dropped, dropped.astype(str), rows.assign(at=objects)):
        assert from_text.predict(given).tolist() == rows["y"].tolist()
    for given in (as_text(rows), dropped.astype(str)):
        assert sql_predictions(from_text, given) == rows["y"].tolist()
    with pytest.warns(UserWarning, match=r"at has times at \+00:00, and training had -05:00"):
        from_text.predict(rows.assign(at=rows["at"].dt.tz_convert("UTC")))


def test_a_model_of_typed_times_converts_others_to_their_zone(tmp_path):
    visits(1500, 0).to_parquet(tmp_path / "visits.parquet")
    model, rows = model_of(tmp_path, tmp_path / "visits.parquet"), visits(300, 1)
    in_utc = rows.assign(at=rows["at"].dt.tz_convert("UTC"))
    for given in (rows, in_utc, as_text(in_utc), as_text(rows)):
        assert model.predict(given).tolist() == rows["y"].tolist()


def test_an_estimator_and_its_file_keep_the_training_clock(tmp_path):
    at = pd.Series(pd.date_range("2023-07-12", periods=24, freq="h", tz=ZONE), name="at")
    y = at.dt.hour >= 10
    estimator = treeport.TreeClassifier().fit(at.to_frame(), y)
    estimator.save(tmp_path / "model.npz")
    for given in (at, at.dt.tz_localize(None), at.dt.tz_convert("Asia/Tokyo")):
        for model in (estimator, treeport.load(tmp_path / "model.npz")):
            assert model.predict(given.to_frame()).tolist() == y.tolist()


def test_a_bare_date_among_times_leaves_them_their_hours():
    times = [datetime(2023, 7, 12, hour) for hour in range(1, 24)]
    frame = pd.DataFrame({"at": [times[0].date(), *times]}, dtype=object)
    y = np.arange(24) >= 10
    assert treeport.TreeClassifier().fit(frame, y).score(frame, y) == 1


def test_differences_and_the_split_go_by_the_time_that_has_passed(tmp_path):
    start = pd.date_range("2023-11-04", periods=100, freq="h", tz="UTC")
    zones = np.resize([ZONE, "Asia/Tokyo"], 100)
    hours = np.arange(100) % 7 + 1
    end = (start + pd.to_timedelta(hours, "h")).tz_convert("Europe/Paris")
    frame = pd.DataFrame(
        {
            "start": [
                one.tz_convert(zone).isoformat() for one, zone in zip(start, zones, strict=True)
            ],
            "stop": [one.isoformat() for one in end],
            "row": np.arange(100) / 3,
            "y": np.where(hours > 3, "long", "short"),
        }
    )
    clean = {"derive": {"hours": "date_diff('hour', start, stop)"}, "keep": ["hours", "row"]}
    dataset = dataset_of(tmp_path, frame, "y", clean=clean, split={"time": "start"})
    rows = np.round(column_of(dataset, "row")[1] * 3).astype(int)
    assert (column_of(dataset, "hours")[1] == hours[rows]).all()
    assert sorted(rows[dataset.test]) == list(range(75, 100))
    model = fitted(tmp_path, frame, "y", clean=clean, split={"time": "start"})[0]
    assert sql_predictions(model, frame) == frame["y"].tolist()


@pytest.mark.parametrize("dialect", [one for one in DIALECTS if one != "sqlite"])
def test_typed_timestamps_in_sql_need_their_zone_named(from_text, dialect):
    rows = visits(100, 1).assign(place=range(100))

    def predictions(given, zone):
        query = from_text.to_sql(dialect, id="place", time_zone=zone)
        return run_query(dialect, query, given).sort_values("place")["prediction"].tolist()

    expected = rows["y"].tolist()
    assert predictions(as_text(rows), ZONE) == expected
    if dialect == "mysql":  # whose session is not in that zone
        rows, expected = rows.assign(at=rows["at"].dt.tz_localize(None)), [None] * 100
    assert predictions(rows, None) == [None] * 100
    assert predictions(rows, ZONE) == expected
    assert predictions(rows.assign(at=rows["at"].dt.tz_localize(None)), ZONE) == expected


def test_an_unknown_zone_is_refused(from_text):
    with pytest.raises(InputError, match="not a time zone"):
        from_text.to_sql(time_zone="New York'")
