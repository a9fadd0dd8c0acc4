"""Which files a config asks for, and the inputs of rules that depend on the config.

Paths go to Snakemake with forward slashes. On Windows it respells a rule's outputs so, but not
the text that an input function returns, and the two would not match.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from treeport.config import Config
from treeport.digests import read_json
from treeport.errors import InputError
from treeport.models.objectives import SETTING_OF_LOSS, shared_scoring
from treeport.models.shape import TableShape
from treeport.models.specs import ModelSpec, model_specs
from treeport.pipeline.outputs import OUTPUTS, MinorOutput, Output

_RECORDS_OF_THE_RUN = ("dataset", "profile", "baselines", "metrics")
_RECORDS_OF_A_MODEL = ("grown", "fit", "extra_predictions", "folds", "scores", "explanation")
_REGRESSION, _TWO_CLASSES, _MORE_CLASSES = 0, 2, 3


def _possible_class_counts(config: Config) -> set[int]:
    """As far as the config tells, before the table is read."""
    if config.task == "regression":
        return {_REGRESSION}
    if config.positive is not None:
        return {_TWO_CLASSES}
    return {_TWO_CLASSES, _MORE_CLASSES} | (set() if config.task else {_REGRESSION})


class Plan:
    def __init__(self, config: Config, wait_for_table: Callable[[], object]) -> None:
        """`wait_for_table` makes Snakemake postpone the caller until the table has been read."""
        self.config, self.models = config, model_specs(config)
        self.results = Path(config.results)
        self.work = self.results / ".work"
        self.logs = self.results / "logs" / "treeport"
        self.summary = self.work / "summary.txt"
        self._wait_for_table = wait_for_table

    @property
    def settings(self) -> dict[str, Any]:
        """The config's sections for the rules' `params`, and the scores that its losses ask for."""
        scoring, settings = shared_scoring(self.config), self.config.as_dict()
        if key := SETTING_OF_LOSS.get(self.config.search.metric):  # it may be another model's
            settings["search"][key] = getattr(scoring, key)
        return settings | {"scoring": repr(scoring)}

    def names(self, test: Callable[[ModelSpec], object] = bool) -> list[str]:
        return [name for name, model in self.models.items() if test(model)]

    def pattern(self, test: Callable[[ModelSpec], object] = bool) -> str:
        """Matches the names of the models that pass the test."""
        return "|".join(map(re.escape, self.names(test))) or "/"

    def shape_of_table(self) -> TableShape:
        """Once `clean` has run."""
        return TableShape(*read_json(self.work / "shape.json"))

    def _awaited_shape(self) -> TableShape:
        self._wait_for_table()
        return self.shape_of_table()

    def _working_file(self, name: str, model: str = "{model}") -> str:
        return (self.work / "models" / model / name).as_posix()

    def _parts(self, stem: str, model: str) -> list[str]:
        """The files of a step's parts. A single part is not worth a job."""
        count = self.config.cluster.jobs
        if count == 1 or self._awaited_shape().n_rows < self.config.cluster.from_rows:
            return []
        return [self._working_file(f"{stem}-{at}-of-{count}.npz", model) for at in range(count)]

    def search_parts(self, wildcards: Any) -> list[str]:
        return self._parts("search", wildcards.model)

    def tree_parts(self, wildcards: Any) -> list[str]:
        can_share = self.models[wildcards.model].kind.has_independent_trees
        return self._parts("trees", wildcards.model) if can_share else []

    def fold_parts(self, wildcards: Any) -> list[str]:
        return self._parts("folds", wildcards.model)

    def tuned(self, wildcards: Any) -> list[str]:
        """The hyperparameters that `search` or `tune` chose, unless the config fixes them all."""
        is_tuned = self.models[wildcards.model].is_tuned
        return [self._working_file("tuned.json", wildcards.model)] if is_tuned else []

    def final_model(self, model: str) -> Path:
        """The file that predicts new rows."""
        name = "model_refit.npz" if self.config.refit else "model.npz"
        return self.results / "models" / model / name

    def predictor(self, wildcards: Any) -> Path:
        if not self.config.predict:
            raise InputError("predictions.csv needs a table to predict. Name one under `predict`.")
        return self.final_model(wildcards.model)

    def sources_of(self, entry: MinorOutput) -> dict[str, list[str]]:
        def paths(name: str) -> list[str]:
            if name in _RECORDS_OF_THE_RUN:
                return [(self.work / f"{name}.npz").as_posix()]
            folder = (self.results if name in ("model", "model_refit") else self.work) / "models"
            models = ["{model}"] if entry.is_per_model else self.models
            return [(folder / model / f"{name}.npz").as_posix() for model in models]

        return {name: paths(name) for name in entry.sources}

    def files_of(self, entry: Output, model: str = "{model}") -> dict[str, str]:
        folder = self.results / "models" / model if entry.is_per_model else self.results
        return {name: (folder / name).as_posix() for name in entry.files}

    def suits_the_target(self, file_name: str) -> bool:
        """A file that is asked for by name may not, such as roc.png in a regression."""
        counts = (_REGRESSION, _TWO_CLASSES, _MORE_CLASSES)
        return all(
            all(map(entry.for_classes, counts))
            or entry.for_classes(self.shape_of_table().n_classes)
            for entry in OUTPUTS
            if file_name in entry.files
        )

    def _paths(self, entries: Iterable[Output]) -> list[str]:
        paths = [
            path
            for entry in entries
            for name, model in self.models.items()
            if entry.applies_to(model) and entry.unasked(model)
            if entry.needs is None or getattr(self.config, entry.needs)
            for path in self.files_of(entry, name).values()
        ]
        return list(dict.fromkeys(paths))

    def _entries(self, by_task: bool) -> list[Output]:
        """Those that the config asks for whatever the task is, or else those that the task adds."""
        counts = _possible_class_counts(self.config)
        certain = [entry for entry in OUTPUTS if all(map(entry.for_classes, counts))]
        if not by_task:
            return certain
        if len(counts) == 1:
            return []
        n_classes = self._awaited_shape().n_classes
        return [one for one in OUTPUTS if one not in certain and one.for_classes(n_classes)]

    def certain_results(self, wildcards: Any = None) -> list[str]:
        return self._paths(self._entries(by_task=False))

    def results_by_task(self, wildcards: Any = None) -> list[str]:
        """Only these wait for the table to be read, and only if the config leaves the task open."""
        return self._paths(self._entries(by_task=True))

    def _figures(self, by_task: bool) -> list[str]:
        return self._paths(
            one for one in self._entries(by_task) if one.is_figure and one.is_in_page
        )

    def certain_figures(self, wildcards: Any = None) -> list[str]:
        return self._figures(by_task=False)

    def figures_by_task(self, wildcards: Any = None) -> list[str]:
        return self._figures(by_task=True)

    def result_names(self) -> list[str]:
        """All that a whole run shows but the manifest, as paths from the results folder."""
        paths = self.certain_results() + self.results_by_task()
        return [Path(path).relative_to(self.results).as_posix() for path in paths]

    def possible_results(self) -> list[str]:
        """Those of any task, for use before the table has been read."""
        return [*self._paths(OUTPUTS), (self.results / "manifest.json").as_posix()]

    def working_files(self) -> list[str]:
        """The hidden files that a whole run leaves, so that a later one can pick up from them."""
        paths = [self.summary, self.work / "shape.json"]
        paths += [self.work / f"{name}.npz" for name in _RECORDS_OF_THE_RUN]
        for name, model in self.models.items():
            is_made = {f"{record}.npz": True for record in _RECORDS_OF_A_MODEL} | {
                "search.npz": model.is_searched,
                "tuned.json": model.is_tuned,
                "grown_refit.npz": self.config.refit,
                "predictions.json": bool(self.config.predict),
            }
            paths += [self.work / "models" / name / file for file in is_made if is_made[file]]
        return [path.as_posix() for path in paths]

    def places(self) -> list[Path]:
        """Where a run may write. A refitted model can be asked for by name, whatever the config."""
        refitted = [self.results / "models" / name / "model_refit.npz" for name in self.models]
        refitted += [self.work / "models" / name / "grown_refit.npz" for name in self.models]
        planned = map(Path, [*self.possible_results(), *self.working_files()])
        return [*planned, *refitted, self.logs / "clean.log"]
