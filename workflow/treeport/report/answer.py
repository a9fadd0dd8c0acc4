"""The answer in plain sentences, with which both the page and the terminal's summary open."""

from functools import partial
from typing import NamedTuple

from treeport.evaluate.recommendation import by_simplicity, recommended_model
from treeport.evaluate.summary import Metrics, ModelMetrics
from treeport.models.kinds import KINDS
from treeport.table.labels import spoken
from treeport.wording import joined, number, percent, plural


class Answer(NamedTuple):
    model: str  # the recommended one
    beats_guessing: bool
    subject: str  # what is predicted
    verdict: str
    why: str
    quality: str
    against_guessing: str
    tested: str
    doubt: str  # the gravest, if there is any

    @property
    def lines(self) -> list[str]:
        lines = [
            (self.subject, f"{self.verdict}.", self.why),
            (self.quality, self.against_guessing),
            (self.tested, self.doubt),
        ]
        return [" ".join(filter(None, sentences)) for sentences in lines]


def class_title(metrics: Metrics, classes: list[str], label: object) -> str:
    """A class of the table, in quotes, by the user's name for it."""
    return f'"{spoken(classes[metrics.classes.index(str(label))], metrics.target)}"'


def beats_guessing(model: ModelMetrics) -> bool:
    test = model.test
    return test["auc"].low > 0.5 if "auc" in test else test["r2"].low > 0


def _per_100(proportion: float) -> str:
    """As `percent` does, this never rounds to none or to all."""
    return percent(proportion).removesuffix("%").replace("<", "fewer than ").replace(">", "over ")


def _base_rate(metrics: Metrics) -> float:
    """The proportion of the test rows that are positive."""
    right = metrics.baseline.test["accuracy"].value
    return right if metrics.baseline.guess == metrics.positive else 1 - right


def can_catch(metrics: Metrics) -> bool:
    """Whether there are two classes, and test rows of both."""
    return metrics.positive is not None and 0 < _base_rate(metrics) < 1


def _subject(metrics: Metrics, classes: list[str]) -> str:
    if metrics.positive is not None:
        return (
            f"The models predict which rows are {class_title(metrics, classes, metrics.positive)}."
        )
    if classes:
        return f"The models predict {metrics.target}, one of {len(classes):,} classes."
    return f"The models predict {metrics.target}, a number."


def _described(model: ModelMetrics) -> str:
    kind = KINDS[model.kind]
    if kind.is_single_tree:
        return f"one tree with {plural(model.leaves, 'rule')}"
    title = kind.title[0].lower() + kind.title[1:]
    return title if title.startswith(("a ", "an ")) else f"a set of {title}"


def _why(metrics: Metrics, name: str) -> str:
    opening = f"It is {_described(metrics.models[name])}"
    if len(metrics.models) == 1:
        return f"{opening}, and the only model of this run."
    if not metrics.models[name].cv[metrics.metric].has_interval:
        return f"{opening}. There are too few rows to compare it with the other models."
    if name != metrics.leader:
        return (
            f"{opening}: the simplest model that is not clearly worse than the most accurate, "
            f"{metrics.leader}."
        )
    others = (
        "every simpler one is clearly worse"
        if name != by_simplicity(metrics)[0]
        else "also the simplest"
    )
    return f"{opening}: the most accurate model in cross-validation, and {others}."


def _why_not(metrics: Metrics, name: str) -> str:
    others = [other for other, model in metrics.models.items() if beats_guessing(model)]
    sentence = "These test rows do not show that it beats guessing"
    if others:
        return f"{sentence}, but they do for {joined(others)}."
    return f"{sentence}, so do not act on it. More rows or other columns may help."


def _of_two_classes(metrics: Metrics, model: ModelMetrics, positive: str) -> tuple[str, str]:
    """How good the model is, and how good guessing would be."""
    caught, rate = model.test["sensitivity"].value, _base_rate(metrics)
    alarms = (1 - model.test["specificity"].value) * (1 - rate) / rate  # for each positive row
    if not caught and not alarms:
        return f"At its cut-off it flags no row, and so catches none that is {positive}.", ""
    raised = "no false alarms"
    if alarms:
        count = round(100 * alarms)
        raised = plural(count, "false alarm") if count else "fewer than 1 false alarm"
    flagged = (caught + alarms) * rate
    return (
        f"Of 100 rows that are {positive}, it catches {_per_100(caught)}, and raises {raised}.",
        f"Flagging as many rows at random would catch {_per_100(flagged)}.",
    )


def _quality(metrics: Metrics, model: ModelMetrics, classes: list[str]) -> tuple[str, str]:
    """How good the model is, and how good guessing would be."""
    baseline = metrics.baseline
    if not classes:
        return (
            f"Its predictions are off by {number(model.test['mae'].value, 3)} on average.",
            f"Always predicting the mean, {number(float(baseline.guess), 3)}, is off by "
            f"{number(baseline.test['mae'].value, 3)}.",
        )
    right = f"The model is right for {_per_100(model.test['accuracy'].value)} of 100 rows."
    guessing = (
        f"Always predicting {class_title(metrics, classes, baseline.guess)} is right for "
        f"{_per_100(baseline.test['accuracy'].value)}."
    )
    if not can_catch(metrics):
        return right, guessing
    positive = class_title(metrics, classes, metrics.positive)
    quality, at_random = _of_two_classes(metrics, model, positive)
    return quality, f"{at_random} {right} {guessing}".lstrip()


def _margin(metrics: Metrics, model: ModelMetrics) -> str:
    """The 95% interval of the figure that the answer leads with."""
    if not metrics.classes:
        what, score, text = "average error", model.test["mae"], partial(number, digits=3)
        ends = f"{text(score.low)} to {text(score.high)}"
    else:
        is_caught = can_catch(metrics)
        score = model.test["sensitivity" if is_caught else "accuracy"]
        what = "number caught" if is_caught else "number right"
        ends = f"{_per_100(score.low)} to {_per_100(score.high)} in 100"
    return f" Allowing for chance, the {what} is {ends}." if score.has_interval else ""


def _tested(metrics: Metrics, model: ModelMetrics) -> str:
    split, how = metrics.split, "drawn at random"
    if split.test:
        how = "from the given test table"
    elif split.time:
        how = f"the latest by {split.time}"
    elif split.group:
        how = f"and no {split.group} among them was in training"
    weighted = f" Rows are weighted by {metrics.weight}." if metrics.weight else ""
    rows = plural(metrics.rows.test, "row")
    return f"It was tested on {rows} that it never saw, {how}.{weighted}{_margin(metrics, model)}"


def _doubt(metrics: Metrics) -> str:
    if metrics.suspects:
        names = joined(list(metrics.suspects), most=3)
        return f"Trust it only if {names} can be known before the outcome."
    if metrics.warnings:
        return f"Read the {plural(len(metrics.warnings), 'warning').removeprefix('1 ')} below."
    return ""


def answer(metrics: Metrics, classes: list[str]) -> Answer:
    name = recommended_model(metrics)
    model = metrics.models[name]
    is_useful = beats_guessing(model)
    quality, against_guessing = _quality(metrics, model, classes)
    return Answer(
        model=name,
        beats_guessing=is_useful,
        subject=_subject(metrics, classes),
        verdict=f"Use {name}" if is_useful else f"{name} may be no better than guessing",
        why=_why(metrics, name) if is_useful else _why_not(metrics, name),
        quality=quality,
        against_guessing=against_guessing,
        tested=_tested(metrics, model),
        doubt=_doubt(metrics),
    )
