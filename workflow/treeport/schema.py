"""Checks a config, or an estimator's parameters, against the one schema."""

import math
from functools import cache, lru_cache
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from treeport.errors import InputError, listed, suggestion
from treeport.paths import SCHEMAS

_TYPE_WORDS = {
    "array": "a list, such as [a, b]",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "empty",
    "number": "a number",
    "object": "a set of `key: value` lines",
    "string": "text",
}
_BOUND_WORDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}

# JSON Schema takes 1.0 for a whole number, but `max_features` 1 and 1.0 mean different things.
Validator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and not math.isnan(value),
        }
    ),
)


@cache
def load_schema() -> dict[str, Any]:
    text = (SCHEMAS / "config.schema.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def parameters(family: str | None = None) -> dict[str, Any]:
    """The rules of a family's parameters; without one, those of single trees and forests alike."""
    sections = load_schema()["$defs"]
    rules = sections.get(f"{family}_parameters", sections["parameters"])
    return {
        key: rule
        for key, rule in rules.items()
        if not family or family in rule.get("for", [family])
    }


def allowed(rule: dict[str, Any]) -> str:
    """What a rule of the schema accepts, in words."""
    if "anyOf" in rule:
        return ", or ".join(map(allowed, rule["anyOf"]))
    if "enum" in rule:
        values = listed(rule["enum"]).replace("None", "null")
        return f"one of {values}" if len(rule["enum"]) > 1 else values
    if "title" in rule:
        return rule["title"]
    kinds = [rule["type"]] if isinstance(rule["type"], str) else rule["type"]
    bounds = [f"{words} {rule[key]}" for key, words in _BOUND_WORDS.items() if key in rule]
    first = ", ".join([_TYPE_WORDS[kinds[0]], *([" and ".join(bounds)] if bounds else [])])
    return ", or ".join([first, *(_TYPE_WORDS[kind] for kind in kinds[1:])])


def _explain(error: ValidationError, prefix: str) -> str:
    path = [prefix, *(str(part) for part in error.absolute_path if not isinstance(part, int))]
    where = ".".join(filter(None, path))
    rule: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in rule["properties"])
        full = f"{where}.{key}" if where else key
        return f"`{full}` is not a known key. {suggestion(key, rule['properties'])}"
    if error.validator == "required":
        key = next(key for key in rule["required"] if key not in value)
        full = f"{where}.{key}" if where else key
        return f"`{full}` is missing. Add it: {rule['properties'][key]['description']}"
    if error.validator in ("minItems", "minProperties"):
        return f"`{where}` is empty. Give it an entry, or remove it."
    options = [one for part in rule.get("anyOf", [rule]) for one in part.get("enum", []) if one]
    hint = suggestion(value, options) if isinstance(value, str) else ""
    hint = f" {hint}" if hint.startswith("Did") else ""
    return f"`{where}` cannot be {value!r}: it must be {allowed(rule)}.{hint}"


def check(value: object, rule: dict[str, Any], prefix: str = "") -> None:
    errors = Validator(rule).iter_errors(value)
    # A misspelt key is often also a missing one, and the misspelling says more.
    first = min(errors, key=lambda error: error.validator != "additionalProperties", default=None)
    if first:
        raise InputError(_explain(first, prefix))


@lru_cache(maxsize=4096, typed=True)
def check_parameter(name: str, value: object) -> None:
    check(value, parameters()[name], name)
