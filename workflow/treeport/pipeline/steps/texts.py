"""Steps that put a model into words: rules, SQL, the root's splits and predictions."""

from pathlib import Path

from treeport.digests import read_json, write_json
from treeport.models.storage import load
from treeport.dataset.dataset import Dataset
from treeport.export.predictions import write_predictions
from treeport.explain.rules import rules_text
from treeport.export.sql import model_sql
from treeport.pipeline.job import Job
from treeport.table.write import write_csv


def describe(job: Job) -> None:
    dataset, model = Dataset.load(job.input("dataset")), load(job.input("model"))
    job.outputs["rules"].write_bytes(rules_text(model, dataset).encode())
    job.outputs["sql"].write_bytes(model_sql(model, dataset.facts["spellings"]).encode())
    write_csv(job.outputs["splits"], read_json(job.input("about"))["root_splits"])


def predict(job: Job) -> None:
    _, notes = write_predictions(
        load(job.input("model")),
        Path(job.config["predict"]),
        job.outputs["table"],
        read={key: value for key, value in job.config["read"].items() if key != "sheet"},
        because=job.config["because"],
        threads=job.threads,
    )
    write_json(job.outputs["notes"], notes)
