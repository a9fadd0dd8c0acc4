"""polars frames and Arrow tables give what the same pandas frame gives."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treeport
from treeport.analysis import _write_frame
from treeport.table.frames import as_pandas

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
OTHERS = {"polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


def random_frame(seed, n_rows=200):
    rng = np.random.default_rng(seed)
    moments = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 9**8, n_rows), "s")
    frame = pd.DataFrame(
        {
            "code": rng.choice(["02", "2", "010", "é"], n_rows),
            "kind": pd.Categorical(rng.choice(list("xyz"), n_rows), list("zyxw")),
            "day": moments.date,
            "moment": moments,
            "zoned": moments.tz_localize("UTC").tz_convert("America/New_York"),
            "span": moments - moments.min(),
            "count": pd.array(rng.integers(0, 9, n_rows), "Int64"),
            "account": pd.array(2**60 + rng.integers(0, 4, n_rows), "Int64"),
            "flag": pd.array(rng.random(n_rows) < 0.5, "boolean"),
            "amount": rng.normal(size=n_rows).astype(np.float32),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1 * (seed % 2)), rng.integers(0, 3, n_rows)


@pytest.mark.parametrize("library", OTHERS)
@pytest.mark.parametrize("seed", range(4))
def test_estimators_and_loaded_models_agree_with_pandas(tmp_path, library, seed):
    (frame, y), new = random_frame(seed), random_frame(seed + 1)[0]
    other, other_new = map(OTHERS[library], (frame, new))
    ours, theirs = (treeport.TreeClassifier().fit(X, y) for X in (frame, other))
    assert theirs.rules().equals(ours.rules())
    expected = ours.predict_proba(new)
    assert np.array_equal(theirs.predict_proba(new), expected)
    assert np.array_equal(ours.predict_proba(other_new), expected)
    theirs.save(tmp_path / "model.npz")
    loaded = treeport.load(tmp_path / "model.npz")
    assert loaded.explain(other_new).equals(loaded.explain(new))


@pytest.mark.parametrize("library", OTHERS)
@pytest.mark.parametrize("seed", range(2))
def test_a_run_gets_the_same_cells(tmp_path, library, seed):
    frame = random_frame(seed)[0]
    _write_frame(as_pandas(OTHERS[library](frame)), tmp_path / "other.parquet")
    _write_frame(frame, tmp_path / "own.parquet")
    own, other = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("own", "other"))
    as_days = pl.col("day").cast(pl.Date)
    assert other.with_columns(as_days).rows() == own.with_columns(as_days).rows()


def test_a_search_takes_polars_columns_too():
    frame, y = random_frame(1)
    found = [
        treeport.TreeSearchCV(treeport.TreeClassifier(), {"max_depth": [1, 3]}).fit(X, labels)
        for X, labels in ((frame, y.astype(str)), (pl.from_pandas(frame), pl.Series(y.astype(str))))
    ]
    assert found[0].best_score_ == found[1].best_score_


def test_a_lazy_frame_is_refused():
    with pytest.raises(treeport.InputError, match="collect"):
        treeport.TreeClassifier().fit(pl.LazyFrame({"x": [1, 2]}), [0, 1])
