"""Steps that put a model into words: rules, SQL, cut-offs, the root's splits and predictions."""

from pathlib import Path

from treeport.dataset.dataset import Dataset
from treeport.digests import write_json
from treeport.errors import InputError
from treeport.evaluate.evaluation import Evaluation
from treeport.evaluate.subgroups import subgroup_table
from treeport.evaluate.summary import Metrics
from treeport.explain.rules import rules_text
from treeport.export.predictions import write_predictions
from treeport.export.sql import to_sql
from treeport.export.sql.engines import Unsupported
from treeport.models.storage import open_model
from treeport.pipeline.job import Job
from treeport.pipeline.steps.training import FitDetails
from treeport.table.write import write_csv, write_records


def describe(job: Job) -> None:
    dataset, model = job.record("dataset", Dataset), open_model(job.input("model"))
    job.outputs["rules.txt"].write_bytes(rules_text(model, dataset).encode())
    write_csv(job.outputs["root_splits.csv"], job.record("fit", FitDetails).root_splits or {})


def write_sql(job: Job) -> None:
    try:
        query = to_sql(open_model(job.input("model")))
    except Unsupported as error:  # the other results are still worth having
        query = f"-- This model has no query for SQLite. {error}\n"
    job.outputs["model.sql"].write_bytes(query.encode())


def cutoffs(job: Job) -> None:
    write_records(job.outputs["cutoffs.csv"], job.record("scores", Evaluation).cutoffs)


def tabulate_subgroups(job: Job) -> None:
    models = job.record("metrics", Metrics).models
    if not (table := subgroup_table({name: model.subgroups for name, model in models.items()})):
        raise InputError("subgroups.csv needs columns to divide by. List some under `subgroups`.")
    write_csv(job.outputs["subgroups.csv"], table)


def predict(job: Job) -> None:
    read = dict(job.config["read"])
    if "sheet" in read:  # another workbook need not have that sheet
        read["training_sheet"] = read.pop("sheet")
    written = write_predictions(
        open_model(job.input("model")),
        Path(job.config["predict"]),
        job.outputs["table"],
        read=read,
        because=job.config["because"],
        threads=job.threads,
    )
    write_json(job.outputs["notes"], {"notes": written.notes, "shifts": written.shifts})
