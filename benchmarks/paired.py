"""Simulations of `treeport compare`: the coverage of its intervals, and its gate's false alarms."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from benchmarks.coverage import SETTINGS, Setting
from benchmarks.timing import heading, row
from treeport.evaluate.monitoring.score_changes import WORSE, paired_change
from treeport.evaluate.scoring.model_scores import Predictions, ScoredRows
from treeport.evaluate.scoring.score_differences import Contender, score_differences
from treeport.scores.decision import decide
from treeport.scores.metrics import loss_metric, metrics_for, score_once
from treeport.scores.score import Score, Scores
from treeport.scores.scoring import SQUARED_ERROR, Scoring

_RUNS = 500
_TRUTH_ROWS = 500_000
Rng = np.random.Generator


class Task(NamedTuple):
    """The outcome follows a signal, and a model sees that signal with an error of its own."""

    outcome: Callable[[Any, Any], Any]  # from the signal and standard normal noise
    outputs: Callable[[Any], Any]  # from the signal as seen
    scoring: Scoring = SQUARED_ERROR


def _has_event(offset: float, signal: Any, noise: Any) -> Any:
    return (noise < 1.2 * signal + offset) * 1.0


def _probabilities(offset: float, seen: Any) -> Any:
    return special.ndtr(np.outer(seen + offset, [-1, 1]))


def _heavy_tailed(signal: Any, noise: Any) -> Any:
    return signal + 0.5 * special.stdtrit(5, special.ndtr(noise))


def _count(signal: Any, noise: Any) -> Any:
    return stats.poisson.ppf(special.ndtr(noise), 0.15 * np.exp(0.6 * signal))


TASKS = {
    "Even classes": Task(partial(_has_event, 0), partial(_probabilities, 0)),
    "10% positive": Task(partial(_has_event, -2), partial(_probabilities, -1.8)),
    "Heavy tails": Task(_heavy_tailed, lambda seen: 0.8 * seen[:, None]),
    "Counts, mostly 0": Task(
        _count, lambda seen: 0.15 * np.exp(0.5 * seen[:, None]), Scoring("poisson_deviance")
    ),
    "The 0.9 quantile": Task(
        np.add, lambda seen: 0.8 * seen[:, None] + 1.4, Scoring("pinball", quantile=0.9)
    ),
}


class Pair(NamedTuple):
    new_error: float = 0.5  # the old model's is 0.5
    proportion_changed: float = 1.0


PAIRS = {"equal": Pair(), "equal, 3% of rows differ": Pair(0.5, 0.03), "new is worse": Pair(0.8)}


def _contender(outputs: Any, rows: ScoredRows) -> Contender:
    scores = {
        name: Score(score_once(name, rows.target, outputs, rows.weights, scoring=rows.scoring))
        for name in metrics_for(outputs.shape[1] > 1, rows.scoring)
    }
    return Contender(Predictions(outputs, None), decide(outputs), scores)


def differences(task: Task, pair: Pair, setting: Setting, rng: Rng) -> Scores:
    signal, noise, old_error, new_error = (setting.noise(rng) for _ in range(4))
    old, is_changed = signal + 0.5 * old_error, rng.random(len(signal)) < pair.proportion_changed
    new = np.where(is_changed, signal + pair.new_error * new_error, old)
    target, weights = task.outcome(signal, noise), setting.weights(rng, noise)
    rows = ScoredRows(target, weights, setting.units(), 0, None, None, None, task.scoring)
    before, after = (_contender(task.outputs(seen), rows) for seen in (old, new))
    return score_differences(before, after, rows)


@cache
def _truth(task: Task, pair: Pair, is_weighted: bool) -> Scores:
    setting = Setting(_TRUTH_ROWS, "rows", is_weighted)
    return differences(task, pair, setting, np.random.default_rng(0))


def rates(task: Task, pair: Pair, setting: Setting, rng: Rng, n_runs: int) -> tuple[float, Any]:
    """How often the gate fails, and how often each score's interval holds the true difference."""
    is_equal = pair.new_error == Pair().new_error
    n_failed, n_intervals, n_hits = 0, Counter[str](), Counter[str]()
    for _ in range(n_runs):
        found = differences(task, pair, setting, rng)
        loss = loss_metric("log_loss" in found, task.scoring)
        n_failed += paired_change(loss, found[loss]) == WORSE
        for name, score in found.items():
            truth = 0 if is_equal else _truth(task, pair, setting.is_weighted)[name].value
            n_intervals[name] += score.has_interval
            n_hits[name] += score.low <= truth <= score.high
    return n_failed / n_runs, {name: n_hits[name] / count for name, count in n_intervals.items()}


def paired(options: Any) -> None:
    rng = np.random.default_rng(options.seed)
    titles = ("Rows", "Units", "Task", "Models", "The gate fails", "Coverage", "Lowest for")
    heading(f"Paired differences, in {_RUNS} runs each", *titles)
    for setting in [Setting(30), *SETTINGS]:
        for task_name, task in TASKS.items():
            for pair_name, pair in PAIRS.items():
                failed, coverage = rates(task, pair, setting, rng, _RUNS)
                span = f"{min(coverage.values()):.1%} to {max(coverage.values()):.1%}"
                lowest = min(coverage, key=coverage.get)
                row(*setting.cells, task_name, pair_name, f"{failed:.1%}", span, lowest)
