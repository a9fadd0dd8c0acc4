"""What the terminal says when a run ends."""

from tabulate import tabulate

from treeport.dataset.profile import Profile
from treeport.evaluate.summary.metrics import Metrics
from treeport.report.sentences.answer import answer
from treeport.report.sentences.findings import findings, with_and_without_suspects
from treeport.wording import metric_text, metric_title


def _scores_table(metrics: Metrics) -> str:
    main, title = metrics.metric, metric_title(metrics.metric)
    tested = ("accuracy", "auc") if metrics.classes else ("rmse", "r2")
    header = ["model", *(f"test {metric_title(one)}" for one in tested), f"cross-validated {title}"]
    if metrics.suspects:
        header.append(f"test {title} without suspects")
    rows = []
    for name, model in metrics.models.items():
        others = filter(None, [model.cv, model.without_suspects])
        cells = [metric_text(one, model.test[one]) for one in tested]
        rows.append([name, *cells, *(metric_text(main, scores[main]) for scores in others)])
    rows.append(["(baseline)", *(metric_text(one, metrics.baseline.test[one]) for one in tested)])
    return tabulate(rows, header, disable_numparse=True)


def terminal_summary(metrics: Metrics, profile: Profile, classes: list[str]) -> str:
    opening = answer(metrics, classes)
    found = findings(metrics, classes)
    sizes = f"{metrics.rows.train:,} training and {metrics.rows.test:,} test rows"
    paragraphs = [
        opening.lines,
        [f"{metrics.target}: {metrics.task} on {sizes}, with 95% intervals"],
        [with_and_without_suspects(metrics), metrics.split.description],
        [_scores_table(metrics)],
        [found.value, found.ranges],
        [
            *profile.left_out_sentences,
            *(f"Suspect {name}: {reason}." for name, reason in metrics.suspects.items()),
            *(f"Warning: {warning}" for warning in metrics.warnings),
        ],
    ]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if any(lines))
