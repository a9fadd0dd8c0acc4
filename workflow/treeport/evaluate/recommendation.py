"""Which model to use. The test rows play no part, so their scores stay honest for it."""

import math

from treeport.evaluate.summary import Metrics
from treeport.models.kinds import KINDS
from treeport.scores.metrics import METRICS


def _loss(metrics: Metrics, name: str) -> float:
    score = metrics.models[name].cv[metrics.metric]
    return -METRICS[metrics.metric].sign * score.value if score.is_defined else math.inf


def clearly_worse(metrics: Metrics) -> list[str]:
    """The models that cross-validation shows to be worse than the most accurate."""
    beaten = [pair.models for pair in metrics.comparisons if pair.better == metrics.leader]
    return [name for names in beaten for name in names if name != metrics.leader]


def recommended_model(metrics: Metrics) -> str:
    """The name of the simplest model that is not clearly worse than the most accurate.

    A single tree is simpler than many, and then fewer leaves are simpler than more.
    """
    metric, worse = metrics.metric, clearly_worse(metrics)

    def complexity(name: str) -> tuple[bool, int, float]:
        model = metrics.models[name]
        return not KINDS[model.kind].is_single_tree, model.leaves, _loss(metrics, name)

    # Without an interval, nothing could have shown a model to be worse.
    rivals = [
        name
        for name, model in metrics.models.items()
        if name not in worse and model.cv[metric].has_interval
    ]
    return min([metrics.leader, *rivals], key=complexity)


def readable_model(metrics: Metrics) -> str | None:
    """The recommended model if it is a single tree, or else the most accurate that is one."""
    trees = [name for name, model in metrics.models.items() if KINDS[model.kind].is_single_tree]
    if (recommended := recommended_model(metrics)) in trees:
        return recommended
    return min(trees, key=lambda name: _loss(metrics, name), default=None)
