"""Fits a tree, and prunes it on a holdout or by cross-validation if `pruning` asks for it."""

import numpy as np

from treeport.dataset.splitter import FoldRows
from treeport.models.class_weights import class_weights, row_weights, times_class_weights
from treeport.models.ensemble import Ensemble
from treeport.models.exact.growing import grow_trees
from treeport.models.exact.settings import ExactParams
from treeport.models.trainer import Fitted, HeldOutSet, PruningCurve, TrainingSet
from treeport.scores.decision import decide
from treeport.trees import prune
from treeport.trees.compiled import Array
from treeport.trees.summary import gains, in_safe_unit, summarise
from treeport.trees.threads import in_order, useful_threads
from treeport.trees.walk import find_leaves


class PruningPath:
    """A grown tree with its cost-complexity (weakest-link) pruning path."""

    def __init__(self, settings: ExactParams, training: TrainingSet) -> None:
        self.tree = grow_trees(settings, training)
        self._exact = summarise(self.tree)
        self.summary, self.unit = in_safe_unit(self._exact)
        target, n_classes = training.target, training.n_classes
        self.by_class = class_weights(settings.class_weight, target, n_classes, training.weights)
        self.gain = gains(self.summary, settings.uses_entropy(training.n_classes))
        no_stops = np.zeros(len(self.gain), bool)
        self.collapse = prune.collapse_alphas(self.summary, self.gain, no_stops)

    def alphas(self) -> Array:
        """0, then each alpha at which the tree shrinks."""
        alphas = np.unique(self.collapse[self.collapse > 0])
        distinct = alphas > np.append(0.0, alphas[:-1]) * (1 + prune.ROUNDING)
        return np.append(0.0, alphas[distinct])

    def total(self, values: Array, alphas: Array) -> Array:
        return prune.along_path(self.summary, self.collapse, values, alphas)

    def errors(self, rows: HeldOutSet) -> Array:
        """Each node's part of the error rate, or mean squared error, if it were a leaf."""
        weights = times_class_weights(rows.weights, rows.target, self.by_class)
        leaves = find_leaves(self.tree, rows.X)[0]
        guesses, target = self.summary.answers(decide), rows.target / self.unit
        return prune.node_errors(
            self.summary, guesses, leaves, target, weights / (weights.sum() or 1)
        )

    def pruned(
        self, stop: Array, training: TrainingSet, held_out: Array, error: float, alpha: float | None
    ) -> Fitted:
        alphas, tree = self.alphas(), prune.cut(self.tree, self._exact, stop)
        curve = PruningCurve(
            alphas=alphas,
            leaves=self.total(np.ones(len(stop)), alphas).astype(int),
            train_error=self.total(self.errors(training.held_out(slice(None))), alphas),
            held_out_error=held_out,
            chosen_leaves=tree.n_leaves,
            chosen_error=float(error),
            chosen_alpha=alpha,
        )
        return Fitted(Ensemble(tree), curve)


def _by_validation(
    settings: ExactParams, training: TrainingSet, validation: HeldOutSet | None
) -> Fitted:
    kept = None
    if validation is None:
        kept, held = training.splitter.holdout(settings.validation_fraction, settings.seed)
        training, validation = training.take(kept), training.held_out(held)
    path = PruningPath(settings, training)
    summary, errors = path.summary, path.errors(validation)
    stop = (prune.pre_stops if settings.pruning == "pre" else prune.post_stops)(summary, errors)
    leaves = prune.kept_nodes(summary, stop) & (stop | (summary.n_children == 0))
    along_path = path.total(errors, path.alphas())
    return path.pruned(stop, training, along_path, errors[leaves].sum(), None)._replace(rows=kept)


def _by_cross_validation(settings: ExactParams, training: TrainingSet, threads: int) -> Fitted:
    path = PruningPath(settings, training)
    alphas = path.alphas()
    # Each subtree is tried in the geometric middle of the alphas that give it.
    tried = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)

    def fold_errors(fold: FoldRows) -> Array:
        on_fold = PruningPath(settings, training.take(fold[0]))
        ratio = (on_fold.unit / path.unit) ** 2
        return on_fold.total(on_fold.errors(training.held_out(fold[1])), tried / ratio) * ratio

    folds = training.splitter.folds(settings.pruning_folds, settings.seed)
    threads = useful_threads(threads, training.X.size)
    errors = np.array(list(in_order(fold_errors, folds, threads)))
    means = errors.mean(axis=0)
    bar = means.min() + abs(means.min()) * prune.ROUNDING
    if settings.one_standard_error:
        bar += errors[:, means.argmin()].std(ddof=1) / np.sqrt(len(folds))
    chosen = np.flatnonzero(means <= bar)[-1]
    stop = prune.alpha_stops(path.collapse, alphas[chosen])
    alpha = float(alphas[chosen]) * path.unit * path.unit
    return path.pruned(stop, training, means, means[chosen], alpha)


def fit_trees(
    settings: ExactParams, training: TrainingSet, threads: int, validation: HeldOutSet | None = None
) -> Fitted:
    if settings.pruning is None:
        return Fitted(Ensemble(grow_trees(settings, training, threads)))
    # Rows without weight are left out first, or a fold or the validation rows might have no other.
    rows = np.flatnonzero(row_weights(settings.class_weight, training))
    if len(rows) < len(training.weights):
        training = training.take(rows)
    if settings.pruning == "cost_complexity":
        return _by_cross_validation(settings, training, threads)
    fitted = _by_validation(settings, training, validation)
    return fitted if fitted.rows is None else fitted._replace(rows=rows[fitted.rows])
