"""SQL that turns the trees' scores into probabilities, the prediction and its range."""

from collections.abc import Mapping, Sequence

import numpy as np

from treeport.cleaning.sql_text import case, clipped, sql_number, sql_text
from treeport.export.sql.categories import NEW
from treeport.export.sql.steps import QuerySteps
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.models.fitted.ranges import FURTHEST, Horizon, Ranges, Widening, steps_of
from treeport.scores.decision import EQUAL, Decision
from treeport.table.columns.column import Column
from treeport.trees.nodes import UNSEEN

_MOST_TERMS = 50  # of one sum, since an engine nests it as deep as it is long
_LARGEST_POWER = 700  # beyond it, PostgreSQL's EXP is an error


def sum_of(steps: QuerySteps, name: str, terms: Sequence[str], sign: str = " + ") -> str:
    while len(terms) > _MOST_TERMS:
        starts = range(0, len(terms), _MOST_TERMS)
        terms = [steps.let(name, sign.join(terms[at : at + _MOST_TERMS])) for at in starts]
    return steps.let(name, sign.join(terms))


def _largest(steps: QuerySteps, name: str, values: Sequence[str]) -> str:
    while len(values) > _MOST_TERMS:
        starts = range(0, len(values), _MOST_TERMS - 1)
        values = [_largest(steps, name, values[at : at + _MOST_TERMS - 1]) for at in starts]
    return steps.let(name, f"largest({', '.join(values)})") if len(values) > 1 else values[0]


def _exp(power: str) -> str:
    return f"EXP({clipped(power, str(-_LARGEST_POWER), str(_LARGEST_POWER))})"


def _normalised(steps: QuerySteps, classes: Sequence[str], weights: Sequence[str]) -> list[str]:
    pairs = zip(classes, weights, strict=True)
    named = [(label, steps.let(f"weight {label}", sql)) for label, sql in pairs]
    total = sum_of(steps, "total weight", [weight for _, weight in named])
    return [steps.let(f"p {label}", f"{weight} / {total}") for label, weight in named]


def apply_link(steps: QuerySteps, model: Model, scores: Sequence[str]) -> list[str]:
    """Applies the model's link function, as `LINKS` does in `models/ensemble.py`."""
    link, classes = model.ensemble.link, model.target.levels
    if link == "exp":
        return [steps.let("number", f"EXP({scores[0]})")]
    if link == "logistic":
        return _normalised(steps, classes, ["constant(1.0)", _exp(scores[0])])
    if link == "softmax":
        top = _largest(steps, "top score", scores)
        return _normalised(steps, classes, [_exp(f"({score} - {top})") for score in scores])
    return list(scores)


def calibrated(
    steps: QuerySteps, model: Model, how: Calibration, outputs: Sequence[str]
) -> list[str]:
    weights = []
    for output, factor in zip(outputs, how.factors, strict=True):
        base = f"({output} + {sql_number(how.floor)})"
        # What is too small for a float is 0 in Python, and an error in PostgreSQL.
        least = 10 ** max(-300, (-290 - np.log10(factor)) / how.slope)
        weight = f"POWER({base}, {sql_number(how.slope)}) * {sql_number(factor)}"
        weights.append(case([(f"{base} < {sql_number(least)}", "0")], weight))
    return _normalised(steps, [f"{label} calibrated" for label in model.target.levels], weights)


def _labels(model: Model) -> list[str]:
    labels = model.labels.tolist()
    if all(type(label) in (int, float) for label in labels):
        return list(map(repr, labels))
    return list(map(sql_text, model.target.levels))


def _expected_gains(steps: QuerySteps, decision: Decision, outputs: Sequence[str]) -> list[str]:
    gains = np.array(decision.gains)
    gains = gains / (np.abs(gains).max() or 1)
    terms = (map("{} * {}".format, outputs, map(sql_number, column)) for column in gains.T)
    return [sum_of(steps, "gain", list(products)) for products in terms]


def predicted_class(steps: QuerySteps, model: Model, outputs: Sequence[str]) -> str:
    """As `decide` in `scores/decision.py`."""
    labels, decision = _labels(model), model.decision
    if cutoff := decision.cutoff:
        passes = f"{outputs[cutoff.positive]} >= {sql_number(cutoff.bound)}"
        return case([(passes, labels[cutoff.positive])], labels[1 - cutoff.positive])
    if decision.gains is not None:
        outputs = _expected_gains(steps, decision, outputs)
    if len(outputs) == 2:
        return case([(f"{outputs[1]} > {outputs[0]} + {EQUAL}", labels[1])], labels[0])
    top = _largest(steps, "best", outputs)
    return case(zip((f"{output} >= {top} - {EQUAL}" for output in outputs), labels, strict=True))


def _factor(widening: Widening, value: str, column: Column | None) -> str:
    factors = list(map(sql_number, widening.factors))
    if column and column.has_levels:
        codes = np.append(np.arange(len(column.levels)), UNSEEN)
        names = [*map(sql_text, column.levels), NEW]
        by_level = (factors[step] for step in steps_of(widening.edges, codes))
        return case(zip(names, by_level, strict=True), factors[-1], of=value)
    tests = [f"{value} <= {sql_number(edge)}" for edge in widening.edges]
    return case(zip([*tests, f"{value} IS NOT NULL"], factors, strict=False), factors[-1])


def _horizon_factor(
    steps: QuerySteps, model: Model, horizon: Horizon, values: Mapping[int, str]
) -> str:
    terms = []
    for term in horizon.terms:
        value, levels = values[term.column], model.cleaning.columns[term.column].levels
        by_level = zip(map(sql_text, levels), map(sql_number, term.by_level), strict=True)
        terms.append(case(by_level, of=value) if levels else f"{sql_number(term.slope)} * {value}")
    ahead = f"{' + '.join(terms)} - ({sql_number(horizon.last)})"
    distance = steps.let("distance", f"COALESCE({ahead}, {sql_number(horizon.usual)})")
    return f"(1 + {sql_number(horizon.growth)} * {clipped(distance, '0', sql_number(FURTHEST))})"


def range_ends(
    steps: QuerySteps, model: Model, ranges: Ranges, prediction: str, values: Mapping[int, str]
) -> list[str]:
    """`values` has the columns before they are filled, by index."""
    factors = ["constant(1.0)"]
    if ranges.horizon:
        factors.append(_horizon_factor(steps, model, ranges.horizon, values))
    for widening in ranges.widenings:
        if (index := widening.column) is None:
            factors.append(_factor(widening, prediction, None))
        else:
            factors.append(_factor(widening, values[index], model.cleaning.columns[index]))
    scale = steps.let("range scale", " * ".join(factors))
    low = f"{prediction} - {sql_number(ranges.below)} * {scale}"
    if ranges.stops_at_zero:
        low = case([(f"{prediction} <= 0", prediction), (f"{low} < 0", "0")], low)
    return [low, f"{prediction} + {sql_number(ranges.above)} * {scale}"]
