"""A random sample of bounded size from rows that arrive a chunk at a time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.table.columns.spellings import value_codes
from treeport.table.rows.cells import cell_text
from treeport.trees.compiled import Array
from treeport.trees.nodes import UNSEEN

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 1000, 2_000_000
_MOST_NAMES = 20


class RowSample:
    """Reservoir sampling: the rows with the lowest random keys stay, whatever the chunks."""

    def __init__(self, n_columns: int) -> None:
        self.n_rows = 0  # of all that were added
        self.values: Array = np.empty((0, n_columns))
        self._size = min(max(_MOST_CELLS // n_columns, _FEWEST_ROWS), _MOST_ROWS)
        self._rng, self._lots = np.random.default_rng(0), np.empty(0)
        self._subjects: pa.Array | None = None
        self._new: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(
        self, values: Array, categories: Mapping[int, pa.Array], subjects: pa.Array | None
    ) -> None:
        """Add a chunk, with the cells of categorical columns by index, and the group column's."""
        self.n_rows += len(values)
        lots = self._rng.random(len(values))
        drawn = np.flatnonzero(lots < (self._lots.max() if len(self._lots) == self._size else 1))
        drawn = drawn[self._lowest(lots[drawn])]
        lots = np.concatenate([self._lots, lots[drawn]])
        kept = self._lowest(lots)
        self._lots, self.values = lots[kept], np.concatenate([self.values, values[drawn]])[kept]
        if subjects is not None:
            earlier = [] if self._subjects is None else [self._subjects]
            later = subjects.take(drawn).cast(pa.large_string())
            self._subjects = pa.concat_arrays([*earlier, later]).take(kept)
        for index, cells in categories.items():
            if len(new := drawn[values[drawn, index] == UNSEEN]):
                self._count_new(index, cells.take(new))

    def _lowest(self, lots: Array) -> Array:
        if len(lots) <= self._size:
            return np.arange(len(lots))
        return np.sort(np.argpartition(lots, self._size)[: self._size])

    def _count_new(self, index: int, cells: pa.Array) -> None:
        names, counts = pc.value_counts(cells).flatten()
        for level in np.argsort(-np.asarray(counts), kind="stable")[:_MOST_NAMES]:
            self._new[index][cell_text(names[level].as_py())] += counts[level].as_py()
        self._new[index] = Counter(dict(self._new[index].most_common(_MOST_NAMES)))

    def new_categories(self, index: int) -> list[str]:
        """Some of a column's categories that training never saw, the commonest first."""
        return [name for name, _ in self._new[index].most_common()]

    @cached_property
    def groups(self) -> Array | None:
        """The group of each row in the final sample, or None unless every row names one."""
        if self._subjects is None or self._subjects.null_count:
            return None
        return value_codes(self._subjects)
