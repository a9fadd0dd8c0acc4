"""What `treeport score` prints, and the file that it writes."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from tabulate import tabulate

from treeport.digests import write_json
from treeport.evaluate.monitoring.later_rows import LaterScores
from treeport.evaluate.monitoring.score_changes import change_since_test
from treeport.models.fitted.model import Model
from treeport.scores.metrics import METRICS
from treeport.wording import metric_text, metric_title, plural

Form = TypeVar("Form")
_MOST_BYTES = 100_000


class WrittenScore(Struct, forbid_unknown_fields=True):
    value: float | None
    low: float | None
    high: float | None


def write_scores(path: Path, scores: object) -> None:
    """`scores` are `Scores`, or a record that holds some."""
    write_json(path, msgspec.to_builtins(scores, enc_hook=float), indent=2)


def read_as(path: Path, form: type[Form]) -> Form | None:
    """None unless the file is a small one of JSON in this form."""
    with path.open("rb") as file:
        start = file.read(_MOST_BYTES)
    try:
        return msgspec.json.decode(start, type=form)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def holds_scores(path: Path) -> bool:
    return not METRICS.keys().isdisjoint(read_as(path, dict[str, WrittenScore]) or ())


def scores_text(model: Model, later: LaterScores, source: str) -> str:
    title = f"{model.target.name}: {plural(later.n_rows, 'row')} of {source}, with 95% intervals"
    header = ["score", "now"]
    rows = {
        name: [metric_title(name), metric_text(name, score)] for name, score in later.scores.items()
    }
    notes = []
    if tested := model.tested:
        header += [f"when tested, on {plural(tested.n_rows, 'row')}", "clear change"]
        for name, then in tested.scores.items():
            if name in rows:
                rows[name] += [
                    metric_text(name, then),
                    change_since_test(name, later.scores[name], then),
                ]
        if tested.is_of_twin:
            notes.append(
                "This model was refitted on all rows. The test scores are those of its twin, "
                "model.npz, which has the same settings and did not learn from the test rows."
            )
    else:
        notes.append(
            "This model's file holds no test scores. If a run made it, see its metrics.json."
        )
    return "\n\n".join([title, tabulate(rows.values(), header, disable_numparse=True), *notes])
