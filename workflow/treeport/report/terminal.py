"""What the terminal says when a run ends."""

from pathlib import Path
from typing import Any

from tabulate import tabulate

from treeport.wording import metric_text, metric_title, split_text, suspects_text


def notes(facts: dict[str, Any], suspects: dict[str, str], warnings: list[str]) -> list[str]:
    lines = [f"Left out {name}: {reason}." for name, reason in facts["automatic"].items()]
    lines += [f"Suspect {name}: {reason}." for name, reason in suspects.items()]
    return lines + [f"Warning: {warning}" for warning in warnings]


def summary(metrics: dict[str, Any], facts: dict[str, Any], results: Path) -> str:
    main = metrics["metric"]
    columns = [
        ("test", name) for name in (("accuracy", "auc") if metrics["classes"] else ("rmse", "r2"))
    ]
    columns += [("cv", main)] + [("without_suspects", main)] * bool(metrics["suspects"])
    titles = {
        "test": "test {}",
        "cv": "cross-validated {}",
        "without_suspects": "test {} without suspects",
    }
    rows = [
        [
            name,
            *(
                metric_text(metric, model[side][metric]) if side in model else ""
                for side, metric in columns
            ),
        ]
        for name, model in [*metrics["models"].items(), ("(baseline)", metrics["baseline"])]
    ]
    header = ["model", *(titles[side].format(metric_title(metric)) for side, metric in columns)]
    sizes = f"{metrics['rows']['train']:,} training and {metrics['rows']['test']:,} test rows"
    parts = [
        f"\n{metrics['target']}: {metrics['task']} on {sizes}, with 95% intervals",
        "\n".join(filter(None, [suspects_text(metrics), split_text(metrics["split"])])),
        tabulate(rows, header, disable_numparse=True),
        "\n".join(notes(facts, metrics["suspects"], metrics["warnings"])),
        f"Report: {results / 'report.html'}",
    ]
    return "\n\n".join(filter(None, parts))
