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
            scores, verdict = (rival.cv, model.cv), "better" if is_better else "as well"
            which = "in cross-validation"
        elif name == "naive" and leaderboard.is_ahead(rival.test, model.test):
            # Later rows can differ from every fold, so the test has news of its own.
            scores, verdict = (rival.test, model.test), "better"
            which = "on the test rows, though not in cross-validation"
        else:
            continue
        theirs, own = (metric_value(metric, one[metric].value) for one in scores)
        sentences.append(
            f"{sentence_case(rival_title(name, rival))} does {verdict} {which}: its "
            f"{metric_title(metric)} is {theirs}, against {own} for {metrics.recommended}."
        )
    return " ".join(sentences)
