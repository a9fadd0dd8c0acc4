"""The step that takes a table to a dataset."""

from treeport.digests import write_json
from treeport.pipeline.steps.job import Job
from treeport.progress import portion


def clean(job: Job) -> None:
    from treeport.dataset.prepare import Preparation
    from treeport.dataset.suspects import find_suspects
    from treeport.evaluate.decisions.goal import goal_of
    from treeport.export.cleaned_rows import write_cleaned_rows
    from treeport.models.builder import ModelBuilder, shape_of
    from treeport.table.text.labels import class_names
    from treeport.table.write import write_records

    with portion(0.0, 0.7):
        preparation = Preparation(job.config, job.threads)
    dataset = preparation.dataset()
    # Settings that the table rules out should stop the run before anything slow begins.
    class_names(dataset.outcome.levels, job.config.labels)
    goal_of(job.config, dataset.profile)
    for name in job.config.models:
        ModelBuilder(job.config, dataset, name)
    with portion(0.7, 0.8):
        dataset.profile.suspects = find_suspects(dataset, job.config.seed)
    job.write("dataset", dataset)
    job.write("profile", dataset.profile)
    write_json(job.outputs["shape"], shape_of(dataset))
    write_records(job.outputs["columns"], dataset.profile.columns)
    with portion(0.8, 1.0):
        write_cleaned_rows(preparation, dataset, job.outputs, job.threads)
