"""Cross-validated scores on real tables, beside scikit-learn's defaults."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, tree
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_val_score

import treeport
from benchmarks import tables
from benchmarks.peers import THREADS
from benchmarks.timing import heading, row


def quality(options: Any) -> None:
    """scikit-learn gets dummies for categories, and takes missing values as they are."""
    titles = ("Our forest", "Its forest", "Our pruned tree", "Its tree")
    heading("Accuracy, or R² for regression, over 5 folds x 5 repeats", "Rows x columns", *titles)
    for table in map(tables.real, [f"{tables.ROOT}/data/titanic.csv:Survived", *options.table]):
        task = "Classifier" if table.has_classes else "Regressor"
        models = [
            getattr(treeport, f"Forest{task}")(n_jobs=THREADS),
            getattr(ensemble, f"RandomForest{task}")(n_jobs=THREADS),
            getattr(treeport, f"Tree{task}")(pruning="cost_complexity"),
            getattr(tree, f"DecisionTree{task}")(),
        ]
        splitter = RepeatedStratifiedKFold if table.has_classes else RepeatedKFold
        folds, dummies = (
            splitter(n_splits=5, n_repeats=5, random_state=options.seed),
            pd.get_dummies(table.X),
        )
        with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
            scores = [
                cross_val_score(model.set_params(random_state=options.seed), X, table.y, cv=folds)
                for model, X in zip(models, [table.X, dummies] * 2, strict=True)
            ]
        row(f"{len(table.y):,} x {table.name}", *(f"{np.mean(one):.3f}" for one in scores))
