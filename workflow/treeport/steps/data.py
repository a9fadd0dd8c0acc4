"""Steps on the table."""

from dataclasses import replace

import numpy as np

from treeport.digests import write_json
from treeport.evaluate.prepare import Preparation
from treeport.evaluate.procedure import Procedure
from treeport.evaluate.study import Study
from treeport.evaluate.suspects import find_suspects
from treeport.runner.job import Job
from treeport.steps.kernels import compile_kernels
from treeport.table.columns import NUMBER, Column
from treeport.table.write import as_cells, write_csv
from treeport.wording import class_names


def _write_cleaned(job: Job, preparation: Preparation, study: Study) -> None:
    cleaning = study.recipe.learn(study.values[: study.n_train])
    named = study.on_all_rows().recipe.columns  # with the categories that only test rows have
    kinds = [
        replace(cleaning.columns[place], levels=named[place].levels)
        if level is None
        else Column("", NUMBER, whole=True)
        for place, level in cleaning.features
    ]
    source, ids = preparation.rows.cells.columns, list(filter(None, [study.facts["id"]]))
    for name, rows in (("train", study.train), ("test", study.test)):
        X = cleaning.apply(study.values[rows[0] : rows[-1] + 1])
        cells = (
            as_cells(kind, np.ascontiguousarray(values))
            for kind, values in zip(kinds, X.T, strict=True)
        )
        columns = [
            *((key, source[key].take(getattr(preparation.split, name))) for key in ids),
            *zip(cleaning.names, cells, strict=True),
            (study.outcome.name, as_cells(study.outcome, study.target[rows])),
        ]
        write_csv(job.outputs[name], columns, job.threads)


def prepare(job: Job) -> None:
    preparation = Preparation(job.config, job.threads)
    study = preparation.study()
    # Settings that the table rules out should stop the run before anything slow begins.
    class_names(study.outcome.levels, job.config["labels"])
    for name in job.config["models"]:
        Procedure(job.config, study, name)
    compile_kernels()
    study.facts["suspects"] = find_suspects(study, job.config["seed"])
    study.save(job.outputs["study"])
    write_json(job.outputs["facts"], study.facts)
    profile = study.facts["profile"]
    write_csv(job.outputs["profile"], {key: [row[key] for row in profile] for key in profile[0]})
    _write_cleaned(job, preparation, study)
