"""Which model to use. The test rows play no part, so their scores stay honest for it."""

from treeport.evaluate.summary import Metrics
from treeport.models.kinds import KINDS
from treeport.scores.metrics import METRICS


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
        loss = -METRICS[metric].sign * model.cv[metric].value
        return not KINDS[model.kind].is_single_tree, model.leaves, loss

    # Without an interval, nothing could have shown a model to be worse.
    rivals = [
        name
        for name, model in metrics.models.items()
        if name not in worse and model.cv[metric].has_interval
    ]
    return min([metrics.leader, *rivals], key=complexity)
