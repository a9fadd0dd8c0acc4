"""Has a run's processes share the compiling of its kernels, where each would compile them all."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from treeport import progress
from treeport.models.ensemble import Ensemble
from treeport.models.kinds import KINDS, Kind
from treeport.models.trainer import Task, TrainingSet
from treeport.pipeline.steps.job import Job
from treeport.runtime.ledger import STATE, compiling_mark
from treeport.trees.nodes import NODE, Trees
from treeport.trees.numba_internals import when_compiling

_X, _ONES = np.arange(32.0).reshape(16, 2), np.ones(16)
_STUMP = np.array([(1.0, 1, 0, 1), (1.0, 0, 1, 0), (1.0, 1, 1, 0)], NODE)
_MODEL = Ensemble(Trees.join([Trees.of_scores(_STUMP, _ONES[:2], np.empty(0))] * 100))


def _grow(kind: Kind) -> None:
    training = TrainingSet.of(_X, np.zeros(2, np.int64), _X[:, 0], 0, _ONES)
    kind.trainer(Task(None, 0)).updated(kind.warm_up or {}).fit(training)


def _explain() -> None:
    for X in (_X, np.tile(_X, (8, 1))):  # few rows are walked, and many are swept
        _MODEL.outputs_replaced(X, X[None], [np.array([0])])
    _MODEL.shap_values(_X)


@contextmanager
def _announcing(job: Job) -> Iterator[threading.Event]:
    """Tells the user, once in a run, that kernels are compiled. The event says if any were here."""
    has_compiled = threading.Event()

    def announce() -> None:
        if not has_compiled.is_set():
            has_compiled.set()
            with suppress(FileExistsError):
                compiling_mark(Path(job.config.results)).mkdir(parents=True)
                progress.say("Compiling the tree kernels. This happens once, and takes 10 to 40 s.")

    with when_compiling(announce):
        yield has_compiled


def compile_later_kernels(job: Job) -> None:
    """Those that reading the table does not need. Each process takes a part that no other has."""
    kinds = (KINDS[model.kind] for model in job.config.models.values())
    waiting: dict[str, Callable[[], None]] = {"explain": _explain}
    waiting |= {kind.name: partial(_grow, kind) for kind in kinds if kind.warm_up is not None}
    with _announcing(job):
        for timeout in (0, -1):
            for name in list(waiting):
                with suppress(Timeout), FileLock(STATE / f"compile_{name}.lock", timeout):
                    waiting.pop(name)()


@contextmanager
def compiling_first_kernels(job: Job) -> Iterator[None]:
    """Around the first step, whose checks grow exact trees whatever the models are."""
    with _announcing(job) as has_compiled:
        yield
    if has_compiled.is_set():  # then the later ones are new too, and there may be no other process
        compile_later_kernels(job)
