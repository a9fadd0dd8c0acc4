"""The contents of metrics.json."""

from msgspec import Struct

from treeport.dataset.profile import RowCounts
from treeport.dataset.splitting.relation import Relation
from treeport.evaluate.folds.out_of_fold import CvPlan
from treeport.evaluate.scoring.subgroups import Subgroup
from treeport.evaluate.scoring.usefulness import RangeScores
from treeport.evaluate.uncertainty.corrected_t_test import Comparison
from treeport.models.fitted.calibration import Calibration
from treeport.models.hyperparameters import Params
from treeport.scores.score import Score, Scores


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


class Baseline(Struct, omit_defaults=True):
    guess: str | float
    test: Scores
    cv: Scores
    value_of_always: dict[str, Score] | None = None  # of predicting each class for every row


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
    cv: CvPlan
    leader: str
    recommended: str
    use: str | None  # the config's choice, which then stands under `recommended`
    baseline: Baseline
    models: dict[str, ModelMetrics]
    comparisons: list[Comparison]
