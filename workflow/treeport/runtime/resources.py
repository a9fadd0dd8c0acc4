"""The threads, memory and time that a job asks for. They grow with the table, and with a retry."""

import math
from collections.abc import Iterable
from typing import Any

from treeport.models.specs import ModelSpec
from treeport.runtime.tables import Tables

_MOST_THREADS = 32


class Resources:
    def __init__(self, tables: Tables, models: Iterable[ModelSpec]) -> None:
        self._tables = tables
        self._most_trees = max(
            (n_trees or 100) * model.n_candidates**0.5
            for model in models
            for n_trees in model.values_of("n_estimators")
        )

    def threads(self, wildcards: Any) -> int:
        """On a small table the jobs run side by side. Snakemake caps this at the cores it has."""
        return min(1 + int(self._tables.megabytes), _MOST_THREADS)

    def memory(self, wildcards: Any, attempt: int) -> int:
        return math.ceil((1000 + 20 * self._tables.megabytes) * attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil((10 + self._tables.megabytes * self._most_trees / 400) * attempt)
