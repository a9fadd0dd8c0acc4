"""model.npz: four arrays and a JSON description. No pickle, so opening one runs no code."""

import json
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from treeport.errors import InputError
from treeport.models.model import Model
from treeport.schema import Validator, load_schema
from treeport.cleaning.cleaning import Cleaning
from treeport.table.columns import Column
from treeport.trees.integrity import find_fault
from treeport.trees.nodes import Trees

FORMAT_VERSION = 1
_ARRAYS = ("nodes", "outputs", "routes", "starts")


def write_arrays(path: Path, about: dict[str, Any], **arrays: Any) -> None:
    """An .npz with a JSON part. numpy gives its entries a fixed date, so the bytes repeat."""
    text = json.dumps(about, ensure_ascii=False, allow_nan=False).encode()
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, about=np.frombuffer(text, np.uint8), **arrays)


def read_arrays(path: str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("about").tobytes()), arrays


def tree_arrays(trees: Trees) -> dict[str, Any]:
    return {name: getattr(trees, name) for name in _ARRAYS}


def save(model: Model, path: Path) -> None:
    about = {one.name: getattr(model, one.name) for one in fields(model) if one.name != "trees"}
    about |= {"cleaning": asdict(model.cleaning), "target": asdict(model.target)}
    write_arrays(path, {"format_version": FORMAT_VERSION, **about}, **tree_arrays(model.trees))


def _fault_in_cleaning(cleaning: Cleaning, digits: list[int]) -> str | None:
    columns, is_dummy = cleaning.columns, [one.level is not None for one in cleaning.features]
    places = [one.column for one in cleaning.features] + [one.column for one in cleaning.fills]
    places += [fill.by for fill in cleaning.fills if fill.by is not None]
    if max(places) >= len(columns) or len(digits) != len(columns) or is_dummy != sorted(is_dummy):
        return "its cleaning does not match its columns"
    if any(column.has_levels != bool(column.levels) for column in columns):
        return "a column's categories do not match its kind"
    if any(
        level is not None and level >= len(columns[place].levels)
        for place, level in cleaning.features
    ):
        return "a dummy has no category"
    for fill in cleaning.fills:
        levels, values = len(columns[fill.column].levels), [fill.overall, *fill.values]
        if len(fill.groups) != len(fill.values) or (fill.groups and fill.by is None):
            return "a fill does not match its groups"
        if not np.isfinite(values).all() or (levels and not set(values) <= set(range(levels))):
            return "a fill is no value of its column"
    return None


def _assemble(about: dict[str, Any], arrays: dict[str, Any]) -> Model | str:
    """The model, or what is wrong with it."""
    for error in Validator(load_schema("model")).iter_errors(about):
        return f"its description is wrong at {error.json_path}"
    if set(arrays) != set(_ARRAYS):
        return "it does not hold a model's arrays"
    cleaning, target = Cleaning.from_json(about["cleaning"]), Column.from_json(about["target"])
    if target.has_levels != (len(target.levels) >= 2):
        return "its classes do not match its task"
    n_outputs = len(target.levels) if target.has_levels else 1
    fault = _fault_in_cleaning(cleaning, about["digits"])
    if fault := fault or find_fault(**arrays, n_levels=cleaning.n_levels, n_outputs=n_outputs):
        return fault
    trees = Trees.of(**arrays)
    if about["kind"] != "forest" and trees.n_trees != 1:
        return "a single tree's file holds several"
    del about["format_version"]
    return Model(**{**about, "cleaning": cleaning, "target": target}, trees=trees)


def load(path: str | Path) -> Model:
    """Open a model.npz. Everything in it is checked before any of it is used."""
    try:
        about, arrays = read_arrays(path)
        version = int(about["format_version"])
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Give a model.npz.") from None
    except (zipfile.BadZipFile, zlib.error, ArithmeticError, AttributeError, EOFError, LookupError, MemoryError, OSError, RuntimeError, TypeError, ValueError):  # fmt: skip  # noqa: E501
        raise InputError(f"{path} is damaged, or is not a treeport model. Fit it again.") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this treeport reads up to "
            f"{FORMAT_VERSION}. Upgrade treeport."
        )
    model = _assemble(about, arrays)
    if isinstance(model, str):
        raise InputError(f"{path} is inconsistent: {model}. Fit it again.")
    return model
