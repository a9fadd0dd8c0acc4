"""The scorecard beside boosted trees, linear models and other scorecards. Each has one thread."""

import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import treeport
from benchmarks.arena import boost, catboost, measure, outputs_of
from benchmarks.arena_tables import ARENA, FURTHER, folds, load, loss
from benchmarks.tables import Table
from benchmarks.timing import duration, heading, row

_MANY_PAIRS = 30
_MOST_EBM_CELLS = 30_000  # it takes hours on the larger tables


def _fitted_card(kept: Table, **params: Any) -> Any:
    kind = treeport.ScorecardClassifier if kept.has_classes else treeport.ScorecardRegressor
    return kind(random_state=0, **params).fit(kept.X, kept.y)


def scorecard(kept: Table, held: Table, scratch: Path, **params: Any) -> np.ndarray:
    return outputs_of(_fitted_card(kept, **params), held)


def linear(kept: Table, held: Table, scratch: Path) -> np.ndarray:
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=numbers,
        sparse_threshold=0,
    )
    model = RidgeCV(np.logspace(-2, 3, 6))
    if kept.has_classes:
        model = LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), cv=3, scoring="neg_log_loss")
    return outputs_of(make_pipeline(columns, model).fit(kept.X, kept.y), held)


def optbinning(kept: Table, held: Table, scratch: Path) -> np.ndarray:
    from optbinning import BinningProcess, Scorecard

    texts = list(kept.X.select_dtypes("category"))
    X, new = (one.X.astype(dict.fromkeys(texts, object)) for one in (kept, held))
    binning = BinningProcess(list(X), categorical_variables=texts)
    model = Scorecard(binning, LogisticRegression() if kept.has_classes else LinearRegression())
    shift = 0 if kept.has_classes else 0.125  # or it would take whole numbers for classes
    model.fit(X, kept.y + shift, metric_missing="empirical", metric_special="empirical")
    return outputs_of(model, held._replace(X=new)) - shift


def explainable_boosting(kept: Table, held: Table, scratch: Path) -> np.ndarray:
    from interpret import glassbox

    kind = glassbox.ExplainableBoostingRegressor
    if kept.has_classes:
        kind = glassbox.ExplainableBoostingClassifier
    return outputs_of(kind(n_jobs=1).fit(kept.X, kept.y), held)


_CONTENDERS = {
    "boost": boost,
    "scorecard": scorecard,
    f"With {_MANY_PAIRS} interactions": partial(scorecard, interactions=_MANY_PAIRS),
    "Linear": linear,
    "optbinning": optbinning,
}


def _compare(title: str, entries: list[Any], scratch: Path) -> None:
    heading(title, "Table", *_CONTENDERS, "Lines", "Time, as a part of boost's")
    measure(scorecard, load(*entries[0]), scratch)  # so that compiling is not timed
    measured = []
    for table in (load(*entry) for entry in entries):
        has_many_classes = table.has_classes and table.y.max() > 1  # which optbinning refuses
        losses, times = np.transpose(
            [
                (np.nan, np.nan)
                if one is optbinning and has_many_classes
                else measure(one, table, scratch)
                for one in (catboost, *_CONTENDERS.values())
            ]
        )
        n_lines = len(_fitted_card(next(folds(table))[0]).points())
        measured.append([*(losses[1:] / losses[0]), n_lines, times[2] / times[1]])
        row(
            table.name,
            *(f"{one:.3f}" for one in measured[-1][:-2]),
            n_lines,
            f"{measured[-1][-1]:.2f}",
        )
    means = gmean(measured, nan_policy="omit")
    row("All", *(f"{one:.3f}" for one in means[:-2]), f"{means[-2]:.0f}", f"{means[-1]:.2f}")
    n_close = sum(one[1] <= 1.02 * one[0] for one in measured)
    print(f"\nThe scorecard is within 2% of boost on {n_close} of {len(measured)} tables.")


def scorecards(options: Any) -> None:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        _compare("Loss as a multiple of default CatBoost's", ARENA, options.scratch)
        _compare("The same, on tables that did not guide the defaults", FURTHER, options.scratch)


def ebm(options: Any) -> None:
    titles = ("Table", "EBM's loss", "scorecard", f"With {_MANY_PAIRS} interactions")
    heading("Beside default EBM, on the first fold", *titles, "EBM's time", "Times as fast")
    measure(scorecard, load(*ARENA[0]), options.scratch)
    for table in (load(*entry) for entry in ARENA + FURTHER):
        if table.X.size > _MOST_EBM_CELLS:
            continue
        (kept, held), losses, times = next(folds(table)), [], []
        for contender in (explainable_boosting, *list(_CONTENDERS.values())[1:3]):
            started = time.process_time()
            losses.append(loss(held, contender(kept, held, options.scratch)))
            times.append(time.process_time() - started)
        ratios = (f"{one / losses[0]:.3f}" for one in losses[1:])
        row(
            table.name,
            f"{losses[0]:.4g}",
            *ratios,
            duration(times[0]),
            f"{times[0] / times[1]:.0f}",
        )
