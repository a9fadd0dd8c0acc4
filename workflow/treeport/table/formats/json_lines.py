"""One JSON object a line."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from treeport.errors import InputError
from treeport.table.formats.content import FileContent
from treeport.table.formats.encoding import as_text, encoding_of
from treeport.table.formats.unsupported import refusal
from treeport.table.rows.header import ReadRequest
from treeport.table.rows.raw_table import RawTable, check_size, raw_table_of


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _record(content: FileContent, line: str, number: int) -> dict[str, Any]:
    try:
        record = dict(_fields(json.loads(line)))
        if "\\ud" in line.lower():
            json.dumps(record, ensure_ascii=False).encode()
        return record
    except UnicodeError:
        fault = r"has half of a character, such as \ud83d alone"
    except (ValueError, AttributeError, RecursionError):
        fault = "is not one whole JSON object"
    raise InputError(
        f"{content.path} is not valid JSON lines: line {number} {fault}. Correct or remove it."
    )


def read_json_lines(content: FileContent, request: ReadRequest) -> RawTable:
    records, names, n_lines = [], set[str](), content.count_lines()
    with as_text(content, encoding_of(content, request)) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                records.append(_record(content, line, number))
                if not names.issuperset(records[-1]):
                    names.update(records[-1])
                    check_size(f"{content.path}, by the keys so far,", n_lines, len(names))
    if len(records) == 1 and any(
        isinstance(value, list) or name.endswith(".0") for name, value in records[0].items()
    ):
        raise refusal(content.path, "JSON that does not have one record a line")
    # As objects, so that a missing value does not round a column of long integers.
    return raw_table_of(pd.DataFrame(records, dtype=object))
