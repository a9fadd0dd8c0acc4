"""Reads a file's rows, a chunk at a time or all at once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.errors import InputError
from treeport.limits import within_limit
from treeport.table.cells import Cells, is_text, missing_words, tidy_cells
from treeport.table.files import open_grid
from treeport.table.header import find_header, n_filled, separators_in
from treeport.table.names import header_key, tidy


class TableFile:
    """A table on disk. Its header is the row that holds the `wanted` names."""

    def __init__(
        self,
        path: str | Path,
        options: dict[str, Any],
        wanted: Sequence[object],
        header: bool = True,
        only_wanted: bool = False,
    ) -> None:
        """`only_wanted` says that no other column will be used, as when predicting."""
        self.path, self._missing = Path(path), missing_words(options)
        keys = set(map(header_key, wanted))
        self._grid = grid = open_grid(
            self.path, options, lambda line: separators_in(line, keys, only_wanted) * header
        )
        if not any(map(n_filled, grid.head)):
            raise InputError(f"{path} is empty.")
        self._has_header = header or grid.named
        self.header = find_header(grid.head, keys, self._has_header)
        self.names = self.header.names
        within_limit("columns", self.header.width, str(path), "Leave some out of the file.")
        twice = [name for name, count in Counter(self.names).items() if count > 1]
        twice = [name for name in twice if not only_wanted or header_key(name) in keys]
        if twice and keys.intersection(map(header_key, self.names)):
            raise InputError(f"{path} has more than one column named {twice[0]!r}. Rename one.")

    @property
    def ends_in_blanks(self) -> bool:
        return not any(row[-1].strip() for row in self._grid.head[self.header.skip :] if row)

    def chunks(self, as_typed: str | None = None) -> Iterator[Cells]:
        """The rows, a bounded number at a time, without empty ones or repeats of the header.

        In the column `as_typed`, a word such as NA is not taken as missing.
        """
        first_row = 1 if self._grid.named else self.header.skip + 1
        for frame in self._grid.body(self.header.skip, self.header.width):
            beyond = [f"\0{place}" for place in range(len(self.names), frame.shape[1])]
            cells = tidy_cells(frame, self.names + beyond, self._missing, first_row)
            first_row += len(frame)
            for place, name in enumerate(self.names if as_typed else []):
                if header_key(name) == header_key(as_typed):
                    cells.columns.update(tidy_cells(frame[[place]], [name], []).columns)
            for name in beyond:
                self._refuse_overflow(cells.columns.pop(name), cells)
            cells = cells._replace(separator=self._grid.separator)
            # Parquet has no empty lines: there, a row of nulls is a row.
            real = (~cells.blank | self._grid.named) & ~self._repeats_header(cells)
            yield cells if real.all() else cells.take(np.flatnonzero(real))

    def _refuse_overflow(self, extra: pa.Array, cells: Cells) -> None:
        if extra.null_count < len(extra):
            row = cells.rows[pc.index(extra.is_valid(), True).as_py()]
            raise InputError(
                f"{self.path} has more cells in row {row} than in its header. "
                "Put quotes around any value that holds the separator."
            )

    def _repeats_header(self, cells: Cells) -> NDArray[np.bool_]:
        repeats = np.full(len(cells.rows), self._has_header)
        for name in filter(None, map(tidy, self.header.as_written)):
            column = cells.columns[name]
            if repeats.any():
                repeats &= is_text(column) and np.asarray(pc.equal(column, name).fill_null(False))
        return repeats

    def read(self) -> Cells:
        """All the rows."""
        advice, parts, n_rows = "Train on a sample of its rows.", [], 0
        at_least = self._grid.size() * len(self.names) * 3 // 4
        within_limit("cells", at_least, f"{self.path}, by its size,", advice)
        for part in self.chunks():
            parts.append(part)
            n_rows += len(part.rows)
            within_limit("cells", n_rows * len(self.names), f"{self.path}, so far,", advice)
        if not n_rows:
            raise InputError(f"{self.path} has a header but no rows.")
        missing_as, columns = {}, {}
        for name, written in zip(self.names, self.header.as_written, strict=True):
            column = pa.concat_arrays([part.columns.pop(name) for part in parts])
            if self._has_header and not written.strip() and column.null_count == n_rows:
                continue  # left by a separator at the end of each line
            columns[name] = column
            missing_as[name] = sum(
                (part.missing_as.get(name, Counter()) for part in parts), Counter()
            )
        rows = np.concatenate([part.rows for part in parts])
        return Cells(columns, rows, missing_as, np.zeros(n_rows, bool), self._grid.separator)
