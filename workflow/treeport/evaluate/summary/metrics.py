"""The contents of metrics.json."""

from msgspec import Struct

from treeport.dataset.profile import RowCounts
from treeport.dataset.splitting.relation import Relation
from treeport.evaluate.folds.out_of_fold import CvPlan
from treeport.evaluate.scoring.deciles import Decile
from treeport.evaluate.scoring.subgroups import Subgroup
from treeport.evaluate.scoring.usefulness import RangeScores
from treeport.evaluate.uncertainty.corrected_t_test import Comparison
from treeport.models.fitted.calibration import Calibration
from treeport.models.hyperparameters import Params
from treeport.scores.score import Score, Scores
from treeport.scores.scoring import SQUARED_ERROR, Scoring
from treeport.trees.compiled import Array


class SearchSummary(Struct):
    candidates: int
    level: int  # how many are within one standard error of the best
    folds: int
    mean: float


class ModelMetrics(Struct, kw_only=True, omit_defaults=True):
    kind: str
    params: Params
    leaves: int
    train: Scores
    test: Scores
    cv: Scores
    beats_guessing: bool  # in cross-validation
    scoring: Scoring = SQUARED_ERROR
    deciles: list[Decile] = []
    threshold: float | None = None
    calibration: Calibration | None = None
    top_tenth: float | None = None
    top_tenth_threshold: float | None = None
    # The proportion of the positive test rows that is caught, if it flagged as many rows as each
    # other model does.
    caught_flagging_as: dict[str, float] = {}
    range: RangeScores | None = None
    without_suspects: Scores | None = None
    oob: dict[str, float] | None = None
    confusion: list[list[int]] | None = None
    search: SearchSummary | None = None
    important: list[str]
    subgroups: list[Subgroup] = []
    warnings: list[str] = []  # about this model, the most serious first


class ScoredBaseline(Struct):
    """What the step `baselines` records of the linear model or the naive forecast."""

    method: str  # in words
    test: Scores
    by_fold: dict[str, Array]


class BaselineMetrics(Struct):
    method: str
    test: Scores
    cv: Scores


class Baseline(Struct, omit_defaults=True):
    """The scores of guessing, and of the predictors that are harder to beat."""

    guess: str | float
    test: Scores
    cv: Scores
    value_of_always: dict[str, Score] | None = None  # of predicting each class for every row
    linear: BaselineMetrics | None = None
    naive: BaselineMetrics | None = None  # with a split in time

    @property
    def rivals(self) -> dict[str, BaselineMetrics]:
        both = {"linear": self.linear, "naive": self.naive}
        return {name: rival for name, rival in both.items() if rival}


class Metrics(Struct):
    task: str
    target: str
    classes: list[str]
    positive: str | None
    weight: str | None
    rows: RowCounts
    split: Relation
    left_out: dict[str, str]
    suspects: dict[str, str]
    warnings: list[str]
    metric: str
    scoring: Scoring  # that all the models share
    cv: CvPlan
    leader: str
    recommended: str
    use: str | None  # the config's choice, which then stands under `recommended`
    baseline: Baseline
    models: dict[str, ModelMetrics]
    comparisons: list[Comparison]
