"""Steps that gather all models: metrics.json, the recommended model's files and the page."""

import shutil
from pathlib import Path
from typing import cast

from treeport.digests import read_json, write_json
from treeport.pipeline.steps.job import Job


def metrics(job: Job) -> None:
    import msgspec

    from treeport.evaluate.summary.gathering import ModelResults, gather_metrics
    from treeport.report.sentences.terminal import terminal_summary
    from treeport.table.text.labels import class_names

    searches, explanations, results = job.read.searches, job.read.explanations, {}
    notes = {path.parent.name: read_json(path) for path in job.inputs["notes"]}
    for name, scores in job.read.scores.items():
        important = [row.column for row in explanations[name].importance if row.is_important]
        results[name] = ModelResults(scores, searches.get(name), important, **notes.get(name, {}))
    gathered = gather_metrics(job.config, job.read.dataset, results, job.read.baselines)
    job.write("record", gathered)
    write_json(job.outputs["metrics"], msgspec.to_builtins(gathered, enc_hook=float), indent=2)
    classes = class_names(gathered.classes, job.config.labels)
    summary = terminal_summary(gathered, job.read.dataset.profile, classes)
    job.outputs["summary"].write_bytes(summary.encode())


def copy_recommended(job: Job) -> None:
    by_model = {path.parent.name: path for path in job.inputs["candidates"]}
    shutil.copyfile(by_model[job.read.metrics.recommended], job.outputs["recommended"])


def report_page(job: Job) -> None:
    from treeport.models.saving.storage import open_model
    from treeport.report.page.document import ModelSection, embedded_images, render_page

    figures = job.inputs["figures"] + job.inputs["figures_by_task"]
    scores, explanations = job.read.scores, job.read.explanations
    sections = {
        path.parent.name: ModelSection(
            open_model(path),
            scores[path.parent.name],
            explanations[path.parent.name],
            embedded_images(figure for figure in figures if figure.parent == path.parent),
        )
        for path in job.inputs["models"]
    }
    overall = embedded_images(
        figure for figure in figures if figure.parent == Path(job.config.results)
    )
    files = cast(list[str], job.extra["files"])
    text = render_page(job.config, job.read.metrics, job.read.dataset, sections, overall, files)
    job.outputs["page"].write_bytes(text.encode())
