"""Trains a scorecard. Quickly tuned boosted trees are its teacher, whose predictions it copies.

Steps that are fitted to the target itself would follow its noise, or need many folds to stop them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from treeport.models.boost.boosters import BoostingData
from treeport.models.boost.settings import AUTO
from treeport.models.boost.trainer import BoostTrainer
from treeport.models.boost.tuning import quick_effort, tune
from treeport.models.ensemble import Ensemble
from treeport.models.scorecard.backfitting import USUAL_LINES, Backfit, Columns, Limits
from treeport.models.scorecard.scales import Factors, LogOdds, Points
from treeport.models.scorecard.terms import constant_tree
from treeport.models.trainer import Candidates, Fitted, Trainer, TrainingSet
from treeport.progress import portion
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, LEAF_NODE, Trees
from treeport.trees.walk import find_leaves

_USUAL_PAIRS, _LINES_OF_A_PAIR = 5, 20
_MOST_ROWS = 60_000  # a hundred lines gain nothing from more
_LINES_OF_A_COLUMN = 2.5  # the fewest, on average
_WORTH_MULTIPLYING = 0.01  # of the loss; points that add are easier to use


@dataclass(frozen=True)
class ScorecardTrainer(BoostTrainer):
    family: ClassVar[str] = "scorecard"
    interactions: int | str = AUTO
    max_lines: int | str = AUTO

    @property
    def _limits(self) -> Limits:
        pairs = _USUAL_PAIRS if self.interactions == AUTO else int(self.interactions)
        usual = max(USUAL_LINES, _LINES_OF_A_PAIR * pairs)
        lines = usual if self.max_lines == AUTO else int(self.max_lines)
        return Limits(lines, pairs, is_cautious=self.interactions == AUTO)

    def _sample(self, training: TrainingSet) -> TrainingSet:
        if len(training.X) <= _MOST_ROWS:
            return training
        rows = np.random.default_rng(self.task.seed).choice(len(training.X), _MOST_ROWS, False)
        return training.take(np.sort(rows))

    def _backfit(self, boosting: BoostingData, teacher: Fitted) -> Backfit:
        training, scaled, limits = boosting.training, boosting.scaled, self._limits
        importance = teacher.ensemble.impurity_importance(training.X.shape[1], False)
        n_useful = min(
            max(np.count_nonzero(importance), 1), int(limits.lines / _LINES_OF_A_COLUMN) + 5
        )
        order = np.argsort(-importance, kind="stable")[:n_useful].tolist()
        columns = Columns.of(training.X, training.n_levels, order, boosting.direction)
        raw = teacher.ensemble.raw_scores(training.X, boosting.threads)
        raw = raw / scaled.unit - scaled.offset / scaled.unit
        loss = min(min(curve.losses) for curve in teacher.learning)
        left, scoring = loss / (teacher.learning[0].losses[0] or 1), Scoring.of(vars(self))
        if training.n_classes:
            return Backfit(columns, LogOdds(boosting, raw, left, loss), limits).run()
        if teacher.ensemble.link == "exp":
            return Backfit(columns, Factors(boosting, np.exp(raw), left, scoring), limits).run()
        points = Points(boosting, raw, left)
        added = Backfit(columns, points, limits).run()
        if training.target.min() < 0 or len(added.terms) < 2:
            return added
        factors = Factors(boosting, raw, left, scoring)
        multiplied = Backfit(columns, factors, limits).run()
        gain = points.misfit(added.raw) - factors.misfit(multiplied.raw)
        gain += (added.n_lines - multiplied.n_lines) * points.noise
        return multiplied if gain > _WORTH_MULTIPLYING * points.total else added

    def fit(self, training: TrainingSet, threads: int = 1) -> Fitted:
        boosting = self.boosting(self._sample(training), threads)
        with portion(0.0, 0.6):
            teacher = tune(boosting, {}, self.task.seed, quick_effort(boosting))
        card = self._backfit(boosting, teacher)
        parts = list(_with_counts(card, training))
        trees = Trees.join(tree for tree, _ in parts)
        ensemble = Ensemble(trees, card.scale.link, np.concatenate([seen for _, seen in parts]))
        return Fitted(ensemble, warning=None if card.terms else _NO_LINES)

    @classmethod
    def share(cls, trainers: Sequence[Self]) -> Candidates:
        return Trainer.share(trainers)


_NO_LINES = (
    "No column helped on held-out rows, so the scorecard predicts the same for every row. The "
    "columns may say nothing about the target, or the rows may be too few."
)


def _with_counts(card: Backfit, training: TrainingSet) -> Iterator[tuple[Trees, Array]]:
    """A tree for each output of the base and of each term, and what each line's rows had."""
    scale, n_outputs = card.scale, len(card.base)
    base = scale.rounded(card.base[None] + scale.shift(card.raw), is_base=True)
    spreads = {term: np.abs(term.points[term.lines[term.bins]]).mean() for term in card.terms}
    terms = sorted(card.terms, key=lambda term: (term.is_pair, -spreads[term]))
    shapes = [(term.as_tree(), scale.rounded(term.points, is_base=False)) for term in terms]
    weights = training.weights / training.weights.max()
    for tree, points in [(constant_tree(), base), *shapes]:
        nodes = tree.nodes.copy()
        leaves, is_leaf = nodes.view(LEAF_NODE), nodes["kind"] == LEAF
        lines = leaves["value"][find_leaves(tree, training.X)[0]].astype(np.intp)
        counts, totals = np.bincount(lines, weights > 0), np.bincount(lines, weights)
        leaves["rows"][is_leaf] = leaves["weight"][is_leaf] = counts[leaves["value"][is_leaf]]
        for output in range(n_outputs):
            label = 1 if n_outputs == 1 else output
            outcome = training.target == label if training.n_classes else training.target
            observed = np.bincount(lines, outcome * (weights / totals[lines]))
            yield (
                Trees.of_scores(nodes, points[:, output], tree.routes, output, n_outputs),
                observed,
            )
