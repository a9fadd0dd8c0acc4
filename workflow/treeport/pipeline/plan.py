"""Which files a config asks for, and what each is made from."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from treeport.config import Config
from treeport.digests import read_json
from treeport.errors import InputError
from treeport.models.kinds import Shape
from treeport.models.specs import ModelSpec, model_specs
from treeport.pipeline.fingerprints import Fingerprints
from treeport.pipeline.outputs import OUTPUTS, Output
from treeport.pipeline.tables import Tables

_ALWAYS = [
    "report.html", "metrics.json", "model.npz", "data/profile.csv", "data/train.csv",
    "data/test.csv",
]  # fmt: skip
_OF_THE_RUN = ("dataset", "profile", "metrics")
_MOST_THREADS = 32


class Plan:
    def __init__(self, config: Config, wait_for_table: Callable[[], object]) -> None:
        """`wait_for_table` makes Snakemake postpone the caller until the table has been read."""
        self.config, self.models = config, model_specs(config)
        self.tables = Tables(config)
        self.keys = Fingerprints(config, self.tables)
        self.results = Path(config["results"])
        self.work = self.results / ".work"
        self.logs = self.results / "logs" / "treeport"
        self.dataset, self.profile, self.metrics = map(self.source, _OF_THE_RUN)
        self.shape, self.summary = self.work / "shape.json", self.work / "summary.txt"
        self._wait_for_table = wait_for_table

    def shown(self, name: str, model: str = "{model}") -> str:
        return str(self.results / "models" / model / name)

    def hidden(self, name: str, model: str = "{model}") -> str:
        return str(self.work / "models" / model / name)

    def log(self, step: str) -> str:
        return str(self.logs / f"{step}.log")

    def pattern(self, test: Callable[[ModelSpec], object] = bool) -> str:
        """Matches the names of the models that pass the test."""
        return (
            "|".join(re.escape(name) for name, model in self.models.items() if test(model)) or "/"
        )

    @property
    def tuned(self) -> str:
        return self.pattern(lambda model: model.is_searched)

    def threads(self, wildcards: Any) -> int:
        """On a small table the jobs run side by side. Snakemake caps this at the cores it has."""
        return min(1 + int(self.tables.megabytes), _MOST_THREADS)

    def memory(self, wildcards: Any, attempt: int) -> int:
        return math.ceil((1000 + 20 * self.tables.megabytes) * attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        most_trees = max(
            (n_trees or 100) * model.n_candidates**0.5
            for model in self.models.values()
            for n_trees in model.values_of("n_estimators")
        )
        return math.ceil((10 + self.tables.megabytes * most_trees / 400) * attempt)

    def shape_of_table(self) -> Shape:
        """Once `prepare` has run."""
        return Shape(*read_json(self.shape))

    def _known(self) -> Shape:
        self._wait_for_table()
        return self.shape_of_table()

    def _parts(self, stem: str, model: str) -> list[str]:
        """The files of a step's parts. A single part is not worth a job."""
        count, from_rows = self.config["cluster"]["jobs"], self.config["cluster"]["from_rows"]
        if count > 1 and self._known().n_rows < from_rows:
            count = 1
        names = [f"{stem}-{part}-of-{count}.npz" for part in range(count)]
        return [] if count == 1 else [self.hidden(name, model) for name in names]

    def search_parts(self, wildcards: Any) -> list[str]:
        return self._parts("search", wildcards.model)

    def tree_parts(self, wildcards: Any) -> list[str]:
        can_share = self.models[wildcards.model].kind.has_independent_trees
        return self._parts("trees", wildcards.model) if can_share else []

    def fold_parts(self, wildcards: Any) -> list[str]:
        return self._parts("folds", wildcards.model)

    def search(self, wildcards: Any) -> list[str]:
        is_searched = self.models[wildcards.model].is_searched
        return [self.source("search", wildcards.model)] if is_searched else []

    def final_model(self, model: str) -> str:
        """The file that predicts new rows."""
        return self.shown("model_refit.npz" if self.config["refit"] else "model.npz", model)

    def predictor(self, wildcards: Any) -> str:
        if "predict" not in self.config:
            raise InputError("predictions.csv needs a table to predict. Name one under `predict`.")
        return self.final_model(wildcards.model)

    def source(self, name: str, model: str = "{model}") -> str:
        """The run's dataset, profile or metrics; a model; or its search, fit, scores and so on."""
        if name in _OF_THE_RUN:
            return str(self.work / f"{name}.npz")
        return (self.shown if name == "model" else self.hidden)(f"{name}.npz", model)

    def of_all_models(self, name: str) -> list[str]:
        """In the config's order. A source of the whole run comes once."""
        return list(dict.fromkeys(self.source(name, model) for model in self.models))

    def prediction_notes(self) -> list[str]:
        models = self.models if "predict" in self.config else {}
        return [self.hidden("predictions.json", model) for model in models]

    def searches(self) -> list[str]:
        return [self.source("search", name) for name, one in self.models.items() if one.is_searched]

    def sources_of(self, entry: Output) -> dict[str, object]:
        paths = self.source if entry.is_per_model else self.of_all_models
        return {name: paths(name) for name in entry.sources} | {"shape": self.shape}

    def files_of(self, entry: Output, model: str = "{model}") -> dict[str, str]:
        folder = Path(self.shown("", model)) if entry.is_per_model else self.results
        return {name: str(folder / name) for name in entry.files}

    def suits_the_target(self, step: str) -> bool:
        """A file that is asked for by name may not, such as roc.png in a regression."""
        entries = (entry for entry in OUTPUTS if entry.step == step)
        return all(entry.for_classes(self.shape_of_table().n_classes) for entry in entries)

    def _paths(self, entries: list[Output]) -> list[str]:
        paths = [
            path
            for entry in entries
            for name, model in self.models.items()
            if entry.applies_to(model) and entry.unasked(model)
            if entry.needs is None or self.config.get(entry.needs)
            for path in self.files_of(entry, name).values()
        ]
        return list(dict.fromkeys(paths))

    def _for_the_target(self) -> list[Output]:
        n_classes = self._known().n_classes
        return [entry for entry in OUTPUTS if entry.for_classes(n_classes)]

    def figures(self, wildcards: Any = None) -> list[str]:
        return self._paths(
            [one for one in self._for_the_target() if one.is_figure and one.is_in_page]
        )

    def artifacts(self, wildcards: Any = None) -> list[str]:
        """Everything that a whole run shows to the user, but for the manifest."""
        return self._of_the_main_steps() + self._paths(self._for_the_target())

    def result_names(self) -> list[str]:
        """The same, as paths from the results folder."""
        return [Path(path).relative_to(self.results).as_posix() for path in self.artifacts()]

    def possible_artifacts(self) -> list[str]:
        """Those of any task, for use before the table has been read."""
        manifest = str(self.results / "manifest.json")
        return [*self._of_the_main_steps(), *self._paths(OUTPUTS), manifest]

    def _of_the_main_steps(self) -> list[str]:
        of_the_run = [*_ALWAYS, *["predictions.csv"] * ("predict" in self.config)]
        paths = [str(self.results / name) for name in of_the_run]
        for name, model in self.models.items():
            is_made = {
                "model.npz": True,
                "importance.csv": True,
                "search.csv": model.is_searched,
                "model_refit.npz": self.config["refit"],
                "predictions.csv": "predict" in self.config,
            }
            paths += [self.shown(file, name) for file in is_made if is_made[file]]
        return paths

    def working_files(self) -> list[str]:
        """The hidden files that a whole run leaves, so that a later one can pick up from them."""
        records = [*_OF_THE_RUN, "grown", "fit", "unseen", "folds", "scores", "explanation"]
        if self.config["refit"]:
            records.append("grown_refit")
        paths = [path for name in records for path in self.of_all_models(name)]
        return [
            *paths,
            str(self.shape),
            str(self.summary),
            *self.prediction_notes(),
            *self.searches(),
        ]

    def places(self) -> list[Path]:
        """Where a run may write. A refitted model can be asked for by name, whatever the config."""
        refitted = [self.shown("model_refit.npz", name) for name in self.models]
        refitted += self.of_all_models("grown_refit")
        planned = [*self.possible_artifacts(), *self.working_files(), *refitted]
        return [*map(Path, planned), Path(self.log("prepare"))]
