"""metrics.json: every model's scores beside a baseline, and how the models compare."""

from typing import Any

import numpy as np

from treeport.config import Config
from treeport.scores.metrics import METRICS
from treeport.evaluate import effort
from treeport.evaluate.compare import Design, compare, cv_score
from treeport.evaluate.intervals import baseline_outputs, scores_with_intervals
from treeport.models.builder import main_metric
from treeport.evaluate.resampling import Units
from treeport.dataset.dataset import Dataset
from treeport.wording import joined, plural, spoken

ByModel = dict[str, dict[str, Any]]


def _baseline(dataset: Dataset, seed: int) -> dict[str, Any]:
    outputs = baseline_outputs(dataset.target[dataset.train], dataset.n_classes, len(dataset.test))
    guess = dataset.outcome.levels[outputs[0].argmax()] if dataset.n_classes else outputs[0, 0]
    units = Units.of(dataset.layout.take(dataset.test))
    return {
        "guess": guess,
        "test": scores_with_intervals(dataset.target[dataset.test], outputs, units, seed),
    }


def _fold_warnings(
    config: Config, dataset: Dataset, cv: dict[str, Any], searches: ByModel
) -> list[str]:
    used = {"Cross-validation": (cv["folds"], config["cv"]["folds"])}
    if searches:
        used["The search"] = (
            next(iter(searches.values()))["folds"],
            effort.search_folds(config, dataset),
        )
    metric = main_metric(config, dataset)
    others = {found["metric"] for found in searches.values()} - {metric}
    notes = [f"The search went by {one}, as {metric} is undefined on its folds." for one in others]
    return notes + [
        f"{what} has {plural(n_folds, 'usable fold')} in place of {wanted}, since there are too "
        "few rows, groups "
        "or members of a class."
        for what, (n_folds, wanted) in used.items()
        if n_folds < wanted
    ]


def _flags_no_one(dataset: Dataset, models: ByModel) -> list[str]:
    """Such a model has a high accuracy where the class is rare, and is of no use as it stands."""
    if dataset.n_classes != 2:
        return []
    positive = dataset.shown_classes[0]
    names = [
        name for name, one in models.items() if not np.array(one["confusion"])[:, positive].any()
    ]
    if not names:
        return []
    label = spoken(dataset.outcome.levels[positive], dataset.outcome.name)
    return [
        f"{'Each of ' * (len(names) > 1)}{joined(names)} flags no one: no test row is "
        f"predicted as {label}, so the accuracy is that of guessing. Rank the rows by their "
        "probability, or set `class_weight: balanced`."
    ]


def gather_metrics(
    config: Config,
    dataset: Dataset,
    notes: list[str],
    scores: ByModel,
    fits: ByModel,
    searches: ByModel,
    explanations: ByModel,
) -> dict[str, Any]:
    facts, metric, baseline = (
        dataset.facts,
        main_metric(config, dataset),
        _baseline(dataset, config["seed"]),
    )
    cv = next(iter(scores.values()))["cv_plan"]
    design, sign = Design(cv["folds"], cv.pop("held_ratio")), METRICS[metric].sign
    models, folds = {}, {}
    for name, own in scores.items():
        by_fold = {key: np.array(values, float) for key, values in own["folds"].items()}
        folds[name] = by_fold[metric]
        model = models[name] = {
            key: own[key] for key in ("kind", "params", "leaves", "train", "test")
        }
        model["cv"] = {key: cv_score(key, values, design) for key, values in by_fold.items()}
        if facts["suspects"]:  # if every column is one, only guessing is left
            model["without_suspects"] = own.get("without_suspects", baseline["test"])
        model |= {
            key: part[key] for key, part in (("oob", fits[name]), ("confusion", own)) if key in part
        }
        if found := searches.get(name):
            counts = {"candidates": len(found["mean"]), "level": sum(found["level"])}
            model["search"] = counts | {
                "folds": found["folds"],
                "mean": found["mean"][found["winner"]],
            }
        table = explanations[name]["importance"]
        model["important"] = [row["column"] for row in table if row["important"]]
    means = np.nan_to_num(
        [sign * model["cv"][metric]["value"] for model in models.values()], nan=-np.inf
    )
    return {
        **{
            key: facts[key]
            for key in ("task", "target", "classes", "positive", "rows", "left_out", "suspects")
        },
        "split": facts["split"],
        "warnings": [
            *_flags_no_one(dataset, models),
            *facts["warnings"],
            *_fold_warnings(config, dataset, cv, searches),
            *dict.fromkeys(notes),
        ],
        "metric": metric,
        "cv": cv,
        "leader": list(models)[means.argmax()],
        "baseline": baseline,
        "models": models,
        "comparisons": compare(folds, design, sign),
    }
