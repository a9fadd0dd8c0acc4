"""Figures of how good the models are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from msgspec import structs

from treeport.evaluate.scoring.evaluation import Evaluation
from treeport.evaluate.scoring.usefulness import TOP
from treeport.evaluate.summary.metrics import Metrics
from treeport.models.search import SearchResult, standard_error
from treeport.models.trainer import LearningCurve, PruningCurve
from treeport.report.figures.axes import place_ticks
from treeport.report.figures.panels import Panels, margin_for, plain_numbers, rows_of
from treeport.report.figures.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    FigureNames,
    colour,
    line_style,
    shortened,
)
from treeport.report.sentences.regression import guess_title
from treeport.report.sentences.rivals import RIVAL_LABELS
from treeport.wording import (
    metric_text,
    metric_title,
    metric_value,
    percent,
    plural,
    sentence_case,
    settings_text,
)

_ROC_AXES = ("1 - specificity", "Sensitivity")
_MOST_CANDIDATES = 150
_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": "--"}
_DOTS: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 4}
_CHOSEN: dict[str, Any] = {"color": ORANGE, "markeredgecolor": INK, "markersize": 14}


def _class_panels(
    names: list[str], title: str, labels: tuple[str, str], legend_lines: int = 0
) -> Panels:
    """A unit square for the positive class, or one for each class against the rest."""
    side = 300 if len(names) == 1 else 230
    panels = Panels(len(names), (side, side), legend_lines=legend_lines)
    for axes, name in zip(panels.axes, names, strict=True):
        panels.label(axes, f"{title}: {name}" if len(names) == 1 else name, *labels)
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
        for axis in (axes.xaxis, axes.yaxis):
            place_ticks(axis, [0, 0.5, 1])
    return panels


def _diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], **_GUIDE)


def _undefined(axes: Axes) -> None:
    axes.text(0.5, 0.6, "Undefined: the test rows\nneed positives and negatives", ha="center")


def roc(names: FigureNames, evaluation: Evaluation) -> Figure:
    panels = _class_panels(list(names.classes.values()), f"ROC of {names.model}", _ROC_AXES)
    for axes, curves in zip(panels.axes, evaluation.curves, strict=True):
        _diagonal(axes)
        if curves is None:
            _undefined(axes)
            continue
        axes.fill_between(*curves.roc, color=BLUE, alpha=0.12, linewidth=0)
        axes.fill_between(*curves.band, color=BLUE, alpha=0.25, linewidth=0)
        axes.plot(*curves.roc, color=BLUE)
        axes.text(0.98, 0.04, f"AUC {metric_text('auc', curves.auc)}", ha="right")
    return panels.figure


def _all_models(
    by_model: Mapping[str, Evaluation], panels: Panels, curve: str, labels: list[str], **line: Any
) -> Figure:
    """Draws the `curve` field of each model's ClassCurves, and that of random guessing."""
    looks = [line_style(index) | line for index in range(len(by_model))]
    for index, axes in enumerate(panels.axes):
        of_class = [curves for scores in by_model.values() if (curves := scores.curves[index])]
        if not of_class:
            _undefined(axes)
            continue
        if curve == "precision_recall":
            axes.axhline(of_class[0].base_rate, **_GUIDE)
        else:
            _diagonal(axes)
        for curves, look in zip(of_class, looks, strict=True):
            axes.plot(*getattr(curves, curve), **look)
    panels.legend([Line2D([], [], **look) for look in looks], labels)
    return panels.figure


def roc_of_all(by_model: Mapping[str, Evaluation], classes: list[str]) -> Figure:
    panels = _class_panels(classes, "ROC", _ROC_AXES, len(by_model))
    title = "mean AUC" if len(classes) > 1 else "AUC"
    labels = [
        f"{name}: {title} {metric_value('auc', evaluation.test['auc'].value)}"
        for name, evaluation in by_model.items()
    ]
    return _all_models(by_model, panels, "roc", labels)


def precision_recall(by_model: Mapping[str, Evaluation], classes: list[str]) -> Figure:
    panels = _class_panels(classes, "Precision and recall", ("Recall", "Precision"), len(by_model))
    return _all_models(by_model, panels, "precision_recall", list(by_model), drawstyle="steps-post")


def calibration(by_model: Mapping[str, Evaluation], classes: list[str]) -> Figure:
    titles = ("Predicted probability", "Observed proportion")
    panels = _class_panels(classes, "Calibration", titles, len(by_model))
    return _all_models(by_model, panels, "calibration", list(by_model), marker="o", markersize=5)


def gains(by_model: Mapping[str, Evaluation], classes: list[str]) -> Figure:
    titles = ("Proportion of rows flagged", "Proportion of positives caught")
    panels = _class_panels(classes, "Gains", titles, len(by_model))
    axes, handles, labels = panels.axes[0], [], []
    _diagonal(axes)
    for index, (name, evaluation) in enumerate(by_model.items()):
        points = np.array([(row.proportion_flagged, row.recall) for row in evaluation.cutoffs])
        chosen = [row.chosen for row in evaluation.cutoffs]
        handles += axes.plot(*points.T, marker="o", markevery=chosen, **line_style(index))
        if (top := evaluation.top_tenth) is not None and not np.isnan(top):
            name += f": the top {percent(TOP)} holds {percent(top)}"
        labels.append(name)
    if not any(evaluation.cutoffs[-1].caught for evaluation in by_model.values()):
        _undefined(axes)
    panels.legend(handles, labels)
    return panels.figure


def predicted(names: FigureNames, evaluation: Evaluation) -> Figure:
    assert evaluation.dots, "only a regression has this figure"
    name, target = names.model, names.target
    actual, guess = evaluation.dots.actual, evaluation.dots.predicted
    ends = [min(actual.min(), guess.min()), max(actual.max(), guess.max())]
    panels = Panels(2, (300, 300), margin_for([*ends, -np.ptp(ends)]))
    (left, right), alpha = panels.axes, 0.55 if len(actual) < 1000 else 0.25
    look: dict[str, Any] = _DOTS | {"markeredgewidth": 0, "color": BLUE, "alpha": alpha}
    left.plot(ends, ends, **_GUIDE)
    left.plot(actual, guess, **look)
    panels.label(
        left, f"{name}: predicted against actual", f"Actual {target}", f"Predicted {target}"
    )
    right.axhline(0, **_GUIDE)
    right.plot(guess, actual - guess, **look)
    panels.label(right, "Residuals", f"Predicted {target}", "Actual minus predicted")
    for axes in panels.axes:
        plain_numbers(axes.xaxis, 4)
        plain_numbers(axes.yaxis)
    return panels.figure


def deciles(metrics: Metrics) -> Figure:
    models = metrics.models
    means = [decile.actual.value for model in models.values() for decile in model.deciles]
    margin = margin_for([min(means, default=0), 2 * max(means, default=1)])
    panels = Panels(len(models), (250, 220), margin, legend_lines=2)
    for axes, (name, model) in zip(panels.axes, models.items(), strict=True):
        measure = sentence_case(guess_title(model.scoring).removeprefix("the "))
        panels.label(
            axes, name, "Tenth of the test rows, by prediction", f"{measure} {metrics.target}"
        )
        axes.sharey(panels.axes[0])
        if not model.deciles:
            axes.text(0.5, 0.5, "Too few test rows", ha="center", transform=axes.transAxes)
            continue
        tenths = np.arange(len(model.deciles)) + 1
        value, low, high = np.transpose([structs.astuple(one.actual) for one in model.deciles])
        axes.vlines(tenths, low, high, color=ORANGE, linewidth=1.3)
        axes.plot(tenths, value, color=ORANGE, **_DOTS)
        axes.plot(tenths, [decile.predicted for decile in model.deciles], color=BLUE)
        place_ticks(axes.xaxis, tenths)
        plain_numbers(axes.yaxis)
    handles = [Line2D([], [], color=BLUE), Line2D([], [], color=ORANGE, **_DOTS)]
    panels.legend(handles, ["Predicted", "Actual, with its 95% interval"])
    return panels.figure


def comparison(metrics: Metrics) -> Figure:
    metric, rivals = metrics.metric, metrics.baseline.rivals
    models = [*metrics.models.values(), *rivals.values()]
    panels = rows_of(
        [*metrics.models, *map(RIVAL_LABELS.__getitem__, rivals)], row=38, legend_lines=3
    )
    axes, handles = panels.axes[0], []
    for side, shift, shade, marker in (("cv", -0.14, BLUE, "o"), ("test", 0.14, ORANGE, "s")):
        for row, model in enumerate(models):
            score = getattr(model, side)[metric]
            points = [score.low, score.value, score.high]
            axes.plot(points, [row + shift] * 3, markevery=[1], color=shade, marker=marker)
        handles.append(Line2D([], [], color=shade, marker=marker))
    baseline = metrics.baseline.test[metric].value
    handles.append(axes.axvline(baseline, **_GUIDE))
    panels.label(axes, "Scores with 95% intervals", metric_title(metric))
    panels.legend(
        handles,
        ["Cross-validation on the training rows", "Test rows", "Guessing, on the test rows"],
    )
    return panels.figure


def search(names: FigureNames, result: SearchResult) -> Figure:
    ranking = result.ranking
    order = np.argsort(ranking.rank, kind="stable")
    winner = int(np.flatnonzero(order == ranking.winner)[0])
    shown = np.union1d(
        np.linspace(0, len(order) - 1, _MOST_CANDIDATES).round().astype(int), [winner]
    )
    mean, level = result.mean[order[shown]], ranking.level[order[shown]]
    error = standard_error(ranking.spread[order[shown]], ranking.n_folds)
    panels = Panels(1, (520, 220), margin_for([mean.max() * 1.001]) + 8, legend_lines=3)
    axes = panels.axes[0]
    axes.vlines(shown + 1, mean - error, mean + error, color=GREY, linewidth=1, alpha=0.45)
    handles = [
        *axes.plot(winner + 1, mean[shown == winner], "*", zorder=5, **_CHOSEN),
        *axes.plot(shown[level] + 1, mean[level], color=BLUE, **_DOTS),
        *axes.plot(shown[~level] + 1, mean[~level], color=GREY, markerfacecolor="white", **_DOTS),
    ]
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    plain_numbers(axes.yaxis)
    title = f"Search of {names.model}: {plural(len(order), 'candidate')}"
    panels.label(axes, title, "Candidates, best first", f"Mean {metric_title(result.metric)}")
    n_level = int(ranking.level.sum())
    labels = [
        f"Chosen: {settings_text(result.chosen)}",
        f"Within one standard error of the best ({n_level})",
        f"Worse ({len(order) - n_level})",
    ]
    panels.legend(handles, labels)
    return panels.figure


def pruning(names: FigureNames, curve: PruningCurve | None) -> Figure:
    assert curve, "only a pruned tree has this figure"
    errors = [*curve.train_error, *curve.held_out_error]
    panels = Panels(1, (460, 240), margin_for([max(errors)]), legend_lines=3)
    axes, leaves = panels.axes[0], curve.leaves
    dots: dict[str, Any] = {"marker": "o", "markersize": 3} if len(leaves) < 60 else {}
    handles = [
        *axes.plot(leaves, curve.train_error, color=GREY, linestyle="--", **dots),
        *axes.plot(leaves, curve.held_out_error, color=BLUE, **dots),
        *axes.plot(curve.chosen_leaves, curve.chosen_error, "*", **_CHOSEN),
    ]
    if (most := max(leaves)) > 30:
        axes.set_xscale("log")
        axes.minorticks_off()
        steps = (1, 2, 5) if most < 2000 else (1,)
        ticks = [tick for power in range(7) for step in steps if (tick := step * 10**power) <= most]
    else:
        ticks = list(range(1, most + 1, 1 + most // 12))
    place_ticks(axes.xaxis, ticks, [f"{tick:,}" for tick in ticks])
    plain_numbers(axes.yaxis)
    panels.label(
        axes,
        shortened(f"Pruning of {names.model}", 400),
        "Leaves, along the cost-complexity path",
        "Error rate" if names.classes else "Mean squared error",
    )
    held = "Validation rows" if curve.chosen_alpha is None else "Cross-validation"
    pruned = f"The pruned tree: {plural(curve.chosen_leaves, 'leaf', 'leaves')}"
    panels.legend(handles, ["Training rows", held, pruned])
    return panels.figure


def learning(names: FigureNames, curves: list[LearningCurve]) -> Figure:
    panels = Panels(1, (460, 240), legend_lines=len(curves))
    axes, handles, labels = panels.axes[0], [], []
    for index, curve in enumerate(curves):
        losses = np.array(curve.losses) / (curve.losses[0] or 1)
        handles += axes.plot(curve.rounds, losses, **line_style(index))
        chosen = losses[curve.rounds.index(curve.chosen)]
        axes.plot(curve.chosen, chosen, "o", color=colour(index), markeredgecolor=INK)
        part = f"{percent(curve.weight)} of the blend" if curve.weight else "not used"
        labels.append(f"{curve.name}: {part}" if len(curves) > 1 else curve.name)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    plain_numbers(axes.yaxis)
    rows = "Held-out" if curves[0].is_held_out else "Training"
    panels.label(
        axes, f"Learning curve of {names.model}", "Rounds", f"{rows} loss, relative to guessing"
    )
    panels.legend(handles, labels)
    return panels.figure
