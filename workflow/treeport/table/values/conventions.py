"""Chooses between two ways to read cells such as 01/02/2024 or 1,234, by the cells around them."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Way = TypeVar("Way")  # a decimal mark, or whether the day comes first
_CLEAR_LEAD = 4  # times as many cells as show the other way
_SLIPS, _DOUBTFUL_PER_SLIP = 2, 20  # so many cells may be written another way by mistake


def are_strays(count: int, n_others: int) -> bool:
    """Whether `count` cells are so few beside the others that they may be mistakes."""
    return count <= 0.02 * (count + n_others) or (count == 1 and n_others >= 4)


@dataclass(frozen=True)
class Evidence(Generic[Way]):
    """How many cells can be read in just one of two ways, and how many in both."""

    shown: Counter[Way] = field(default_factory=Counter)  # cells that read in just that way
    examples: Mapping[Way, str] = field(default_factory=dict)
    n_doubtful: int = 0  # cells that have another value in each way
    doubtful: str | None = None  # the first of them

    @classmethod
    def of(
        cls,
        distinct: pa.Array,
        counts: NDArray[np.intp],
        only: Mapping[Way, NDArray[np.bool_]],
        doubtful: NDArray[np.bool_],
    ) -> "Evidence[Way]":
        def first(cells: NDArray[np.bool_]) -> str:
            return str(distinct[int(cells.argmax())])

        only = {way: cells for way, cells in only.items() if cells.any()}
        return cls(
            Counter({way: int(counts[cells].sum()) for way, cells in only.items()}),
            {way: first(cells) for way, cells in only.items()},
            int(counts[doubtful].sum()),
            first(doubtful) if doubtful.any() else None,
        )

    def __add__(self, later: "Evidence[Way]") -> "Evidence[Way]":
        return Evidence(
            self.shown + later.shown,
            {**later.examples, **self.examples},
            self.n_doubtful + later.n_doubtful,
            self.doubtful or later.doubtful,
        )

    def way(self, usual: Way | None) -> Way | None:
        """The way that the cells show, if any. A few slips do not overrule the usual one."""
        if not self.shown:
            return None
        leader, count = self.shown.most_common(1)[0]
        if count < _CLEAR_LEAD * (self.shown.total() - count):
            return None
        is_plain = count > _SLIPS + self.n_doubtful / _DOUBTFUL_PER_SLIP
        return leader if is_plain or usual in (None, leader) else None


class Convention(Generic[Way]):
    """How one column is read, through all the chunks of its file."""

    def __init__(self) -> None:
        self.usual: Way | None = None  # what was expected of the file
        self.way: Way | None = None
        self.evidence: Evidence[Way] = Evidence()
        self._earlier: Evidence[Way] = Evidence()
        self._used: set[Way | None] = set()

    def next_chunk(self) -> None:
        self._earlier = self.evidence

    def settle(
        self, chunk: Evidence[Way], usual: Way | None, choose: Callable[[Evidence[Way]], Way | None]
    ) -> Way | None:
        """The way to read this chunk. One that is read twice counts once."""
        self.usual, self.evidence = usual, self._earlier + chunk
        self.way = choose(self.evidence)
        if chunk.n_doubtful:
            self._used.add(self.way)
        return self.way

    @property
    def has_changed(self) -> bool:
        """Whether cells of earlier chunks were read in a way that later ones overruled."""
        return bool(self._used - {self.way, None})

    def note(self, name: str, words: Mapping[Way, str]) -> str | None:
        """What a user should know of it. `words` says how cells are written in each way."""
        way, evidence = self.way, self.evidence
        if way is None:
            return None
        if self.usual not in (None, way):
            return (
                f"{name} is read {words[way]}, as its cells plainly show "
                f"({evidence.examples[way]!r}), and not {words[self.usual]}."
            )
        for other, count in evidence.shown.items():
            if other != way:
                return (
                    f"{name} is read {words[way]}, but {count:,} of its cells can only be read "
                    f"{words[other]} ({evidence.examples[other]!r})."
                )
        return None


def distinct_cells(text: pa.Array) -> tuple[pa.Array, NDArray[np.intp], NDArray[np.int32]]:
    """The distinct cells, how many rows have each, and each row's index among them (or -1)."""
    encoded = text.dictionary_encode()
    of_row = np.asarray(encoded.indices.fill_null(-1))
    counts = np.bincount(of_row + 1, minlength=len(encoded.dictionary) + 1)[1:]
    return encoded.dictionary, counts, of_row
