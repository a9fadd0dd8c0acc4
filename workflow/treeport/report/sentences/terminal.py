"""What the terminal says when a run ends."""

from collections.abc import Sequence

from tabulate import tabulate

from treeport.dataset.profile import Profile
from treeport.evaluate.summary.metrics import Metrics
from treeport.report.sentences.answer import answer
from treeport.report.sentences.findings import (
    main_scores,
    range_coverage,
    value_of_acting,
    with_and_without_suspects,
)
from treeport.scores.score import Scores
from treeport.wording import metric_text, metric_title


def _scores_table(metrics: Metrics) -> str:
    main, title = metrics.metric, metric_title(metrics.metric)
    tested = main_scores(metrics)
    header = ["model", *(f"test {metric_title(metric)}" for metric in tested)]
    header.append(f"cross-validated {title}")
    if metrics.suspects:
        header.append(f"test {title} without suspects")
    baseline = metrics.baseline
    lines: list[tuple[str, Scores, Sequence[Scores | None]]] = [
        *((name, one.test, [one.cv, one.without_suspects]) for name, one in metrics.models.items()),
        *(
            (f"(baseline) {name}", rival.test, [rival.cv])
            for name, rival in baseline.rivals.items()
        ),
        ("(baseline) guessing", baseline.test, []),
    ]
    rows = [
        [
            name,
            *(metric_text(metric, test[metric]) for metric in tested),
            *(metric_text(main, scores[main]) for scores in filter(None, others)),
        ]
        for name, test, others in lines
    ]
    return tabulate(rows, header, disable_numparse=True)


def terminal_summary(metrics: Metrics, profile: Profile, classes: list[str]) -> str:
    sizes = f"{metrics.rows.train:,} training and {metrics.rows.test:,} test rows"
    paragraphs = [
        answer(metrics, classes).lines,
        [f"{metrics.target}: {metrics.task} on {sizes}, with 95% intervals"],
        [with_and_without_suspects(metrics), metrics.split.description],
        [_scores_table(metrics)],
        [value_of_acting(metrics, classes), range_coverage(metrics)],
        [
            *profile.left_out_sentences,
            *(f"Suspect {name}: {reason}." for name, reason in metrics.suspects.items()),
            *(f"Warning: {warning}" for warning in metrics.warnings),
        ],
    ]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if any(lines))
