"""With NUMBA_DISABLE_JIT=1 every kernel runs as Python, and gives the same bytes."""

import ast
import os
import pickle
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from reference import random_table
from treeport import (
    BoostClassifier,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
    ScorecardRegressor,
    TreeClassifier,
    TreeRegressor,
    TreeSearchCV,
    trees,
)
from treeport.models.boost.settings import BoosterParams
from treeport.models.boost.tuning import Effort
from treeport.models.scorecard import trainer
from treeport.trees.auc import areas_under_roc
from treeport.trees.boost import barrier, team
from treeport.trees.exact import workspace
from treeport.trees.predict import Predictor
from treeport.trees.replaced_columns import predict_replaced
from treeport.trees.sweep import swept_sums
from treeport.trees.sweep_plan import plan_sweep
from treeport.trees.walk import branches

ENGINE = Path(trees.__file__).parent
# A model, its classes and its rows. Only large nodes are searched in bins.
CASES = [
    (TreeRegressor(max_depth=2), 0, 700),
    (TreeClassifier(max_depth=2), 4, 700),
    (TreeClassifier(criterion="entropy", max_depth=2), 3, 700),
    (TreeClassifier(algorithm="c45", pruning="post"), 3, 120),
    (TreeClassifier(algorithm="id3", category_guard=4, min_samples_leaf=2), 2, 120),
    (TreeRegressor(pruning="cost_complexity", pruning_folds=2, category_guard=4), 0, 80),
    (ForestClassifier(2, class_weight="balanced", max_leaf_nodes=20), 20, 100),
    (ForestClassifier(2), 2, 100),
    (ForestRegressor(2, max_features=2), 0, 80),
]


def results_of(model, frame, y, weights=None):
    model.set_params(random_state=0).fit(frame, y, weights)
    X, grown = model._matrix(frame[:12]), model.trees_
    yield from (grown.nodes, grown.values, grown.classes, grown.routes)
    yield from (model.apply(frame), model.predict(frame), model.feature_importances_)
    yield from (model.predict(frame[:2]), model.shap_values(frame[:3]))
    groups = [np.array([0]), np.arange(1, X.shape[1])]
    yield predict_replaced(Predictor(grown), X, X[None, ::-1], groups)
    if plan := plan_sweep(grown, X.shape[1]):
        sweeper = mock.Mock(wraps=Predictor(grown), trees=grown, plan_for=lambda *_: plan)
        yield swept_sums(plan, X, grown.n_outputs, 1)
        yield predict_replaced(sweeper, X, X[None, ::-1], groups)
    yield branches(grown, 0, X[:, grown.nodes["column"][0]])


def boosted_results():
    shared = {"max_leaf_nodes": 4, "min_samples_leaf": 3, "random_state": 0}
    for model, n_classes in (
        (BoostClassifier(2, subsample=0.8, max_features=0.7, max_bins=40, **shared), 2),
        (BoostClassifier(1, n_jobs=2, **shared), 3),
        (BoostRegressor(2, loss="absolute_error", monotonic_cst={0: 1}, **shared), 0),
    ):
        frame, y = random_table(0, 80, n_classes, missing=True, categories=True)
        with mock.patch.multiple(team, _COST_PER_THREAD=1, usable_cores=lambda: 2):
            grown = model.fit(frame, y).trees_
        yield from (grown.nodes, grown.values, grown.routes)
    yield BoostRegressor(2, loss="poisson", **shared).fit(frame, np.exp(3 * y)).trees_.values
    boosting = model._trainer.boosting(model._training(frame, y, None), 1)
    yield boosting.fit(BoosterParams(n_thresholds=2, min_samples_leaf=3), 1).ensemble.trees.nodes


def scorecard_results():
    """With one round of a teacher, as its tuning would take minutes in plain Python."""
    frame = pd.DataFrame({"a": np.arange(60) % 3, "b": np.arange(60) % 4})
    with mock.patch.object(
        trainer, "quick_effort", lambda _: Effort((BoosterParams(1.0, 4, None, 2),), 2, 1, 1, 1)
    ):
        model = ScorecardRegressor(random_state=0).fit(
            frame, (frame["a"] > 0) * (frame["b"] > 1) - 2.0
        )
    yield from (model.trees_.nodes, model.trees_.values)


def all_results():
    yield from boosted_results()
    yield from scorecard_results()
    rng = np.random.default_rng(0)
    for seed, (model, n_classes, n_rows) in enumerate(CASES):
        frame, y = random_table(seed, n_rows, n_classes, missing=seed != 1, categories=True)
        yield from results_of(model, frame, y, rng.lognormal(size=n_rows) if seed % 2 else None)
    for n_levels in (70, 520):  # several words of bits, and a list
        frame = pd.DataFrame({"town": [f"t{code}" for code in range(n_levels)]})
        model = TreeRegressor(max_depth=2, category_guard=None)
        yield from results_of(model, frame, rng.normal(size=n_levels))
    with mock.patch.object(workspace, "_CACHE_BYTES", 1):  # nodes copy their rows
        frame, y = random_table(0, 500, 0, missing=True, categories=True)
        model = ForestRegressor(3, max_features=3, random_state=0).fit(frame, y)
        yield from (model.trees_.nodes, model.predict(frame))  # of trees large enough to pack
    search = TreeSearchCV(TreeRegressor(), {"max_depth": [1, 2]}, cv=2, refit=False)
    yield search.fit(frame[:40], y[:40]).cv_results_["mean_test_score"]
    useless = pd.DataFrame({"town": list("abcdef") * 2})  # the guard lets none of its gain count
    yield TreeRegressor(category_guard=4).fit(useless, np.arange(12) // 6).trees_.nodes
    yield areas_under_roc(rng.random((2, 30)).round(1), rng.random(30) < 0.5, rng.random((30, 3)))


def compiled_functions():
    decorators = ("kernel", "inline", "subroutine", "compiled_as")
    return {
        (str(path), node.name)
        for path in ENGINE.rglob("*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(one).startswith(decorators) for one in node.decorator_list)
    }


def test_every_kernel_gives_the_same_results_as_plain_python(tmp_path):
    env = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__, tmp_path / "found"]
    subprocess.run(command, env=env, check=True)
    found, called = pickle.loads((tmp_path / "found").read_bytes())
    assert found == [result.tobytes() for result in all_results()]
    expected = compiled_functions()
    assert len(expected) > 50
    assert expected - called == set()


if __name__ == "__main__":
    barrier._SPINS = 10  # plain Python is too slow to spin until the threads yield
    called = set()
    sys.settrace(lambda frame, *_: called.add((frame.f_code.co_filename, frame.f_code.co_name)))
    found = [result.tobytes() for result in all_results()]
    sys.settrace(None)
    Path(sys.argv[1]).write_bytes(pickle.dumps((found, called)))
