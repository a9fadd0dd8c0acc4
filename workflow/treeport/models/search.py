"""Grid search over hyperparameters: scores every candidate on every fold, and picks the winner."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from msgspec import Struct

from treeport.dataset.splitter import FoldRows
from treeport.errors import TooFewRows
from treeport.models.hyperparameters import Params
from treeport.models.trainer import CandidateOutputs, Candidates, HeldOutSet, TrainingSet
from treeport.progress import counted, portion
from treeport.scores.metrics import METRICS, mean_of_defined, scorer_of, unit_of
from treeport.scores.scoring import SQUARED_ERROR, Scoring
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order

# Scores the outputs (candidates x rows x outputs) for held-out rows; higher is better.
FoldScorer = Callable[[HeldOutSet, Array], Array]
_EQUAL_SCORES = 1e-12
_CELLS_AT_ONCE = 1 << 16


class CandidateRanking(Struct):
    mean: Array
    spread: Array  # the standard deviation over the folds
    leaves: Array
    rank: Array
    level: Array  # whether a candidate is within one standard error of the best
    winner: int
    n_folds: int  # on which the score is defined


def standard_error(spread: Array, n_folds: int) -> Array:
    return spread / np.sqrt(max(n_folds - 1, 1))


class SearchResult(Struct):
    metric: str
    ranking: CandidateRanking
    chosen: Params

    def as_table(self, grid: Sequence[Params]) -> dict[str, Any]:
        """The columns of search.csv."""
        settings = {
            key: [row[key] if isinstance(row[key], str) else json.dumps(row[key]) for row in grid]
            for key in grid[0]
        }
        return settings | {
            "mean": self.mean,
            "spread": self.ranking.spread,
            "rank": self.ranking.rank,
            "level": self.ranking.level,
            "chosen": np.arange(len(grid)) == self.ranking.winner,
            "leaves": self.ranking.leaves,
        }

    @property
    def mean(self) -> Array:
        """Each candidate's mean score, in the metric's own sign."""
        return self.ranking.mean * METRICS[self.metric].sign


def metric_scorer(
    name: str, positive: int | None = None, scoring: Scoring = SQUARED_ERROR
) -> FoldScorer:
    score, sign = scorer_of(name, positive, scoring), METRICS[name].sign
    return lambda held, outputs: sign * score(held.target, outputs, held.weights[:, None])[:, 0]


def _batched(parts: Iterator[CandidateOutputs]) -> Iterator[CandidateOutputs]:
    """Joins small parts to be scored together, since each call of a scorer has a fixed cost."""
    for first in parts:
        batch, size = [first], first.outputs.size
        while size < _CELLS_AT_ONCE and (part := next(parts, None)):
            batch.append(part)
            size += part.outputs.size
        indexes, *arrays = zip(*batch, strict=True)
        yield CandidateOutputs([*chain(*indexes)], *map(np.concatenate, arrays))


def score_candidates(
    candidates: Candidates,
    folds: Sequence[FoldRows],
    rows_of: Callable[[FoldRows], tuple[TrainingSet, HeldOutSet]],
    scorer: FoldScorer,
    fold_threads: int = 1,
    fit_threads: int = 1,
) -> Array:
    """Folds x (score, number of leaves) x candidates."""
    shape = (2, len(candidates.trainers))

    def on_fold(fold: FoldRows) -> Array:
        (training, held), results = rows_of(fold), np.full(shape, np.nan)
        if held.weights.any():
            with suppress(TooFewRows), portion(0.0, 0.0):
                predicted = candidates.predict(training, held.X, fit_threads)
                for indexes, outputs, n_leaves in _batched(predicted):
                    results[0, indexes], results[1, indexes] = scorer(held, outputs), n_leaves
        return results

    scores = counted(in_order(on_fold, folds, fold_threads), len(folds))
    return np.array(list(scores)).reshape(len(folds), *shape)


def rank_candidates(folds: Array, one_standard_error: bool) -> CandidateRanking:
    """Rank by mean score. A fold on which any candidate's score is undefined is left out."""
    defined = ~np.isnan(folds[:, 0]).any(axis=1)
    if not defined.any():
        raise TooFewRows(
            "The search's score is undefined on every fold, as AUC is when a fold has one class, "
            "and any score when too few rows have weight. Use fewer folds or another metric."
        )
    scores, leaves = folds[defined, 0], mean_of_defined(folds[:, 1])
    unit = unit_of(scores)
    mean, spread = scores.mean(axis=0), (scores / unit).std(axis=0) * unit
    slack = _EQUAL_SCORES * np.abs(mean).max()
    rank = 1 + len(mean) - np.searchsorted(np.sort(mean), mean + slack, "right")
    winner = int(rank.argmin())
    level = mean >= mean[winner] - standard_error(spread[winner], len(scores)) - slack
    if one_standard_error:
        winner = int(np.lexsort((rank, np.where(level, leaves, np.inf)))[0])
    return CandidateRanking(mean, spread, leaves, rank, level, winner, len(scores))
