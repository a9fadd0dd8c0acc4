"""manifest.json: the hashes of a run's inputs, config and results."""

from pathlib import Path

from treeport import __version__
from treeport.digests import digest, file_digest, write_json
from treeport.pipeline.steps.job import Job
from treeport.runtime.fingerprints import library_versions
from treeport.runtime.ledger import Ledger


def write_manifest(job: Job) -> None:
    """It first removes the results that the config no longer asks for."""
    ledger, settings = Ledger(Path(job.config.results)), job.config.portable()
    results = job.inputs["results"] + job.inputs["results_by_task"]
    ledger.remove(ledger.leftovers([*results, *job.inputs["working"], ledger.manifest]))
    contents = {
        "treeport": __version__,
        "libraries": library_versions(),
        "inputs": job.extra["digests"],
        "config_sha256": digest(settings),
        "config": settings,
        "artifacts": dict(sorted((ledger.name_of(path), file_digest(path)) for path in results)),
    }
    write_json(job.outputs["manifest"], contents, indent=2)
