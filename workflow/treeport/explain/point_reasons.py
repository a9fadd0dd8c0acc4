"""A scorecard's reasons: every line that gives a row points, then the base and the total."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.transform import Columns
from treeport.explain.conditions import ValueRange
from treeport.explain.line_conditions import LineCondition, is_between_lines, value_text
from treeport.explain.points import ScorecardReader, Term
from treeport.table.columns.column import Values
from treeport.trees.compiled import Array
from treeport.wording import number

_PRODUCT_DIGITS = 6


def _facts(condition: LineCondition, values: Values, filled: Values) -> pa.Array:
    """The step that a number lies in. Any other value is named itself."""
    column, inside = condition.values.column, condition.values
    texts = [condition.sentence(condition.plain_label)]
    if condition.is_by_exclusion:  # or each of a column's dummies would say the same
        return pa.repeat(texts[0], len(values))
    which = np.zeros(len(values), np.intp)
    is_filled, is_named = np.isnan(values) & ~np.isnan(filled), np.ones(len(values), bool)
    if isinstance(inside, ValueRange) and inside.has_values:
        is_named = np.isnan(values) | is_between_lines(column, values)
        column = replace(column, whole=column.whole and not is_between_lines(column, values).any())
    for rows, wording in (
        (is_named & ~is_filled, lambda value: value_text(column, value)),
        (is_filled, lambda value: f"missing, filled with {column.text(value)}"),
    ):
        distinct, inverse = np.unique(filled[rows], return_inverse=True)
        which[rows] = len(texts) + inverse
        texts += [f"{column.name} is {wording(value)}" for value in distinct]
    return pa.array(texts).take(which)


def _of_term(
    term: Term, columns: Columns, places: Array, values: Values, filled: Values
) -> pa.Array:
    order = np.argsort(places, kind="stable")
    reached, starts = np.unique(places[order], return_index=True)
    texts = []
    for place, rows in zip(reached, np.split(order, starts[1:]), strict=True):
        facts = [
            _facts(condition, values[rows, condition.column], filled[rows, condition.column])
            for condition in term.lines[place].conditions
        ]
        untested = [f"{columns[index].name} is anything" for index in term.columns[len(facts) :]]
        texts.append(pc.binary_join_element_wise(*facts, *untested, " and "))
    return pa.concat_arrays(texts).take(np.argsort(order))


def _endings(card: ScorecardReader, totals: Array, output: Array) -> pa.Array:
    which, distinct = pd.factorize(totals)
    if card.multiplies:
        texts = [f"product {number(total, _PRODUCT_DIGITS)}" for total in distinct]
    else:
        texts = [f"total {card.points_text(total, is_signed=False)}" for total in distinct]
    bases = [f"base {card.points_text(base, is_signed=False)}; " for base in card.base.points]
    classes = [f" points for class {label}" for label in card.classes] or [""]
    parts = ((bases, output), (texts, which), (classes, output))
    return pc.binary_join_element_wise(*(pa.array(part).take(at) for part, at in parts), "")


def point_reasons(card: ScorecardReader, values: Values, answers: Array) -> pa.Array:
    """The largest come first. With more than two classes, they are the predicted class's."""
    n_rows, filled, lines = len(values), card.model.cleaning.edited(values), card.lines_of(values)
    output = answers if len(card.classes) > 1 else np.zeros(n_rows, np.intp)
    texts, sizes = [], np.zeros((n_rows, len(card.terms) + 1))
    for index, (term, places) in enumerate(zip(card.terms, lines.T, strict=True)):
        points = term.points
        written = pa.array([f"({card.points_text(one)})" for one in points.ravel().tolist()])
        given = written.take(places * points.shape[1] + output)
        facts = _of_term(term, card.model.cleaning.columns, places, values, filled)
        texts.append(pc.binary_join_element_wise(facts, given, " "))
        sizes[:, index] = np.abs(np.log(points) if card.multiplies else points)[places, output]
    texts.append(_endings(card, card.totals(lines)[np.arange(n_rows), output], output))
    # The ending is the last of the parts of size 0, and the only one of them that is said.
    order = np.argsort(-sizes, axis=1, kind="stable")
    is_said = (np.take_along_axis(sizes, order, axis=1) > 0) | (order == len(card.terms))
    said = pa.concat_arrays(texts).take((order * n_rows + np.arange(n_rows)[:, None])[is_said])
    return pc.binary_join(
        pa.ListArray.from_arrays(np.append(0, is_said.sum(axis=1).cumsum()), said), "; "
    )
