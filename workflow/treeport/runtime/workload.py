"""Roughly how much processor time each job takes, before any has been timed."""

from treeport.config import Config
from treeport.models.shape import MOST_CV_ROWS, Shape
from treeport.models.specs import ModelSpec

_SMALL_STEP = 0.08  # seconds
# For the steps that pass the rows through a finished model: seconds, and more for each row.
_PASSES = {
    "finish": (0.1, 1e-6),
    "evaluate": (0.1, 4e-6),
    "explain": (1.5, 2e-6),
    "predict": (1.0, 0.0),
}


def _fit_seconds(spec: ModelSpec, shape: Shape) -> float:
    return spec.kind.seconds(shape, max(one or 0 for one in spec.values_of("n_estimators")))


def _search_seconds(config: Config, spec: ModelSpec, shape: Shape) -> float:
    if not spec.is_searched:
        return 0.0
    n_folds = shape.search_folds(config.search.folds)
    return n_folds * spec.n_candidates**0.5 / 3 * _fit_seconds(spec, shape)  # they share trees


def expected_seconds(config: Config, rule: str, spec: ModelSpec | None, shape: Shape) -> float:
    if spec is None:
        return _SMALL_STEP
    spec = spec.for_table(shape)
    if rule in ("fit", "refit"):
        return _fit_seconds(spec, shape)
    if rule == "search":
        return _search_seconds(config, spec, shape)
    if rule == "cross_validate":
        n_folds, n_repeats = config.cv.folds, shape.cv_repeats(config.cv.repeats)
        fold = shape._replace(n_rows=min(shape.n_rows, MOST_CV_ROWS) * (n_folds - 1) // n_folds)
        each = _fit_seconds(spec, fold) + _search_seconds(config, spec, fold)
        return n_folds * n_repeats * each
    fixed, per_row = _PASSES.get(rule, (_SMALL_STEP, 0.0))
    return fixed + per_row * shape.n_rows
