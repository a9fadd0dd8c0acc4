"""Cuts a grown tree back to the growth limits of many candidates at once."""

from collections.abc import Sequence

import numpy as np

from treeport.models.exact.settings import ExactParams
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.prune import alpha_stops, best_first_stops, collapse_alphas
from treeport.trees.summary import Summary, gains, in_safe_unit


class GrowthLimits:
    """The hyperparameters that only stop a tree early, and never change a split that stays."""

    def __init__(self, variants: Sequence[ExactParams], n_rows: int, n_classes: int) -> None:
        self.variants = variants
        self.entropy = variants[0].uses_entropy(n_classes)
        self.depths = np.array([[variant.depth_limit()] for variant in variants])
        self.sizes = np.array([[variant.split_limit(n_rows)] for variant in variants])
        self.by_gain = [
            index
            for index, variant in enumerate(variants)
            if variant.ccp_alpha or variant.max_leaf_nodes or variant.gain_limit(1.0)
        ]

    def stops(self, tree: Trees, summary: Summary) -> Array:
        """Variants x nodes: where each variant's tree has a leaf."""
        stops = (summary.depth >= self.depths) | (summary.n_rows < self.sizes)
        stops |= summary.n_children == 0
        if not self.by_gain:
            return stops
        scaled, unit = in_safe_unit(summary)
        gain = gains(scaled, self.entropy)
        paths: dict[bytes, Array] = {}
        for index in self.by_gain:
            variant, stop = self.variants[index], stops[index]
            stop |= gain < variant.gain_limit(float(summary.weight[0])) / unit / unit
            if variant.max_leaf_nodes:
                stop |= best_first_stops(tree, summary, gain, stop, variant.max_leaf_nodes)
            if variant.ccp_alpha:
                key = stop.tobytes()
                if key not in paths:
                    paths[key] = collapse_alphas(summary, gain, stop)
                stop |= alpha_stops(paths[key], variant.ccp_alpha / unit / unit)
        return stops


def unlimited(settings: ExactParams) -> ExactParams:
    """The hyperparameters without growth limits. Candidates that then match can share trees."""
    return settings._replace(
        max_depth=None,
        min_samples_split=2,
        min_impurity_decrease=0.0,
        min_error_decrease=0.0,
        max_leaf_nodes=None,
        ccp_alpha=0.0,
        n_estimators=1,
    )


def loosest(variants: Sequence[ExactParams], n_rows: int) -> ExactParams:
    """The hyperparameters whose trees contain those of all the variants."""
    return unlimited(variants[0])._replace(
        max_depth=max(variant.depth_limit() for variant in variants),
        min_samples_split=min(variant.split_limit(n_rows) for variant in variants),
        min_impurity_decrease=min(variant.min_impurity_decrease for variant in variants),
        min_error_decrease=min(variant.min_error_decrease for variant in variants),
        n_estimators=max(variant.n_estimators for variant in variants),
    )
