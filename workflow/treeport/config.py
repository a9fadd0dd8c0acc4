"""A run's config with its defaults filled in, checked as far as can be without the table."""

import copy
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from treeport.errors import InputError, suggestion
from treeport.paths import lakehouse_format, table_files
from treeport.schema import check, load_schema

Config = dict[str, Any]
DEFAULT_MODELS = {
    "cart": {"kind": "cart", "sized": True},
    "forest": {"kind": "forest", "sized": True},
    "boost": {"kind": "boost", "sized": True},
}
TABLES = ("data", "test", "predict")  # the keys that name a table to read
RESERVED = set("{}<>")  # by Snakemake, in the names of files
_EXPONENT = re.compile(r"\d+(\.\d*)?[eE][+-]?\d+")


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
    for model in config["models"].values():
        found += [model["params"].get("monotonic_cst"), *model["grid"].get("monotonic_cst", [])]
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
    models = config.get("models", DEFAULT_MODELS)
    config["models"] = {
        name: model | with_defaults(model, model_rule) for name, model in models.items()
    }
    if len({name.casefold() for name in models}) < len(models):
        raise InputError("Two `models` differ only in letter case, as folders may not. Rename one.")
    if "use" in config:
        config["use"] = str(config["use"])
        check(config["use"], {"enum": list(models)}, "use")
    if RESERVED & set(config["results"]):
        raise InputError(
            "`results` cannot hold { } < or >, which Snakemake reserves. Rename the folder."
        )
    if "order_by" in config["split"] and "time" in config["split"]:
        raise InputError("`split.order_by` and `split.time` both order the rows. Remove one.")
    return config


def restore_types(config: Config, arguments: list[str]) -> None:
    """Snakemake takes `true` and nested values in --config for text. Read them as in a file."""
    for argument in arguments:
        key, text = argument.split("=", 1)
        is_switch = load_schema()["properties"].get(key, {}).get("type") == "boolean"
        if is_switch or isinstance(config.get(key), dict | list):
            with suppress(yaml.YAMLError):  # the check of the config says what is wrong with it
                as_text = yaml.load(text, yaml.BaseLoader)
                _retype(config, {key: as_text}, {key: yaml.safe_load(text)})


def _retype(merged: Config, as_text: Config, typed: Config) -> None:
    for (written, part), (key, value) in zip(as_text.items(), typed.items(), strict=False):
        if isinstance(part, dict) and isinstance(merged.get(written), dict):
            _retype(merged[written], part, value)
        elif merged.get(written) == part:
            if key != written:
                del merged[written]
            merged[key] = value
