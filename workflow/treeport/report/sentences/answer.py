"""The answer in plain sentences, with which both the page and the terminal's summary open."""

from typing import NamedTuple

from treeport.evaluate.summary.metrics import Metrics, ModelMetrics
from treeport.report.sentences.advice import Advice, advise
from treeport.report.sentences.counts import (
    FlagCounts,
    class_title,
    flag_counts,
    known_rows,
    n_known,
)
from treeport.report.sentences.regression import lead_of
from treeport.report.sentences.rivals import close_rivals
from treeport.wording import joined, percent, plural


class Answer(NamedTuple):
    model: str  # the recommended one
    task: str  # what is predicted
    advice: Advice
    quality: str
    against_guessing: str
    against_rivals: str  # only if a linear model or the naive forecast is as good
    tested: str
    doubt: str  # the gravest, if there is any

    @property
    def lines(self) -> list[str]:
        lines = [
            (self.task, f"{self.advice.title}.", self.advice.why),
            (self.quality, self.against_guessing, self.against_rivals, self.advice.trade_off),
            (self.tested, self.doubt),
        ]
        return [" ".join(filter(None, sentences)) for sentences in lines]


def _task(metrics: Metrics, classes: list[str]) -> str:
    if (positive := metrics.positive) is not None:
        return f"The models predict which rows are {class_title(metrics, classes, positive)}."
    if classes:
        return f"The models predict {metrics.target}, one of {len(classes):,} classes."
    return f"The models predict {metrics.target}, a number."


def _flagging(counts: FlagCounts, metrics: Metrics, positive: str) -> tuple[str, str]:
    """How many positive rows the model catches, and how many random flags would catch."""
    are = "is" if counts.positive == 1 else "are"
    opening = f"Of the {known_rows(metrics)}, {counts.positive:,} {are} {positive}."
    n_rows = n_known(metrics)
    among = "in all" if n_rows == metrics.rows.test else "among them"
    if not counts.flagged:
        return f"{opening} At its cut-off the model flags no row, and so catches none.", ""
    return (
        f"{opening} The model catches {counts.caught:,} of them and misses {counts.missed:,}, "
        f"with {plural(counts.false_alarms, 'false alarm')}.",
        f"It flags {plural(counts.flagged, 'row')} {among}; as many at random would catch "
        f"{round(counts.flagged * counts.positive / n_rows):,}.",
    )


def _quality(metrics: Metrics, model: ModelMetrics, classes: list[str]) -> tuple[str, str]:
    """How good the model is, and how good guessing would be."""
    baseline = metrics.baseline
    if not classes:
        return lead_of(metrics)[:2]
    accuracy, guessed = (scored.test["accuracy"].value for scored in (model, baseline))
    rows = "the" if n_known(metrics) == metrics.rows.test else f"all {metrics.rows.test:,} test"
    right = f"The model is right for {percent(accuracy)} of {rows} rows."
    guess = class_title(metrics, classes, baseline.guess)
    guessing = f"Always predicting {guess} is right for {percent(guessed)}"
    if not (counts := flag_counts(metrics, model)):
        return right, f"{guessing}."
    if counts.caught and guessed > accuracy - 0.01:
        if baseline.guess != metrics.positive:
            guessing += ", but catches none: false alarms are the price of catching any"
        elif counts.flagged < n_known(metrics):
            guessing += ", but flags every row"
    positive = class_title(metrics, classes, metrics.positive)
    quality, at_random = _flagging(counts, metrics, positive)
    return quality, f"{at_random} {right} {guessing}.".lstrip()


def _interval(metrics: Metrics, model: ModelMetrics) -> str:
    """The 95% interval of the figure that the answer leads with."""
    if not metrics.classes:
        interval = lead_of(metrics).interval
    else:
        is_caught = flag_counts(metrics, model) is not None
        score = model.test["sensitivity" if is_caught else "accuracy"]
        ends = f"{percent(score.low)} to {percent(score.high)}"
        interval = f"the proportion {'caught' if is_caught else 'right'} is {ends}"
        interval = interval if score.has_interval else ""
    return f" Allowing for chance, {interval}." if interval else ""


def _tested(metrics: Metrics, model: ModelMetrics) -> str:
    split, how = metrics.split, "drawn at random"
    if split.test:
        how = "from the given test table"
    elif split.time:
        how = f"the latest by {split.time}"
    elif split.group:
        how = f"and no {split.group} among them was in training"
    if split.test_period:
        how += f" ({' to '.join(dict.fromkeys(split.test_period))})"
    weighted = f" Rows count by their {metrics.weight}." if metrics.weight else ""
    rows, interval = plural(metrics.rows.test, "row"), _interval(metrics, model)
    return f"It was tested on {rows} that it never saw, {how}.{weighted}{interval}"


def _doubt(metrics: Metrics) -> str:
    if metrics.suspects:
        names = joined(list(metrics.suspects), most=3)
        return f"Trust it only if {names} can be known before the outcome."
    if metrics.warnings:
        return f"Read the {plural(len(metrics.warnings), 'warning').removeprefix('1 ')} below."
    return ""


def answer(metrics: Metrics, classes: list[str]) -> Answer:
    model = metrics.models[metrics.recommended]
    quality, against_guessing = _quality(metrics, model, classes)
    return Answer(
        model=metrics.recommended,
        task=_task(metrics, classes),
        advice=advise(metrics),
        quality=quality,
        against_guessing=against_guessing,
        against_rivals=close_rivals(metrics),
        tested=_tested(metrics, model),
        doubt=_doubt(metrics),
    )
