"""A damaged file gives a message that names it, in training and in prediction alike."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from tables import customers, dataset_of, fitted
from treeport.errors import InputError
from treeport.export.predictions import write_predictions
from treeport.limits import LIMITS
from treeport.table.rows import header, raw_table

pytestmark = pytest.mark.filterwarnings("ignore")
FRAME = customers(30)


def as_bytes(write, **options):
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


WORKBOOK = as_bytes(FRAME.to_excel, index=False)
DATED = FRAME.assign(
    day=FRAME["joined"].dt.date, local=FRAME["joined"].dt.tz_localize("Asia/Tokyo")
)
PARQUET = as_bytes(DATED.to_parquet, compression=None)


def flipped(content, rng):
    changed = bytearray(content)
    changed[rng.integers(len(changed))] ^= int(rng.integers(1, 256))
    return bytes(changed)


def repacked(part, change):
    """The workbook with one part changed, or left out, inside a sound archive."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            if content := change(old.read(name)) if name == part else old.read(name):
                new.writestr(name, content)
    return file.getvalue()


DAMAGE = {
    "parquet": lambda rng: flipped(PARQUET, rng),
    "gzip": lambda rng: flipped(gzip.compress(FRAME.to_csv().encode(), mtime=0), rng),
    "workbook": lambda rng: flipped(WORKBOOK, rng),
    "sheet": lambda rng: repacked("xl/worksheets/sheet1.xml", lambda xml: flipped(xml, rng)),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_one_changed_byte_gives_a_result_or_a_message(tmp_path, kind):
    model, path = fitted(tmp_path, FRAME)[0], tmp_path / "damaged"
    rng, n_refused = np.random.default_rng(0), 0
    uses = (
        lambda: dataset_of(tmp_path, path),
        lambda: write_predictions(model, path, tmp_path / "out.csv"),
    )
    for _ in range(80):
        path.write_bytes(DAMAGE[kind](rng))
        for use in uses:
            try:
                use()
            except InputError:
                n_refused += 1
    assert n_refused > 20


def with_day(day):
    table = pa.table({"day": pa.array([day, 1] * 15, pa.date32()), "churn": FRAME["churn"]})
    return as_bytes(lambda file: parquet.write_table(table, file))


BROKEN = {
    "no list of sheets": repacked("xl/workbook.xml", lambda xml: None),
    "no sheet": repacked("xl/worksheets/sheet1.xml", lambda xml: None),
    "a cell against its checksum": repacked("", None).replace(b"<v>3</v>", b"<v>4</v>", 1),
    "text that is no UTF-8": PARQUET.replace(b"basic", b"ba\xffic"),
    "a name that is no UTF-8": PARQUET.replace(b"visits", b"vi\xffits"),
    "a date beyond the calendar": with_day(2**30),
}


@pytest.mark.parametrize("name", BROKEN)
def test_damage_is_called_damage(tmp_path, name):
    with pytest.raises(InputError, match=r"table\.csv.* damaged"):
        dataset_of(tmp_path, BROKEN[name])


@pytest.mark.parametrize("kind", ["csv", "gzip", "parquet", "workbook"])
def test_too_many_columns_are_refused_from_the_first_rows(tmp_path, monkeypatch, kind):
    monkeypatch.setitem(LIMITS, "columns", 100)
    monkeypatch.setattr(raw_table, "_HEAD_CHARACTERS", 500, raising=False)
    frame = pd.DataFrame([[f"r{row}"] * 101 for row in range(30)]).add_prefix("c")
    content = {
        "csv": lambda: as_bytes(frame.to_csv, index=False),
        "gzip": lambda: as_bytes(frame.to_csv, index=False, compression="gzip"),
        "parquet": lambda: as_bytes(frame.to_parquet),
        "workbook": lambda: as_bytes(frame.to_excel, index=False),
    }[kind]()
    seen = set()
    monkeypatch.setattr(header, "header_key", lambda cell: seen.add(cell) or cell)
    with pytest.raises(InputError, match="has 101 columns"):
        dataset_of(tmp_path, content, "c100")
    assert "c100" in seen
    assert "r5" not in seen
