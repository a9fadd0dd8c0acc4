"""Steps that draw."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from treeport.dataset.profile import Profile
from treeport.errors import InputError
from treeport.evaluate.evaluation import Evaluation
from treeport.evaluate.summary import Metrics
from treeport.explain.conditions import Paths
from treeport.explain.explanation import Explanation
from treeport.export.dot import as_dot
from treeport.models.search import SearchResult
from treeport.models.storage import open_model
from treeport.pipeline.job import Job
from treeport.pipeline.steps.training import FitDetails
from treeport.records import read_record
from treeport.report import column_figures, score_figures
from treeport.report.style import Subject, save
from treeport.report.tree_layout import boxes_of, dot_nodes, lay_out, tree_title
from treeport.report.tree_picture import as_figure, as_svg
from treeport.table.labels import class_names, spoken

# Each draws a model's figure from one record, and returns None if the figure does not apply.
_OF_ONE_MODEL: dict[str, Callable[[Subject, Path], Figure | None]] = {
    "roc": lambda who, path: score_figures.roc(who, read_record(path, Evaluation)),
    "predicted": lambda who, path: score_figures.predicted(who, read_record(path, Evaluation)),
    "search": lambda who, path: score_figures.search(who, read_record(path, SearchResult)),
    "pruning": lambda who, path: score_figures.pruning(who, read_record(path, FitDetails).curve),
    "importance": lambda who, path: column_figures.importance(who, read_record(path, Explanation)),
    "shap": lambda who, path: column_figures.beeswarm(who, read_record(path, Explanation)),
    "dependence": lambda who, path: column_figures.dependence(who, read_record(path, Explanation)),
}
_OF_ALL_MODELS = {
    "roc": score_figures.roc_of_all,
    "precision_recall": score_figures.precision_recall,
    "calibration": score_figures.calibration,
}


def _subject(job: Job) -> Subject:
    profile = read_record(job.input("profile"), Profile)
    target, names = profile.outcome.name, class_names(profile.outcome.levels, job.config["labels"])
    shown = {label: spoken(names[label], target) for label in profile.shown_classes}
    return Subject(job.wildcards.get("model", ""), target, shown)


def _save(figure: Figure | None, path: Path) -> None:
    if figure is None:
        raise InputError(
            f"{path.name} does not apply here. Run without a file name to get all that do."
        )
    save(figure, path)


def draw(job: Job) -> None:
    figure = _OF_ONE_MODEL[job.wildcards["figure"]](_subject(job), job.input("source"))
    _save(figure, job.outputs["figure"])


def draw_curves(job: Job) -> None:
    classes, figure = list(_subject(job).classes.values()), _OF_ALL_MODELS[job.wildcards["figure"]]
    by_model = {path.parent.name: read_record(path, Evaluation) for path in job.inputs["scores"]}
    _save(figure(by_model, classes) if classes else None, job.outputs["figure"])


def draw_comparison(job: Job) -> None:
    metrics = read_record(job.input("metrics"), Metrics)
    save(score_figures.comparison(metrics), job.outputs["figure"])


def draw_tree(job: Job) -> None:
    model = open_model(job.input("model"))
    paths, title = Paths(model), tree_title(job.model, model)
    names = class_names(model.target.levels, job.config["labels"])
    picture = lay_out(boxes_of(paths, names), title)
    save(as_figure(picture), job.outputs["png"])
    job.outputs["svg"].write_bytes(as_svg(picture).encode())
    job.outputs["dot"].write_bytes(as_dot(dot_nodes(paths, names), title).encode())
