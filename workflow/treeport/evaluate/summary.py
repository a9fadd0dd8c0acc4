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
from treeport.evaluate.cross_validation import CvPlan
from treeport.evaluate.evaluation import Evaluation, baseline_guess, baseline_scores
from treeport.models.builder import main_metric, n_search_folds
from treeport.models.kinds import Params
from treeport.models.search import SearchResult
from treeport.scores.decision import decide
from treeport.scores.metrics import METRICS, metrics_for
from treeport.scores.score import Scores
from treeport.table.labels import spoken
from treeport.wording import joined, plural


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
    without_suspects: Scores | None = None
    oob: dict[str, float] | None = None
    confusion: list[list[int]] | None = None
    search: SearchSummary | None = None
    important: list[str]


class Baseline(Struct):
    guess: str | float
    test: Scores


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
    oob: dict[str, float] | None
    important: list[str]


def _baseline(dataset: Dataset, seed: int) -> Baseline:
    guess = decide(baseline_guess(dataset))[0]
    guess = dataset.outcome.levels[guess] if dataset.n_classes else float(guess)
    return Baseline(guess, baseline_scores(dataset, seed))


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


def _flags_no_one(dataset: Dataset, models: Mapping[str, ModelMetrics]) -> Iterator[str]:
    """Such a model has a high accuracy where the class is rare, and is of no use as it stands."""
    if (positive := dataset.profile.positive) is None:
        return
    names = [name for name, one in models.items() if not np.array(one.confusion)[:, positive].any()]
    if names:
        who = names[0] if len(names) == 1 else f"Each of {joined(names)}"
        label = spoken(dataset.outcome.levels[positive], dataset.outcome.name)
        yield (
            f"{who} flags no one: no test row is predicted as {label}, so the accuracy is that of "
            "guessing. Rank the rows by their probability, or set `class_weight: balanced`."
        )


def _model_metrics(results: ModelResults, metrics: list[str], design: Design) -> ModelMetrics:
    found, search = results.evaluation, None
    if results.search:
        ranking = results.search.ranking
        mean = float(results.search.mean[ranking.winner])
        search = SearchSummary(len(ranking.mean), int(ranking.level.sum()), ranking.n_folds, mean)
    by_fold = zip(metrics, found.folds.scores.T, strict=True)
    return ModelMetrics(
        kind=found.kind,
        params=found.params,
        leaves=found.leaves,
        train=found.train,
        test=found.test,
        cv={metric: cv_score(metric, values, design) for metric, values in by_fold},
        without_suspects=found.without_suspects,
        oob=results.oob,
        confusion=found.confusion,
        search=search,
        important=results.important,
    )


def gather_metrics(
    config: Config, dataset: Dataset, results: Mapping[str, ModelResults], notes: list[str]
) -> Metrics:
    profile, metrics = dataset.profile, metrics_for(dataset.n_classes)
    metric, folds = main_metric(config, dataset), next(iter(results.values())).evaluation.folds
    design, sign = Design(folds.plan.folds, folds.held_ratio), METRICS[metric].sign
    models = {name: _model_metrics(own, metrics, design) for name, own in results.items()}
    by_fold = {
        name: own.evaluation.folds.scores[:, metrics.index(metric)] for name, own in results.items()
    }
    means = np.nan_to_num([sign * one.cv[metric].value for one in models.values()], nan=-np.inf)
    searches = [own.search for own in results.values() if own.search]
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
            *_flags_no_one(dataset, models),
            *profile.warnings,
            *_fold_warnings(config, dataset, folds.plan, searches),
            *dict.fromkeys(notes),
        ],
        metric=metric,
        cv=folds.plan,
        leader=list(models)[means.argmax()],
        baseline=_baseline(dataset, config["seed"]),
        models=models,
        comparisons=compare(by_fold, design, sign),
    )
