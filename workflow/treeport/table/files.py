"""Gets rows out of text, Excel and Parquet files. Libraries decode them and find the dialect."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import chardet
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from treeport.errors import InputError, suggestion

SEPARATORS = ",;\t| "
_HEAD_LINES = 200
# Of a very wide table only a few rows are looked at, so that it is judged as fast as any other.
_HEAD_CHARACTERS, _ROWS_BEYOND = 100_000, 3
_CELLS_IN_A_CHUNK = 2_000_000
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
_ZIP = b"PK\x03\x04"
Rows = list[list[str]]
Row = TypeVar("Row", str, list[str])


class Grid(NamedTuple):
    """A file's cells before any of them is known to be the header."""

    head: Rows  # the first rows, as text
    # Given how many rows to skip and the width, yields frames with columns 0, 1, ...
    body: Callable[[int, int], Iterator[pd.DataFrame]]
    named: bool = False  # whether the format itself holds the names, as the only row of `head`
    size: Callable[[], int] = int  # a quick estimate of the rows, where one is to be had
    separator: str = ""


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        advice = "Save it as UTF-8, or name its encoding under `read.encoding`."
        raise InputError(f"{path} is not text in one encoding ({error}). {advice}") from None
    except pd.errors.ParserError as error:
        line = re.search(r"in line (\d+)", str(error))
        cause = f"line {line[1]} has more cells than the header" if line else str(error).strip()
        advice = "Check it for a stray separator or an unclosed quote."
        raise InputError(f"{path} cannot be read: {cause}. {advice}") from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


@contextmanager
def _decoding(path: Path, kind: str) -> Iterator[None]:
    """Damage makes a reader of a binary format raise anything. Rust's panic is no Exception."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path} cannot be read: it is damaged, or is not {kind} ({cause!r}). "
            "Save or copy it again."
        ) from None


def _open(path: Path) -> IO[bytes]:
    return gzip.open(path) if _signature(path).startswith(b"\x1f\x8b") else path.open("rb")  # type: ignore[return-value]


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _encoding(path: Path) -> str:
    with _open(path) as file:
        # Plain ASCII tells the detector nothing, so it is shown the first part that is not.
        blocks = iter(lambda: file.read(100_000) + file.readline(100_000), b"")
        first = next(blocks, b"")
        sample = (
            next((part for part in blocks if not part.isascii()), first)
            if first.isascii()
            else first
        )
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if not found["encoding"]:
        raise InputError(f"{path} is not a table. Give CSV, TSV, Excel or Parquet.")
    return found["encoding"]


def _head(rows: Iterator[Row]) -> list[Row]:
    head, room = [], _HEAD_CHARACTERS
    for row in islice(rows, _HEAD_LINES):
        head.append(row)
        room -= len(row) if isinstance(row, str) else len("\t".join(row))
        if room < 0:
            return head + list(islice(rows, _ROWS_BEYOND))
    return head


def _refuse_swallowed_rows(path: Path, chunk: pd.DataFrame, separator: str, skip: int) -> None:
    """Between two stray quotes in one column lie whole rows, which would pass for one cell."""
    in_a_row = max(chunk.shape[1] - 2, 1)
    for _, column in chunk.items():
        for row, cell in column[column.str.contains("\n", regex=False)].items():
            if separator != " " and cell.count(separator) == cell.count("\n") * in_a_row > 1:
                raise InputError(
                    f"{path} has an unclosed quote in row {skip + row + 1}. Close it, or remove it."
                )


def _text(path: Path, encoding: str | None, separators_in: Callable[[str], str]) -> Grid:
    encoding = encoding or _encoding(path)
    try:
        with io.TextIOWrapper(_open(path), encoding, newline="") as file:
            lines = _head(line.replace("\0", "") for line in file)
    except LookupError:
        raise InputError(f"`read.encoding` cannot be {encoding!r}. Try utf-8 or cp1252.") from None
    # A title or note above the header has a dialect of its own.
    found = ((number, own) for number, own in enumerate(map(separators_in, lines)) if own)
    start, possible = next(found, (0, SEPARATORS))
    sample = "".join(line for line in lines[start : start + 30] if line.strip())
    dialect = clevercsv.Detector().detect(sample, delimiters=possible) if sample else None
    separator = (dialect and dialect.delimiter) or possible[0]
    # Apostrophes are common in text, so they are quotes only if the first cell is within them too.
    quote = "'" if dialect and dialect.quotechar == "'" == sample[0] else '"'
    escape = (dialect and dialect.escapechar == "\\" and "\\") or None
    options: dict[str, Any] = {"quotechar": quote, "escapechar": escape, "skipinitialspace": True}
    reader = csv.reader([line.strip(" ") for line in lines], delimiter=separator, **options)
    head = list(reader)

    def body(skip: int, width: int) -> Iterator[pd.DataFrame]:
        with _reading(path), io.TextIOWrapper(_open(path), encoding) as file:
            chunks = pd.read_csv(
                file,
                sep=separator,
                skiprows=skip,
                names=range(width + 1),  # the extra one shows a row that is too long
                index_col=False,
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                chunksize=max(1, _CELLS_IN_A_CHUNK // width),
                **options,
            )
            for chunk in chunks:
                _refuse_swallowed_rows(path, chunk, separator, skip)
                yield chunk

    def size() -> int:
        n_rows = sum(separator in line for line in lines)
        return path.stat().st_size * n_rows // len("".join(lines).encode(encoding))

    return Grid(head, body, size=size, separator=separator)


def cell_text(cell: object) -> str:
    """A typed cell as it would be typed."""
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def _check_archive(path: Path) -> None:
    """calamine stops reading a part before its checksum, and so would take damage for data."""
    if _signature(path).startswith(_ZIP):
        with zipfile.ZipFile(path) as archive:
            if part := archive.testzip():
                raise zipfile.BadZipFile(f"{part} fails its checksum")


def _workbook(path: Path, sheet: str | int | None, separators_in: Callable[[str], str]) -> Grid:
    import python_calamine as calamine

    with _decoding(path, "a workbook"):
        _check_archive(path)
        with path.open("rb") as file:  # not by path, since the extension may be wrong
            book = calamine.CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if sheet is not None and str(sheet) not in names:
            raise InputError(f"{path} has no sheet {sheet!r}. {suggestion(sheet, names)}")
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False)
            for name in (names if sheet is None else [str(sheet)])
        ]
        heads = [
            _head(list(map(cell_text, row)) for row in one.to_python(False, _HEAD_LINES))
            for one in sheets
        ]
    if not sheets:
        raise InputError(f"{path} has no sheets: it is damaged, or is not a workbook.")
    fits = [(any(separators_in("\t".join(row)) for row in head), bool(head)) for head in heads]
    chosen = fits.index(max(fits))

    def body(skip: int, width: int) -> Iterator[pd.DataFrame]:
        with _decoding(path, "a workbook"):
            cells = pd.DataFrame(sheets[chosen].to_python(False)[skip:], dtype=object)
        yield cells.mask(cells == "")

    return Grid(heads[chosen], body)


def _check_batch(path: Path, batch: pa.RecordBatch) -> None:
    """The reader itself lets invalid UTF-8 and impossible dates through."""
    batch.validate(full=True)
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            days = column.cast(pa.date32(), safe=False).cast(pa.int32())
            first, last = pc.min_max(days).as_py().values()
            # A day's grace, since a time zone can carry 9999-12-31 into the next year.
            if first is not None and (first < _FIRST_DAY - 1 or last > _LAST_DAY + 1):
                raise InputError(
                    f"Column {name!r} of {path} has a date outside the years 1 to 9999. "
                    "Correct it or, if the file is damaged, save it again."
                )


def _parquet(path: Path) -> Grid:
    from pyarrow import parquet

    with _decoding(path, "Parquet"):
        file = parquet.ParquetFile(path, page_checksum_verification=True)
        names = file.schema_arrow.names

    def body(skip: int, width: int) -> Iterator[pd.DataFrame]:
        with _decoding(path, "Parquet"):
            for batch in file.iter_batches(max(1, _CELLS_IN_A_CHUNK // width)):
                _check_batch(path, batch)
                frame = batch.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
                yield frame.set_axis(range(width), axis=1)

    return Grid([names], body, named=True, size=lambda: file.metadata.num_rows)


def open_grid(path: Path, options: dict[str, Any], separators_in: Callable[[str], str]) -> Grid:
    """The format comes from the content. `separators_in` names those that make a line a header."""
    with _reading(path):
        signature = _signature(path)
        if signature.startswith((_ZIP, b"\xd0\xcf\x11\xe0")):
            return _workbook(path, options.get("sheet"), separators_in)
        if signature.startswith(b"PAR1"):
            return _parquet(path)
        return _text(path, options.get("encoding"), separators_in)
