"""How good a regression is, in the terms that suit its target and its loss."""

from typing import NamedTuple

from treeport.evaluate.summary.metrics import Metrics, ModelMetrics
from treeport.models.fitted.ranges import COVERAGE
from treeport.scores.score import Score
from treeport.scores.scoring import MEDIAN, PROPORTION_BELOW, Scoring
from treeport.wording import metric_title, number, percent


class Lead(NamedTuple):
    """What the answer leads with."""

    quality: str
    against_guessing: str
    interval: str  # "the average error is 3 to 5"; empty if there is none
    numbers: list[tuple[str, str]]  # the large ones, each with its meaning


def guess_title(scoring: Scoring) -> str:
    if scoring.level is None:
        return "the mean"
    return "the median" if scoring.level == MEDIAN else f"the {scoring.level:g} quantile"


def ranks_rows(model: ModelMetrics) -> bool:
    """Whether the model is judged by how it ranks rows, as no row's own value can be foreseen."""
    return model.scoring.skill == "gini" and bool(model.deciles)


def _between(what: str, score: Score) -> str:
    ends = f"{number(score.low, 3)} to {number(score.high, 3)}"
    return f"{what} is {ends}" if score.has_interval else ""


def _explained(model: ModelMetrics) -> str:
    """Empty unless the model has a loss of its own, and explains some of it."""
    if model.scoring.loss == "rmse" or not (part := model.test["deviance_explained"].value) > 0:
        return ""
    loss = metric_title(model.scoring.loss)
    return f"Its {loss} is {percent(part)} lower than that of the best single value for all rows."


def _by_error(metrics: Metrics, model: ModelMetrics) -> Lead:
    error, baseline = model.test["mae"], metrics.baseline
    numbers = [(number(error.value, 3), "average error")]
    if model.test["r2"].value > 0:
        numbers.append((percent(model.test["r2"].value), "of the variation explained"))
    if model.range:
        numbers.append((number(model.range.width, 3), f"width of a {percent(COVERAGE)} range"))
    guessing = (
        f"Always predicting {guess_title(metrics.scoring)}, {number(float(baseline.guess), 3)}, "
        f"is off by {number(baseline.test['mae'].value, 3)}."
    )
    return Lead(
        f"Its predictions are off by {number(error.value, 3)} on average.",
        guessing if model.scoring.loss == "mae" else f"{guessing} {_explained(model)}".strip(),
        _between("the average error", error),
        numbers,
    )


def _by_ranking(metrics: Metrics, model: ModelMetrics) -> Lead:
    bottom, top = model.deciles[0].actual, model.deciles[-1].actual
    low, high, target = number(bottom.value, 3), number(top.value, 3), metrics.target
    numbers = [(high, "average in its top tenth"), (low, "average in its bottom tenth")]
    opening = "The tenth of the test rows that it ranks highest has"
    if top.value > bottom.value > 0:
        times = number(top.value / bottom.value, 2)
        numbers.insert(0, (f"{times}\N{MULTIPLICATION SIGN}", "top tenth against bottom tenth"))
        quality = (
            f"{opening} {times} times as much {target} as the tenth that it ranks lowest: "
            f"{high} against {low} on average."
        )
    else:
        quality = (
            f"{opening} an average {target} of {high}, and the tenth that it ranks lowest "
            f"has {low if bottom.value else 'none'}."
        )
    overall = sum(decile.actual.value for decile in model.deciles) / len(model.deciles)
    ends = [_between("the top tenth's average", top), _between("the bottom tenth's", bottom)]
    return Lead(
        quality,
        f"Any tenth drawn at random would have about {number(overall, 3)}. As {target} is mostly "
        "0, the model tells groups apart, and cannot foresee a single row.",
        ", and ".join(filter(None, ends)) if ends[0] else "",
        numbers,
    )


def _by_quantile(model: ModelMetrics) -> Lead:
    aim, below = f"{100 * model.scoring.quantile:.4g}%", model.test[PROPORTION_BELOW]
    decimals = len(aim.rstrip("%").partition(".")[2])
    reached, low, high = (percent(end, decimals) for end in (below.value, below.low, below.high))
    numbers = [(reached, f"at or below the prediction; the aim is {aim}")]
    if (part := model.test["deviance_explained"].value) > 0:
        numbers.append((percent(part), "less pinball loss than a single value"))
    return Lead(
        f"It predicts a value that {aim} of rows should not exceed, and {reached} of the test "
        "rows stay at or below it.",
        _explained(model),
        f"the proportion at or below it is {low} to {high}" if below.has_interval else "",
        numbers,
    )


def lead_of(metrics: Metrics) -> Lead:
    model = metrics.models[metrics.recommended]
    if model.scoring.loss == "pinball":
        return _by_quantile(model)
    return _by_ranking(metrics, model) if ranks_rows(model) else _by_error(metrics, model)


def against_rival(model: ModelMetrics, other: ModelMetrics, rival: str) -> tuple[str, bool]:
    """A model's test result beside its rival's, in the user's units, and whether it is worse."""
    if ranks_rows(model) and ranks_rows(other):
        values = [one.deciles[-1].actual.value for one in (model, other)]
        sentence, sign = "finds a top tenth with an average of {}, against {} for {}", 1
    elif model.scoring == other.scoring and model.scoring.loss == "pinball":
        values = [one.test["pinball"].value for one in (model, other)]
        sentence, sign = "has a pinball loss of {}, against {} for {}", -1
    else:
        values = [one.test["mae"].value for one in (model, other)]
        sentence, sign = "is off by {} on average, against {} for {}", -1
    own, theirs = (number(value, 3) for value in values)
    return sentence.format(own, theirs, rival), own != theirs and sign * (values[0] - values[1]) < 0
