"""Single trees, the search, and explanations."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import inspection, tree
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from benchmarks import tables
from benchmarks.peers import THREADS, Ours, ScikitLearn, as_codes, installed
from benchmarks.timing import best_times, duration, heading, row, speed_up
from treeport import TreeClassifier, TreeRegressor, TreeSearchCV, permutation_importance

GRID = {
    "max_depth": [2, 3, 4, 5, 6],
    "min_samples_split": [2, 4, 6, 8],
    "min_samples_leaf": [2, 4, 8, 10, 12],
}
_TREES: list[tuple[int, int, int, str, dict[str, Any]]] = [
    (100, 10, 2, "continuous", {}),
    (1_000, 10, 2, "continuous", {}),
    (100_000, 20, 2, "continuous", {}),
    (100_000, 20, 2, "coarse", {}),
    (100_000, 20, 2, "incomplete", {}),
    (100_000, 20, 2, "categorical", {}),
    (100_000, 20, 8, "continuous", {}),
    (100_000, 20, 0, "continuous", {}),
    (100_000, 20, 2, "categorical", {"algorithm": "id3"}),
    (100_000, 20, 2, "categorical", {"algorithm": "c45"}),
    (100_000, 20, 2, "continuous", {"pruning": "pre"}),
    (100_000, 20, 2, "continuous", {"pruning": "post"}),
    (100_000, 20, 2, "continuous", {"ccp_alpha": 1e-4}),
    (100_000, 20, 2, "continuous", {"pruning": "cost_complexity"}),
]


def _race(label: str, ours: Any, theirs: Any) -> None:
    times = best_times({"treeport": ours, "peer": theirs})
    row(label, *map(duration, times.values()), speed_up(times))


def trees(options: Any) -> None:
    """scikit-learn has no ID3, C4.5 or validation pruning, so its plain tree is the reference."""
    heading(
        "One full tree, on one thread", "Rows x columns", "treeport", "scikit-learn", "Speed-up"
    )
    for size, *rest, settings in _TREES:
        table = tables.synthetic(tables.moved(size, options.seed), *rest, options.seed)
        ours = (TreeClassifier if table.has_classes else TreeRegressor)(random_state=0, **settings)
        theirs = (
            tree.DecisionTreeClassifier if table.has_classes else tree.DecisionTreeRegressor
        )()
        theirs.set_params(
            ccp_alpha=ours.ccp_alpha, **{"criterion": "entropy"} if "algorithm" in settings else {}
        )
        label = ", ".join(
            [
                f"{len(table.y):,} x {table.name}",
                *(f"{key} {value}" for key, value in settings.items()),
            ]
        )
        clone(ours).fit(table.X[:50], table.y[:50])
        _race(
            label,
            partial(ours.fit, table.X, table.y),
            partial(theirs.fit, as_codes(table.X), table.y),
        )


def search(options: Any) -> None:
    heading(
        "100 candidates x 10 folds, on one thread",
        "Rows x columns",
        "treeport",
        "GridSearchCV",
        "Speed-up",
    )
    large = tables.synthetic(tables.moved(100_000, options.seed), 10, 2, "continuous", options.seed)
    small = tables.titanic().part(slice(668))
    framed = small._replace(name="12 Titanic, as a frame", X=pd.DataFrame(small.X).add_prefix("x"))
    for table in [small, framed, large] if options.million else [small, framed]:
        ours, theirs = (
            TreeSearchCV(TreeClassifier(), GRID, cv=10),
            GridSearchCV(tree.DecisionTreeClassifier(), GRID, cv=10),
        )
        ours.fit(table.X[:200], table.y[:200])
        _race(
            f"{len(table.y):,} x {table.name}",
            partial(ours.fit, table.X, table.y),
            partial(theirs.fit, table.X, table.y),
        )


def _explained(options: Any) -> Any:
    for size, n_columns, n_classes in ((10_000, 20, 2), (5_000, 10, 0), (5_000, 50, 4)):
        n_rows = tables.moved(size, options.seed)
        table = tables.synthetic(n_rows + 5000, n_columns, n_classes, "continuous", options.seed)
        train = table.part(slice(n_rows))
        yield (
            f"{n_rows:,} x {table.name}",
            Ours(train).model,
            ScikitLearn(train).model,
            table.part(slice(n_rows, None)),
        )


def _as_shap_model(forest: Any) -> dict[str, Any]:
    """Our own trees in the shap package's terms, so that both explain the same forest."""
    from treeport.trees.summary import summarise

    described = []
    for one in forest.trees_.each():
        summary = summarise(one)
        left = np.where(summary.n_children > 0, one.nodes["child"].astype(int), -1)
        described.append(
            {
                "children_left": left,
                "children_right": np.where(left < 0, -1, left + 1),
                "children_default": left,
                "features": np.where(left < 0, -2, one.nodes["column"].astype(int)),
                "thresholds": one.nodes["threshold"].copy(),
                "values": summary.values_at(np.arange(len(left))) / forest.trees_.n_trees,
                "node_sample_weight": summary.weight,
            }
        )
    return {"trees": described}


def explanations(options: Any) -> None:
    cases = list(_explained(options))
    heading(
        "Permutation importance: 5,000 rows, 5 shuffles",
        "Forest fitted on",
        "treeport",
        "scikit-learn",
        "Speed-up",
    )
    for label, ours, theirs, test in cases:
        # Its threads do more across the columns than inside each prediction.
        theirs.n_jobs, scoring = 1, "roc_auc_ovr" if test.has_classes else "r2"
        peer = partial(
            inspection.permutation_importance,
            theirs,
            test.X,
            test.y,
            scoring=scoring,
            n_jobs=THREADS,
        )
        _race(label, partial(permutation_importance, ours, test.X, test.y, n_repeats=5), peer)
    if not installed("shap"):
        return
    import shap

    heading(
        "SHAP values: 100 rows, on one thread", "Forest fitted on", "treeport", "shap", "Speed-up"
    )
    for label, ours, _, test in cases:
        X, found = test.X[:100], {}
        explainer = shap.TreeExplainer(_as_shap_model(ours.set_params(n_jobs=1)))
        peer = partial(explainer.shap_values, X, check_additivity=False)
        _race(
            label,
            partial(ours.shap_values, X),
            lambda peer=peer, found=found: found.update(values=peer()),
        )
        np.testing.assert_allclose(ours.shap_values(X), found["values"], atol=1e-9)
