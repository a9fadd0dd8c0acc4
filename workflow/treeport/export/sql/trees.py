"""Trees as CASE expressions.

An ensemble has millions of nodes, and CASE is the same in every dialect. So sqlglot writes each
name and each test of a category once, and the trees are put together from those as text.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from treeport.cleaning.sql_text import sql_number
from treeport.explain.conditions import CategorySet, Condition
from treeport.explain.points import Line
from treeport.explain.tree_reader import category_branches
from treeport.export.sql.categories import is_among
from treeport.export.sql.engines import FEWER_LEAVES, Unsupported
from treeport.export.sql.writer import Writer
from treeport.models.fitted.model import Model
from treeport.table.columns.column import DATE
from treeport.table.values.dates import date_text
from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, MISSING_LEFT, SUBSET, Trees

_WITH_DATES = (-3e10, 2e11)  # thresholds that lie in the years 1000 to 8000


def leaf_outputs(tree: Trees) -> dict[int, Array]:
    """For each output that the tree adds to: what each leaf adds, by node."""
    leaves = np.flatnonzero(tree.nodes["kind"] == LEAF)
    indices = tree.leaves["value"][leaves]
    if not tree.has_proportions:
        scores = np.zeros(len(tree.nodes))
        scores[leaves] = tree.values[indices]
        return {int(tree.tree_outputs[0]): scores}
    proportions = np.zeros((len(tree.nodes), tree.n_outputs))
    while len(leaves):  # each leaf's first class, then the second of those that have one
        classes = tree.classes[indices]
        proportions[leaves, classes["label"]] = tree.values[indices]
        leaves, indices = leaves[classes["is_last"] == 0], indices[classes["is_last"] == 0] + 1
    return dict(enumerate(proportions.T))


class CaseWriter:
    """Writes trees as CASE expressions. `columns` has the SQL of each tested column, by index."""

    def __init__(self, model: Model, writer: Writer, columns: Mapping[int, str]) -> None:
        self._cleaning, self._writer, self._columns = model.cleaning, writer, columns
        self._filled = {edit.column for edit in model.cleaning.edits}
        self._names = {index: writer.line(sql) for index, sql in columns.items()}
        self._line = cache(writer.line)

    def _category_test(self, tree: Trees, node: int, child: int) -> str:
        index = self._cleaning.features[tree.nodes["column"][node]].column
        taken = category_branches(self._cleaning, tree, node) == child
        return self._is_among(index, taken[:-2], taken[-2], taken[-1])

    def _is_among(self, index: int, levels: Array, new: bool, missing: bool) -> str:
        column, codes = self._cleaning.columns[index], np.flatnonzero(levels).tolist()
        missing = missing and index not in self._filled
        return self._line(is_among(self._columns[index], column, codes, new, missing))

    def _comparison(self, index: int, sign: str, threshold: float) -> str:
        test = f"{self._names[index]} {sign} {self._writer.number(sql_number(threshold))}"
        is_date = self._cleaning.columns[index].kind == DATE
        if is_date and _WITH_DATES[0] < threshold < _WITH_DATES[1]:
            test += f" /* {date_text(threshold, True)} */"
        return test

    def _number_test(self, index: int, kind: int, threshold: float, child: int) -> str:
        test = self._comparison(index, ">" if child else "<=", threshold)
        takes_missing = (kind == MISSING_LEFT) == (child == 0) and index not in self._filled
        return f"{test} OR {self._names[index]} IS NULL" if takes_missing else test

    def _meets(self, index: int, values: Condition) -> str:
        if isinstance(values, CategorySet):
            return self._is_among(index, values.levels, values.new, values.missing)
        name, ends = self._names[index], ((">", values.low), ("<=", values.high))
        if not values.has_values:
            return f"{name} IS NULL"
        tests = [self._comparison(index, sign, end) for sign, end in ends if math.isfinite(end)]
        test = " AND ".join(tests) or f"{name} IS NOT NULL"
        takes_missing = values.missing and index not in self._filled
        return f"{test} OR {name} IS NULL" if takes_missing else test

    def of_lines(self, lines: Sequence[Line], results: Sequence[float]) -> str:
        """A scorecard's term, with a WHEN for each line, in the order of points.csv."""
        parts = ["CASE"]
        for line, result in zip(lines, results, strict=True):
            tests = [self._meets(part.column, part.values) for part in line.conditions]
            test = f"({') AND ('.join(tests)})" if len(tests) > 1 else tests[0]
            parts.append(f"  WHEN {test} THEN {self._writer.number(repr(result))}")
        return "\n".join([*parts, "END"])

    def of(self, tree: Trees, results: Sequence[float], is_spread: bool = False) -> str:
        """One tree, whose leaves give `results[node]`. `is_spread` gives each test its own line.

        A node's largest branch goes on in the same CASE, so n leaves nest at most log2(n) deep.
        """
        thresholds, firsts, features, kinds = (
            tree.nodes[field].tolist() for field in tree.nodes.dtype.names or ()
        )
        children: dict[int, range] = {}
        sizes, results = [1] * len(kinds), list(results)
        for node in reversed(range(len(kinds))):
            if kinds[node] != LEAF:
                count = 2 if kinds[node] <= SUBSET else tree.routes[int(thresholds[node])]
                below = range(firsts[node], firsts[node] + count)
                results[node] = results[below[0]]
                if any(child in children or results[child] != results[node] for child in below):
                    children[node], sizes[node] = below, sum(sizes[child] for child in below)

        def test(node: int, child: int) -> str:
            index = self._cleaning.features[features[node]].column
            if self._cleaning.columns[index].has_levels:
                return self._category_test(tree, node, child)
            return self._number_test(index, kinds[node], thresholds[node], child)

        def written(node: int, depth: int) -> str:
            if node not in children:
                return self._writer.number(repr(results[node]))
            self._check(depth)
            gap, parts = "\n" + "  " * depth if is_spread else " ", ["CASE"]
            while node in children:
                largest = max(children[node], key=sizes.__getitem__)
                for child, branch in enumerate(children[node]):
                    if branch != largest:
                        parts.append(f"WHEN {test(node, child)} THEN {written(branch, depth + 1)}")
                node = largest
            return gap.join([*parts, f"ELSE {written(node, depth)} END"])

        return written(0, 1)

    def _check(self, depth: int) -> None:
        engine = self._writer.engine
        if depth > engine.deepest_case:
            raise Unsupported(
                f"A tree needs CASE nested more than {engine.deepest_case} deep, which "
                f"{engine.title} does not take. {FEWER_LEAVES}"
            )
