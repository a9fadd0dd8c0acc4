"""What takes a person from a scorecard's total to the model's answer."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from treeport.explain.points import ScorecardReader
from treeport.models.ensemble import LINKS
from treeport.models.fitted.ranges import COVERAGE
from treeport.table.columns.column import Values
from treeport.table.text.labels import spoken
from treeport.trees.compiled import Array
from treeport.wording import joined, number, percent

_MOST_STEPS = 30
_SURE = 0.005  # a table of totals ends where a probability is this near to 0 or 1
_MOST_ROWS = 5000  # that show which totals are usual
_GAPS = [0, 2, 4, 6, 8, 10, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 100, 120, 140, 160]


class Entry(NamedTuple):
    points: str
    value: str
    is_flagged: bool = False  # the positive class is predicted
    is_cutoff: bool = False  # and one point further, it is not


class Conversion(NamedTuple):
    answer: str  # how the total gives the prediction
    steps: list[str]  # any further ones
    titles: tuple[str, str] = ("", "")  # of the entries' two figures
    entries: tuple[Entry, ...] = ()


def figure(reader: ScorecardReader, points: float, is_signed: bool = False) -> str:
    return reader.points_text(points, is_signed).replace("-", "−", int(points < 0))


def _possible_totals(reader: ScorecardReader) -> Array:
    least, most = (
        reader.base.points[0] + sum(end(term.points) for term in reader.terms)
        for end in (np.min, np.max)
    )
    return np.arange(least, most + 1)


def _round_totals(usual: Array, probabilities: Array, rate: float) -> Array:
    """Across the usual totals, but no further than the probability changes."""
    least, most = min(_SURE, rate / 20), 1 - min(_SURE, (1 - rate) / 20)
    is_open = (least < probabilities) & (probabilities < most)
    totals = usual[is_open] if is_open.any() else usual
    locator = MaxNLocator(_MOST_STEPS, steps=[1, 2, 5, 10], integer=True)
    return np.round(locator.tick_values(totals.min(), totals.max())) + 0.0


def _two_classes(reader: ScorecardReader, classes: list[str], usual: Array) -> Conversion:
    model, positive, totals = reader.model, reader.model.positive, _possible_totals(reader)
    assert positive is not None
    outputs = reader.outputs(totals[:, None])
    answers = model.decide(outputs)
    is_flagged, names = answers == positive, [f'"{classes[label]}"' for label in answers[[0, -1]]]
    changes = np.flatnonzero(np.diff(is_flagged))
    cutoffs = changes + is_flagged[changes + 1]
    answer = f"Every possible total predicts {names[0]}."
    if len(changes):
        below, above = (figure(reader, total) for total in totals[changes[0] :][:2])
        answer = (
            f"A total of {above} or more predicts {names[1]}, and {below} or less predicts "
            f"{names[0]}."
        )
    is_usual = (usual.min() <= totals) & (totals <= usual.max())
    rate = float(reader.outputs(usual)[:, positive].mean())
    shown = _round_totals(totals[is_usual], outputs[is_usual, positive], rate)
    places = np.union1d(np.searchsorted(totals, shown).clip(0, len(totals) - 1), cutoffs)
    entries = tuple(
        Entry(
            figure(reader, float(totals[place])),
            percent(outputs[place, positive], 2 if rate < 0.01 else 1),
            bool(is_flagged[place]),
            place in cutoffs,
        )
        for place in places
    )
    steps = [
        f'The table gives the probability of "{classes[positive]}". It rises steadily with the '
        "total, also beyond the table's ends."
    ]
    return Conversion(answer, steps, ("Total", "Probability"), entries)


def _calibration_steps(reader: ScorecardReader, classes: list[str], usual: Array) -> list[str]:
    """Nothing if the calibration does less than the rounding of a whole percentage."""
    calibration = reader.model.calibration
    shares = LINKS["softmax"].outputs(usual * reader.raw_score_of_a_point)
    if not calibration or np.abs(reader.outputs(usual) - shares).max() < _SURE:
        return []
    changes = [f"add {number(calibration.floor, 3)} to each"]
    if calibration.slope != 1:
        changes.append(f"raise it to the power {number(calibration.slope, 3)}")
    if np.ptp(calibration.factors):
        pairs = zip(calibration.factors, classes, strict=True)
        factors = [f'{number(factor, 3)} for "{name}"' for factor, name in pairs]
        changes.append(f"multiply it by {joined(factors)}")
    return [f"Calibrate these proportions: {', '.join(changes)}, and divide by their sum again."]


def _more_classes(reader: ScorecardReader, classes: list[str], usual: Array) -> Conversion:
    calibration, gains = reader.model.calibration, reader.model.decision.gains
    steps = [
        "For the probabilities, look up how many points each class is behind the highest total, "
        "and divide each class's weight by the sum of the weights.",
        *_calibration_steps(reader, classes, usual),
    ]
    answer = "The class with the highest total is predicted. In a tie, it is the first of them."
    if gains:
        answer = "The class that is worth most is predicted, which follows from the probabilities."
        for name, by_actual in zip(classes, np.transpose(gains), strict=True):
            pairs = zip(by_actual, classes, strict=True)
            parts = [f'{number(gain)} × P("{actual}")' for gain, actual in pairs if gain]
            steps.append(f'Predicting "{name}" is worth {" + ".join(parts) or 0}.')
    elif calibration and np.ptp(calibration.factors):
        answer = "The most probable class is predicted, which may not have the highest total."
    weights = 100 * np.exp(-reader.raw_score_of_a_point * np.array(_GAPS))
    entries = tuple(
        Entry(str(gap), number(one, 3)) for gap, one in zip(_GAPS, weights, strict=True)
    )
    return Conversion(answer, steps, ("Behind", "Weight"), entries)


def _a_number(reader: ScorecardReader) -> Conversion:
    model, result = reader.model, "product" if reader.multiplies else "total"
    answer = f"The {result} is the predicted {model.target.name}."
    if not (ranges := model.ranges):
        return Conversion(answer, [])
    title = f"Its {percent(COVERAGE)} range"
    if ranges.widenings or ranges.horizon:
        return Conversion(answer, [f"{title} differs from row to row; treeport predict gives it."])
    below, above = number(ranges.below, 3), number(ranges.above, 3)
    stop = ", and stops at 0" * ranges.stops_at_zero
    return Conversion(answer, [f"{title} runs from {below} below that to {above} above{stop}."])


def conversion(reader: ScorecardReader, classes: list[str], training: Values) -> Conversion:
    if not classes:
        return _a_number(reader)
    classes = [spoken(name, reader.model.target.name) for name in classes]
    usual = reader.totals(reader.lines_of(training[:: 1 + len(training) // _MOST_ROWS].copy()))
    return (_two_classes if len(classes) == 2 else _more_classes)(reader, classes, usual)
