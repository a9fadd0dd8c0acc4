"""Which model to use. The test rows play no part, so their scores stay honest for it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from treeport.evaluate.summary.metrics import Metrics, ModelMetrics
from treeport.evaluate.uncertainty.corrected_t_test import CvDesign, cv_score
from treeport.models.kinds import KINDS, Kind
from treeport.scores.metrics import METRICS, loss_metric
from treeport.scores.score import Scores
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array

MOST_EXTRA_LOSS = 0.02  # that a simpler model may have, as a proportion of the leader's
_MOST_GAIN_LOST = 0.1  # of the leader's gain over guessing


def beats_guessing(
    model: Mapping[str, Array], guessing: Mapping[str, Array], design: CvDesign, scoring: Scoring
) -> bool:
    """Whether a model's scores by fold beat guessing's, by a wide margin or significantly.

    Either alone would miss real gains: the first a slight one on many rows, and the second a
    large one on few.
    """
    loss = loss_metric(design.n_classes, scoring)
    ranking = "auc" if design.n_classes else "gini" if scoring.skill == "gini" else loss
    by_model, by_guessing = (cv_score(loss, fold[loss], design).value for fold in (model, guessing))
    gains = METRICS[ranking].sign * (model[ranking] - guessing[ranking])
    is_clear = cv_score("gain", gains, design).low > 0
    return bool(by_guessing > by_model * (1 + MOST_EXTRA_LOSS) or is_clear)


@dataclass(frozen=True)
class Leaderboard:
    """A run's models by their cross-validated scores."""

    models: Mapping[str, ModelMetrics]
    metric: str
    loss_metric: str
    guessing: Scores

    @classmethod
    def of(cls, metrics: Metrics) -> "Leaderboard":
        loss = loss_metric(len(metrics.classes), metrics.scoring)
        return cls(metrics.models, metrics.metric, loss, metrics.baseline.cv)

    def _gain(self, cv: Scores) -> float:
        """The gain over guessing, by the run's metric."""
        difference = cv[self.metric].value - self.guessing[self.metric].value
        return -math.inf if np.isnan(difference) else METRICS[self.metric].sign * difference

    def loss(self, cv: Scores) -> float:
        score = cv[self.loss_metric]
        return score.value if score.is_defined else math.inf

    def _best(self, names: list[str]) -> str:
        by_name = {name: self.models[name].cv for name in names}
        return min(names, key=lambda name: (-self._gain(by_name[name]), self.loss(by_name[name])))

    @property
    def leader(self) -> str:
        return self._best(list(self.models))

    @property
    def by_simplicity(self) -> list[str]:
        """The models' names, by their kind's complexity and then by their number of leaves."""

        def complexity(name: str) -> tuple[int, int, float]:
            model = self.models[name]
            return KINDS[model.kind].complexity, model.leaves, -self._gain(model.cv)

        return sorted(self.models, key=complexity)

    @property
    def any_beats_guessing(self) -> bool:
        return any(model.beats_guessing for model in self.models.values())

    def is_close(self, cv: Scores, best: Scores) -> bool:
        """Whether these scores are at least about as good as the `best`."""
        least_gain = self._gain(best) - _MOST_GAIN_LOST * abs(self._gain(best))
        most_loss = self.loss(best) * (1 + MOST_EXTRA_LOSS)
        return self._gain(cv) >= least_gain and self.loss(cv) <= most_loss

    def is_ahead(self, cv: Scores, other: Scores) -> bool:
        """Whether these scores have the better metric, and the `other` are not close to them."""
        return self._gain(cv) > self._gain(other) and not self.is_close(other, cv)

    @property
    def recommended(self) -> str:
        """The simplest model that is close to the leader, or of all if none beats guessing."""
        if not self.any_beats_guessing:
            return self.by_simplicity[0]
        best = self.models[self.leader].cv
        return next(
            name for name in self.by_simplicity if self.is_close(self.models[name].cv, best)
        )

    def _preferred(self, chosen: str, qualifies: Callable[[Kind], bool]) -> str | None:
        names = [name for name, model in self.models.items() if qualifies(KINDS[model.kind])]
        return chosen if chosen in names else self._best(names) if names else None

    def readable(self, chosen: str) -> str | None:
        """The chosen model if it can be read whole, or else the best one that can."""
        return self._preferred(chosen, lambda kind: kind.is_readable)

    def with_rules(self, chosen: str) -> str | None:
        """The chosen model if it has rules, or else the best one that has."""
        return self._preferred(chosen, lambda kind: kind.has_rules)

    def with_points(self, chosen: str) -> str | None:
        """The chosen model if it is a scorecard, or else the best scorecard."""
        return self._preferred(chosen, lambda kind: kind.has_points)
