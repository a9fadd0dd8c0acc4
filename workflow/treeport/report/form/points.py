"""A scorecard's points, for points.js to list those of the tried row."""

from msgspec import Struct

from treeport.explain.points import Line, ScorecardReader
from treeport.models.fitted.model import Model
from treeport.report.scorecard.totals import figure
from treeport.table.text.labels import spoken

LinePoints = list[tuple[float, str]]  # for each output, with its text


class TermPoints(Struct):
    columns: tuple[int, ...]
    lines: dict[str, LinePoints]  # by leaf


class FormPoints(Struct):
    titles: list[str]  # of each output's list
    base: LinePoints
    terms: list[TermPoints]
    multiplies: bool
    decimals: int


def form_points(model: Model, classes: list[str]) -> FormPoints:
    reader = ScorecardReader(model)

    def points(line: Line) -> LinePoints:
        return [(one, figure(reader, one, bool(line.conditions))) for one in line.points.tolist()]

    terms = [
        TermPoints(term.columns, {str(line.leaf): points(line) for line in term.lines})
        for term in reader.terms
    ]
    scored = classes if model.positive is None else [classes[model.positive]]
    titles = [f'Its points for "{spoken(name, model.target.name)}":' for name in scored]
    titles = titles or ["Its factors:" if reader.multiplies else "Its points:"]
    return FormPoints(titles, points(reader.base), terms, reader.multiplies, reader.decimals)
