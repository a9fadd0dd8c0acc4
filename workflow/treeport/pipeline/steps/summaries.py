"""Steps that gather all models: metrics.json, the page and the manifest."""

from pathlib import Path
from typing import Any

from treeport import __version__
from treeport.digests import digest, file_digest, read_json, write_json
from treeport.models.storage import load
from treeport.evaluate.summary import gather_metrics
from treeport.dataset.dataset import Dataset
from treeport.report.page import embedded, page
from treeport.pipeline.fingerprints import library_versions, portable
from treeport.pipeline.job import Job
from treeport.pipeline.ledger import Ledger
from treeport.wording import class_names


def _by_model(job: Job, name: str) -> dict[str, Any]:
    return {path.parent.name: read_json(path) for path in job.inputs[name]}


def metrics(job: Job) -> None:
    parts = {name: _by_model(job, name) for name in ("scores", "fits", "searches", "explanations")}
    notes = [note for path in job.inputs["notes"] for note in read_json(path)]
    gathered = gather_metrics(job.config, Dataset.load(job.input("dataset")), notes, **parts)
    write_json(job.outputs["metrics"], gathered, indent=2)


def report(job: Job) -> None:
    facts, results = read_json(job.input("facts")), Path(job.config["results"])
    overall: dict[str, Any] = {}
    by_model: dict[str, dict[str, Any]] = {name: {} for name in job.config["models"]}
    for path in job.inputs["figures"]:
        (overall if path.parent == results else by_model[path.parent.name])[path.stem] = embedded(
            path
        )
    text = page(
        read_json(job.input("metrics")),
        {path.parent.name: load(path) for path in job.inputs["models"]},
        class_names(facts["classes"], job.config["labels"]),
        facts=facts,
        automatic=facts["automatic"],
        config=job.config,
        source=Path(job.config["data"]).name,
        images=overall,
        model_images=by_model,
        explanations=_by_model(job, "explanations"),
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
