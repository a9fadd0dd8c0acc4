"""The area under the ROC curve for many rankings and many row weightings at once."""

import numpy as np

from treeport.trees.compiled import Array, frozen, kernel


@kernel
def _areas(
    scores: Array, orders: Array, positive: Array, weights: Array, sums: Array, areas: Array
) -> None:
    # The inner loops run over the weightings, which lie side by side and so vectorise.
    below, tied, area = sums[0], sums[1:3], sums[3]
    for ranking in range(len(scores)):
        sums[:] = 0.0
        order = orders[ranking]
        is_tied = False  # with the row before
        for index in range(len(order)):
            row, row_weights = order[index], weights[order[index]]
            was_tied, is_tied = is_tied, index + 1 < len(order)
            is_tied = is_tied and not scores[ranking, order[index + 1]] > scores[ranking, row]
            if not (was_tied or is_tied or positive[row]):  # most rows, where classes are many
                for i in range(len(below)):
                    below[i] += row_weights[i]
                continue
            class_weights = tied[int(positive[row])]
            for i in range(len(class_weights)):
                class_weights[i] += row_weights[i]
            if not is_tied:
                negatives, positives = tied[0], tied[1]
                for i in range(len(area)):
                    area[i] += positives[i] * (below[i] + negatives[i] / 2)
                    below[i] += negatives[i]
                    negatives[i] = positives[i] = 0.0
        for i in range(len(area)):
            areas[ranking, i] = area[i]


def areas_under_roc(scores: Array, positive: Array, weights: Array) -> Array:
    """Rankings x weightings, from rankings x rows and rows x weightings. NaN where undefined."""
    scores, weights = frozen(scores, np.float64), frozen(weights, np.float64)
    areas = np.empty((len(scores), weights.shape[1]))
    sums = np.empty((4, weights.shape[1]))
    _areas(scores, np.argsort(scores, axis=1), frozen(positive, np.bool_), weights, sums, areas)
    pairs = weights[positive].sum(axis=0) * weights[~positive].sum(axis=0)
    return areas / np.where(pairs > 0, pairs, np.nan)
