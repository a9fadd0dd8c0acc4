"""Figures of how good the models are."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from treeport.report.panels import Panels, margin_for, plain_numbers, rows_of
from treeport.report.style import BLUE, GREY, INK, ORANGE, colour, dashes, shortened
from treeport.wording import metric_text, metric_title, metric_value, plural, settings_text

Data = Mapping[str, Any]
_ROC_AXES = ("1 - specificity", "Sensitivity")
_MOST_CANDIDATES = 150


def _class_panels(
    names: list[str], title: str, labels: tuple[str, str], legend_lines: int = 0
) -> Panels:
    """A unit square for the positive class, or one for each class against the rest."""
    side = 300 if len(names) == 1 else 230
    panels = Panels(len(names), (side, side), legend_lines=legend_lines)
    for axes, name in zip(panels.axes, names, strict=True):
        panels.label(axes, f"{title}: {name}" if len(names) == 1 else name, *labels)
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return panels


def _diagonal(axes: Axes, curves: Data | None = None) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")


def _undefined(axes: Axes) -> None:
    axes.text(0.5, 0.6, "Undefined: the test rows\nlack one of the two sides", ha="center")


def roc(name: str, curves: list[Data | None], classes: list[str]) -> Figure:
    panels = _class_panels(classes, f"ROC of {name}", _ROC_AXES)
    for axes, one in zip(panels.axes, curves, strict=True):
        _diagonal(axes)
        if one is None:
            _undefined(axes)
            continue
        axes.fill_between(*one["roc"], color=BLUE, alpha=0.12, linewidth=0)
        axes.fill_between(*one["band"], color=BLUE, alpha=0.25, linewidth=0)
        axes.plot(*one["roc"], color=BLUE)
        axes.text(0.98, 0.04, f"AUC {metric_text('auc', one['auc'])}", ha="right")
    return panels.figure


def _all_models(
    by_model: Mapping[str, Data],
    panels: Panels,
    key: str,
    guide: Callable[[Axes, Data], None],
    **line: Any,
) -> Figure:
    looks = [{"color": colour(i), "linestyle": dashes(i), **line} for i in range(len(by_model))]
    for place, axes in enumerate(panels.axes):
        curves = [scores["curves"][place] for scores in by_model.values()]
        if curves[0] is None:
            _undefined(axes)
            continue
        guide(axes, curves[0])
        for one, look in zip(curves, looks, strict=True):
            axes.plot(*one[key], **look)
    labels = list(by_model)
    if key == "roc":
        mean = "mean " * (len(panels.axes) > 1)
        labels = [
            f"{name}: {mean}AUC {metric_value('auc', by_model[name]['test']['auc']['value'])}"
            for name in labels
        ]
    panels.legend([Line2D([], [], **look) for look in looks], labels)
    return panels.figure


def roc_of_all(by_model: Mapping[str, Data], classes: list[str]) -> Figure:
    return _all_models(
        by_model, _class_panels(classes, "ROC", _ROC_AXES, len(by_model)), "roc", _diagonal
    )


def precision_recall(by_model: Mapping[str, Data], classes: list[str]) -> Figure:
    def chance(axes: Axes, curves: Data) -> None:
        axes.axhline(curves["share"], color=GREY, linewidth=1, linestyle="--")

    panels = _class_panels(classes, "Precision and recall", ("Recall", "Precision"), len(by_model))
    return _all_models(by_model, panels, "precision_recall", chance, drawstyle="steps-post")


def calibration(by_model: Mapping[str, Data], classes: list[str]) -> Figure:
    panels = _class_panels(
        classes, "Calibration", ("Predicted share", "Observed share"), len(by_model)
    )
    return _all_models(by_model, panels, "calibration", _diagonal, marker="o", markersize=5)


def predicted(name: str, dots: Data, target: str) -> Figure:
    actual, guess = np.array(dots["actual"]), np.array(dots["predicted"])
    ends = [min(actual.min(), guess.min()), max(actual.max(), guess.max())]
    panels = Panels(2, (300, 300), margin_for([*ends, -np.ptp(ends)]))
    left, right = panels.axes
    look: dict[str, Any] = {
        "marker": "o",
        "markersize": 4,
        "markeredgewidth": 0,
        "linestyle": "",
        "color": BLUE,
    }
    look["alpha"] = 0.55 if len(actual) < 1000 else 0.25
    left.plot(ends, ends, color=GREY, linewidth=1, linestyle="--")
    left.plot(actual, guess, **look)
    panels.label(
        left, f"{name}: predicted against actual", f"Actual {target}", f"Predicted {target}"
    )
    right.axhline(0, color=GREY, linewidth=1, linestyle="--")
    right.plot(guess, actual - guess, **look)
    panels.label(right, "Residuals", f"Predicted {target}", "Actual less predicted")
    for axes in panels.axes:
        plain_numbers(axes.xaxis, 4)
        plain_numbers(axes.yaxis)
    return panels.figure


def comparison(metrics: Data) -> Figure:
    metric, models = metrics["metric"], metrics["models"]
    panels = rows_of(list(models), row=38, legend_lines=3)
    axes, handles = panels.axes[0], []
    for side, shift, look in (
        ("cv", -0.14, {"color": BLUE, "marker": "o"}),
        ("test", 0.14, {"color": ORANGE, "marker": "s"}),
    ):
        for row, model in enumerate(models.values()):
            value, low, high = np.array(
                [model[side][metric][key] for key in ("value", "low", "high")], float
            )
            axes.plot([low, value, high], [row + shift] * 3, markevery=[1], **look)  # type: ignore[arg-type]
        handles.append(Line2D([], [], **look))  # type: ignore[arg-type]
    baseline = metrics["baseline"]["test"][metric]["value"]
    handles.append(
        axes.axvline(
            np.nan if baseline is None else baseline, color=GREY, linewidth=1, linestyle="--"
        )
    )
    panels.label(axes, "Scores with 95% intervals", metric_title(metric))
    panels.legend(
        handles, ["Cross-validation on the training rows", "Test rows", "Baseline on the test rows"]
    )
    return panels.figure


def search(name: str, found: Data) -> Figure:
    order = np.argsort(found["rank"], kind="stable")
    winner = int(np.flatnonzero(order == found["winner"])[0])
    shown = np.union1d(
        np.linspace(0, len(order) - 1, _MOST_CANDIDATES).round().astype(int), [winner]
    )
    mean, level = (np.array(found[key])[order[shown]] for key in ("mean", "level"))
    error = np.array(found["spread"])[order[shown]] / np.sqrt(max(found["folds"] - 1, 1))
    panels = Panels(1, (520, 220), margin_for([mean.max() * 1.001]) + 8, legend_lines=3)
    axes = panels.axes[0]
    axes.vlines(shown + 1, mean - error, mean + error, color=GREY, linewidth=1, alpha=0.45)
    dots: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 4}
    handles = [
        *axes.plot(
            winner + 1,
            mean[shown == winner],
            "*",
            color=ORANGE,
            markeredgecolor=INK,
            markersize=14,
            zorder=5,
        ),
        *axes.plot(shown[level] + 1, mean[level], color=BLUE, **dots),
        *axes.plot(shown[~level] + 1, mean[~level], color=GREY, markerfacecolor="white", **dots),
    ]
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    plain_numbers(axes.yaxis)
    title = f"Search of {name}: {plural(len(order), 'candidate')}"
    panels.label(axes, title, "Candidates, best first", f"Mean {metric_title(found['metric'])}")
    n_level = int(np.sum(found["level"]))
    labels = [
        f"Chosen: {settings_text(found['chosen'])}",
        f"Level with the best, within one standard error ({n_level})",
        f"Worse ({len(order) - n_level})",
    ]
    panels.legend(handles, labels)
    return panels.figure


def pruning(name: str, curve: Data, method: str, is_classes: bool) -> Figure:
    errors = [*curve["train_error"], *curve["held_out_error"]]
    panels = Panels(1, (460, 240), margin_for([max(errors)]), legend_lines=3)
    axes, leaves = panels.axes[0], curve["leaves"]
    dots: dict[str, Any] = {"marker": "o", "markersize": 3} if len(leaves) < 60 else {}
    handles = [
        *axes.plot(leaves, curve["train_error"], color=GREY, linestyle="--", **dots),
        *axes.plot(leaves, curve["held_out_error"], color=BLUE, **dots),
        *axes.plot(
            curve["chosen_leaves"],
            curve["chosen_error"],
            "*",
            color=ORANGE,
            markeredgecolor=INK,
            markersize=14,
        ),
    ]
    if max(leaves) > 30:
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = [
        tick * 10**power
        for power in range(7)
        for tick in ((1, 2, 5) if max(leaves) < 2000 else (1,))
    ]
    ticks = (
        [tick for tick in ticks if tick <= max(leaves)]
        if max(leaves) > 30
        else list(range(1, max(leaves) + 1, 1 + max(leaves) // 12))
    )
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    plain_numbers(axes.yaxis)
    panels.label(
        axes,
        shortened(f"Pruning of {name}", 400),
        "Leaves, along the weakest-link path",
        "Error rate" if is_classes else "Mean squared error",
    )
    held = "Cross-validation" if method == "cost_complexity" else "Validation rows"
    panels.legend(
        handles,
        [
            "Training rows",
            held,
            f"The pruned tree: {plural(curve['chosen_leaves'], 'leaf', 'leaves')}",
        ],
    )
    return panels.figure
