"""Steps that draw."""

from matplotlib.figure import Figure

from treeport.dataset.profile import Profile
from treeport.evaluate.evaluation import Evaluation
from treeport.evaluate.summary import Metrics
from treeport.explain.conditions import Paths
from treeport.explain.explanation import Explanation
from treeport.export.dot import as_dot
from treeport.models.search import SearchResult
from treeport.models.storage import open_model
from treeport.pipeline.job import Job
from treeport.pipeline.steps.training import FitDetails
from treeport.report import column_figures, score_figures
from treeport.report.style import Subject, save
from treeport.report.tree_layout import boxes_of, dot_nodes, lay_out, tree_title
from treeport.report.tree_picture import as_figure, as_svg
from treeport.table.labels import class_names, spoken_classes


def _subject(job: Job) -> Subject:
    profile = job.record("profile", Profile)
    target, names = profile.outcome.name, class_names(profile.outcome.levels, job.config["labels"])
    shown = spoken_classes(names, profile.shown_classes, target)
    return Subject(job.wildcards.get("model", ""), target, shown)


def _classes(job: Job) -> list[str]:
    return list(_subject(job).classes.values())


def _save(job: Job, figure: Figure | None) -> None:
    assert figure, "the table of outputs asks only for figures that apply"
    [path] = job.outputs.values()
    save(figure, path)


def draw_comparison(job: Job) -> None:
    _save(job, score_figures.comparison(job.record("metrics", Metrics)))


def draw_roc_of_all(job: Job) -> None:
    _save(job, score_figures.roc_of_all(job.records("scores", Evaluation), _classes(job)))


def draw_precision_recall(job: Job) -> None:
    _save(job, score_figures.precision_recall(job.records("scores", Evaluation), _classes(job)))


def draw_calibration(job: Job) -> None:
    _save(job, score_figures.calibration(job.records("scores", Evaluation), _classes(job)))


def draw_gains(job: Job) -> None:
    _save(job, score_figures.gains(job.records("scores", Evaluation), _classes(job)))


def draw_roc(job: Job) -> None:
    _save(job, score_figures.roc(_subject(job), job.record("scores", Evaluation)))


def draw_predicted(job: Job) -> None:
    _save(job, score_figures.predicted(_subject(job), job.record("scores", Evaluation)))


def draw_importance(job: Job) -> None:
    _save(job, column_figures.importance(_subject(job), job.record("explanation", Explanation)))


def draw_shap(job: Job) -> None:
    _save(job, column_figures.beeswarm(_subject(job), job.record("explanation", Explanation)))


def draw_dependence(job: Job) -> None:
    _save(job, column_figures.dependence(_subject(job), job.record("explanation", Explanation)))


def draw_search(job: Job) -> None:
    _save(job, score_figures.search(_subject(job), job.record("search", SearchResult)))


def draw_pruning(job: Job) -> None:
    _save(job, score_figures.pruning(_subject(job), job.record("fit", FitDetails).curve))


def draw_learning(job: Job) -> None:
    _save(job, score_figures.learning(_subject(job), job.record("fit", FitDetails).learning))


def draw_tree(job: Job) -> None:
    model = open_model(job.input("model"))
    paths, title = Paths(model), tree_title(job.model, model)
    names = class_names(model.target.levels, job.config["labels"])
    picture = lay_out(boxes_of(paths, names), title)
    save(as_figure(picture), job.outputs["tree.png"])
    job.outputs["tree.svg"].write_bytes(as_svg(picture).encode())
    job.outputs["tree.dot"].write_bytes(as_dot(dot_nodes(paths, names), title).encode())
