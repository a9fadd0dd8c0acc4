"""Steps that score and explain one model."""

from treeport.pipeline.steps.job import Job


def cross_validate_part(job: Job) -> None:
    from treeport.evaluate.folds.cross_validation import cross_validate as predict

    job.write("part", predict(job.read.builder, *job.part))


def cross_validate(job: Job) -> None:
    from treeport.evaluate.folds.cross_validation import cross_validate as predict
    from treeport.evaluate.folds.out_of_fold import OutOfFold

    parts = job.read.parts(OutOfFold)
    job.write("folds", OutOfFold.join(parts) if parts else predict(job.read.builder))


def evaluate(job: Job) -> None:
    from treeport.evaluate.scoring.evaluation import evaluate as score

    read = job.read
    scores = score(
        job.config,
        read.dataset,
        read.model(),
        read.folds,
        read.extra_predictions,
        job.threads,
        read.scoring,
    )
    job.write("scores", scores)


def baselines(job: Job) -> None:
    from treeport.evaluate.baselines.scoring import score_baselines

    job.write("baselines", score_baselines(job.config, job.read.dataset))


def explain(job: Job) -> None:
    from treeport.explain import explanation
    from treeport.table.write import write_records

    model, dataset, entropy = job.read.model(), job.read.dataset, job.read.fit.uses_entropy
    found = explanation.explain(model, dataset, entropy, job.config.seed, job.threads)
    job.write("explanation", found)
    write_records(job.outputs["table"], found.importance)
