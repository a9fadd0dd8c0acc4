"""A run's config, typed, and checked as far as can be without the table.

The schema in workflow/schemas/ describes every key and holds its default. A key that has no
default there is None here until it is given.
"""

import copy
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec import Struct

from treeport.errors import InputError, suggestion
from treeport.paths import is_reserved, lakehouse_format, table_files
from treeport.schema import check, load_schema

ColumnName = str | int
TABLES = ("data", "test", "predict")  # the keys that name a table to read
# These say where and how a run works, and change none of its bytes.
_NO_EFFECT = ("results", "cluster", "checks")
RESERVED = set("{}<>")  # by Snakemake, in the names of files
_EXPONENT = re.compile(r"\d+(\.\d*)?[eE][+-]?\d+")


class _Section(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class ReadOptions(_Section, frozen=True):
    missing: list[str | int | float]
    not_missing: list[str | int | float]
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    training_sheet: str | int | None = None  # no key of the config; see `for_another_table`

    def for_another_table(self) -> "ReadOptions":
        """Another workbook need not have the training sheet, so its name only settles a tie."""
        return msgspec.structs.replace(self, sheet=None, training_sheet=self.sheet)


class Impute(_Section, frozen=True):
    strategy: Literal["mean", "median", "mode"]
    by: ColumnName | None = None


class Clean(_Section, frozen=True):
    drop: list[ColumnName]
    keep: list[ColumnName]
    categorical: list[ColumnName]
    numeric: list[ColumnName]
    derive: dict[str, str | int | float | bool]
    expand: bool
    impute: dict[str, Impute]
    dummies: list[ColumnName]


class Split(_Section, frozen=True):
    test_size: float
    stratify: bool
    independent: bool
    order_by: ColumnName | None = None
    group: ColumnName | None = None
    time: ColumnName | list[ColumnName] | None = None


class Decision(_Section, frozen=True):
    threshold: float | None = None
    capacity: float | None = None
    maximize: str | None = None
    values: dict[str, Any] | None = None


class Search(_Section, frozen=True):
    one_standard_error: bool
    folds: int | None = None
    metric: str | None = None


class CrossValidation(_Section, frozen=True):
    folds: int
    repeats: int | None = None


class ModelConfig(_Section, frozen=True):
    kind: str
    params: dict[str, Any]
    grid: dict[str, list[Any]]
    is_default: bool = False  # the config names no models, so this one suits itself to the table


class Checks(_Section, frozen=True):
    at_least: dict[str, int | float]
    at_most: dict[str, int | float]
    no_suspects: bool
    tolerance: int | float


class Cluster(_Section, frozen=True):
    jobs: int
    from_rows: int


class Config(_Section, frozen=True, kw_only=True):
    data: str
    target: ColumnName
    task: Literal["classification", "regression"] | None = None
    header: bool
    id: ColumnName | None = None
    test: str | None = None
    subgroups: list[ColumnName] | None = None
    weight: ColumnName | None = None
    labels: dict[Any, str | int | float]
    positive: str | int | float | bool | None = None
    use: str | None = None
    predict: str | None = None
    refit: bool
    because: bool
    results: str
    seed: int
    read: ReadOptions
    clean: Clean
    split: Split
    decision: Decision | None = None
    search: Search
    cv: CrossValidation
    models: dict[str, ModelConfig]
    checks: Checks
    cluster: Cluster

    @property
    def tables(self) -> dict[str, str]:
        """The path of each table that it names, by its key."""
        return {key: path for key in TABLES if (path := getattr(self, key))}

    def as_dict(self) -> dict[str, Any]:
        """Every key, in plain types."""
        return {key: msgspec.to_builtins(getattr(self, key)) for key in self.__struct_fields__}

    def portable(self) -> dict[str, Any]:
        """The settings that shape the results, without any path of this machine."""
        return {
            key: value
            for key, value in self.as_dict().items()
            if value is not None and key not in (*_NO_EFFECT, *TABLES)
        }


def with_defaults(given: dict[str, Any], rule: dict[str, Any]) -> dict[str, Any]:
    complete = {}
    for key, part in rule["properties"].items():
        if key in given or "default" in part:
            value = copy.deepcopy(given.get(key, part.get("default")))
            complete[key] = with_defaults(value, part) if "properties" in part else value
    return complete


def _as_meant(value: Any, key: object = None) -> Any:
    """Undo what YAML makes of some natural spellings."""
    if isinstance(value, dict):
        in_model = key in ("params", "grid")  # there, an empty value means "no limit"
        return {
            name if key in ("labels", "class_weight") else str(name): _as_meant(
                part, key if in_model and name != "class_weight" else name
            )
            for name, part in value.items()
            if part is not None or in_model
        }
    if isinstance(value, list):
        return [_as_meant(part, key) for part in value]
    is_number = key in ("params", "grid", "test_size", "tolerance") and isinstance(value, str)
    return float(value) if is_number and _EXPONENT.fullmatch(value) else value


def monotone_constraints(config: Config) -> list[Any]:
    """Each `monotonic_cst` of any model or candidate. They shape the dataset too."""
    found = []
    for model in config.models.values():
        found += [model.params.get("monotonic_cst"), *model.grid.get("monotonic_cst", [])]
    return [one for one in found if one]


def parquet_parts(folder: Path) -> list[Path]:
    paths = table_files(folder)
    if kind := lakehouse_format(folder, paths):
        raise InputError(
            f"{folder} holds files of {kind} table, which keep deleted and replaced rows too. "
            "Export the table's current rows to Parquet or CSV, and name that file."
        )
    for path in paths:
        with path.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise InputError(
                    f"{folder} is a folder, and {path.relative_to(folder)} in it is not Parquet. "
                    "Name the table's file, or a folder that holds only Parquet parts."
                )
    if not paths:
        raise InputError(f"{folder} is an empty folder. Name the table's file.")
    return paths


def require_table(path: str | Path, asked_by: str) -> None:
    path = Path(path)
    if path.is_dir():
        parquet_parts(path)
    elif not path.is_file():
        beside = sorted(map(str, path.parent.iterdir())) if path.parent.is_dir() else []
        hint = suggestion(path, beside)
        hint = hint if hint.startswith("Did") else f"Paths count from {Path.cwd()}."
        raise InputError(f"{asked_by} {path}, which does not exist. {hint}")


def complete(given: object) -> Config:
    rule = load_schema()
    if not isinstance(given, dict):
        raise InputError(
            "The config must be `key: value` lines, with at least `data` and `target`."
        )
    given = _as_meant(given)
    check(given, rule)
    config = with_defaults(given, rule)
    model_rule = rule["properties"]["models"]["additionalProperties"]
    models = config["models"]
    config["models"] = {
        name: with_defaults(model, model_rule) | {"is_default": "models" not in given}
        for name, model in models.items()
    }
    if len({name.casefold() for name in models}) < len(models):
        raise InputError("Two `models` differ only in letter case, as folders may not. Rename one.")
    for name in filter(is_reserved, models):
        raise InputError(f"Windows allows no folder named {name!r}. Rename that one of `models`.")
    losses = {
        str(loss or "log_loss")
        for model in config["models"].values()
        for loss in (model["params"].get("loss"), *model["grid"].get("loss", ()))
    }
    if losses - {"log_loss"}:  # counts of 0 to 3 would otherwise be taken for classes
        config.setdefault("task", "regression")
    if "use" in config:
        config["use"] = str(config["use"])
        check(config["use"], {"enum": list(models)}, "use")
    if RESERVED & set(config["results"]):
        raise InputError(
            "`results` cannot hold { } < or >, which Snakemake reserves. Rename the folder."
        )
    if "order_by" in config["split"] and "time" in config["split"]:
        raise InputError("`split.order_by` and `split.time` both order the rows. Remove one.")
    return msgspec.convert(config, Config, strict=False)  # the schema takes 5.0 for 5


def restore_types(config: dict[str, Any], arguments: list[str]) -> None:
    """Snakemake takes `true` and nested values in --config for text. Read them as in a file."""
    for argument in arguments:
        key, text = argument.split("=", 1)
        is_switch = load_schema()["properties"].get(key, {}).get("type") == "boolean"
        if is_switch or isinstance(config.get(key), dict | list):
            with suppress(yaml.YAMLError):  # the check of the config says what is wrong with it
                as_text = yaml.load(text, yaml.BaseLoader)
                _retype(config, {key: as_text}, {key: yaml.safe_load(text)})


def _retype(merged: dict[str, Any], as_text: dict[str, Any], typed: dict[str, Any]) -> None:
    for (written, part), (key, value) in zip(as_text.items(), typed.items(), strict=False):
        if isinstance(part, dict) and isinstance(merged.get(written), dict):
            _retype(merged[written], part, value)
        elif merged.get(written) == part:
            if key != written:
                del merged[written]
            merged[key] = value
