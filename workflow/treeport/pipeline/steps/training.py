"""Steps that search, fit, score and explain one model."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from treeport.digests import read_json, write_json
from treeport.models.model import Model
from treeport.models.pruning import Fitted
from treeport.scores.metrics import METRICS, score_once
from treeport.explain.split_table import split_table
from treeport.models.storage import load, read_arrays, save, tree_arrays, write_arrays
from treeport.models.training import grow_trees, out_of_bag
from treeport.evaluate import effort
from treeport.evaluate import explain as explaining
from treeport.evaluate.curves import class_curves, residual_dots
from treeport.evaluate.intervals import scores_with_intervals
from treeport.models.builder import ModelBuilder, metrics_of, outer_folds
from treeport.evaluate.resampling import Units
from treeport.dataset.dataset import Dataset
from treeport.pipeline.job import Job
from treeport.table.columns import DATE
from treeport.table.write import write_csv
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import vote


def _procedure(job: Job) -> ModelBuilder:
    return ModelBuilder(job.config, Dataset.load(job.input("dataset")), job.model, job.threads)


def _winner(job: Job) -> int:
    return read_json(job.input("search"))["winner"] if job.inputs["search"] else 0


def _joined_scores(job: Job) -> Array:
    return np.concatenate([read_arrays(path)[1]["scores"] for path in job.inputs["parts"]])


def search_part(job: Job) -> None:
    builder = _procedure(job)
    folds = builder.search_folds(builder.dataset.train)
    scores = builder.score_candidates(job.share_of(folds), builder.search_metric(folds))
    write_arrays(job.outputs["part"], {}, scores=scores)


def search(job: Job) -> None:
    builder = _procedure(job)
    folds = builder.search_folds(builder.dataset.train)
    metric = builder.search_metric(folds)
    scores = (
        _joined_scores(job) if job.inputs["parts"] else builder.score_candidates(folds, metric)
    )
    ranking, grid = builder.rank(scores), builder.grid
    table = {
        "mean": ranking.mean * METRICS[metric].sign,
        "spread": ranking.spread,
        "rank": ranking.rank,
        "level": ranking.level,
    }
    about = {"winner": ranking.winner, "chosen": grid[ranking.winner], "metric": metric}
    n_defined = int(np.sum(~np.isnan(scores[:, 0]).any(axis=1)))
    write_json(job.outputs["found"], table | about | {"folds": n_defined})
    settings = {
        key: [one[key] if isinstance(one[key], str) else json.dumps(one[key]) for one in grid]
        for key in grid[0]
    }
    chosen = np.arange(len(grid)) == ranking.winner
    write_csv(job.outputs["table"], settings | table | {"chosen": chosen, "leaves": ranking.leaves})


def grow_part(job: Job) -> None:
    builder = _procedure(job)
    settings = builder.candidates.settings[_winner(job)]
    indexes, arrays = job.share_of(range(settings.n_estimators)), {}
    if indexes:
        arrays = tree_arrays(grow_trees(settings, builder.training()[1], job.threads, indexes))
    write_arrays(job.outputs["part"], {}, **arrays)


def _root_splits(builder: ModelBuilder, candidate: int, fitted: Fitted) -> dict[str, Any]:
    cleaning, training = builder.training()
    training = training if fitted.rows is None else training.take(fitted.rows)
    settings = builder.candidates.settings[candidate]
    table = split_table(settings, training, fitted.trees, 0, cleaning.names).to_dict("list")
    for row, (place, level) in enumerate(cleaning.features):
        column, threshold = cleaning.columns[place], table["threshold"][row]
        if level is None and column.kind == DATE and np.isfinite(threshold):
            table["threshold"][row] = column.text(threshold)
        else:
            table["threshold"][row] = None if np.isnan(threshold) else f"{threshold:.15g}"
    return table


def fit(job: Job) -> None:
    builder, candidate = _procedure(job), _winner(job)
    if job.inputs["parts"]:
        parts = (read_arrays(path)[1] for path in job.inputs["parts"])
        fitted = Fitted(Trees.join(Trees.of(**arrays) for arrays in parts if arrays))
    else:
        fitted = builder.fit(candidate)[1]
    save(builder.as_model(candidate, fitted.trees), job.outputs["model"])
    settings, (_, training) = builder.candidates.settings[candidate], builder.training()
    about: dict[str, Any] = {"curve": fitted.curve, "pruning": settings.pruning}
    if not settings.forest:
        about["root_splits"] = _root_splits(builder, candidate, fitted)
    # With groups or time, rows out of the bag have relatives in it, and would flatter the forest.
    elif settings.bootstrap and training.layout.groups is None and training.layout.times is None:
        _, target, outputs = out_of_bag(settings, training, fitted.trees, job.threads)
        if len(target):
            about["oob"] = {
                name: score_once(name, target, outputs) for name in metrics_of(builder.dataset)
            }
    write_json(job.outputs["about"], about)


def refit(job: Job) -> None:
    dataset = Dataset.load(job.input("dataset")).on_all_rows()
    builder, candidate = ModelBuilder(job.config, dataset, job.model, job.threads), _winner(job)
    save(builder.as_model(candidate, builder.fit(candidate)[1].trees), job.outputs["model"])


def cross_validate(job: Job) -> None:
    builder = _procedure(job)
    folds = outer_folds(job.config, builder.dataset)
    repeats = effort.cv_repeats(job.config, builder.dataset)
    about = {
        "folds": len(folds) // repeats,
        "repeats": repeats,
        "rows": min(builder.dataset.n_train, effort.CV_ROWS),
        "held_ratio": float(np.mean([len(held) / len(kept) for kept, held in folds])),
    }
    write_arrays(job.outputs["part"], about, scores=builder.cross_validate(job.share_of(folds)))


def _scores_on(job: Job, model: Model, dataset: Dataset, rows: Array) -> tuple[dict[str, Any], Array]:
    outputs = model.outputs(dataset.values[rows[0] : rows[-1] + 1], job.threads)
    units, positive = (
        Units.of(dataset.layout.take(rows)),
        dataset.shown_classes[0] if dataset.n_classes == 2 else None,
    )
    return scores_with_intervals(
        dataset.target[rows], outputs, units, job.config["seed"], positive
    ), outputs


def evaluate(job: Job) -> None:
    dataset, model, seed = (
        Dataset.load(job.input("dataset")),
        load(job.input("model")),
        job.config["seed"],
    )
    test, outputs = _scores_on(job, model, dataset, dataset.test)
    target, units = dataset.target[dataset.test], Units.of(dataset.layout.take(dataset.test))
    scores = {
        "kind": model.kind,
        "params": model.params,
        "leaves": model.trees.n_leaves,
        "train": _scores_on(job, model, dataset, dataset.train)[0],
        "test": test,
        "cv_plan": read_arrays(job.input("parts"))[0],
        "folds": dict(zip(metrics_of(dataset), _joined_scores(job).T, strict=True)),
    }
    if dataset.n_classes:
        scores["confusion"] = confusion_matrix(
            target.astype(int), vote(outputs), labels=range(dataset.n_classes)
        )
        scores["curves"] = [
            class_curves(target, outputs, label, units, seed) for label in dataset.shown_classes
        ]
    else:
        scores["dots"] = residual_dots(target, outputs, seed)
    if suspects := list(dataset.facts["suspects"]):
        cleaning = dataset.cleaning.without(suspects)
        if cleaning.plain or cleaning.dummies:
            rest = ModelBuilder(job.config, replace(dataset, cleaning=cleaning), job.model, job.threads)
            scores["without_suspects"] = _scores_on(job, rest.search_and_fit(), dataset, dataset.test)[
                0
            ]
    write_json(job.outputs["scores"], scores)


def explain(job: Job) -> None:
    dataset, model = Dataset.load(job.input("dataset")), load(job.input("model"))
    found = explaining.explain(model, dataset, job.config["seed"], job.threads)
    write_json(job.outputs["found"], found)
    rows = found["importance"]
    write_csv(job.outputs["table"], {key: [row[key] for row in rows] for key in explaining.FIELDS})
