"""A target's classes as pictures and the page name them."""

from collections.abc import Mapping, Sequence
from typing import Any

from treeport.table.text.names import as_number, find_label, truth_key


def class_names(classes: Sequence[str], labels: Mapping[Any, Any]) -> list[str]:
    names = list(classes)
    for label, name in labels.items():
        names[find_label(label, classes, "labels")] = str(name)
    return names


def spoken_classes(names: Sequence[str], labels: Sequence[int], target: str) -> dict[int, str]:
    return {label: spoken(names[label], target) for label in labels}


def spoken(name: str, target: str) -> str:
    """A class as the subject of a title. Alone, 1 or Yes would say nothing."""
    is_bare = as_number(name) is not None or truth_key(name) in ("true", "false")
    return f"{target} = {name}" if is_bare else name
