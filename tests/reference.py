"""Slow, obvious versions of what the engine does, and random tables to compare them on."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd

from treeport.trees.nodes import UNSEEN
from treeport.trees.summary import summarise
from treeport.trees.walk import branches


def random_table(seed, n_rows, n_classes, missing=False, categories=False):
    """Continuous, coarse and skewed columns with some signal; 0 classes means regression."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "smooth": rng.normal(size=n_rows),
            "coarse": rng.integers(0, 4, n_rows).astype(float),
            "skewed": np.round(rng.exponential(20, n_rows)),
            "noise": rng.random(n_rows),
        }
    )
    signal = frame["smooth"] * rng.random() + (frame["coarse"] == 2) + rng.normal(size=n_rows)
    if categories:
        for name, n_levels in (("few", 3), ("more", 6)):
            codes = rng.integers(0, n_levels, n_rows)
            frame[name] = np.array(list("abcdef"))[codes]
            signal += rng.normal(size=n_levels)[codes]
    if missing:
        frame = frame.mask(rng.random(frame.shape) < 0.15)
        signal += frame["skewed"].isna()
    if n_classes:
        return frame, pd.qcut(signal, n_classes, labels=False).to_numpy()
    return frame, signal.to_numpy()


def impurity(y, weights, criterion):
    """Weight times impurity."""
    total = weights.sum()
    if criterion == "squared_error":
        return (weights * (y - np.average(y, weights=weights)) ** 2).sum()
    proportions = np.bincount(y, weights) / total
    proportions = proportions[proportions > 0]
    return total * (
        1 - (proportions**2).sum() if criterion == "gini" else -(proportions @ np.log2(proportions))
    )


def gain(y, weights, branch, criterion):
    parts = (branch == child for child in np.unique(branch))
    return impurity(y, weights, criterion) - sum(
        impurity(y[p], weights[p], criterion) for p in parts
    )


def all_splits(values, categorical, many_way):
    """Every way to split a column, as each row's branch, lowest threshold first."""
    missing = np.isnan(values)
    distinct = np.unique(values[~missing])
    if not categorical:
        for value in distinct:
            yield ((values > value) | missing).astype(int)
            if missing.any():
                yield (values > value).astype(int)
    elif many_way and len(distinct) > 1:
        for host in distinct if missing.any() else distinct[:1]:
            yield np.searchsorted(distinct, np.where(missing, host, values))
    else:
        codes = np.where(missing, -1, values)
        levels = np.unique(codes)
        for size in range(1, len(levels)):
            for chosen in combinations(levels[1:], size):
                yield np.isin(codes, chosen).astype(int)


def best_of_column(values, categorical, y, weights, criterion, many_way, min_leaf):
    """The gain and branches of the column's first best split, or None."""
    best = None
    for branch in all_splits(values, categorical, many_way):
        sizes = np.unique(branch, return_counts=True)[1]
        if len(sizes) > 1 and sizes.min() >= min_leaf:
            offer = gain(y, weights, branch, criterion)
            if best is None or offer > best[0] + 1e-9:
                best = offer, branch
    return best


def best_split(X, categorical, y, weights, criterion, algorithm="cart", min_leaf=1):
    """The column, gain and branches that the rules of the trees ask for, or None."""
    offers = []
    for column, is_category in enumerate(categorical):
        many_way = algorithm != "cart"
        best = best_of_column(X[:, column], is_category, y, weights, criterion, many_way, min_leaf)
        if best:
            offers.append((column, *best))
    if not offers:
        return None
    merits = gains = np.array([offer[1] for offer in offers])
    if algorithm == "c45":
        intrinsic = [impurity(offer[2], weights, "entropy") for offer in offers]
        merits = np.where(gains >= gains.mean() - 1e-9, gains / intrinsic, -1)
    return offers[np.argmax(merits >= merits.max() - 1e-9)]


def nodes_with_rows(tree, X):
    """Each node, the rows that reach it, and their branches there (None at a leaf)."""
    summary, waiting = summarise(tree), [(0, np.arange(len(X)))]
    while waiting:
        node, rows = waiting.pop()
        if not summary.n_children[node]:
            yield node, rows, None
            continue
        branch = branches(tree, node, X[rows, tree.nodes["column"][node]])
        yield node, rows, branch
        first = int(tree.nodes["child"][node])
        waiting += [(first + c, rows[branch == c]) for c in range(summary.n_children[node])]


def as_text(model, node=0):
    """A tree on categories, written as `column(value: subtree, ...)`."""
    tree, summary = model.trees_, summarise(model.trees_)
    if not summary.n_children[node]:
        return str(model.classes_[summary.values_at(node).argmax()])
    column, first = tree.nodes["column"][node], int(tree.nodes["child"][node])
    entry = tree.routes[int(tree.nodes["threshold"][node]) :]
    seen = entry[3 : 3 + entry[2]] - 1
    assert UNSEEN not in seen
    children = branches(tree, node, seen.astype(float))
    names = model.categories_[column][seen]
    parts = (f"{n}: {as_text(model, first + c)}" for n, c in zip(names, children, strict=True))
    return f"{model.feature_names_in_[column]}({', '.join(parts)})"


def shapley_values(tree, row):
    """Columns x outputs, from the definition: every coalition of known columns."""
    summary = summarise(tree)

    def expected(known, node=0):
        if not summary.n_children[node]:
            return summary.values_at(node)
        column, first = int(tree.nodes["column"][node]), int(tree.nodes["child"][node])
        if column in known:
            return expected(known, first + branches(tree, node, row[[column]])[0])
        children = range(first, first + summary.n_children[node])
        return sum(summary.weight[c] * expected(known, c) for c in children) / summary.weight[node]

    n = len(row)
    worth = {s: expected(s) for size in range(n + 1) for s in combinations(range(n), size)}
    values = np.zeros((n, tree.n_outputs))
    for known, before in worth.items():
        for column in set(range(n)) - set(known):
            weight = factorial(len(known)) * factorial(n - len(known) - 1) / factorial(n)
            values[column] += weight * (worth[tuple(sorted((*known, column)))] - before)
    return values
