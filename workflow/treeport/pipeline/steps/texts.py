"""Steps that write text and tables: rules, points, SQL, cut-offs, subgroups and predictions."""

from pathlib import Path

from treeport.digests import write_json
from treeport.errors import InputError
from treeport.pipeline.steps.job import Job


def describe(job: Job) -> None:
    from treeport.explain.rules import rules_text
    from treeport.table.write import write_csv

    job.outputs["rules"].write_bytes(rules_text(job.read.model(), job.read.dataset).encode())
    write_csv(job.outputs["root_splits"], job.read.fit.root_splits or {})


def tabulate_points(job: Job, model: str = "model") -> None:
    from treeport.explain.points import ScorecardReader
    from treeport.table.write import write_csv

    write_csv(next(iter(job.outputs.values())), ScorecardReader(job.read.model(model)).table())


def tabulate_refitted_points(job: Job) -> None:
    tabulate_points(job, "model_refit")


def write_sql(job: Job) -> None:
    from treeport.export.sql import to_sql
    from treeport.export.sql.engines import Unsupported

    try:
        query = to_sql(job.read.model())
    except Unsupported as error:  # the other results are still worth having
        query = f"-- This model has no query for SQLite. {error}\n"
    job.outputs["model.sql"].write_bytes(query.encode())


def cutoffs(job: Job) -> None:
    from treeport.table.write import write_records

    write_records(job.outputs["cutoffs.csv"], job.read.scores[job.model].cutoffs)


def tabulate_subgroups(job: Job) -> None:
    from treeport.evaluate.scoring.subgroups import subgroup_table
    from treeport.table.write import write_csv

    models = job.read.metrics.models
    if not (table := subgroup_table({name: model.subgroups for name, model in models.items()})):
        raise InputError("subgroups.csv needs columns to divide by. List some under `subgroups`.")
    write_csv(job.outputs["subgroups.csv"], table)


def predict(job: Job) -> None:
    from treeport.export.predictions import write_predictions

    written = write_predictions(
        job.read.model(),
        Path(job.config.tables["predict"]),
        job.outputs["table"],
        read=job.config.read.for_another_table(),
        because=job.config.because,
        threads=job.threads,
    )
    write_json(job.outputs["notes"], {"notes": written.notes, "shifts": written.shifts})
