"""Which model to use and why, and what the readable ones give up."""

from typing import NamedTuple

from treeport.evaluate.summary.metrics import Metrics
from treeport.evaluate.summary.recommendation import Leaderboard
from treeport.models.kinds import KINDS
from treeport.report.sentences.counts import flag_counts, n_wrong
from treeport.report.sentences.regression import against_rival
from treeport.scores.metrics import METRICS
from treeport.wording import joined, metric_title, metric_value, plural


class Advice(NamedTuple):
    is_useful: bool  # it beats guessing in cross-validation, and the test rows confirm that
    title: str
    why: str
    trade_off: str


def _is_confirmed(metrics: Metrics, name: str) -> bool:
    """Whether the whole interval of its test score is better than guessing."""
    model = metrics.models[name]
    metric = "auc" if metrics.classes else model.scoring.skill
    is_comparable = model.scoring == metrics.scoring
    return model.test[metric].low > (metrics.baseline.test[metric].value if is_comparable else 0)


def _lines(metrics: Metrics, name: str) -> str:
    """A scorecard's line is a leaf in each output's tree."""
    n_outputs = len(metrics.classes) if len(metrics.classes) > 2 else 1
    return plural(metrics.models[name].leaves // n_outputs, "line")


def _described(metrics: Metrics, name: str) -> str:
    model = metrics.models[name]
    kind = KINDS[model.kind]
    if kind.has_rules:
        return f"one tree with {plural(model.leaves, 'rule')}"
    if kind.has_points:
        return f"a scorecard of {_lines(metrics, name)}"
    title = kind.title[0].lower() + kind.title[1:]
    return title if title.startswith(("a ", "an ")) else f"a set of {title}"


def _why(metrics: Metrics, leaderboard: Leaderboard) -> str:
    name, leader = metrics.recommended, metrics.leader
    opening = f"It is {_described(metrics, name)}"
    if len(metrics.models) == 1:
        return f"{opening}, and the only model of this run."
    if name != leaderboard.recommended:
        return f"{opening}, and was asked for. The run would recommend {leaderboard.recommended}."
    if name != leader:
        return f"{opening}: simpler than the most accurate model, {leader}, and nearly as good."
    if name == leaderboard.by_simplicity[0]:
        return f"{opening}: the most accurate model in cross-validation, and also the simplest."
    return f"{opening}, and the most accurate model in cross-validation."


def _why_not(metrics: Metrics, leaderboard: Leaderboard) -> tuple[str, str]:
    """The title and the reason, for a model that is not shown to beat guessing."""
    name, model = metrics.recommended, metrics.models[metrics.recommended]
    title = f"{name} may be no better than guessing"
    confirmed = [rival for rival in metrics.models if _is_confirmed(metrics, rival)]
    if not leaderboard.any_beats_guessing:
        which = "the simplest" if name == leaderboard.recommended else "which was asked for"
        about = f" This report is about {name}, {which}." if len(metrics.models) > 1 else ""
        if confirmed:
            return title, (
                "No model clearly beat guessing in cross-validation, although the test rows "
                f"favour {joined(confirmed)}. Check it on more rows before you act.{about}"
            )
        return "No model beats guessing", (
            "As far as these rows show, the predictions are no better than guessing, so do not "
            f"act on them. More rows or other columns may help.{about}"
        )
    if not model.beats_guessing:
        better = [rival for rival, other in metrics.models.items() if other.beats_guessing]
        return title, f"It did not beat guessing in cross-validation, unlike {joined(better)}."
    others = f"They do for {joined(confirmed)}." if confirmed else "Check it on more rows first."
    return title, (
        f"It beat guessing in cross-validation, but the {plural(metrics.rows.test, 'test row')} "
        f"cannot confirm that. {others}"
    )


def _on_test_rows(metrics: Metrics, name: str, rival: str) -> tuple[str, bool]:
    """The model's result beside its rival's, in the user's units, and whether it is worse."""
    own, of_rival = metrics.models[name], metrics.models[rival]
    if not metrics.classes:
        return against_rival(own, of_rival, rival)
    if (counts := flag_counts(metrics, of_rival)) and counts.flagged:
        caught = round(own.caught_flagging_as[rival] * counts.positive)
        return (
            f"would catch {caught:,} against {rival}'s {counts.caught:,}, "
            f"if it flagged as many rows as {rival} does",
            caught < counts.caught,
        )
    wrong = [n_wrong(metrics, model) for model in (own, of_rival)]
    text = f"is wrong for {plural(wrong[0], 'test row')}, against {wrong[1]:,} for {rival}"
    return text, wrong[0] > wrong[1]


def _given_up(metrics: Metrics, leaderboard: Leaderboard, name: str, rival: str) -> str:
    result, is_worse = _on_test_rows(metrics, name, rival)
    own, of_rival = (metrics.models[model].cv for model in (name, rival))
    has_more_loss = leaderboard.loss(own) > leaderboard.loss(of_rival)
    if is_worse or name == metrics.recommended:
        return result
    metric = leaderboard.loss_metric if has_more_loss else metrics.metric
    sign = METRICS[metric].sign
    if sign * own[metric].value >= sign * of_rival[metric].value:
        return result
    figures = (metric_value(metric, cv[metric].value) for cv in (own, of_rival))
    return (
        f"{result}, but over all the folds of the cross-validation its "
        f"{metric_title(metric)} is {' against '.join(figures)}"
    )


def _readable(leaderboard: Leaderboard, chosen: str) -> list[str]:
    """The best readable model of each sort that is no more complex than it, the simplest last."""
    best = [
        one(chosen)
        for one in (leaderboard.readable, leaderboard.with_points, leaderboard.with_rules)
    ]
    order = leaderboard.by_simplicity
    return [name for name in order[order.index(chosen) :: -1] if name in best]


def _trade_off(metrics: Metrics, leaderboard: Leaderboard) -> str:
    names, sentences = _readable(leaderboard, metrics.recommended), []
    for name in names:
        rival = metrics.leader if name == metrics.recommended else metrics.recommended
        if name == rival:
            continue
        if name == names[-1]:
            subject = f"The most readable model, {name} ({_described(metrics, name)}),"
        elif KINDS[metrics.models[name].kind].has_points:
            subject = f"With {_lines(metrics, name)} that can be worked by hand, {name}"
        else:
            subject = f"{name} ({_described(metrics, name)})"
        sentences.append(f"{subject} {_given_up(metrics, leaderboard, name, rival)}.")
    return " ".join(sentences)


def advise(metrics: Metrics) -> Advice:
    name, leaderboard = metrics.recommended, Leaderboard.of(metrics)
    if metrics.models[name].beats_guessing and _is_confirmed(metrics, name):
        trade_off = _trade_off(metrics, leaderboard)
        return Advice(True, f"Use {name}", _why(metrics, leaderboard), trade_off)
    return Advice(False, *_why_not(metrics, leaderboard), "")
