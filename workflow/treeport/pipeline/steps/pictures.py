"""Steps that draw."""

from typing import TYPE_CHECKING

from treeport.pipeline.steps.job import Job

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from treeport.report.figures.style import FigureNames


def _figure_names(job: Job) -> "FigureNames":
    from treeport.report.figures.style import FigureNames
    from treeport.table.text.labels import class_names, spoken_classes

    profile = job.read.profile
    target, names = profile.outcome.name, class_names(profile.outcome.levels, job.config.labels)
    return FigureNames(
        job.read.model_name, target, spoken_classes(names, profile.shown_classes, target)
    )


def _classes(job: Job) -> list[str]:
    return list(_figure_names(job).classes.values())


def _save(job: Job, figure: "Figure") -> None:
    from treeport.report.figures.style import save

    save(figure, next(iter(job.outputs.values())))


def draw_comparison(job: Job) -> None:
    from treeport.report.figures.score_figures import comparison

    _save(job, comparison(job.read.metrics))


def draw_deciles(job: Job) -> None:
    from treeport.report.figures.score_figures import deciles

    _save(job, deciles(job.read.metrics))


def draw_roc_of_all(job: Job) -> None:
    from treeport.report.figures.score_figures import roc_of_all

    _save(job, roc_of_all(job.read.scores, _classes(job)))


def draw_precision_recall(job: Job) -> None:
    from treeport.report.figures.score_figures import precision_recall

    _save(job, precision_recall(job.read.scores, _classes(job)))


def draw_calibration(job: Job) -> None:
    from treeport.report.figures.score_figures import calibration

    _save(job, calibration(job.read.scores, _classes(job)))


def draw_gains(job: Job) -> None:
    from treeport.report.figures.score_figures import gains

    _save(job, gains(job.read.scores, _classes(job)))


def draw_roc(job: Job) -> None:
    from treeport.report.figures.score_figures import roc

    _save(job, roc(_figure_names(job), job.read.scores[job.model]))


def draw_predicted(job: Job) -> None:
    from treeport.report.figures.score_figures import predicted

    _save(job, predicted(_figure_names(job), job.read.scores[job.model]))


def draw_importance(job: Job) -> None:
    from treeport.report.figures.column_figures import importance

    _save(job, importance(_figure_names(job), job.read.explanations[job.model]))


def draw_shap(job: Job) -> None:
    from treeport.report.figures.column_figures import beeswarm

    _save(job, beeswarm(_figure_names(job), job.read.explanations[job.model]))


def draw_dependence(job: Job) -> None:
    from treeport.report.figures.column_figures import dependence

    _save(job, dependence(_figure_names(job), job.read.explanations[job.model]))


def draw_search(job: Job) -> None:
    from treeport.report.figures.score_figures import search

    _save(job, search(_figure_names(job), job.read.searches[job.model]))


def draw_pruning(job: Job) -> None:
    from treeport.report.figures.score_figures import pruning

    _save(job, pruning(_figure_names(job), job.read.fit.curve))


def draw_learning(job: Job) -> None:
    from treeport.report.figures.score_figures import learning

    _save(job, learning(_figure_names(job), job.read.fit.learning))


def draw_points(job: Job) -> None:
    from treeport.explain.points import ScorecardReader
    from treeport.report.figures.points_figure import points_figure

    _save(job, points_figure(_figure_names(job), ScorecardReader(job.read.model())))


def draw_tree(job: Job) -> None:
    from treeport.explain.tree_reader import TreeReader
    from treeport.export.dot import as_dot
    from treeport.report.tree.layout import boxes_of, dot_nodes, lay_out, tree_title
    from treeport.report.tree.picture import as_figure, as_svg
    from treeport.table.text.labels import class_names

    model = job.read.model()
    reader, title = TreeReader(model), tree_title(job.model, model)
    names = class_names(model.target.levels, job.config.labels)
    picture = lay_out(boxes_of(reader, names), title)
    _save(job, as_figure(picture))
    job.outputs["svg"].write_bytes(as_svg(picture).encode())
    job.outputs["dot"].write_bytes(as_dot(dot_nodes(reader, names), title).encode())
