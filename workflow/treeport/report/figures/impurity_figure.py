"""The one figure of importance that needs no rows: what each column's splits gained in training."""

import numpy as np
from matplotlib.figure import Figure

from treeport.models.fitted.model import Model
from treeport.models.trainer import Task
from treeport.report.figures.panels import rows_of
from treeport.report.figures.style import BLUE

_MOST_BARS = 20


def _uses_entropy(model: Model) -> bool:
    if not model.is_classifier or "criterion" not in model.params:
        return False
    trainer = model.kind.trainer(Task(np.arange(model.ensemble.n_outputs), seed=0))
    return trainer.updated({"criterion": model.params["criterion"]}).uses_entropy


def impurity_figure(model: Model) -> Figure:
    importance, used = model.impurity_importance(_uses_entropy(model)), model.cleaning.used
    shown = sorted(used, key=lambda place: -importance[place])[:_MOST_BARS]
    panels = rows_of([model.cleaning.columns[place].name for place in shown])
    axes = panels.axes[0]
    axes.barh(range(len(shown)), importance[shown], 0.68, color=BLUE)
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    top = f", top {len(shown)} of {len(used)}" if len(shown) < len(used) else ""
    panels.label(
        axes,
        f"{model.kind.title} for {model.target.name}{top}",
        "Proportion of the splits' gain on the training rows",
    )
    return panels.figure
