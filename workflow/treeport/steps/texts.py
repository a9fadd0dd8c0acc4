"""Steps that put a model into words: rules, SQL, the root's splits and predictions."""

from pathlib import Path

from treeport.digests import read_json, write_json
from treeport.estimators.storage import load
from treeport.evaluate.study import Study
from treeport.report.predictions import write_predictions
from treeport.report.rules import rules_text
from treeport.report.sql import model_sql
from treeport.runner.job import Job
from treeport.table.write import write_csv


def describe(job: Job) -> None:
    study, model = Study.load(job.input("study")), load(job.input("model"))
    job.outputs["rules"].write_bytes(rules_text(model, study).encode())
    job.outputs["sql"].write_bytes(model_sql(model, study.facts["spellings"]).encode())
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
