"""The columns that the models' monotone constraints name, and what is made from them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from treeport.cleaning.cleaning import Derived
from treeport.table.text.names import optional_column


def constrained_columns(constraints: Any, names: Sequence[str]) -> list[str]:
    """Those of `names` that one `monotonic_cst` gives a direction, by name or by position."""
    if isinstance(constraints, list):
        constraints = dict(zip(names, constraints, strict=False))
    matches = (optional_column(key, names) for key, sign in (constraints or {}).items() if sign)
    return [name for name in matches if name]


def made_from(names: Collection[str], derived: Iterable[Derived]) -> list[str]:
    """The derived columns that read any of these, directly or through each other."""
    made: list[str] = []
    for derivation in derived:
        if any(name in names or name in made for name in derivation.reads):
            made.append(derivation.name)
    return made
