"""The threads, memory and time that a job asks for. They grow with the table, and with a retry."""

import math
from collections.abc import Callable, Collection
from typing import Any

from treeport.cores import usable_cores
from treeport.models.specs import ModelSpec
from treeport.runtime.tables import Tables

_MOST_THREADS = 32
_MEGABYTES_FOR_A_SHARED_CORE = 10


class Resources:
    def __init__(
        self, tables: Tables, models: Collection[ModelSpec], local_cores: Callable[[], int]
    ) -> None:
        self._tables, self._n_models, self._local_cores = tables, len(models), local_cores
        self._most_trees = max(
            (n_trees or 100) * model.n_candidates**0.5
            for model in models
            for n_trees in model.values_of("n_estimators")
        )

    def threads(self, wildcards: Any) -> int:
        """Snakemake caps this at the cores that it has.

        Much of a job's work is on one thread. So the models' jobs share a machine's cores, until
        the table is too large for several to fit in memory.
        """
        megabytes, cores = int(self._tables.megabytes), min(self._local_cores(), usable_cores())
        share = max(cores // self._n_models, 1 + megabytes // _MEGABYTES_FOR_A_SHARED_CORE)
        return min(1 + megabytes, share if cores else _MOST_THREADS, _MOST_THREADS)

    def memory(self, wildcards: Any, attempt: int) -> int:
        return math.ceil((1000 + 20 * self._tables.megabytes) * attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil((10 + self._tables.megabytes * self._most_trees / 400) * attempt)
