"""A scorecard as a card that can be printed and filled in by hand."""

import math
import re
from itertools import groupby
from typing import NamedTuple

from treeport.cleaning.cleaning import Derived
from treeport.cleaning.formulas.formula import Formula
from treeport.explain.points import Line, ScorecardReader, Term
from treeport.models.fitted.model import Model
from treeport.report.scorecard.totals import Conversion, conversion, figure
from treeport.table.columns.column import Values
from treeport.wording import digits_to_tell_apart, number, percent

_THE_REST = "any other value"
_RARE = 0.05  # a rate below this is given with a decimal
_LONGEST_HEADING = 12  # of a class; longer names give way to numbers


class CardLine(NamedTuple):
    labels: list[str]  # one for each of the term's columns
    span: int  # how many lines from here share the first label; 0 if an earlier line has it
    points: list[str]  # for each output
    rows: int
    observed: list[str]


class CardTerm(NamedTuple):
    columns: list[str]
    origins: list[str]  # of those that are derived
    lines: list[CardLine]


class Card(NamedTuple):
    name: str  # of the model
    n_lines: int
    multiplies: bool
    has_categories: bool
    headings: list[str]  # of each output's points
    key: list[tuple[str, str]]  # each heading with its class, unless they are the same
    base: CardLine
    terms: list[CardTerm]
    conversion: Conversion


def _is_told_by_its_name(derived: Derived) -> bool:
    return not isinstance(derived, Formula) and all(read in derived.name for read in derived.reads)


class _Writer:
    def __init__(self, reader: ScorecardReader) -> None:
        self._reader = reader
        means = [line.observed[0] for term in reader.terms for line in term.lines]
        known = [mean for mean in means if not math.isnan(mean)] or [0.0]
        self._digits = digits_to_tell_apart(min(known), max(known))

    def _observed(self, value: float) -> str:
        if math.isnan(value):
            return "too few"
        if not self._reader.classes:
            return number(value, self._digits).replace("-", "−", int(value < 0))
        is_rare = len(self._reader.classes) == 1 and self._reader.base.observed[0] < _RARE
        return percent(value, int(is_rare))

    def line(self, line: Line, labels: list[str], span: int = 1) -> CardLine:
        points = [figure(self._reader, one, bool(line.conditions)) for one in line.points]
        labels = [re.sub("([≤≥>]) ", "\\1\N{NO-BREAK SPACE}", label) for label in labels]
        return CardLine(labels, span, points, line.rows, list(map(self._observed, line.observed)))

    def term(self, term: Term) -> CardTerm:
        def labels(line: Line) -> list[str]:
            by_column = {condition.column: condition.label for condition in line.conditions}
            return [by_column.get(column, "any value") for column in term.columns]

        lines = []
        bands = (list(band) for _, band in groupby(term.lines, lambda line: labels(line)[0]))
        # A reader stops at the first line that fits, so "any other value" comes last.
        for band in sorted(bands, key=lambda band: labels(band[0])[0].startswith(_THE_REST)):
            band.sort(key=lambda line: labels(line)[-1].startswith(_THE_REST))
            lines += [self.line(one, labels(one), len(band) * (one is band[0])) for one in band]
        cleaning = self._reader.model.cleaning
        names = [cleaning.columns[column].name for column in term.columns]
        origins = [
            f"{made.name} is {made.origin}."
            for made in cleaning.derived
            if made.name in names and not _is_told_by_its_name(made)
        ]
        return CardTerm(names, origins, lines)


def card(name: str, model: Model, classes: list[str], training: Values) -> Card:
    reader, key = ScorecardReader(model), []
    headings = classes if len(classes) > 2 else ["Factor" if reader.multiplies else "Points"]
    if max(map(len, headings)) > _LONGEST_HEADING:
        headings = [f"Class {place + 1}" for place in range(len(classes))]
        key = list(zip(headings, classes, strict=True))
    writer = _Writer(reader)
    return Card(
        name,
        reader.n_lines,
        reader.multiplies,
        any(model.cleaning.columns[index].has_levels for index in model.tested_columns()),
        headings,
        key,
        base=writer.line(reader.base, ["Every row"]),
        terms=list(map(writer.term, reader.terms)),
        conversion=conversion(reader, classes, training),
    )
