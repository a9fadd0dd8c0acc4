"""Simulations with a known truth: do the intervals and tests keep their promises?"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from benchmarks.timing import heading, row
from treeport import ForestClassifier, TreeClassifier
from treeport.dataset.splitter import Splitter
from treeport.dataset.subgroups import Subgrouping
from treeport.evaluate.scoring.subgroups import (
    RowMetric,
    mark_worse,
    measures_for,
    score_subgroups,
)
from treeport.evaluate.scoring.usefulness import row_values, value_score
from treeport.evaluate.uncertainty.corrected_t_test import CvDesign, compare
from treeport.evaluate.uncertainty.intervals import scores_with_intervals
from treeport.evaluate.uncertainty.resampling import Units
from treeport.explain.importance import permutation_importance
from treeport.scores.decision import decide
from treeport.scores.metrics import CLASS_METRICS, metrics_for, score_once
from treeport.scores.scoring import SQUARED_ERROR, Scoring
from treeport.wording import metric_title

_RUNS, _FITTED_RUNS = 1000, 500
_SUBGROUP_RUNS = 300
_TRUTH_ROWS = 1_000_000


def _noise(rng: np.random.Generator, n_rows: int, setting: str) -> Any:
    """Standard normal. Half its variance is shared within a group, or carried on through time."""
    own = rng.normal(size=n_rows)
    if setting == "groups":
        return (own + np.repeat(rng.normal(size=n_rows // 5), 5)) / np.sqrt(2)
    if setting == "time":
        from scipy.signal import lfilter

        return (own + lfilter([0.6], [1, -0.8], rng.normal(size=n_rows + 50))[50:]) / np.sqrt(2)
    return own


class Setting(NamedTuple):
    n_rows: int
    relation: str = "rows"
    is_weighted: bool = False

    @property
    def cells(self) -> tuple[str, str]:
        return f"{self.n_rows:,}", self.relation + (", weighted" if self.is_weighted else "")

    def units(self) -> Units:
        places = np.arange(self.n_rows)
        groups = places // 5 if self.relation == "groups" else None
        return Units.of(
            Splitter(self.n_rows, None, groups, places if self.relation == "time" else None)
        )

    def noise(self, rng: np.random.Generator) -> Any:
        return _noise(rng, self.n_rows, self.relation)

    def weights(self, rng: np.random.Generator, cause: Any) -> Any:
        """Log-normal, and larger where `cause` is, so that ignoring them gives a wrong score."""
        if not self.is_weighted:
            return np.ones(self.n_rows)
        return np.exp(0.7 * self.noise(rng) + 0.5 * (cause > 0.5))


class Sample(NamedTuple):
    target: Any
    outputs: Any
    weights: Any


Draw = Callable[[np.random.Generator, Setting], Sample]
SETTINGS = [
    *(Setting(n_rows, one) for one in ("rows", "groups", "time") for n_rows in (200, 1000)),
    Setting(200, "rows", True),
    Setting(1000, "groups", True),
]


def _classes(
    separation: float,
    proportion: float,
    rng: np.random.Generator,
    setting: Setting,
    sure: float = 0,
) -> Sample:
    """Probabilities within `sure` of 0 or 1 become exactly that, as in a tree's pure leaves."""
    y = (setting.noise(rng) < special.ndtri(proportion)).astype(float)
    signal = separation * (y - 0.5) + setting.noise(rng)
    p = special.expit(separation * signal + special.logit(proportion))
    p = np.where(np.minimum(p, 1 - p) < sure, p.round(), p)
    return Sample(y, np.column_stack([1 - p, p]), setting.weights(rng, y))


def _three_classes(rng: np.random.Generator, setting: Setting) -> Sample:
    y = np.digitize(setting.noise(rng), [0, 0.85])
    signals = np.column_stack([setting.noise(rng) + 1.5 * (y == label) for label in range(3)])
    return Sample(y * 1.0, special.softmax(1.5 * signals, axis=1), setting.weights(rng, y))


def _numbers(r2: float, heavy: bool, rng: np.random.Generator, setting: Setting) -> Sample:
    guess, error = setting.noise(rng), setting.noise(rng)
    if heavy:  # Student's t with 5 degrees of freedom
        error *= np.sqrt(3 / rng.chisquare(5, setting.n_rows))
    y = guess + error * np.sqrt(1 / r2 - 1)
    return Sample(y, guess[:, None], setting.weights(rng, error))


def _uniform(rng: np.random.Generator, setting: Setting) -> Any:
    return special.ndtr(setting.noise(rng))


def _counts(mean: float, rng: np.random.Generator, setting: Setting) -> Sample:
    guess = mean * np.exp(0.6 * setting.noise(rng))
    y = stats.poisson.ppf(_uniform(rng, setting), guess)
    return Sample(y, guess[:, None], setting.weights(rng, y))


def _amounts(rng: np.random.Generator, setting: Setting) -> Sample:
    guess = np.exp(0.6 * setting.noise(rng))
    y = guess * special.gammaincinv(2, _uniform(rng, setting)) / 2
    return Sample(y, guess[:, None], setting.weights(rng, y - 1))


def _costs(rng: np.random.Generator, setting: Setting) -> Sample:
    """Counts of claims, each with an exponential amount."""
    counts, guess, weights = _counts(0.3, rng, setting)
    return Sample(rng.gamma(counts), guess, weights)


def _high_quantile(rng: np.random.Generator, setting: Setting) -> Sample:
    y, guess, weights = _numbers(0.5, False, rng, setting)
    return Sample(y, guess + special.ndtri(0.9), weights)


LOSSES: dict[str, tuple[Draw, Scoring]] = {
    "Counts around 3": (partial(_counts, 3), Scoring("poisson_deviance")),
    "Counts, 85% of them 0": (partial(_counts, 0.14), Scoring("poisson_deviance")),
    "Gamma amounts": (_amounts, Scoring("gamma_deviance")),
    "Tweedie amounts, 70% of them 0": (_costs, Scoring("tweedie_deviance")),
    "The 0.9 quantile": (_high_quantile, Scoring("pinball", quantile=0.9)),
}
CLASSES: dict[str, Draw] = {
    "AUC 0.60": partial(_classes, 0.358, 0.5),
    "AUC 0.80, 30% positive": partial(_classes, 1.19, 0.3),
    "AUC 0.95": partial(_classes, 2.326, 0.5),
    "AUC 0.99": partial(_classes, 3.29, 0.5),
    "AUC 0.95, some answers sure": partial(_classes, 2.326, 0.5, sure=0.03),
    "three classes": _three_classes,
}
NUMBERS: dict[str, Draw] = {
    "R² 0.60": partial(_numbers, 0.6, False),
    "R² 0.80, heavy tails": partial(_numbers, 0.8, True),
}


@cache
def _truth(draw: Draw, is_weighted: bool, scoring: Scoring) -> dict[str, float]:
    y, outputs, weights = draw(np.random.default_rng(0), Setting(_TRUTH_ROWS, "rows", is_weighted))
    names = metrics_for(outputs.shape[1] > 1, scoring)
    return {name: score_once(name, y, outputs, weights, scoring=scoring) for name in names}


def covered(
    draw: Draw,
    setting: Setting,
    rng: np.random.Generator,
    n_runs: int,
    scoring: Scoring = SQUARED_ERROR,
) -> list[float]:
    """For each score, the proportion of the runs whose interval holds its true value."""
    truth, units, hits = _truth(draw, setting.is_weighted, scoring), setting.units(), Counter[str]()
    for run in range(n_runs):
        y, outputs, weights = draw(rng, setting)
        scores = scores_with_intervals(y, outputs, units, run, weights=weights, scoring=scoring)
        hits.update(name for name in truth if scores[name].low <= truth[name] <= scores[name].high)
    return [hits[name] / n_runs for name in truth]


def _intervals(rng: np.random.Generator) -> None:
    for truths, metrics in ((CLASSES, list(CLASS_METRICS)), (NUMBERS, SQUARED_ERROR.metrics)):
        title = f"Coverage of the 95% intervals, in {_RUNS:,} runs each"
        heading(title, "Test rows", "Units", "Truth", *map(metric_title, metrics))
        for setting in SETTINGS:
            for label, draw in truths.items():
                rates = covered(draw, setting, rng, _RUNS)
                row(*setting.cells, label, *(f"{rate:.1%}" for rate in rates))


def _losses(rng: np.random.Generator) -> None:
    titles = ("Test rows", "Units", "Truth", "The loss", "Deviance explained", "Gini")
    heading(f"Coverage of the scores that follow a loss, in {_FITTED_RUNS} runs each", *titles)
    for setting in (one for one in SETTINGS if one.n_rows == 200 or one.is_weighted):
        for label, (draw, scoring) in LOSSES.items():
            rates = covered(draw, setting, rng, _FITTED_RUNS, scoring)[-3:]
            row(*setting.cells, label, *(f"{rate:.1%}" for rate in rates))


def _subgroupings(rng: np.random.Generator, setting: Setting) -> list[Subgrouping]:
    """Columns of 2, 5 and 20 values, some of them rare. Related rows tend to share a value."""
    found = []
    for n_values in (2, 5, 20):
        run = 1 if setting.relation == "rows" else 5
        drawn = (rng.random(setting.n_rows // run) ** 2 * n_values).astype(int)
        values, of_row = np.unique(np.repeat(drawn, run), return_inverse=True)
        found.append(Subgrouping(str(n_values), list(map(str, values)), of_row))
    return found


def _measures(sample: Sample) -> dict[str, RowMetric]:
    n_classes = 0 if sample.outputs.shape[1] == 1 else 2
    return measures_for(sample.target, decide(sample.outputs), n_classes, 1)


def subgroup_rates(
    draw: Draw, setting: Setting, rng: np.random.Generator, n_runs: int
) -> tuple[float, float]:
    """Where all subgroups are served alike: how often one is named, and the least coverage."""
    everyone = draw(rng, Setting(_TRUTH_ROWS // 4, "rows", setting.is_weighted))
    truth = {
        name: np.average(one.values, weights=everyone.weights * one.among)
        for name, one in _measures(everyone).items()
    }
    n_alarms, hits, units = 0, defaultdict[str, list[bool]](list), setting.units()
    for _ in range(n_runs):
        sample, columns = draw(rng, setting), _subgroupings(rng, setting)
        subgroups = list(score_subgroups(columns, _measures(sample), units, sample.weights))
        mark_worse(subgroups)
        n_alarms += any(one.worse for one in subgroups)
        for one in subgroups:
            for name, score in one.scores.items():
                if score.has_interval:
                    hits[name].append(score.low <= truth[name] <= score.high)
    return n_alarms / n_runs, min(float(np.mean(own)) for own in hits.values())


def _subgroups(rng: np.random.Generator) -> None:
    titles = ("Test rows", "Units", "Truth", "A subgroup is named", "Least coverage")
    heading(f"Subgroups that are served alike, in {_SUBGROUP_RUNS} runs each", *titles)
    for setting in SETTINGS:
        for label in ("AUC 0.80, 30% positive", "R² 0.80, heavy tails"):
            rates = subgroup_rates((CLASSES | NUMBERS)[label], setting, rng, _SUBGROUP_RUNS)
            row(*setting.cells, label, *(f"{rate:.1%}" for rate in rates))


def _values(rng: np.random.Generator) -> None:
    """A rare class whose rows are worth far more than the others cost."""
    draw, values = partial(_classes, 2.0, 0.1), np.array([[0, -5], [0, 45]])
    heading(f"Coverage of a row's value, in {_RUNS:,} runs each", "Test rows", "Units", "Value")
    for setting in SETTINGS:
        y, outputs, weights = draw(rng, Setting(_TRUTH_ROWS, "rows", setting.is_weighted))
        truth, n_hits = np.average(row_values(values, y, decide(outputs)), weights=weights), 0
        for _ in range(_RUNS):
            y, outputs, weights = draw(rng, setting)
            score = value_score(values, y, decide(outputs), setting.units(), weights)
            n_hits += score.low <= truth <= score.high
        row(*setting.cells, f"{n_hits / _RUNS:.1%}")


def _called_different(model: Any, rng: np.random.Generator) -> bool:
    """Two models on different halves of columns that are alike, and so equally good."""
    y = rng.integers(0, 2, 600)
    X, scores = rng.normal(size=(600, 6)) + 0.7 * y[:, None], dict[str, list[float]](a=[], b=[])
    for _ in range(3):
        for kept, held in Splitter(600, y).folds(5, int(rng.integers(2**31))):
            for name, own in (("a", X[:, :3]), ("b", X[:, 3:])):
                probabilities = model.fit(own[kept], y[kept]).predict_proba(own[held])
                scores[name].append(score_once("auc", y[held], probabilities))
    return bool(
        compare({name: np.array(own) for name, own in scores.items()}, CvDesign(5, 1 / 4), 1)[
            0
        ].better
    )


def _called_important(model: Any, rng: np.random.Generator) -> Any:
    X = np.column_stack([rng.normal(size=(800, 3)), rng.integers(0, 100, 800)])
    y = (X[:, 0] + X[:, 1] / 2 + rng.normal(size=800) > 0).astype(int)
    model.set_params(categorical_features=[3]).fit(X[:600], y[:600])
    groups = [np.array([column]) for column in (2, 3, 0)]
    held_out = (model._ensemble, model._matrix(X[600:]), y[600:])
    units, seed = Units.of(Splitter(200)), int(rng.integers(2**31))
    found = permutation_importance(*held_out, groups, units, 10, seed)
    weights = Setting(200, "rows", True).weights(rng, y[600:])
    weighted = permutation_importance(*held_out, groups[:1], units, 10, seed, row_weights=weights)
    model.set_params(categorical_features=None)
    return np.vstack([weighted, found])[:, 1] > 0


def _verdicts(rng: np.random.Generator) -> None:
    titles = (
        "Equal models called different",
        "Noise called important on weighted rows",
        "Continuous noise called important",
        "100-category noise called important",
        "A real column called important",
    )
    heading(f"Verdicts, in {_FITTED_RUNS} runs each", "Model", *titles)
    models = {
        "Tree of depth 4": TreeClassifier(max_depth=4),
        "Unpruned tree, no category guard": TreeClassifier(category_guard=None),
        "Forest of 50": ForestClassifier(50, random_state=0),
    }
    for label, model in models.items():
        different = np.mean([_called_different(model, rng) for _ in range(_FITTED_RUNS)])
        important = np.mean([_called_important(model, rng) for _ in range(_FITTED_RUNS)], axis=0)
        row(label, *(f"{proportion:.1%}" for proportion in (different, *important)))


def coverage(options: Any) -> None:
    for part in (_intervals, _losses, _values, _subgroups, _verdicts):
        part(np.random.default_rng(options.seed))
