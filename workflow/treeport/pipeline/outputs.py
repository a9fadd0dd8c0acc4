"""The figures and files that are made from a run's records. Each entry becomes a rule."""

from collections.abc import Callable
from dataclasses import dataclass

from treeport.models.specs import ModelSpec


def _always(_: object) -> bool:
    return True


def _two(n_classes: int) -> bool:
    return n_classes == 2


@dataclass(frozen=True)
class Output:
    step: str  # module.function in steps/. The function's name is also the rule's.
    files: tuple[str, ...]  # the caption belongs to the first
    sources: tuple[str, ...]  # what it is made from, as `Plan.source` names them
    caption: str
    for_classes: Callable[[int], bool] = _always  # given their number, which is 0 in a regression
    for_model: Callable[[ModelSpec], bool] = _always
    unasked: Callable[[ModelSpec], bool] = _always  # other models get it when it is asked for
    is_per_model: bool = True  # if not, it is made once, from the records of all models
    is_for_all_kinds: bool = True  # if not, a kind gets it by naming its first file in `files`
    needs: str | None = None  # a key of the config, without which it is not made
    is_in_page: bool = True  # the page's templates are handed the figure

    @property
    def rule(self) -> str:
        return self.step.split(".")[1]

    @property
    def is_figure(self) -> bool:
        return self.files[0].endswith(".png")

    def applies_to(self, model: ModelSpec) -> bool:
        is_offered = self.is_for_all_kinds or self.files[0] in model.kind.files
        return is_offered and self.for_model(model)


OUTPUTS = [
    Output(
        "pictures.draw_comparison",
        ("comparison.png",),
        ("metrics",),
        "Each model's cross-validated and test score with 95% intervals. "
        "The dashed line is the baseline.",
        is_per_model=False,
    ),
    Output(
        "pictures.draw_roc_of_all",
        ("roc.png",),
        ("profile", "scores"),
        "Each model's ROC curve on the test rows. The diagonal is random guessing.",
        for_classes=bool,
        is_per_model=False,
    ),
    Output(
        "pictures.draw_precision_recall",
        ("precision_recall.png",),
        ("profile", "scores"),
        "Precision against recall on the test rows. The horizontal line is random guessing.",
        for_classes=bool,
        is_per_model=False,
    ),
    Output(
        "pictures.draw_calibration",
        ("calibration.png",),
        ("profile", "scores"),
        "Observed proportions against predicted probabilities on the test rows.",
        for_classes=bool,
        is_per_model=False,
    ),
    Output(
        "pictures.draw_gains",
        ("gains.png",),
        ("profile", "scores"),
        "The proportion of the positive test rows that is caught by flagging the likeliest rows. "
        "A dot marks each model's cut-off.",
        for_classes=_two,
        is_per_model=False,
    ),
    Output(
        "texts.cutoffs",
        ("cutoffs.csv",),
        ("scores",),
        "What each cut-off would flag, catch and miss among the test rows.",
        for_classes=_two,
    ),
    Output(
        "pictures.draw_roc",
        ("roc.png",),
        ("profile", "scores"),
        "ROC on the test rows: sensitivity against 1 - specificity. "
        "The diagonal is random guessing.",
        for_classes=bool,
    ),
    Output(
        "pictures.draw_predicted",
        ("predicted.png",),
        ("profile", "scores"),
        "Predicted against actual values on the test rows, and the residuals.",
        for_classes=lambda count: count == 0,
    ),
    Output(
        "pictures.draw_importance",
        ("importance.png",),
        ("profile", "explanation"),
        "The drop in the test score when a column is shuffled, with 95% intervals.",
    ),
    Output(
        "pictures.draw_shap",
        ("shap.png",),
        ("profile", "explanation"),
        "How far each column moved the prediction of each test row.",
    ),
    Output(
        "pictures.draw_dependence",
        ("dependence.png",),
        ("profile", "explanation"),
        "The mean prediction as each of the top columns varies.",
    ),
    Output(
        "pictures.draw_search",
        ("search.png",),
        ("profile", "search"),
        "Each candidate's mean score, and which are within one standard error of the best.",
        for_model=lambda model: model.is_searched,
    ),
    Output(
        "pictures.draw_pruning",
        ("pruning.png",),
        ("profile", "fit"),
        "Error against the number of leaves, and where the pruned tree stands.",
        # With `pruning` in a grid the winner may be unpruned, and then has no curve to draw.
        for_model=lambda model: all(model.values_of("pruning")),
    ),
    Output(
        "pictures.draw_learning",
        ("learning.png",),
        ("profile", "fit"),
        "The loss as rounds are added, and where each booster stops.",
        is_for_all_kinds=False,
    ),
    Output(
        "pictures.draw_tree",
        ("tree.png", "tree.svg", "tree.dot"),
        ("model",),
        "The tree, from left to right. Each box gives its condition, and the outcome among "
        "its training rows.",
        is_for_all_kinds=False,
        is_in_page=False,  # the page draws its own
    ),
    Output(
        "texts.tabulate_subgroups",
        ("subgroups.csv",),
        ("metrics",),
        "Each model's test scores in each subgroup, with 95% intervals.",
        is_per_model=False,
        needs="subgroups",
    ),
    Output(
        "texts.write_sql",
        ("model.sql",),
        ("model",),
        "The model, with its cleaning, as one query for SQLite.",
        unasked=lambda model: model.kind.is_single_tree,  # a forest's can have many megabytes
    ),
    Output(
        "texts.describe",
        ("rules.txt", "root_splits.csv"),
        ("dataset", "model", "fit"),
        "One rule for each leaf, with its coverage and accuracy on training and test rows.",
        is_for_all_kinds=False,
    ),
]
