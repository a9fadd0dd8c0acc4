"""The reason that stands beside each prediction."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.explain.conditions import Conditions, Paths
from treeport.models.model import Model
from treeport.table.columns import Values
from treeport.trees.compiled import Array
from treeport.trees.predict import find_leaves
from treeport.wording import number

_MOST_CATEGORIES = 8
_MOST_CONTRIBUTIONS = 3
_CELLS_AT_ONCE = 1 << 22


class Reasons:
    def __init__(self, model: Model, threads: int) -> None:
        self.model, self.threads = model, threads

    def of(self, values: Values, outputs: Array) -> pa.Array:
        if self.model.kind.is_single_tree:
            return self._rules(values)
        step = max(256, _CELLS_AT_ONCE // (len(self.model.cleaning.features) * outputs.shape[1]))
        parts = (slice(start, start + step) for start in range(0, len(values), step))
        return pa.concat_arrays(
            [self._contributions(values[part], outputs[part]) for part in parts]
        )

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.model)

    @cached_property
    def _conditions(self) -> dict[int, Conditions]:
        return dict(self._paths.leaves())

    def _rules(self, values: Values) -> pa.Array:
        """The leaf's rule, with a remark where the row has a missing value or a new category."""
        cleaning, paths = self.model.cleaning, self._paths
        filled = cleaning.edited(values)
        leaves, of_row = np.unique(
            find_leaves(paths.tree, cleaning.spread(filled))[0], return_inverse=True
        )
        conditions = [self._conditions[leaf] for leaf in leaves]
        texts = pa.array([paths.rule(one, _MOST_CATEGORIES) for one in conditions]).take(of_row)
        for place in sorted({place for one in conditions for place in one}):
            column, own = cleaning.columns[place], values[:, place]
            odd = np.isnan(own) & (not paths.speaks_of_missing(place))
            odd |= column.has_levels & (own >= len(column.levels))
            odd &= np.array([place in one for one in conditions])[of_row]
            if odd.any():
                used, which = np.unique(
                    np.where(odd, filled[:, place], -np.inf), return_inverse=True
                )
                remarks = ["" if value == -np.inf else self._remark(place, value) for value in used]
                texts = pc.binary_join_element_wise(texts, pa.array(remarks).take(which), "")
        return texts

    def _remark(self, place: int, value: float) -> str:
        column = self.model.cleaning.columns[place]
        if np.isnan(value) or (column.has_levels and value >= len(column.levels)):
            return f"; {column.name} is {column.text(value)} and went with most rows"
        return f"; {column.name} is missing and was filled with {column.text(value)}"

    def _contributions(self, values: Values, outputs: Array) -> pa.Array:
        """The columns that moved the predicted class's probability, or the number, the most."""
        model, columns = self.model, self.model.cleaning.columns
        towards = model.decide(outputs) if model.is_classifier else 0
        shap = model.contributions(values, self.threads)[np.arange(len(values)), :, towards]
        top = np.argsort(-np.abs(shap), axis=1, kind="stable")[:, :_MOST_CONTRIBUTIONS]

        def part(place: int, value: float, moved: float) -> str:
            size = f"{abs(moved):.3f}" if model.is_classifier else number(abs(moved), 3)
            return (
                f"{columns[place].name} is {columns[place].text(value)} ({'-+'[moved > 0]}{size})"
            )

        picked = (np.take_along_axis(array, top, axis=1).tolist() for array in (values, shap))
        texts = (
            "; ".join(part(*one) for one in zip(*row, strict=True) if one[2])
            for row in zip(top.tolist(), *picked, strict=True)
        )
        scale = f"; sizes are on the {model.ensemble.scale} scale" if model.ensemble.scale else ""
        return pa.array([text + scale if text else "no column matters" for text in texts])
