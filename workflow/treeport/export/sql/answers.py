"""From the trees' scores to probabilities, the prediction and its range."""

from collections.abc import Mapping, Sequence

import numpy as np

from treeport.cleaning.sql_text import case, clipped, sql_number, sql_text
from treeport.export.sql.categories import NEW
from treeport.export.sql.steps import Steps
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.models.fitted.ranges import Ranges, Widening, steps_of
from treeport.scores.decision import EQUAL, Decision
from treeport.table.columns.column import Column
from treeport.trees.nodes import UNSEEN

_MOST_TERMS = 50  # of one sum, since an engine nests it as deep as it is long
_LARGEST_POWER = 700  # beyond it, PostgreSQL's EXP is an error


def added(steps: Steps, name: str, terms: Sequence[str]) -> str:
    while len(terms) > _MOST_TERMS:
        starts = range(0, len(terms), _MOST_TERMS)
        terms = [steps.let(name, " + ".join(terms[at : at + _MOST_TERMS])) for at in starts]
    return steps.let(name, " + ".join(terms))


def _largest(steps: Steps, name: str, values: Sequence[str]) -> str:
    while len(values) > _MOST_TERMS:
        starts = range(0, len(values), _MOST_TERMS - 1)
        values = [_largest(steps, name, values[at : at + _MOST_TERMS - 1]) for at in starts]
    return steps.let(name, f"largest({', '.join(values)})") if len(values) > 1 else values[0]


def _exp(power: str) -> str:
    return f"EXP({clipped(power, str(-_LARGEST_POWER), str(_LARGEST_POWER))})"


def _normalised(steps: Steps, classes: Sequence[str], weights: Sequence[str]) -> list[str]:
    weights = [steps.let(f"weight {one}", sql) for one, sql in zip(classes, weights, strict=True)]
    total = added(steps, "total weight", weights)
    return [
        steps.let(f"p {one}", f"{sql} / {total}") for one, sql in zip(classes, weights, strict=True)
    ]


def linked(steps: Steps, model: Model, scores: Sequence[str]) -> list[str]:
    """As `LINKS` in `models/ensemble.py`."""
    link, classes = model.ensemble.link, model.target.levels
    if link == "exp":
        return [steps.let("number", f"EXP({scores[0]})")]
    if link == "logistic":
        return _normalised(steps, classes, ["constant(1.0)", _exp(scores[0])])
    if link == "softmax":
        top = _largest(steps, "top score", scores)
        return _normalised(steps, classes, [_exp(f"({score} - {top})") for score in scores])
    return list(scores)


def calibrated(steps: Steps, model: Model, how: Calibration, outputs: Sequence[str]) -> list[str]:
    weights = []
    for output, factor in zip(outputs, how.factors, strict=True):
        base = f"({output} + {sql_number(how.floor)})"
        # What is too small for a float is 0 in Python, and an error in PostgreSQL.
        least = 10 ** max(-300, (-290 - np.log10(factor)) / how.slope)
        weight = f"POWER({base}, {sql_number(how.slope)}) * {sql_number(factor)}"
        weights.append(case([(f"{base} < {sql_number(least)}", "0")], weight))
    return _normalised(steps, [f"{one} calibrated" for one in model.target.levels], weights)


def _labels(model: Model) -> list[str]:
    labels = model.labels.tolist()
    if all(type(label) in (int, float) for label in labels):
        return list(map(repr, labels))
    return list(map(sql_text, model.target.levels))


def _expected_gains(steps: Steps, decision: Decision, outputs: Sequence[str]) -> list[str]:
    gains = np.array(decision.gains)
    gains = gains / (np.abs(gains).max() or 1)
    return [
        added(
            steps,
            "gain",
            [f"{one} * {sql_number(gain)}" for one, gain in zip(outputs, own, strict=True)],
        )
        for own in gains.T
    ]


def predicted_class(steps: Steps, model: Model, outputs: Sequence[str]) -> str:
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
    return case(
        (f"{one} >= {top} - {EQUAL}", label) for one, label in zip(outputs, labels, strict=True)
    )


def _factor(widening: Widening, value: str, column: Column | None) -> str:
    factors = list(map(sql_number, widening.factors))
    if column and column.has_levels:
        codes = np.append(np.arange(len(column.levels)), UNSEEN)
        names = [*map(sql_text, column.levels), NEW]
        places = steps_of(widening.edges, codes)
        return case(
            zip(names, (factors[one] for one in places), strict=True), factors[-1], of=value
        )
    tests = [f"{value} <= {sql_number(edge)}" for edge in widening.edges]
    return case(zip([*tests, f"{value} IS NOT NULL"], factors, strict=False), factors[-1])


def range_ends(
    steps: Steps, model: Model, ranges: Ranges, prediction: str, values: Mapping[int, str]
) -> list[str]:
    """`values` has the columns before they are filled, by place."""
    factors = ["constant(1.0)"]
    for one in ranges.widenings:
        if one.column is None:
            factors.append(_factor(one, prediction, None))
        else:
            factors.append(_factor(one, values[one.column], model.cleaning.columns[one.column]))
    scale = steps.let("range scale", " * ".join(factors))
    low = f"{prediction} - {sql_number(ranges.below)} * {scale}"
    if ranges.stops_at_zero:
        low = case([(f"{prediction} <= 0", prediction), (f"{low} < 0", "0")], low)
    return [low, f"{prediction} + {sql_number(ranges.above)} * {scale}"]
