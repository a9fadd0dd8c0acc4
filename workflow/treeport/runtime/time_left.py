"""Estimates a run's time left from the jobs that it has timed so far.

Nearly all the time goes into fitting, so a job's cost is counted in fits of its model. How long
such a fit takes is learned as the run goes.
"""

from collections import defaultdict
from typing import NamedTuple

from treeport.pipeline.plan import Plan

_FIRST_GUESS = 0.2  # seconds, for a job of which nothing is known
_TELLING = 0.15  # from this proportion on, a job's own pace decides alone


class Work(NamedTuple):
    """What one job has to do."""

    model: str = ""  # empty if it fits none
    n_fits: float = 1.0


class Running(NamedTuple):
    work: Work
    threads: int
    elapsed: float
    done: float  # the proportion, or 0 if it does not say


def work_of(rule: str, model: str, plan: Plan) -> Work:
    if rule in ("search", "tune", "fit", "refit"):
        return Work(model)
    if rule != "cross_validate":
        return Work()
    shape, cv = plan.shape_of_table(), plan.config.cv
    n_full_fits = (cv.folds - 1) * shape.cv_repeats(cv.repeats) * shape.cv_rows / shape.n_rows
    return Work(model, n_full_fits * (1 + plan.models[model].is_tuned))


def seconds_left(
    finished: list[Running], running: list[Running], waiting: list[Work], cores: int
) -> float:
    seconds, n_fits = defaultdict(float, {"": _FIRST_GUESS}), defaultdict(float, {"": 1.0})
    for job in finished + [job for job in running if job.done >= _TELLING]:
        seconds[job.work.model] += job.elapsed * job.threads
        n_fits[job.work.model] += job.work.n_fits * job.done
    pace = {model: seconds[model] / n_fits[model] for model in n_fits}

    def cost(work: Work) -> float:
        return work.n_fits * pace.get(work.model, max(pace.values()))

    longest, total = 0.0, sum(map(cost, waiting))
    for job in running:
        left = max(cost(job.work) / job.threads - job.elapsed, job.elapsed / 4)
        if job.done >= _TELLING:
            left = job.elapsed * (1 - job.done) / job.done
        longest, total = max(longest, left), total + left * job.threads
    return max(longest, total / cores)
