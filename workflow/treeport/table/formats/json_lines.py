"""One JSON object a line."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from treeport.errors import InputError
from treeport.table.files import Content, Grid, Request, grid_of
from treeport.table.formats.encoding import as_text, encoding_of
from treeport.table.formats.unsupported import refusal


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def read_json_lines(content: Content, request: Request) -> Grid:
    records = []
    with as_text(content, encoding_of(content, request)) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    records.append(dict(_fields(json.loads(line))))
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"{content.path} is not valid JSON lines: line {number} is not one whole "
                    "JSON object. Correct or remove it."
                ) from None
    if len(records) == 1 and any(
        isinstance(value, list) or name.endswith(".0") for name, value in records[0].items()
    ):
        raise refusal(content.path, "JSON that does not have one record a line")
    # As objects, so that a missing value does not round a column of long integers.
    return grid_of(pd.DataFrame(records, dtype=object))
