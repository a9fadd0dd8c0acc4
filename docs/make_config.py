"""Writes docs/config.md from the schema: `./run python docs/make_config.py`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from treeport.limits import LIMITS
from treeport.models.kinds import KINDS
from treeport.schema import allowed, load_schema, parameters

_HEAD = ["| Key | Takes | Meaning |", "|---|---|---|"]
_FAMILIES = {"tree": "single trees", "forest": "forests"}


def _row(key: str, rule: dict[str, Any]) -> str:
    meaning = rule["description"]
    if rule.get("default") not in (None, [], {}):
        meaning += f" Default: `{json.dumps(rule['default'])}`."
    if families := rule.get("for"):
        meaning += f" {' and '.join(_FAMILIES[one] for one in families).capitalize()} only."
    if task := rule.get("task"):
        meaning += f" {task.capitalize()} only."
    if key == "NAME.kind":
        rule = {"enum": list(KINDS)}
    return f"| `{key}` | {allowed(rule)} | {meaning} |"


def _rows(rule: dict[str, Any], prefix: str) -> Iterator[str]:
    for key, part in rule.get("properties", {}).items():
        yield _row(prefix + key, part)
        if isinstance(entries := part.get("additionalProperties"), dict):
            yield from _rows(entries, f"{prefix}{key}.COLUMN.")


def reference() -> str:
    keys = load_schema()["properties"]
    sections = {key: rule for key, rule in keys.items() if "properties" in rule or key == "models"}
    lines = [
        "# Config reference",
        "",
        "<!-- Written by make_config.py from workflow/schemas/config.schema.yaml. -->",
        "",
        "`data` and `target` are the only required keys, and an unknown key stops the run. Paths",
        "are relative to the folder in which it runs. A `--configfile` is used instead of",
        "`config.yaml`, not merged with it.",
        "",
        *_HEAD,
        *(_row(key, rule) for key, rule in keys.items() if key not in sections),
    ]
    for key, rule in sections.items():
        rows = _rows(rule["additionalProperties"], "NAME.") if key == "models" else _rows(rule, "")
        lines += ["", f"## {key}", "", rule["description"], "", *_HEAD, *rows]
    lines += ["", "## Parameters", "", "For `params`, `grid` and [the estimators](api.md).", ""]
    lines += ["### Single trees and forests", ""]
    lines += [*_HEAD, *(_row(key, rule) for key, rule in parameters().items())]
    lines += ["", "### Boosted trees", ""]
    lines += ["`auto` is the default where it is allowed. Without `n_estimators`, the model then"]
    lines += ["chooses the value itself.", "", *_HEAD]
    lines += [_row(key, rule) for key, rule in parameters("boost").items()]
    lines += ["", "### Scorecards", "", *_HEAD]
    lines += [_row(key, rule) for key, rule in parameters("scorecard").items()]
    lines += ["", "## Limits", "", "A run that exceeds one stops at once and says why.", ""]
    lines += ["| What | At most |", "|---|---|"]
    lines += [f"| {what.capitalize()} | {most:,} |" for what, most in LIMITS.items()]
    lines += [
        "",
        "Cells are rows times columns. Categories are counted per column, and candidates per grid.",
        "A config file may hold 200,000 values, nested up to 30 deep, and no key twice.",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("config.md").write_text(reference(), encoding="utf-8")
