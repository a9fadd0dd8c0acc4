"""Reads a config file, and refuses what YAML would silently drop or endlessly expand."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from treeport.errors import InputError

_DEEPEST, _MOST_VALUES = 30, 200_000


def _refuse_repeated_keys(mapping: yaml.MappingNode, path: Path) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            line = key.start_mark.line + 1
            if key.value in lines:
                raise InputError(
                    f"{path} has `{key.value}` twice, on lines {lines[key.value]} and {line}. "
                    "Merge them into one."
                )
            lines[key.value] = line


def _check_nodes(root: yaml.Node, path: Path) -> None:
    @cache  # an alias is the same node again
    def size(node: yaml.Node, depth: int) -> int:
        if depth > _DEEPEST:
            raise RecursionError
        parts = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node, path)
            parts = [part for pair in node.value for part in pair]
        return 1 + sum(size(part, depth + 1) for part in parts)

    if size(root, 0) > _MOST_VALUES:
        raise InputError(
            f"{path} has over {_MOST_VALUES:,} values, once its aliases are written out. "
            "Shorten its lists."
        )


def read_config(path: Path) -> Any:
    text = path.read_bytes()
    if path.suffix == ".json":  # JSON is YAML, but for its tabs
        text = text.replace(b"\t", b" ")
    try:
        if root := yaml.compose(text, yaml.SafeLoader):
            _check_nodes(root, path)
        return yaml.safe_load(text)
    except RecursionError:
        raise InputError(
            f"{path} is nested more than {_DEEPEST} deep. Check its brackets and aliases."
        ) from None
    except (yaml.YAMLError, ValueError) as error:  # the second is from a date such as 2024-13-01
        mark = getattr(error, "problem_mark", None)
        where = f" near line {mark.line + 1}" if mark else ""
        is_undecoded = isinstance(error, yaml.reader.ReaderError)
        cause = "it is not UTF-8 text" if is_undecoded else getattr(error, "problem", error)
        is_escape = "escape" in str(cause)
        hint = " Write a path with / in place of \\, or without the double quotes." * is_escape
        raise InputError(f"{path} is not valid YAML{where}: {cause}.{hint}") from None
