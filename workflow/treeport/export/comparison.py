"""What `treeport compare` prints, and the file that it writes."""

import textwrap
from pathlib import Path

from msgspec import Struct
from tabulate import tabulate

from treeport.evaluate.monitoring.comparison import Comparison, Verdict
from treeport.evaluate.monitoring.score_changes import BETTER, WORSE, paired_change, sign_of
from treeport.evaluate.uncertainty.paired import FEWEST_ROWS
from treeport.evaluate.uncertainty.resampling import FEWEST_GROUPS
from treeport.export.scores import WrittenScore, read_as, write_scores
from treeport.models.fitted.model import Model
from treeport.scores.score import Score
from treeport.table.columns.column import Column
from treeport.table.text.names import optional_column
from treeport.wording import joined, metric_title, metric_value, number, percent, plural

_WIDTH = 100
_SHOWN_MOVES = 3


class _Written(Struct):
    """Enough of the file to recognise it."""

    verdict: Verdict
    metric: str
    difference: dict[str, WrittenScore]


def write_comparison(path: Path, found: Comparison) -> None:
    record = {
        "verdict": found.verdict,
        "metric": found.metric,
        "tolerance": found.tolerance,
        "rows": found.n_rows,
        "old": found.old,
        "new": found.new,
        "difference": found.differences,
        "predictions": found.changes,
        "learned_from_table": found.learned_from_table,
        "notes": found.notes,
        "warnings": found.warnings,
    }
    write_scores(path, record)


def holds_comparison(path: Path) -> bool:
    return read_as(path, _Written) is not None


def _size(value: float) -> str:
    return number(abs(value), 3)


def _signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{number(value, 3)}"


def _difference_text(difference: Score) -> str:
    if not difference.is_defined:
        return "undefined"
    ends = f"{_signed(difference.low)} to {_signed(difference.high)}"
    return f"{_signed(difference.value)} ({ends if difference.has_interval else 'no interval'})"


def _verdict(found: Comparison) -> str:
    if found.verdict == "same":
        return "The two models make the same predictions for these rows."
    metric, difference = found.metric, found.differences[found.metric]
    old, new = (metric_value(metric, scores[metric].value) for scores in (found.old, found.new))
    scores = f"Its {metric_title(metric)} is {new}, against {old} for the old one"
    if not difference.is_defined:
        return (
            "These rows cannot show whether the new model is worse, as the "
            f"{metric_title(metric)} is undefined for them."
        )
    if found.verdict == "unknown":
        return (
            f"These rows cannot show whether the new model is worse. {scores}, but the "
            f"difference has no interval. That takes at least {FEWEST_ROWS} rows and "
            f"{FEWEST_GROUPS} groups, and for some scores two rows or groups of each class."
        )
    if change := paired_change(metric, difference):
        least, most = sorted((difference.low, difference.high), key=abs)
        size = (
            f"{change} by {_size(difference.value)} (95% interval: {_size(least)} to {_size(most)})"
        )
        is_allowed = change != found.verdict
        but = f", but not clearly by more than the tolerance of {found.tolerance:g}" * is_allowed
        return f"The new model is {change}{but}. {scores}: {size}."
    loss, gain = (difference.low, difference.high)[:: sign_of(metric)]
    room = f" It could be worse by up to {_size(loss)}, or better by up to {_size(gain)}."
    return f"The new model is not clearly better or worse. {scores}.{room * bool(loss or gain)}"


def _other_scores(found: Comparison) -> list[str]:
    """The clear changes that the verdict would not lead a reader to expect."""
    sentences = []
    for change in (WORSE, BETTER):
        names = [
            metric_title(metric)
            for metric, difference in found.differences.items()
            if paired_change(metric, difference) == change
        ]
        if names and change != paired_change(found.metric, found.differences[found.metric]):
            sentences.append(f"It is clearly {change} in {joined(names)}.")
    return sentences


def _unfairness(found: Comparison, source: str) -> list[str]:
    if not (ages := found.learned_from_table):
        return []
    who = "Both models" if len(ages) == 2 else f"The {ages[0]} model"
    favoured = "whichever memorised more" if len(ages) == 2 else "it"
    return [
        f"This is not a fair test. {who} learned from the rows of {source}, which favours "
        f"{favoured}. Compare them on rows that neither has seen."
    ]


def _changes(found: Comparison, target: Column) -> list[str]:
    changes = found.changes
    if found.verdict == "same":
        return []
    count = f"{changes.changed:,} of {plural(found.n_rows, 'prediction')}"
    verb = "changes" if changes.changed == 1 else "change"
    opening = f"{count} {verb} ({percent(changes.changed / found.n_rows)})"
    median, largest = _size(changes.median_shift), _size(changes.largest_shift)
    shift = f"by {median} in the median row, and by {largest} at most"
    if not target.has_levels:
        return [
            f"{opening}: {changes.improved:,} nearer to the actual {target.name}, and "
            f"{changes.worsened:,} further from it. They move {shift}."
        ]
    sentences = ["No predicted class changes."]
    if changes.changed:
        moves = [f"{move.rows:,} from {move.old!r} to {move.new!r}" for move in changes.moves]
        sentences = [
            f"{opening}: {changes.improved:,} from wrong to right, and {changes.worsened:,} from "
            "right to wrong.",
            f"{'The commonest changes are' if moves[_SHOWN_MOVES:] else 'By class, that is'} "
            f"{joined(moves[:_SHOWN_MOVES])}.",
        ]
    is_shifted = changes.largest_shift > 0
    return [*sentences, f"Probabilities {f'move {shift}' if is_shifted else 'stay the same'}."]


def _table(found: Comparison) -> str:
    rows = [
        [
            metric_title(metric),
            *(metric_value(metric, scores[metric].value) for scores in (found.old, found.new)),
            _difference_text(difference),
            paired_change(metric, difference),
        ]
        for metric, difference in found.differences.items()
    ]
    header = ["score", "old", "new", "new less old (95% interval)", "clear change"]
    return tabulate(rows, header, disable_numparse=True)


def _cutoff(model: Model) -> str | None:
    if not (cutoff := model.decision.cutoff):
        return None
    return f"{model.target.levels[cutoff.positive]!r} from {number(cutoff.threshold, 3)}"


def model_differences(old: Model, new: Model) -> list[str]:
    """What a reader should know of the two models to make sense of the changes."""
    notes = []
    for age, model, other in (("new", new, old), ("old", old, new)):
        if own := [
            name
            for name in model.feature_names_in_
            if not optional_column(name, other.feature_names_in_)
        ]:
            notes.append(f"Only the {age} model reads {joined(own, most=8)}.")
    if _cutoff(old) != _cutoff(new):
        before, after = (_cutoff(model) or "the likelier class" for model in (old, new))
        notes.append(f"Each keeps its own cut-off: the old predicts {before}, and the new {after}.")
    return notes


def comparison_text(found: Comparison, target: Column, source: str) -> str:
    def paragraph(*sentences: str) -> str:
        return textwrap.fill(
            " ".join(sentences), _WIDTH, break_long_words=False, break_on_hyphens=False
        )

    parts = [
        paragraph(_verdict(found), *_other_scores(found)),
        paragraph(*_unfairness(found, source)),
        paragraph(*_changes(found, target)),
        f"{target.name}: {plural(found.n_rows, 'row')} of {source}",
        _table(found),
        "\n".join(map(paragraph, found.notes)),
    ]
    return "\n\n".join(filter(None, parts))
