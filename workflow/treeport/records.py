"""Files for the typed records that steps hand each other. They hold data alone, never a pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

Record = TypeVar("Record")
_SMALL_ARRAY = 1 << 16  # bytes; an entry of its own would take longer to open than to read


def as_builtins(value: Any) -> Any:
    """Settings that were given in Python, in the types that a config file would give."""
    if isinstance(value, Mapping):
        return {as_builtins(key): as_builtins(part) for key, part in value.items()}
    if hasattr(value, "tolist"):  # numpy's and pandas' arrays, and numpy's scalars
        return as_builtins(value.tolist())
    if isinstance(value, list | tuple | range):
        return list(map(as_builtins, value))
    return str(value) if isinstance(value, Path) else value


def write_arrays(path: Path, about: bytes, **arrays: Any) -> None:
    """An .npz with a description. numpy gives its entries a fixed date, so the bytes repeat."""
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, about=np.frombuffer(about, np.uint8), **arrays)


def read_arrays(path: str | Path) -> tuple[bytes, dict[str, Any]]:
    with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    return arrays.pop("about").tobytes(), arrays


def write_record(path: Path, record: object) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value.nbytes < _SMALL_ARRAY and value.dtype.kind in "biuf":
            return [value.dtype.str, value.shape, value.tobytes()]
        name = f"array_{len(arrays)}"
        arrays[name] = value
        return name

    about = msgspec.msgpack.encode(record, enc_hook=set_aside)
    write_arrays(path, about, **arrays)


def read_record(path: str | Path, kind: type[Record]) -> Record:
    about, arrays = read_arrays(path)

    def array(_: type, stored: Any) -> Any:
        if isinstance(stored, str):
            return arrays[stored]
        dtype, shape, cells = stored
        return np.frombuffer(cells, dtype).reshape(shape).copy()

    return msgspec.msgpack.decode(about, type=kind, dec_hook=array)
