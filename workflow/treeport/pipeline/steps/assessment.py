"""Steps that score and explain one model."""

from treeport.dataset.dataset import Dataset
from treeport.evaluate import cross_validation, evaluation
from treeport.evaluate.out_of_fold import OutOfFold
from treeport.evaluate.unseen import Unseen
from treeport.explain import explanation
from treeport.models.storage import open_model
from treeport.pipeline.job import Job
from treeport.pipeline.steps.training import FitDetails, builder_for
from treeport.records import read_record, write_record
from treeport.table.write import write_records


def cross_validate_part(job: Job) -> None:
    write_record(job.outputs["part"], cross_validation.cross_validate(builder_for(job), *job.part))


def cross_validate(job: Job) -> None:
    parts = [read_record(path, OutOfFold) for path in job.inputs["parts"]]
    found = OutOfFold.join(parts) if parts else cross_validation.cross_validate(builder_for(job))
    write_record(job.outputs["folds"], found)


def evaluate(job: Job) -> None:
    dataset, model = job.record("dataset", Dataset), open_model(job.input("model"))
    folds, unseen = job.record("folds", OutOfFold), job.record("unseen", Unseen)
    found = evaluation.evaluate(job.config, dataset, model, folds, unseen, job.threads)
    write_record(job.outputs["scores"], found)


def explain(job: Job) -> None:
    dataset, model = job.record("dataset", Dataset), open_model(job.input("model"))
    entropy = job.record("about", FitDetails).uses_entropy
    found = explanation.explain(model, dataset, entropy, job.config["seed"], job.threads)
    write_record(job.outputs["found"], found)
    write_records(job.outputs["table"], found.importance)
