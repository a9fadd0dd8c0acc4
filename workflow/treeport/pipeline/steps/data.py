"""Steps on the table."""

from dataclasses import replace

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.dataset.prepare import Preparation
from treeport.dataset.suspects import find_suspects
from treeport.digests import write_json
from treeport.evaluate.goal import goal_of
from treeport.models.builder import ModelBuilder, shape_of
from treeport.pipeline.job import Job
from treeport.pipeline.steps.kernels import compiling_first_kernels
from treeport.progress import portion
from treeport.records import write_record
from treeport.table.columns import NUMBER, Column
from treeport.table.labels import class_names
from treeport.table.write import Keys, as_cells, write_csv, write_records


def _write_cleaned(job: Job, preparation: Preparation, dataset: Dataset) -> None:
    cleaning = dataset.cleaning.learn(dataset.values[: dataset.n_train])
    named = dataset.on_all_rows().cleaning.columns  # with the categories that only test rows have
    kinds = [
        replace(cleaning.columns[place], levels=named[place].levels)
        if level is None
        else Column("", NUMBER, whole=True)
        for place, level in cleaning.features
    ]
    ids = list(filter(None, [dataset.profile.id]))
    for name, rows in (("train", dataset.train), ("test", dataset.test)):
        X = cleaning.apply(dataset.values[rows[0] : rows[-1] + 1])
        cells = (
            as_cells(kind, np.ascontiguousarray(values))
            for kind, values in zip(kinds, X.T, strict=True)
        )
        columns = [
            *((key, Keys(preparation.cells(key, name))) for key in ids),
            *zip(cleaning.names, cells, strict=True),
            (dataset.outcome.name, Keys(as_cells(dataset.outcome, dataset.target[rows]))),
        ]
        with portion(rows[0] / len(dataset.target), (rows[-1] + 1) / len(dataset.target)):
            write_csv(job.outputs[name], columns, job.threads)


def _prepare(job: Job) -> None:
    with portion(0.0, 0.7):
        preparation = Preparation(job.config, job.threads)
    dataset = preparation.dataset()
    # Settings that the table rules out should stop the run before anything slow begins.
    class_names(dataset.outcome.levels, job.config["labels"])
    goal_of(job.config, dataset.profile)
    for name in job.config["models"]:
        ModelBuilder(job.config, dataset, name)
    with portion(0.7, 0.8):
        dataset.profile.suspects = find_suspects(dataset, job.config["seed"])
    write_record(job.outputs["dataset"], dataset)
    write_record(job.outputs["profile"], dataset.profile)
    write_json(job.outputs["shape"], shape_of(dataset))
    write_records(job.outputs["columns"], dataset.profile.columns)
    with portion(0.8, 1.0):
        _write_cleaned(job, preparation, dataset)


def prepare(job: Job) -> None:
    with compiling_first_kernels(job):
        _prepare(job)
