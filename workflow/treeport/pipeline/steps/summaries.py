"""Steps that gather all models: metrics.json, the page and the manifest."""

import shutil
from pathlib import Path
from typing import cast

import msgspec

from treeport import __version__
from treeport.dataset.dataset import Dataset
from treeport.digests import digest, file_digest, read_json, write_json
from treeport.evaluate.evaluation import Evaluation
from treeport.evaluate.gathering import ModelResults, gather_metrics
from treeport.evaluate.summary import Metrics
from treeport.explain.explanation import Explanation
from treeport.models.search import SearchResult
from treeport.models.storage import open_model
from treeport.pipeline.fingerprints import library_versions, portable
from treeport.pipeline.job import Job
from treeport.pipeline.ledger import Ledger
from treeport.records import write_record
from treeport.report.page import ModelSection, embedded, page
from treeport.report.terminal import terminal_summary
from treeport.table.labels import class_names


def metrics(job: Job) -> None:
    searches = job.records("searches", SearchResult)
    notes = {path.parent.name: read_json(path) for path in job.inputs["notes"]}
    explanations, results = job.records("explanations", Explanation), {}
    for name, evaluation in job.records("scores", Evaluation).items():
        important = [row.column for row in explanations[name].importance if row.is_important]
        results[name] = ModelResults(
            evaluation, searches.get(name), important, **notes.get(name, {})
        )
    dataset = job.record("dataset", Dataset)
    gathered = gather_metrics(job.config, dataset, results)
    write_record(job.outputs["record"], gathered)
    write_json(job.outputs["metrics"], msgspec.to_builtins(gathered, enc_hook=float), indent=2)
    classes = class_names(gathered.classes, job.config["labels"])
    job.outputs["summary"].write_bytes(
        terminal_summary(gathered, dataset.profile, classes).encode()
    )


def copy_recommended(job: Job) -> None:
    by_model = {path.parent.name: path for path in job.inputs["candidates"]}
    shutil.copyfile(
        by_model[job.record("metrics", Metrics).recommended], job.outputs["recommended"]
    )


def report(job: Job) -> None:
    figures, explanations = job.inputs["figures"], job.records("explanations", Explanation)
    evaluations = job.records("scores", Evaluation)
    sections = {
        path.parent.name: ModelSection(
            open_model(path),
            evaluations[path.parent.name],
            explanations[path.parent.name],
            embedded(figure for figure in figures if figure.parent == path.parent),
        )
        for path in job.inputs["models"]
    }
    overall = embedded(figure for figure in figures if figure.parent == Path(job.config["results"]))
    gathered, dataset = job.record("metrics", Metrics), job.record("dataset", Dataset)
    text = page(
        job.config, gathered, dataset, sections, overall, cast(list[str], job.extra["files"])
    )
    job.outputs["page"].write_bytes(text.encode())


def manifest(job: Job) -> None:
    ledger, artifacts = Ledger(Path(job.config["results"])), job.inputs["artifacts"]
    ledger.remove(ledger.leftovers([*artifacts, *job.inputs["working"], ledger.manifest]))
    settings = portable(job.config)
    contents = {
        "treeport": __version__,
        "libraries": library_versions(),
        "inputs": job.extra["digests"],
        "config_sha256": digest(settings),
        "config": settings,
        "artifacts": dict(sorted((ledger.name_of(path), file_digest(path)) for path in artifacts)),
    }
    write_json(job.outputs["manifest"], contents, indent=2)
