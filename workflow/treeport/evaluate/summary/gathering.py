"""Gathers metrics.json: compares the models with a baseline and each other, and recommends one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.evaluate.decisions.goal import DecisionGoal, goal_of
from treeport.evaluate.folds.cross_validation import outer_folds
from treeport.evaluate.folds.out_of_fold import CvPlan
from treeport.evaluate.scoring.evaluation import Evaluation, baseline_scores
from treeport.evaluate.scoring.fold_scores import guessing_by_fold
from treeport.evaluate.scoring.model_scores import ScoredRows, baseline_outputs
from treeport.evaluate.scoring.model_warnings import cutoff_advice, model_warnings
from treeport.evaluate.scoring.subgroups import mark_worse
from treeport.evaluate.scoring.usefulness import caught_when_flagging_as, value_score
from treeport.evaluate.summary.metrics import (
    Baseline,
    BaselineMetrics,
    Metrics,
    ModelMetrics,
    ScoredBaseline,
    SearchSummary,
)
from treeport.evaluate.summary.recommendation import Leaderboard, beats_guessing
from treeport.evaluate.uncertainty.corrected_t_test import CvDesign, compare, cv_score
from treeport.models.builder import main_metric, n_search_folds, scoring_of
from treeport.models.search import SearchResult
from treeport.scores.decision import decide
from treeport.scores.metrics import METRICS, loss_metric
from treeport.scores.score import Scores
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array
from treeport.wording import joined, plural


class ModelResults(NamedTuple):
    """What the steps found for one model."""

    evaluation: Evaluation
    search: SearchResult | None
    important: list[str]
    # From the table to predict: how it was read, and its columns that have shifted.
    notes: Sequence[str] = ()
    shifts: Sequence[str] = ()


def _cv_scores(by_fold: Mapping[str, Array], design: CvDesign) -> Scores:
    return {metric: cv_score(metric, values, design) for metric, values in by_fold.items()}


def _baseline(
    dataset: Dataset, goal: DecisionGoal, scoring: Scoring, seed: int, cv: Scores
) -> Baseline:
    test, labels = ScoredRows.of(dataset, seed, goal.values, scoring), dataset.outcome.levels
    guess = decide(baseline_outputs(dataset, dataset.train, 1, scoring))[0]
    scores = baseline_scores(dataset, test, goal)
    baseline = Baseline(labels[guess] if labels else float(guess), scores, cv)
    if goal.values is not None:
        target, weights, units = test.target, test.weights, test.units
        baseline.value_of_always = {
            label: value_score(goal.values, target, np.full(len(target), code), units, weights)
            for code, label in enumerate(labels)
        }
    return baseline


def _fold_warnings(
    config: Config, dataset: Dataset, cv: CvPlan, searches: dict[str, SearchResult]
) -> Iterator[str]:
    pairs = ((main_metric(config, dataset, name), found.metric) for name, found in searches.items())
    for metric, other in dict.fromkeys(pairs):
        if other != metric:
            yield f"The search went by {other}, as {metric} is undefined on its folds."
    used = [("Cross-validation", cv.folds, config.cv.folds)]
    if searches:
        search = next(iter(searches.values()))
        used.append(("The search", search.ranking.n_folds, n_search_folds(config, dataset)))
    for what, n_folds, wanted in used:
        if n_folds < wanted:
            yield (
                f"{what} has {plural(n_folds, 'usable fold')} in place of {wanted}, since there "
                "are too few rows, groups or members of a class."
            )


def _refit_warnings(config: Config, dataset: Dataset) -> Iterator[str]:
    if parts := [part.name for part in dataset.refit.parts]:
        who = "The refitted model has" if config.refit else "With `refit: true`, a model would have"
        yield (
            f"{who} {joined(parts)}, whose cycle only the test rows complete. It may predict far "
            "better than these scores, which are of a model without that."
        )


def _model_metrics(
    results: ModelResults, guessing: Mapping[str, Array], design: CvDesign
) -> ModelMetrics:
    evaluation, search = results.evaluation, None
    if results.search:
        ranking = results.search.ranking
        mean = float(results.search.mean[ranking.winner])
        search = SearchSummary(len(ranking.mean), int(ranking.level.sum()), ranking.n_folds, mean)
    in_both = set(ModelMetrics.__struct_fields__).intersection(Evaluation.__struct_fields__)
    return ModelMetrics(
        **{name: getattr(evaluation, name) for name in in_both},
        cv=_cv_scores(evaluation.folds.scores, design),
        beats_guessing=beats_guessing(
            evaluation.folds.scores, guessing, design, evaluation.scoring
        ),
        search=search,
        important=results.important,
    )


def gather_metrics(
    config: Config,
    dataset: Dataset,
    results: Mapping[str, ModelResults],
    rivals: Mapping[str, ScoredBaseline],
) -> Metrics:
    profile, goal = dataset.profile, goal_of(config, dataset.profile)
    evaluations = {name: result.evaluation for name, result in results.items()}
    metric, folds = main_metric(config, dataset), next(iter(evaluations.values())).folds
    design = CvDesign(folds.plan.folds, folds.held_ratio, dataset.n_classes)
    scoring, fold_rows = scoring_of(config, dataset), outer_folds(config, dataset)
    guessing = {
        own: guessing_by_fold(dataset, fold_rows, goal, own, like=folds)
        for own in {scoring, *(scored.scoring for scored in evaluations.values())}
    }
    baseline = _baseline(dataset, goal, scoring, config.seed, _cv_scores(guessing[scoring], design))
    for name, rival in rivals.items():
        cv = _cv_scores(rival.by_fold, design)
        setattr(baseline, name, BaselineMetrics(rival.method, rival.test, cv))
    models = {
        name: _model_metrics(result, guessing[result.evaluation.scoring], design)
        for name, result in results.items()
    }
    mark_worse([subgroup for scored in evaluations.values() for subgroup in scored.subgroups])
    for name, scored in evaluations.items():
        warnings = model_warnings(name, scored, dataset, goal)
        models[name].warnings = [*warnings, *results[name].shifts]
        models[name].caught_flagging_as = {
            other: caught_when_flagging_as(scored.cutoffs, rival.cutoffs)
            for other, rival in evaluations.items()
            if other != name and scored.cutoffs
        }
    ranking = Leaderboard(models, metric, loss_metric(dataset.n_classes, scoring), baseline.cv)
    recommended = config.use or ranking.recommended
    searches = {name: result.search for name, result in results.items() if result.search}
    by_fold = {name: scored.folds.scores[metric] for name, scored in evaluations.items()}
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
            *models[recommended].warnings,
            *cutoff_advice(evaluations[recommended], dataset, goal),
            *_refit_warnings(config, dataset),
            *profile.warnings,
            *_fold_warnings(config, dataset, folds.plan, searches),
            *results[recommended].notes,
        ],
        metric=metric,
        scoring=scoring,
        cv=folds.plan,
        leader=ranking.leader,
        recommended=recommended,
        use=config.use,
        baseline=baseline,
        models=models,
        comparisons=compare(by_fold, design, METRICS[metric].sign),
    )
