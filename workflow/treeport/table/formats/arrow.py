"""Parquet, a folder of Parquet parts, and Feather."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from treeport.config import parquet_parts
from treeport.errors import InputError
from treeport.table.formats.content import FileContent, decoding
from treeport.table.rows.header import ReadRequest, TableHeader
from treeport.table.rows.raw_table import RawTable, numbered, rows_in_a_chunk

_Batches = Callable[..., Iterable[pa.RecordBatch]]
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
# In nanoseconds, Spark's and Hive's timestamps would wrap around after the year 2262.
_PARQUET: dict[str, Any] = {"page_checksum_verification": True, "coerce_int96_timestamp_unit": "us"}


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


def _in_batches(
    path: Path, kind: str, names: list[str], n_rows: int, batches: _Batches
) -> RawTable:
    def body(header: TableHeader) -> Iterator[pd.DataFrame]:
        first_row = 1
        with decoding(path, kind):
            for batch in batches(batch_size=rows_in_a_chunk(header.width)):
                _check_batch(path, batch)
                frame = batch.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
                yield numbered(frame, first_row)
                first_row += len(frame)

    return RawTable([names], body, named=True, size=lambda: n_rows)


def _scanned(path: Path, kind: str, source: Any, names: list[str]) -> RawTable:
    """`source` is a dataset or a fragment of pyarrow's."""
    batches = partial(source.to_batches, use_threads=False)
    return _in_batches(path, kind, names, source.count_rows(), batches)


def read_parquet(content: FileContent, request: ReadRequest) -> RawTable:
    from pyarrow import parquet

    with decoding(content.path, "Parquet"):
        source = content.seekable() if content.is_packed else content.path
        file = parquet.ParquetFile(source, **_PARQUET)
        names, n_rows = file.schema_arrow.names, file.metadata.num_rows
    return _in_batches(content.path, "Parquet", names, n_rows, file.iter_batches)


def read_feather(content: FileContent, request: ReadRequest) -> RawTable:
    from pyarrow import dataset

    with decoding(content.path, "Feather"):
        source = content.seekable() if content.is_packed else pa.OSFile(str(content.path))
        file = dataset.IpcFileFormat().make_fragment(source)
        return _scanned(content.path, "Feather", file, file.physical_schema.names)


def read_parquet_folder(folder: Path) -> RawTable:
    """The parts follow each other by name. A subfolder such as `year=2024` gives a column."""
    from pyarrow import dataset

    paths = parquet_parts(folder)

    def open_parts(schema: pa.Schema | None = None, partitioning: object = None) -> dataset.Dataset:
        return dataset.dataset(
            [path.as_posix() for path in paths],
            schema,
            dataset.ParquetFileFormat(**_PARQUET),
            partitioning=partitioning,
            partition_base_dir=folder.as_posix(),
        )

    kind = "a folder of Parquet parts of one table"
    with decoding(folder, kind):
        schemas = [part.physical_schema for part in open_parts().get_fragments()]
        for path, schema in zip(paths, schemas, strict=True):
            if differing := sorted(set(schema.names) ^ set(schemas[0].names)):
                raise InputError(
                    f"The parts of {folder} are not one table: only one of {paths[0].name} and "
                    f"{path.name} has the column {differing[0]!r}. Give each table its own folder."
                )
        # As text, so that `zip=02134` keeps its zero.
        subfolders = (name for path in paths for name in path.relative_to(folder).parent.parts)
        names = dict.fromkeys(unquote(name.split("=")[0]) for name in subfolders if "=" in name)
        keys = pa.schema((name, pa.string()) for name in names if name not in schemas[0].names)
        # A column that is empty or whole in the first part may be of a wider type in another.
        schema = pa.unify_schemas([*schemas, keys], promote_options="permissive")
        parts = open_parts(schema, dataset.HivePartitioning(keys))
        return _scanned(folder, kind, parts, parts.schema.names)
