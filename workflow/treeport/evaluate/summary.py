"""metrics.json: every model's scores beside a baseline, and how the models compare."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.profile import RowCounts
from treeport.dataset.relation import Relation
from treeport.evaluate.compare import Comparison, Design, compare, cv_score
from treeport.evaluate.evaluation import Evaluation, baseline_guess, baseline_scores
from treeport.evaluate.goal import Goal, goal_of
from treeport.evaluate.out_of_fold import CvPlan
from treeport.evaluate.resampling import Units
from treeport.evaluate.subgroups import Subgroup, mark_worse, subgroup_warnings
from treeport.evaluate.usefulness import RangeScores, value_score
from treeport.models.builder import main_metric, n_search_folds
from treeport.models.calibration import Calibration
from treeport.models.kinds import Params
from treeport.models.ranges import COVERAGE
from treeport.models.search import SearchResult
from treeport.scores.decision import decide
from treeport.scores.metrics import METRICS
from treeport.scores.score import Score, Scores
from treeport.table.labels import spoken
from treeport.wording import joined, percent, plural

_LOW_COVERAGE = 0.85


class SearchSummary(Struct):
    candidates: int
    level: int  # how many are within one standard error of the best
    folds: int
    mean: float


class ModelMetrics(Struct, kw_only=True, omit_defaults=True):
    kind: str
    params: Params
    leaves: int
    train: Scores
    test: Scores
    cv: Scores
    threshold: float | None = None
    calibration: Calibration | None = None
    top_tenth: float | None = None
    range: RangeScores | None = None
    without_suspects: Scores | None = None
    oob: dict[str, float] | None = None
    confusion: list[list[int]] | None = None
    search: SearchSummary | None = None
    important: list[str]
    subgroups: list[Subgroup] = []


class Baseline(Struct, omit_defaults=True):
    guess: str | float
    test: Scores
    value_of_always: dict[str, Score] | None = None  # of predicting each class for every row


class Metrics(Struct):
    task: str
    target: str
    classes: list[str]
    positive: str | None
    weight: str | None
    rows: RowCounts
    split: Relation
    left_out: dict[str, str]
    suspects: dict[str, str]
    warnings: list[str]
    metric: str
    cv: CvPlan
    leader: str
    baseline: Baseline
    models: dict[str, ModelMetrics]
    comparisons: list[Comparison]


class ModelResults(NamedTuple):
    """What the steps found for one model."""

    evaluation: Evaluation
    search: SearchResult | None
    important: list[str]


def _baseline(dataset: Dataset, goal: Goal, seed: int) -> Baseline:
    test, labels = dataset.test, dataset.outcome.levels
    guess = decide(baseline_guess(dataset))[0]
    found = Baseline(
        labels[guess] if labels else float(guess), baseline_scores(dataset, goal, seed)
    )
    if goal.values is not None:
        target, weights = dataset.target[test], dataset.weights[test]
        units = Units.of(dataset.layout.take(test))
        found.value_of_always = {
            label: value_score(goal.values, target, np.full(len(test), code), units, weights)
            for code, label in enumerate(labels)
        }
    return found


def _fold_warnings(
    config: Config, dataset: Dataset, cv: CvPlan, searches: list[SearchResult]
) -> Iterator[str]:
    metric = main_metric(config, dataset)
    for other in {search.metric for search in searches} - {metric}:
        yield f"The search went by {other}, as {metric} is undefined on its folds."
    used = [("Cross-validation", cv.folds, config["cv"]["folds"])]
    if searches:
        used.append(("The search", searches[0].ranking.n_folds, n_search_folds(config, dataset)))
    for what, n_folds, wanted in used:
        if n_folds < wanted:
            yield (
                f"{what} has {plural(n_folds, 'usable fold')} in place of {wanted}, since there "
                "are too few rows, groups or members of a class."
            )


def _flags_no_one(
    dataset: Dataset, goal: Goal, models: Mapping[str, ModelMetrics]
) -> Iterator[str]:
    """Such a model has a high accuracy where the class is rare, and is of no use as it stands."""
    if (positive := dataset.profile.positive) is None:
        return
    names = [name for name, one in models.items() if not np.array(one.confusion)[:, positive].any()]
    if names:
        who = names[0] if len(names) == 1 else f"Each of {joined(names)}"
        label = spoken(dataset.outcome.levels[positive], dataset.outcome.name)
        advice = "To choose a cut-off, set `decision: {maximize: f1}`, or a `capacity` or `values`."
        if goal.values is not None:
            advice = "By `decision.values`, none of them is likely enough to be worth flagging."
        elif goal.threshold is not None or goal.needs_predictions:
            advice = "cutoffs.csv shows what a lower `decision.threshold` would flag."
        yield (
            f"{who} flags no one: no test row is predicted as {label}, so the accuracy is that of "
            f"guessing. {advice}"
        )


def _off_capacity(goal: Goal, results: Mapping[str, ModelResults]) -> Iterator[str]:
    if (capacity := goal.capacity) is None:
        return
    for name, own in results.items():
        cutoffs = own.evaluation.cutoffs
        flagged = next(row.proportion_flagged for row in cutoffs if row.chosen)
        by_chance = 3 * (capacity * (1 - capacity) / cutoffs[-1].flagged) ** 0.5
        if abs(flagged - capacity) > max(by_chance, capacity / 5):
            yield (
                f"{name} flags {percent(flagged)} of the test rows, for a capacity of "
                f"{percent(capacity)}. Either many rows have the same probability, and are flagged "
                "together or not at all, or the test rows differ from the training rows."
            )


def _short_ranges(dataset: Dataset, models: Mapping[str, ModelMetrics]) -> Iterator[str]:
    for name, model in models.items():
        if (
            model.range
            and model.range.coverage.high < COVERAGE
            and model.range.coverage.value < _LOW_COVERAGE
        ):
            which = "unlike" if dataset.layout.times is None else "later than"
            yield (
                f"The {percent(COVERAGE)} ranges of {name} hold only "
                f"{percent(model.range.coverage.value)} of the test rows, so they are too narrow "
                f"for rows {which} those that it learned from."
            )


def _model_metrics(results: ModelResults, design: Design) -> ModelMetrics:
    found, search = results.evaluation, None
    if results.search:
        ranking = results.search.ranking
        mean = float(results.search.mean[ranking.winner])
        search = SearchSummary(len(ranking.mean), int(ranking.level.sum()), ranking.n_folds, mean)
    by_fold = found.folds.scores.items()
    return ModelMetrics(
        kind=found.kind,
        params=found.params,
        leaves=found.leaves,
        train=found.train,
        test=found.test,
        cv={metric: cv_score(metric, values, design) for metric, values in by_fold},
        threshold=found.threshold,
        calibration=found.calibration,
        top_tenth=found.top_tenth,
        range=found.range,
        without_suspects=found.without_suspects,
        oob=found.oob,
        confusion=found.confusion,
        search=search,
        important=results.important,
        subgroups=found.subgroups,
    )


def gather_metrics(
    config: Config, dataset: Dataset, results: Mapping[str, ModelResults], notes: list[str]
) -> Metrics:
    profile, goal = dataset.profile, goal_of(config, dataset.profile)
    metric, folds = main_metric(config, dataset), next(iter(results.values())).evaluation.folds
    design, sign = Design(folds.plan.folds, folds.held_ratio), METRICS[metric].sign
    models = {name: _model_metrics(own, design) for name, own in results.items()}
    by_fold = {name: own.evaluation.folds.scores[metric] for name, own in results.items()}
    means = np.nan_to_num([sign * one.cv[metric].value for one in models.values()], nan=-np.inf)
    searches = [own.search for own in results.values() if own.search]
    mark_worse([one for model in models.values() for one in model.subgroups])
    return Metrics(
        task=profile.task,
        target=profile.outcome.name,
        classes=list(profile.outcome.levels),
        positive=profile.positive_label,
        weight=profile.weight,
        rows=profile.rows,
        split=profile.split,
        left_out=profile.left_out,
        suspects=profile.suspects,
        warnings=[
            *_flags_no_one(dataset, goal, models),
            *_off_capacity(goal, results),
            *_short_ranges(dataset, models),
            *subgroup_warnings({name: model.subgroups for name, model in models.items()}),
            *profile.warnings,
            *_fold_warnings(config, dataset, folds.plan, searches),
            *dict.fromkeys(notes),
        ],
        metric=metric,
        cv=folds.plan,
        leader=list(models)[means.argmax()],
        baseline=_baseline(dataset, goal, config["seed"]),
        models=models,
        comparisons=compare(by_fold, design, sign),
    )
