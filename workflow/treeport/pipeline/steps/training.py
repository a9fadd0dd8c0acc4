"""Steps that search and fit one model."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct, structs

from treeport.dataset.dataset import Dataset
from treeport.evaluate import finishing
from treeport.evaluate.goal import goal_of
from treeport.evaluate.model_scores import on_test_rows
from treeport.evaluate.out_of_fold import OutOfFold
from treeport.evaluate.unseen import predict_unseen
from treeport.explain.split_table import root_splits
from treeport.models.builder import ModelBuilder
from treeport.models.ensemble import Ensemble
from treeport.models.model import Model
from treeport.models.search import SearchResult
from treeport.models.storage import open_model, save, tree_arrays
from treeport.models.trainer import Fitted, LearningCurve, PruningCurve
from treeport.pipeline.job import Job
from treeport.progress import portion
from treeport.records import read_arrays, read_record, write_arrays, write_record
from treeport.table.write import write_csv
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.threads import part_of


class FitDetails(Struct):
    uses_entropy: bool
    curve: PruningCurve | None
    learning: list[LearningCurve]
    root_splits: dict[str, list[Any]] | None  # the columns of root_splits.csv


def builder_for(job: Job) -> ModelBuilder:
    dataset = job.record("dataset", Dataset)
    return ModelBuilder(job.config, dataset, job.model, job.threads)


def _winner(job: Job, builder: ModelBuilder) -> int:
    if not job.inputs["search"]:
        return builder.choose(builder.dataset.train)
    return job.record("search", SearchResult).ranking.winner


def search_part(job: Job) -> None:
    builder = builder_for(job)
    folds = builder.search_folds(builder.dataset.train)
    scores = builder.fold_scores(part_of(folds, *job.part), builder.search_metric(folds))
    write_record(job.outputs["part"], scores)


def search(job: Job) -> None:
    builder, parts = builder_for(job), [read_record(one, Array) for one in job.inputs["parts"]]
    found = builder.search(builder.dataset.train, scores=np.concatenate(parts) if parts else None)
    write_record(job.outputs["found"], found)
    ranking, grid = found.ranking, builder.grid
    settings = {
        key: [one[key] if isinstance(one[key], str) else json.dumps(one[key]) for one in grid]
        for key in grid[0]
    }
    results = {
        "mean": found.mean,
        "spread": ranking.spread,
        "rank": ranking.rank,
        "level": ranking.level,
        "chosen": np.arange(len(grid)) == ranking.winner,
        "leaves": ranking.leaves,
    }
    write_csv(job.outputs["table"], settings | results)


def grow_part(job: Job) -> None:
    builder = builder_for(job)
    trainer = builder.candidates.trainers[_winner(job, builder)]
    grown = trainer.grow_part(builder.training()[1], *job.part, job.threads)
    link, arrays = (grown.link, tree_arrays(grown.trees)) if grown else ("", {})
    write_arrays(job.outputs["part"], link.encode(), **arrays)


def _joined_parts(job: Job) -> Ensemble:
    parts = [(link, arrays) for link, arrays in map(read_arrays, job.inputs["parts"]) if arrays]
    return Ensemble(Trees.join(Trees.of(**arrays) for _, arrays in parts), parts[0][0].decode())


def fit(job: Job) -> None:
    builder = builder_for(job)
    candidate = _winner(job, builder)
    grown_at = 0.25 if builder.dataset.profile.suspects else 0.85  # suspects take further fits
    with portion(0.0, grown_at):
        fitted = Fitted(_joined_parts(job)) if job.inputs["parts"] else builder.fit(candidate)
    save(builder.as_model(candidate, fitted.ensemble), job.outputs["grown"])
    trainer, (cleaning, training) = builder.candidates.trainers[candidate], builder.training()
    details = FitDetails(trainer.uses_entropy, fitted.curve, list(fitted.learning), None)
    if builder.spec.kind.is_single_tree:
        details.root_splits = root_splits(trainer, training, fitted, cleaning)
    with portion(grown_at, 1.0):
        write_record(job.outputs["unseen"], predict_unseen(builder, candidate, fitted.ensemble))
    write_record(job.outputs["about"], details)


def refit(job: Job) -> None:
    on_training_rows = builder_for(job)
    dataset, candidate = on_training_rows.dataset.on_all_rows(), _winner(job, on_training_rows)
    builder = ModelBuilder(job.config, dataset, job.model, job.threads)
    save(builder.as_model(candidate, builder.fit(candidate).ensemble), job.outputs["grown"])


def _finished(job: Job, dataset: Dataset) -> Model:
    grown, found = open_model(job.input("grown")), job.record("folds", OutOfFold)
    return finishing.finish(grown, dataset, found, goal_of(job.config, dataset.profile))


def finish(job: Job) -> None:
    dataset = job.record("dataset", Dataset)
    model = _finished(job, dataset)
    save(replace(model, tested=on_test_rows(model, dataset, job.threads)), job.outputs["model"])


def finish_refit(job: Job) -> None:
    model = _finished(job, job.record("dataset", Dataset).on_all_rows())
    tested = open_model(job.input("twin")).tested
    assert tested
    save(replace(model, tested=structs.replace(tested, is_of_twin=True)), job.outputs["model"])
