"""What `treeport score` prints, and the file that it writes."""

from pathlib import Path

import msgspec
from msgspec import Struct
from tabulate import tabulate

from treeport.digests import write_json
from treeport.evaluate.monitoring.later_rows import LaterScores
from treeport.evaluate.scoring.model_scores import RANGE_COVERAGE
from treeport.models.fitted.model import Model
from treeport.scores.metrics import METRICS
from treeport.scores.score import Score, Scores
from treeport.wording import metric_text, metric_title, plural

_MOST_BYTES = 100_000


class _Written(Struct, forbid_unknown_fields=True):
    value: float | None
    low: float | None
    high: float | None


def write_scores(path: Path, scores: Scores) -> None:
    write_json(path, msgspec.to_builtins(scores, enc_hook=float), indent=2)


def holds_scores(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_MOST_BYTES)
    try:
        written = msgspec.json.decode(start, type=dict[str, _Written])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    return not METRICS.keys().isdisjoint(written)


def _verdict(metric: str, now: Score, then: Score) -> str:
    """Names the change only if the intervals do not overlap: by chance, about 1 time in 200."""
    if not (now.low > then.high or now.high < then.low):
        return ""
    is_higher = now.value > then.value
    if metric == RANGE_COVERAGE:
        return "higher" if is_higher else "lower"
    is_loss = metric in METRICS and METRICS[metric].sign < 0
    return "worse" if is_higher == is_loss else "better"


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
                rows[name] += [metric_text(name, then), _verdict(name, later.scores[name], then)]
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
