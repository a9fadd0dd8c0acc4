"""model.npz: the node table and a JSON description. No pickle, so opening one runs no code."""

import json
import re
import zipfile
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from treeport import __version__
from treeport.cleaning.cleaning import Cleaning
from treeport.errors import InputError
from treeport.models.ensemble import Ensemble
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import FileReading, Model
from treeport.models.fitted.provenance import Provenance
from treeport.models.fitted.ranges import Ranges
from treeport.models.fitted.stored_scores import StoredScores
from treeport.models.hyperparameters import Params
from treeport.models.kinds import KINDS
from treeport.models.saving.migrations import FORMAT_VERSION, MIGRATIONS
from treeport.records import read_arrays, write_arrays
from treeport.scores.decision import MOST_PROBABLE, Decision
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array
from treeport.trees.integrity import find_fault
from treeport.trees.nodes import STORED, Trees

_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_RELEASE = r"^(\d{1,9})\.(\d{1,9})\.(\d{1,9})[\w.+]{0,40}\Z"


class Description(Struct, forbid_unknown_fields=True):
    """The file's `about`. Its types are the format, and are checked when it is opened."""

    format_version: int
    kind: str
    params: Params
    link: str
    cleaning: Cleaning
    target: Column
    id: str | None
    reading: FileReading
    digits: list[Annotated[int, Meta(ge=1, le=17)]]
    calibration: Calibration | None = None
    decision: Decision = MOST_PROBABLE
    ranges: Ranges | None = None
    origin: Provenance | None = None
    tested: StoredScores | None = None
    # Every later format keeps this key, so that this release can name the one to upgrade to.
    treeport_version: Annotated[str, Meta(pattern=_RELEASE)] | None = None


_AS_IN_MODEL = set(Description.__struct_fields__) - {"format_version", "kind", "link"}


def _tree_arrays(trees: Trees) -> dict[str, Any]:
    return {name: getattr(trees, name) for name in STORED}


def save(model: Model, path: Path) -> None:
    fields = {name: getattr(model, name) for name in _AS_IN_MODEL}
    fields["treeport_version"] = __version__
    about = Description(FORMAT_VERSION, model.kind.name, link=model.ensemble.link, **fields)
    text = json.dumps(msgspec.to_builtins(about), ensure_ascii=False, allow_nan=False)
    observed = {} if model.ensemble.observed is None else {"observed": model.ensemble.observed}
    write_arrays(path, text.encode(), **_tree_arrays(model.trees), **observed)


def save_part(grown: Ensemble | None, path: Path) -> None:
    """Save the trees that one cluster job grew, which may be none."""
    link, arrays = (grown.link, _tree_arrays(grown.trees)) if grown else ("", {})
    write_arrays(path, link.encode(), **arrays)


def join_parts(paths: list[Path]) -> Ensemble:
    parts = [(link, arrays) for link, arrays in map(read_arrays, paths) if arrays]
    return Ensemble(Trees.join(Trees.of(**arrays) for _, arrays in parts), parts[0][0].decode())


def _find_fault_in_choices(about: Description) -> str | None:
    n_classes = len(about.target.levels)
    if about.calibration and not 0 < n_classes == len(about.calibration.factors):
        return "its calibration does not match its classes"
    if not about.decision.fits(n_classes):
        return "its decision does not match its classes"
    if about.ranges and (n_classes or not about.ranges.fits(about.cleaning.columns)):
        return "its ranges do not match its task or its columns"
    return None


def _is_scorecard(trees: Trees, observed: Array | None) -> bool:
    """Whether the trees are a base and terms, each with a tree of one shape for every output."""
    if observed is None or (observed.dtype, observed.shape) != (float, trees.values.shape):
        return False
    each, n_outputs = trees.each(), trees.n_outputs
    shapes = [(tree.nodes.tobytes(), tree.routes.tobytes(), len(tree.values)) for tree in each]
    return (
        trees.tree_outputs.tolist() == list(range(n_outputs)) * (len(each) // n_outputs)
        and len(each[0].nodes) == 1
        and all(shape == shapes[index - index % n_outputs] for index, shape in enumerate(shapes))
        and bool(np.isfinite(observed).all())
    )


def _find_fault(about: Description, arrays: dict[str, Any], observed: Array | None) -> str | None:
    cleaning, target = about.cleaning, about.target
    if about.kind not in KINDS or about.link not in KINDS[about.kind].links:
        return f"it is of an unknown kind, {about.kind!r}"
    if target.has_levels != (len(target.levels) >= 2):
        return "its classes do not match its task"
    if len(about.digits) != len(cleaning.columns):
        return "its description does not match its columns"
    if about.origin and not about.origin.fits(cleaning.columns, target):
        return "its summary of the training rows does not match its columns"
    n_outputs = len(target.levels) if target.has_levels else 1
    suitable = {1: ("sum", "exp"), 2: ("logistic",)}.get(n_outputs, ("softmax",))
    if about.link not in ("mean", *suitable):
        return "the way in which its trees add up does not suit its target"
    if fault := cleaning.find_fault():
        return fault
    if fault := find_fault(arrays, cleaning.n_levels, 1 if about.link == "logistic" else n_outputs):
        return fault
    if (target.has_levels and about.link == "mean") != bool(len(arrays["classes"])):
        return "its leaves do not hold what its kind needs"
    if KINDS[about.kind].has_rules and len(arrays["starts"]) != 2:
        return "a single tree's file holds several"
    if KINDS[about.kind].has_points and not _is_scorecard(Trees.of(**arrays), observed):
        return "its trees are not those of a scorecard"
    return _find_fault_in_choices(about)


def _release_numbers(version: object) -> list[int]:
    found = re.match(_RELEASE, str(version))
    return list(map(int, found.groups())) if found else []


def _refuse_if_newer(path: str | Path, about: dict[str, Any]) -> None:
    """For a file that cannot be read. A later release may add a kind or a field to a format."""
    release = about.get("treeport_version")
    if _release_numbers(release) > _release_numbers(__version__):
        raise InputError(
            f"{path} was saved by treeport {release}, and treeport {__version__} cannot read it. "
            f"Upgrade treeport to {release} or later."
        )


def _read(path: str | Path) -> tuple[Any, dict[str, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # numpy would trust an array's header before its checksum
                raise zipfile.BadZipFile
        text, arrays = read_arrays(path)
        about = json.loads(text)
        version = int(about["format_version"])
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Give a model.npz.") from None
    except Exception:  # zipfile, numpy and json each have many ways to refuse a file
        raise InputError(f"{path} is damaged, or is not a treeport model. Fit it again.") from None
    if version > FORMAT_VERSION:
        _refuse_if_newer(path, about)
        raise InputError(
            f"{path} has format version {version}, and this treeport reads up to "
            f"{FORMAT_VERSION}. Upgrade treeport."
        )
    return about, arrays


def open_model(path: str | Path) -> Model:
    """Open a model.npz. Everything in it is checked before any of it is used."""
    given, arrays = _read(path)
    observed = arrays.pop("observed", None)
    try:
        for migrate in MIGRATIONS[given["format_version"] - 1 :]:
            migrate(given, arrays)
        about = msgspec.convert(given, Description)
        fault = _find_fault(about, arrays, observed)
    except _MALFORMED as error:
        fault = f"its description is wrong ({error})"
    if fault:
        _refuse_if_newer(path, given)
        raise InputError(f"{path} is inconsistent: {fault}. Fit it again.")
    fields = {name: getattr(about, name) for name in _AS_IN_MODEL}
    ensemble = Ensemble(Trees.of(**arrays), about.link, observed)
    return Model(KINDS[about.kind], ensemble=ensemble, **fields)
