"""Writes predictions as CSV or Parquet, and recognises a file that holds predictions."""

import io
from collections.abc import Iterable
from itertools import chain, product
from pathlib import Path
from typing import Any

import pyarrow as pa

from treeport.models.fitted.model import Model
from treeport.table.text.names import header_key
from treeport.table.write import Keys, write_header, write_rows
from treeport.wording import joined

NamedCells = list[tuple[str, Any]]  # the cells of some rows, by name
_MARK = {b"treeport": b"predictions"}


def probability_names(model: Model) -> list[str]:
    return [f"p_{label}" for label in model.target.levels]


def range_names(model: Model) -> list[str]:
    if not model.ranges:
        return []
    is_taken = {"low", "high"} & {header_key(name) for name in (model.target.name, model.id or "")}
    return [f"{model.target.name}_{end}" if is_taken else end for end in ("low", "high")]


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _write_csv(path: Path, chunks: Iterable[NamedCells], threads: int) -> list[str]:
    altered: dict[str, None] = {}
    with path.open("wb") as file:
        for index, columns in enumerate(chunks):
            if not index:
                write_header(file, [name for name, _ in columns])
            write_rows(file, [cells for _, cells in columns], threads)
            keys = ((name, cells) for name, cells in columns if isinstance(cells, Keys))
            altered |= {name: None for name, cells in keys if cells.are_altered}
    if not altered:
        return []
    return [
        f"Some values of {joined(list(altered))} have a leading apostrophe, or a spreadsheet "
        "would run them as formulas. For exact values, use `treeport predict -o FILE.parquet`."
    ]


def _as_table(columns: NamedCells) -> pa.Table:
    arrays = [pa.array(cells.cells if isinstance(cells, Keys) else cells) for _, cells in columns]
    plain = [a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for a in arrays]
    return pa.table(plain, [name for name, _ in columns], metadata=_MARK)


def _write_parquet(path: Path, chunks: Iterable[NamedCells]) -> None:
    from pyarrow import parquet

    tables = map(_as_table, chunks)
    first = next(tables)
    with path.open("wb") as file, parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def write_chunks(path: Path, chunks: Iterable[NamedCells], threads: int) -> list[str]:
    """In the format that the path's suffix names. Returns what the user should be told."""
    if not _is_parquet(path):
        return _write_csv(path, chunks, threads)
    _write_parquet(path, chunks)
    return []


def _has_header(path: Path, model: Model, endings: Iterable[list[str]]) -> bool:
    for ids, ending in product([[], [model.id]] if model.id else [[]], endings):
        header = io.BytesIO()
        write_header(header, [*ids, model.target.name, *ending])
        with path.open("rb") as file:
            if file.read(header.tell()) == header.getvalue():
                return True
    return False


def holds_predictions(path: Path, model: Model) -> bool:
    """Whether the file has a mark or a header that no file of the user's own would have."""
    if _is_parquet(path):
        from pyarrow import parquet

        try:
            return parquet.read_schema(path).metadata == _MARK
        except pa.ArrowException:
            return False
    probabilities, ends = probability_names(model), range_names(model)
    endings = [probabilities, [*probabilities, "because"]] if probabilities else []
    return _has_header(path, model, [*endings, [*ends, "because"]] if ends else endings)


def may_hold_predictions(path: Path, model: Model) -> bool:
    """Also true of a header such as `id,churn`, which a file of real outcomes may have too."""
    endings = [[], ["because"], range_names(model)]
    return holds_predictions(path, model) or _has_header(path, model, endings)
