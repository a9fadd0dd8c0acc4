"""Each library's forest: 100 full trees, with the same columns a node and the same threads."""

import importlib.util
import logging
import math
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn import ensemble

import treeport
from benchmarks.tables import Table

THREADS = cpu_count()


def installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def as_codes(X: Any) -> Any:
    """Categories as their codes: the quickest form for libraries that take only numbers."""
    if not isinstance(X, pd.DataFrame):
        return X
    columns = [one.cat.codes if one.dtype == "category" else one for _, one in X.items()]
    return np.column_stack(columns).astype(np.float32)


class Ours:
    def __init__(self, table: Table) -> None:
        kind = treeport.ForestClassifier if table.has_classes else treeport.ForestRegressor
        self.model = kind(n_jobs=THREADS, random_state=0).fit(table.X, table.y)

    def predict(self, X: Any) -> Any:
        return self.model.predict(X)


class ScikitLearn:
    library: Any = ensemble

    def __init__(self, table: Table) -> None:
        kind = (
            self.library.RandomForestClassifier
            if table.has_classes
            else self.library.RandomForestRegressor
        )
        self.model = kind(n_jobs=THREADS, random_state=0).fit(as_codes(table.X), table.y)

    def predict(self, X: Any) -> Any:
        # Its threads cost more than they save on a few rows.
        self.model.n_jobs = THREADS if len(X) > 2000 or self.library is not ensemble else 1
        return self.model.predict(as_codes(X))


class Intelex(ScikitLearn):
    """It bins each column into 256 values by default, and leaves missing values to scikit-learn."""

    def __init__(self, table: Table) -> None:
        from sklearnex import ensemble as accelerated

        self.library = accelerated
        super().__init__(table)


class Ydf:
    """With binned columns, which is its quickest setting."""

    def __init__(self, table: Table) -> None:
        import ydf

        logging.getLogger("absl").setLevel(logging.ERROR)
        n_columns, self.has_classes = table.X.shape[1], table.has_classes
        self.model = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if table.has_classes else ydf.Task.REGRESSION,
            num_trees=100,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=int(math.sqrt(n_columns)) if table.has_classes else n_columns,
            compute_oob_performances=False,
            winner_take_all=False,
            discretize_numerical_columns=True,
            num_threads=THREADS,
        ).train(self._columns(table.X) | {"y": table.y}, verbose=0)
        self.classes = (
            np.array(self.model.label_classes(), int) if table.has_classes else np.empty(0)
        )

    @staticmethod
    def _columns(X: Any) -> dict[str, Any]:
        if not isinstance(X, pd.DataFrame):
            return {"x": X}
        return {
            name: np.array([*one.cat.categories, ""], "S")[one.cat.codes]
            if one.dtype == "category"
            else one.to_numpy()
            for name, one in X.items()
        }

    def predict(self, X: Any) -> Any:
        found = self.model.predict(self._columns(X), num_threads=THREADS if len(X) > 100 else 1)
        if not self.has_classes:
            return found
        return self.classes[(found > 0.5).astype(int) if found.ndim == 1 else found.argmax(axis=1)]


FORESTS: dict[str, Any] = {"treeport": Ours, "scikit-learn": ScikitLearn}
FORESTS |= {"intelex": Intelex} if installed("sklearnex") else {}
FORESTS |= {"YDF": Ydf} if installed("ydf") else {}
