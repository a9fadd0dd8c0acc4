"""Hashes of files and settings, and JSON that is strict and always spelt the same."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

from treeport.paths import table_files


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_digest(table: str | Path) -> str:
    """Of a folder, the names of the parts count too: they give the order, and may give a column."""
    if not Path(table).is_dir():
        return file_digest(table)
    parts = table_files(Path(table))
    return digest([(part.relative_to(table).as_posix(), file_digest(part)) for part in parts])


def plain(value: Any) -> Any:
    """Lists for arrays, Python's numbers for numpy's, and None for NaN and infinity."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(plain(values)).encode()).hexdigest()


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    path.write_bytes(json.dumps(plain(value), ensure_ascii=False, indent=indent).encode() + b"\n")


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())
