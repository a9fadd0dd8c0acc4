"""Which model to use. The test rows play no part, so their scores stay honest for it."""

import math

from treeport.evaluate.summary import Metrics
from treeport.models.kinds import KINDS
from treeport.scores.metrics import METRICS


def _loss(metrics: Metrics, name: str) -> float:
    score = metrics.models[name].cv[metrics.metric]
    return -METRICS[metrics.metric].sign * score.value if score.is_defined else math.inf


def by_simplicity(metrics: Metrics) -> list[str]:
    """A single tree is simpler than many, and then fewer leaves are simpler than more."""

    def complexity(name: str) -> tuple[bool, int, float]:
        model = metrics.models[name]
        return not KINDS[model.kind].is_single_tree, model.leaves, _loss(metrics, name)

    return sorted(metrics.models, key=complexity)


def _is_close_enough(metrics: Metrics, name: str) -> bool:
    pairs = (pair for pair in metrics.comparisons if name in pair.models)
    is_beaten = any(pair.better == metrics.leader for pair in pairs)
    # Without an interval, nothing could have shown a model to be worse.
    return metrics.models[name].cv[metrics.metric].has_interval and not is_beaten


def recommended_model(metrics: Metrics) -> str:
    """The name of the simplest model that is not clearly worse than the most accurate."""
    names = by_simplicity(metrics)
    return next(name for name in names if name == metrics.leader or _is_close_enough(metrics, name))


def readable_model(metrics: Metrics) -> str | None:
    """The recommended model if it is a single tree, or else the most accurate that is one."""
    trees = [name for name, model in metrics.models.items() if KINDS[model.kind].is_single_tree]
    if (recommended := recommended_model(metrics)) in trees:
        return recommended
    return min(trees, key=lambda name: _loss(metrics, name), default=None)
