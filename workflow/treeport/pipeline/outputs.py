"""Every file that a run shows to the user, and when it is made."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from treeport.models.specs import ModelSpec
from treeport.pipeline.steps import pictures, texts
from treeport.pipeline.steps.job import Step


def _always(_: object) -> bool:
    return True


def _none(n_classes: int) -> bool:
    return n_classes == 0


def _two(n_classes: int) -> bool:
    return n_classes == 2


def _is_searched(model: ModelSpec) -> bool:
    return model.is_searched


@dataclass(frozen=True)
class Output:
    """Files that a rule of their own makes."""

    files: tuple[str, ...]
    _: KW_ONLY
    for_classes: Callable[[int], bool] = _always  # given their number, which is 0 in a regression
    for_model: Callable[[ModelSpec], bool] = _always
    unasked: Callable[[ModelSpec], bool] = _always  # other models get it when it is asked for
    is_per_model: bool = True  # if not, it is made once, from the records of all models
    is_for_all_kinds: bool = True  # if not, a kind gets it by naming its first file in `files`
    needs: str | None = None  # a key of the config, without which it is not made
    is_in_page: bool = True  # the page's templates are handed the figure

    @property
    def is_figure(self) -> bool:
        return self.files[0].endswith(".png")

    def applies_to(self, model: ModelSpec) -> bool:
        is_offered = self.is_for_all_kinds or self.files[0] in model.kind.files
        return is_offered and self.for_model(model)


@dataclass(frozen=True)
class MinorOutput(Output):
    """Its rule is made by the loop in rules/minor_outputs.smk, and is named after its step."""

    step: Step
    sources: tuple[str, ...]  # what it is made from, as `Plan.sources_of` names them
    caption: str


MINOR_OUTPUTS = [
    MinorOutput(
        ("comparison.png",),
        pictures.draw_comparison,
        ("metrics",),
        "The cross-validated and test scores of the models and the baselines, with 95% intervals. "
        "The dashed line is guessing.",
        is_per_model=False,
    ),
    MinorOutput(
        ("precision_recall.png",),
        pictures.draw_precision_recall,
        ("profile", "scores"),
        "Precision against recall on the test rows. The horizontal line is random guessing.",
        for_classes=bool,
        is_per_model=False,
    ),
    MinorOutput(
        ("calibration.png",),
        pictures.draw_calibration,
        ("profile", "scores"),
        "Observed proportions against predicted probabilities on the test rows.",
        for_classes=bool,
        is_per_model=False,
    ),
    MinorOutput(
        ("gains.png",),
        pictures.draw_gains,
        ("profile", "scores"),
        "The proportion of the positive test rows that is caught by flagging the likeliest rows. "
        "A dot marks each model's cut-off.",
        for_classes=_two,
        is_per_model=False,
    ),
    MinorOutput(
        ("deciles.png",),
        pictures.draw_deciles,
        ("metrics",),
        "Actual against predicted values in each tenth of the test rows, ranked by prediction.",
        for_classes=_none,
        is_per_model=False,
    ),
    MinorOutput(
        ("cutoffs.csv",),
        texts.cutoffs,
        ("scores",),
        "What each cut-off would flag, catch and miss among the test rows.",
        for_classes=_two,
    ),
    MinorOutput(
        ("predicted.png",),
        pictures.draw_predicted,
        ("profile", "scores"),
        "Predicted against actual values on the test rows, and the residuals.",
        for_classes=_none,
    ),
    MinorOutput(
        ("shap.png",),
        pictures.draw_shap,
        ("profile", "explanation"),
        "How far each column moved the prediction of each test row.",
    ),
    MinorOutput(
        ("dependence.png",),
        pictures.draw_dependence,
        ("profile", "explanation"),
        "The mean prediction as each of the top columns varies.",
    ),
    MinorOutput(
        ("search.png",),
        pictures.draw_search,
        ("profile", "search"),
        "Each candidate's mean score, and which are within one standard error of the best.",
        for_model=_is_searched,
    ),
    MinorOutput(
        ("pruning.png",),
        pictures.draw_pruning,
        ("profile", "fit"),
        "Error against the number of leaves, and where the pruned tree stands.",
        # With `pruning` in a grid the winner may be unpruned, and then has no curve to draw.
        for_model=lambda model: all(model.values_of("pruning")),
    ),
    MinorOutput(
        ("learning.png",),
        pictures.draw_learning,
        ("profile", "fit"),
        "The loss as rounds are added, and where each booster stops.",
        is_for_all_kinds=False,
    ),
    MinorOutput(
        ("points.csv",),
        texts.tabulate_points,
        ("model",),
        "The scorecard's lines: each one's condition, points, training rows and observed outcome.",
        is_for_all_kinds=False,
    ),
    MinorOutput(
        ("points_refit.csv",),
        texts.tabulate_refitted_points,
        ("model_refit",),
        "The lines of the scorecard that was fitted on all rows, and that makes the predictions.",
        is_for_all_kinds=False,
        needs="refit",
    ),
    MinorOutput(
        ("points.png",),
        pictures.draw_points,
        ("profile", "model"),
        "The points that the scorecard gives for each column, and for pairs of columns.",
        is_for_all_kinds=False,
    ),
    MinorOutput(
        ("subgroups.csv",),
        texts.tabulate_subgroups,
        ("metrics",),
        "Each model's test scores in each subgroup, with 95% intervals.",
        is_per_model=False,
        needs="subgroups",
    ),
    MinorOutput(
        ("model.sql",),
        texts.write_sql,
        ("model",),
        "The model, with its cleaning, as one query for SQLite.",
        unasked=lambda model: model.kind.is_readable,  # a forest's can have many megabytes
    ),
]
OUTPUTS = [
    Output(("report.html", "metrics.json", "model.npz"), is_per_model=False),
    Output(("predictions.csv",), is_per_model=False, needs="predict"),
    Output(("data/profile.csv", "data/train.csv", "data/test.csv"), is_per_model=False),
    Output(("roc.png",), for_classes=bool, is_per_model=False),
    Output(("model.npz", "importance.csv")),
    Output(("importance.png",)),
    Output(("roc.png",), for_classes=bool),
    Output(("search.csv",), for_model=_is_searched),
    Output(("model_refit.npz",), needs="refit"),
    Output(("predictions.csv",), needs="predict"),
    # The page draws a tree of its own.
    Output(("tree.png", "tree.svg", "tree.dot"), is_for_all_kinds=False, is_in_page=False),
    Output(("rules.txt", "root_splits.csv"), is_for_all_kinds=False),
    *MINOR_OUTPUTS,
]
