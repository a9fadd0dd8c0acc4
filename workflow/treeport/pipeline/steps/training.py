"""Steps that tune and fit one model."""

from dataclasses import replace
from typing import TYPE_CHECKING

from treeport.digests import write_json
from treeport.pipeline.steps.job import Job
from treeport.progress import portion

if TYPE_CHECKING:
    from treeport.dataset.dataset import Dataset
    from treeport.models.fitted.model import Model


def _record_winner(job: Job, candidate: int) -> None:
    chosen = {"candidate": candidate, "params": job.read.builder.params(candidate)}
    write_json(job.outputs["tuned"], chosen)


def search_part(job: Job) -> None:
    from treeport.trees.threads import part_of

    builder = job.read.builder
    folds = builder.search_folds(builder.dataset.train)
    job.write("part", builder.fold_scores(part_of(folds, *job.part), builder.search_metric(folds)))


def search(job: Job) -> None:
    import numpy as np

    from treeport.table.write import write_csv

    builder, parts = job.read.builder, job.read.parts(np.ndarray)
    found = builder.search(builder.dataset.train, scores=np.concatenate(parts) if parts else None)
    job.write("search", found)
    write_csv(job.outputs["table"], found.as_table(builder.grid))
    _record_winner(job, found.ranking.winner)


def tune(job: Job) -> None:
    _record_winner(job, job.read.builder.choose(job.read.dataset.train))


def grow_part(job: Job) -> None:
    from treeport.models.saving.storage import save_part

    builder = job.read.builder
    trainer = builder.candidates.trainers[job.read.candidate]
    save_part(trainer.grow_part(builder.training()[1], *job.part, job.threads), job.outputs["part"])


def fit(job: Job) -> None:
    from treeport.evaluate.folds.extra_predictions import extra_predictions
    from treeport.explain.split_table import root_splits
    from treeport.models.saving.storage import join_parts, save
    from treeport.models.trainer import FitDetails, Fitted

    builder, candidate, parts = job.read.builder, job.read.candidate, job.inputs["parts"]
    grown_at = 0.25 if builder.dataset.profile.suspects else 0.85  # suspects take further fits
    with portion(0.0, grown_at):
        fitted = Fitted(join_parts(parts)) if parts else builder.fit(candidate)
    save(builder.as_model(candidate, fitted.ensemble), job.outputs["grown"])
    trainer, (cleaning, training) = builder.candidates.trainers[candidate], builder.training()
    details = FitDetails(trainer.uses_entropy, fitted.curve, list(fitted.learning), None)
    if "rules.txt" in builder.spec.kind.files:
        details.root_splits = root_splits(trainer, training, fitted, cleaning)
    with portion(grown_at, 1.0):
        job.write("extra_predictions", extra_predictions(builder, candidate, fitted.ensemble))
    job.write("fit", details)


def refit(job: Job) -> None:
    from treeport.models.builder import ModelBuilder
    from treeport.models.saving.storage import save

    builder = ModelBuilder(job.config, job.read.dataset.on_all_rows(), job.model, job.threads)
    candidate = job.read.candidate
    save(builder.as_model(candidate, builder.fit(candidate).ensemble), job.outputs["grown"])


def _calibrated(job: Job, dataset: "Dataset") -> "Model":
    from treeport.evaluate.decisions import finishing
    from treeport.evaluate.decisions.goal import goal_of

    goal = goal_of(job.config, dataset.profile)
    return finishing.finish(job.read.model("grown"), dataset, job.read.folds, goal)


def calibrate(job: Job) -> None:
    from treeport.evaluate.scoring.model_scores import on_test_rows
    from treeport.models.saving.storage import save

    model = _calibrated(job, job.read.dataset)
    tested = on_test_rows(model, job.read.dataset, job.read.scoring, job.threads)
    save(replace(model, tested=tested), job.outputs["model"])


def calibrate_refit(job: Job) -> None:
    from msgspec import structs

    from treeport.models.saving.storage import save

    model, tested = _calibrated(job, job.read.dataset.on_all_rows()), job.read.model("twin").tested
    assert tested
    save(replace(model, tested=structs.replace(tested, is_of_twin=True)), job.outputs["model"])
