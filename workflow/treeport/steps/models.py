"""Steps that search, fit, score and explain one model."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from treeport.digests import read_json, write_json
from treeport.estimators.model import Model
from treeport.estimators.pruning import Fitted
from treeport.estimators.scores import METRICS, score_once
from treeport.estimators.split_table import split_table
from treeport.estimators.storage import load, read_arrays, save, tree_arrays, write_arrays
from treeport.estimators.training import grow_trees, out_of_bag
from treeport.evaluate import effort
from treeport.evaluate import explain as explaining
from treeport.evaluate.curves import class_curves, residual_dots
from treeport.evaluate.intervals import scores_with_intervals
from treeport.evaluate.procedure import Procedure, metrics_of, outer_folds
from treeport.evaluate.resampling import Units
from treeport.evaluate.study import Study
from treeport.runner.job import Job
from treeport.table.columns import DATE
from treeport.table.write import write_csv
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import vote


def _procedure(job: Job) -> Procedure:
    return Procedure(job.config, Study.load(job.input("study")), job.model, job.threads)


def _winner(job: Job) -> int:
    return read_json(job.input("search"))["winner"] if job.inputs["search"] else 0


def _joined_scores(job: Job) -> Array:
    return np.concatenate([read_arrays(path)[1]["scores"] for path in job.inputs["parts"]])


def search_part(job: Job) -> None:
    procedure = _procedure(job)
    folds = procedure.search_folds(procedure.study.train)
    scores = procedure.score_candidates(job.share_of(folds), procedure.search_metric(folds))
    write_arrays(job.outputs["part"], {}, scores=scores)


def search(job: Job) -> None:
    procedure = _procedure(job)
    folds = procedure.search_folds(procedure.study.train)
    metric = procedure.search_metric(folds)
    scores = (
        _joined_scores(job) if job.inputs["parts"] else procedure.score_candidates(folds, metric)
    )
    ranking, grid = procedure.rank(scores), procedure.grid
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
    procedure = _procedure(job)
    settings = procedure.candidates.settings[_winner(job)]
    indexes, arrays = job.share_of(range(settings.n_estimators)), {}
    if indexes:
        arrays = tree_arrays(grow_trees(settings, procedure.training()[1], job.threads, indexes))
    write_arrays(job.outputs["part"], {}, **arrays)


def _root_splits(procedure: Procedure, candidate: int, fitted: Fitted) -> dict[str, Any]:
    cleaning, training = procedure.training()
    training = training if fitted.rows is None else training.take(fitted.rows)
    settings = procedure.candidates.settings[candidate]
    table = split_table(settings, training, fitted.trees, 0, cleaning.names).to_dict("list")
    for row, (place, level) in enumerate(cleaning.features):
        column, threshold = cleaning.columns[place], table["threshold"][row]
        if level is None and column.kind == DATE and np.isfinite(threshold):
            table["threshold"][row] = column.text(threshold)
        else:
            table["threshold"][row] = None if np.isnan(threshold) else f"{threshold:.15g}"
    return table


def fit(job: Job) -> None:
    procedure, candidate = _procedure(job), _winner(job)
    if job.inputs["parts"]:
        parts = (read_arrays(path)[1] for path in job.inputs["parts"])
        fitted = Fitted(Trees.join(Trees.of(**arrays) for arrays in parts if arrays))
    else:
        fitted = procedure.fit(candidate)[1]
    save(procedure.as_model(candidate, fitted.trees), job.outputs["model"])
    settings, (_, training) = procedure.candidates.settings[candidate], procedure.training()
    about: dict[str, Any] = {"curve": fitted.curve, "pruning": settings.pruning}
    if not settings.forest:
        about["root_splits"] = _root_splits(procedure, candidate, fitted)
    # With groups or time, rows out of the bag have relatives in it, and would flatter the forest.
    elif settings.bootstrap and training.layout.groups is None and training.layout.times is None:
        _, target, outputs = out_of_bag(settings, training, fitted.trees, job.threads)
        if len(target):
            about["oob"] = {
                name: score_once(name, target, outputs) for name in metrics_of(procedure.study)
            }
    write_json(job.outputs["about"], about)


def refit(job: Job) -> None:
    study = Study.load(job.input("study")).on_all_rows()
    procedure, candidate = Procedure(job.config, study, job.model, job.threads), _winner(job)
    save(procedure.as_model(candidate, procedure.fit(candidate)[1].trees), job.outputs["model"])


def cross_validate(job: Job) -> None:
    procedure = _procedure(job)
    folds = outer_folds(job.config, procedure.study)
    repeats = effort.cv_repeats(job.config, procedure.study)
    about = {
        "folds": len(folds) // repeats,
        "repeats": repeats,
        "rows": min(procedure.study.n_train, effort.CV_ROWS),
        "held_ratio": float(np.mean([len(held) / len(kept) for kept, held in folds])),
    }
    write_arrays(job.outputs["part"], about, scores=procedure.cross_validate(job.share_of(folds)))


def _scores_on(job: Job, model: Model, study: Study, rows: Array) -> tuple[dict[str, Any], Array]:
    outputs = model.outputs(study.values[rows[0] : rows[-1] + 1], job.threads)
    units, positive = (
        Units.of(study.layout.take(rows)),
        study.shown_classes[0] if study.n_classes == 2 else None,
    )
    return scores_with_intervals(
        study.target[rows], outputs, units, job.config["seed"], positive
    ), outputs


def evaluate(job: Job) -> None:
    study, model, seed = (
        Study.load(job.input("study")),
        load(job.input("model")),
        job.config["seed"],
    )
    test, outputs = _scores_on(job, model, study, study.test)
    target, units = study.target[study.test], Units.of(study.layout.take(study.test))
    scores = {
        "kind": model.kind,
        "params": model.params,
        "leaves": model.trees.n_leaves,
        "train": _scores_on(job, model, study, study.train)[0],
        "test": test,
        "cv_plan": read_arrays(job.input("parts"))[0],
        "folds": dict(zip(metrics_of(study), _joined_scores(job).T, strict=True)),
    }
    if study.n_classes:
        scores["confusion"] = confusion_matrix(
            target.astype(int), vote(outputs), labels=range(study.n_classes)
        )
        scores["curves"] = [
            class_curves(target, outputs, label, units, seed) for label in study.shown_classes
        ]
    else:
        scores["dots"] = residual_dots(target, outputs, seed)
    if suspects := list(study.facts["suspects"]):
        recipe = study.recipe.without(suspects)
        if recipe.plain or recipe.dummies:
            rest = Procedure(job.config, replace(study, recipe=recipe), job.model, job.threads)
            scores["without_suspects"] = _scores_on(job, rest.search_and_fit(), study, study.test)[
                0
            ]
    write_json(job.outputs["scores"], scores)


def explain(job: Job) -> None:
    study, model = Study.load(job.input("study")), load(job.input("model"))
    found = explaining.explain(model, study, job.config["seed"], job.threads)
    write_json(job.outputs["found"], found)
    rows = found["importance"]
    write_csv(job.outputs["table"], {key: [row[key] for row in rows] for key in explaining.FIELDS})
