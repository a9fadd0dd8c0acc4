"""Reads a job's input files, each by the name that its rule gives it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.profile import Profile
from treeport.digests import read_json
from treeport.evaluate.folds.extra_predictions import ExtraPredictions
from treeport.evaluate.folds.out_of_fold import OutOfFold
from treeport.evaluate.scoring.evaluation import Evaluation
from treeport.evaluate.summary.metrics import Metrics, ScoredBaseline
from treeport.explain.explanation import Explanation
from treeport.models.builder import ModelBuilder, scoring_of
from treeport.models.fitted.model import Model
from treeport.models.saving.storage import open_model
from treeport.models.search import SearchResult
from treeport.models.trainer import FitDetails
from treeport.records import Record, read_record
from treeport.scores.scoring import Scoring


@dataclass(frozen=True)
class Inputs:
    paths: dict[str, list[Path]]
    config: Config
    model_name: str
    threads: int

    def _one(self, name: str, kind: type[Record]) -> Record:
        return read_record(self.paths[name][0], kind)

    def _by_model(self, name: str, kind: type[Record]) -> dict[str, Record]:
        return {path.parent.name: read_record(path, kind) for path in self.paths[name]}

    def parts(self, kind: type[Record]) -> list[Record]:
        """None unless the work was divided among cluster jobs."""
        return [read_record(path, kind) for path in self.paths["parts"]]

    def model(self, name: str = "model") -> Model:
        return open_model(self.paths[name][0])

    @cached_property
    def dataset(self) -> Dataset:
        return self._one("dataset", Dataset)

    @cached_property
    def builder(self) -> ModelBuilder:
        return ModelBuilder(self.config, self.dataset, self.model_name, self.threads)

    @property
    def scoring(self) -> Scoring:
        return scoring_of(self.config, self.dataset, self.model_name)

    @property
    def profile(self) -> Profile:
        return self._one("profile", Profile)

    @property
    def candidate(self) -> int:
        """The place in the model's grid of the hyperparameters that tuning chose."""
        return read_json(self.paths["tuned"][0])["candidate"] if self.paths["tuned"] else 0

    @property
    def searches(self) -> dict[str, SearchResult]:
        return self._by_model("search", SearchResult)

    @property
    def fit(self) -> FitDetails:
        return self._one("fit", FitDetails)

    @property
    def extra_predictions(self) -> ExtraPredictions:
        return self._one("extra_predictions", ExtraPredictions)

    @property
    def folds(self) -> OutOfFold:
        return self._one("folds", OutOfFold)

    @property
    def scores(self) -> dict[str, Evaluation]:
        return self._by_model("scores", Evaluation)

    @property
    def baselines(self) -> dict[str, ScoredBaseline]:
        return self._one("baselines", dict[str, ScoredBaseline])

    @property
    def explanations(self) -> dict[str, Explanation]:
        return self._by_model("explanation", Explanation)

    @cached_property
    def metrics(self) -> Metrics:
        return self._one("metrics", Metrics)
