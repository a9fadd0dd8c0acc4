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

_COLUMN_FIGURES = ["importance", "shap", "dependence"]
_MOST_THREADS = 32


class Plan:
    def __init__(self, config: Config, wait_for_table: Callable[[], object]) -> None:
        """`wait_for_table` makes Snakemake postpone the caller until the table has been read."""
        self.config, self.models = config, model_specs(config)
        self.keys = Fingerprints(config)
        self.results = Path(config["results"])
        self.work = self.results / ".work"
        self.logs = self.results / "logs" / "treeport"
        self.dataset, self.profile = self.work / "dataset.npz", self.work / "profile.npz"
        self.metrics, self.summary = self.work / "metrics.npz", self.work / "summary.txt"
        self.shape = self.work / "shape.json"
        self._wait_for_table = wait_for_table
        # Compressed formats hold several times their size.
        data = Path(config["data"])
        packed = data.suffix.lower() in (".gz", ".parquet", ".xlsx")
        self._megabytes = data.stat().st_size * (5 if packed else 1) / 1e6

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

    @property
    def single_trees(self) -> str:
        return self.pattern(lambda model: model.kind.is_single_tree)

    @property
    def threads(self) -> int:
        """On a small table the jobs run side by side. Snakemake caps this at the cores it has."""
        return min(1 + int(self._megabytes), _MOST_THREADS)

    def memory(self, wildcards: Any, attempt: int) -> int:
        return math.ceil((1000 + 20 * self._megabytes) * attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        most_trees = max(
            max(model.values_of("n_estimators", 100)) * model.n_candidates**0.5
            for model in self.models.values()
        )
        return math.ceil((10 + self._megabytes * most_trees / 400) * attempt)

    def _known(self) -> Shape:
        self._wait_for_table()
        return Shape(*read_json(self.shape))

    def _parts(self, stem: str, model: str, alone: bool) -> list[str]:
        """The files of a step's parts. With `alone`, a single part is not worth a job."""
        count, from_rows = self.config["cluster"]["jobs"], self.config["cluster"]["from_rows"]
        if count > 1 and self._known().n_rows < from_rows:
            count = 1
        names = [f"{stem}-{part}-of-{count}.npz" for part in range(count)]
        return [] if alone and count == 1 else [self.hidden(name, model) for name in names]

    def search_parts(self, wildcards: Any) -> list[str]:
        return self._parts("search", wildcards.model, alone=True)

    def tree_parts(self, wildcards: Any) -> list[str]:
        can_share = self.models[wildcards.model].kind.has_independent_trees
        return self._parts("trees", wildcards.model, alone=True) if can_share else []

    def fold_parts(self, wildcards: Any) -> list[str]:
        return self._parts("folds", wildcards.model, alone=False)

    def search(self, wildcards: Any) -> list[str]:
        return [self.hidden("search.npz", wildcards.model)] * self.models[
            wildcards.model
        ].is_searched

    def predictor(self, wildcards: Any) -> str:
        if "predict" not in self.config:
            raise InputError("predictions.csv needs a table to predict. Name one under `predict`.")
        return self.shown(
            "model_refit.npz" if self.config["refit"] else "model.npz", wildcards.model
        )

    def figure_source(self, wildcards: Any) -> str:
        names = {"search": "search.npz", "pruning": "fit.npz"}
        names |= dict.fromkeys(_COLUMN_FIGURES, "explanation.npz")
        return self.hidden(names.get(wildcards.figure, "scores.npz"), wildcards.model)

    def of_all_models(self, name: str) -> list[str]:
        """One hidden file, or model.npz, for each model in the config's order."""
        return [
            (self.shown if name == "model.npz" else self.hidden)(name, one) for one in self.models
        ]

    def prediction_notes(self) -> list[str]:
        return self.of_all_models("predictions.json") if "predict" in self.config else []

    def searches(self) -> list[str]:
        return [
            self.hidden("search.npz", name)
            for name, model in self.models.items()
            if model.is_searched
        ]

    def figures(self, wildcards: Any = None) -> list[str]:
        return self._figures(bool(self._known().n_classes))

    def _figures(self, has_classes: bool) -> list[str]:
        overall = ["comparison", *["roc", "precision_recall", "calibration"] * has_classes]
        paths = [str(self.results / f"{name}.png") for name in overall]
        for name, model in self.models.items():
            own = ["roc" if has_classes else "predicted", *_COLUMN_FIGURES]
            # With `pruning` in a grid the winner may be unpruned, and then has no curve to draw.
            own += ["search"] * model.is_searched + ["pruning"] * all(model.values_of("pruning"))
            paths += [self.shown(f"{figure}.png", name) for figure in own]
        return paths

    def artifacts(self, wildcards: Any = None) -> list[str]:
        """Everything that a whole run shows to the user, but for the manifest."""
        return self._tables_and_texts() + self.figures()

    def possible_artifacts(self) -> list[str]:
        """Those of either task, for use before the table has been read."""
        figures = self._figures(True) + self._figures(False)
        return [*self._tables_and_texts(), *figures, str(self.results / "manifest.json")]

    def _tables_and_texts(self) -> list[str]:
        overall = [
            "report.html",
            "metrics.json",
            "data/profile.csv",
            "data/train.csv",
            "data/test.csv",
        ]
        paths = [str(self.results / name) for name in overall]
        for name, model in self.models.items():
            own = ["model.npz", "importance.csv", *["search.csv"] * model.is_searched]
            own += model.kind.files
            own += ["model_refit.npz"] * self.config["refit"]
            own += ["predictions.csv"] * ("predict" in self.config)
            paths += [self.shown(file, name) for file in own]
        return paths

    def working_files(self) -> list[str]:
        """The hidden files that a whole run leaves, so that a later one can pick up from them."""
        paths = [
            *map(str, (self.dataset, self.profile, self.shape, self.metrics, self.summary)),
            *self.prediction_notes(),
            *self.searches(),
        ]
        return paths + [
            path
            for name in ("fit", "scores", "explanation")
            for path in self.of_all_models(f"{name}.npz")
        ]
