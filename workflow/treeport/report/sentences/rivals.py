"""Says when a linear model or the naive forecast does as well as the recommended model."""

from treeport.evaluate.summary.metrics import BaselineMetrics, Metrics
from treeport.evaluate.summary.recommendation import Leaderboard
from treeport.wording import metric_title, metric_value, sentence_case

RIVAL_LABELS = {"linear": "Linear model", "naive": "Naive forecast"}


def rival_title(name: str, rival: BaselineMetrics) -> str:
    return f"a plain {rival.method}" if name == "linear" else f"repeating {rival.method}"


def close_rivals(metrics: Metrics) -> str:
    """By the rule that prefers a simpler model. Empty if the model is clearly ahead of both."""
    model, leaderboard = metrics.models[metrics.recommended], Leaderboard.of(metrics)
    if not model.beats_guessing or model.scoring != metrics.scoring:
        return ""
    metric, sentences = metrics.metric, []
    for name, rival in metrics.baseline.rivals.items():
        if leaderboard.is_close(rival.cv, model.cv):
            is_better = leaderboard.is_ahead(rival.cv, model.cv)
            theirs, own = (metric_value(metric, one.cv[metric].value) for one in (rival, model))
            sentences.append(
                f"{sentence_case(rival_title(name, rival))} does "
                f"{'better' if is_better else 'as well'}: its cross-validated "
                f"{metric_title(metric)} is {theirs}, against {own} for {metrics.recommended}."
            )
    return " ".join(sentences)
