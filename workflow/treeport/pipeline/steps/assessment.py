"""Steps that score and explain one model."""

import numpy as np
from msgspec import structs

from treeport.dataset.dataset import Dataset
from treeport.evaluate import cross_validation, evaluation
from treeport.evaluate.cross_validation import FoldScores
from treeport.explain import explanation
from treeport.models.storage import open_model
from treeport.pipeline.job import Job
from treeport.pipeline.steps.training import FitDetails, builder_for
from treeport.records import read_record, write_record
from treeport.table.write import write_records


def cross_validate(job: Job) -> None:
    write_record(job.outputs["part"], cross_validation.cross_validate(builder_for(job), *job.part))


def evaluate(job: Job) -> None:
    dataset, model = job.record("dataset", Dataset), open_model(job.input("model"))
    parts = [read_record(path, FoldScores) for path in job.inputs["parts"]]
    folds = structs.replace(parts[0], scores=np.concatenate([part.scores for part in parts]))
    found = evaluation.evaluate(job.config, dataset, job.model, model, folds, job.threads)
    write_record(job.outputs["scores"], found)


def explain(job: Job) -> None:
    dataset, model = job.record("dataset", Dataset), open_model(job.input("model"))
    entropy = job.record("about", FitDetails).uses_entropy
    found = explanation.explain(model, dataset, entropy, job.config["seed"], job.threads)
    write_record(job.outputs["found"], found)
    write_records(job.outputs["table"], found.importance)
