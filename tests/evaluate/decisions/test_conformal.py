import numpy as np
import pandas as pd
import pytest

from tables import builder_for, finished, metrics_of, predictions
from treeport import load
from treeport.export.prediction_files import holds_predictions
from treeport.models.saving.storage import save

NOISES = {
    "even": lambda rows: 1,
    "by the mean": lambda rows: 0.2 + rows["x"] / 4,
    "by a number": lambda rows: np.exp(rows["z"] / 2),
    "by a category": lambda rows: np.where(rows["shop"] == "b", 3, 1),
    "in a few rows": lambda rows: np.where(rows["shop"] == "d", 10, 1),
}
TREE = {"max_leaf_nodes": 16, "min_samples_leaf": 30}


def table(noise, n_rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"x": rng.uniform(0, 10, n_rows), "z": rng.normal(size=n_rows)})
    rows["shop"] = rng.choice(list("abcd"), n_rows, p=[0.35, 0.3, 0.3, 0.05])
    return rows.assign(y=rows["x"] + rng.normal(size=n_rows) * NOISES[noise](rows))


def model_of(folder, frame, target="y", **settings):
    return finished(builder_for(folder, frame, params=TREE, target=target, **settings))


def figures(folder, noise, seed):
    save(model_of(folder, table(noise, seed=seed))[0], folder / "model.npz")
    model, new = load(folder / "model.npz"), table(noise, 10_000, seed=99)
    (low, high), predicted = model.predict_range(new).T, model.predict(new)
    assert ((low <= predicted) & (predicted <= high)).all()
    inside = new["y"].between(low, high)
    constant = 2 * np.quantile(abs(new["y"] - predicted), inside.mean())  # that covers as much
    return {
        "coverage": inside.mean(),
        "worst third": inside.groupby(np.argsort(np.argsort(predicted)) * 3 // len(new))
        .mean()
        .min(),
        "width": (high - low).mean() / constant,
        "follows": np.corrcoef(high - low, NOISES[noise](new))[0, 1] if noise != "even" else 1,
    }


@pytest.mark.parametrize("noise", NOISES)
def test_ranges_cover_nine_rows_in_ten_and_follow_the_noise(tmp_path, noise):
    found = pd.DataFrame([figures(tmp_path, noise, seed) for seed in range(4)]).mean()
    assert 0.88 <= found["coverage"] <= 0.92
    assert found["worst third"] >= 0.85
    # Where adapting saves no width, the two are level but for noise.
    assert found["width"] < (1.03 if noise in ("even", "in a few rows") else 1)
    assert found["follows"] > (0.8 if noise != "in a few rows" else 0.5)


def test_the_reported_coverage_and_width_are_those_of_the_test_rows(tmp_path):
    frame = table("by the mean", 800).assign(day=range(800))
    model, found = model_of(tmp_path, frame, split={"time": "day"})
    low, high = model.predict_range(frame[600:]).T
    assert found.range.coverage.value == frame["y"][600:].between(low, high).mean()
    assert found.range.width == np.sort(high - low)[99]


def test_a_range_follows_the_targets_scale_and_stops_at_zero(tmp_path):
    frame = table("by the mean", 400).assign(y=lambda rows: np.maximum(rows["y"] - 2, 0).round(2))
    ends = model_of(tmp_path, frame)[0].predict_range(frame)
    huge = model_of(tmp_path, frame.assign(y=frame["y"] * 2.0**600))[0].predict_range(frame)
    assert ends.min() == 0
    assert huge == pytest.approx(ends * 2.0**600)


@pytest.mark.parametrize(
    ("target", "names"), [("y", ["low", "high"]), ("High", ["High_low", "High_high"])]
)
def test_predictions_have_the_range(tmp_path, target, names):
    frame = table("by a category", 600).rename(columns={"y": target})
    model, new = model_of(tmp_path, frame, target)[0], frame[:3].assign(shop=["b", None, "new"])
    written = predictions(tmp_path, model, new)[0]
    assert written.columns.tolist() == [target, *names, "because"]
    assert holds_predictions(tmp_path / "out.csv", model)
    with pytest.warns(UserWarning, match="never saw"):
        assert written[names].astype(float).to_numpy() == pytest.approx(model.predict_range(new))
    assert predictions(tmp_path, model, new, labels_only=True)[0].columns.tolist() == [target]


def test_a_run_says_when_later_rows_fall_outside_their_ranges(tmp_path):
    frame = table("even", 800).assign(day=range(800))
    frame.loc[600:, "y"] += 3
    models = {"m": {"kind": "cart", "params": TREE}}
    metrics = metrics_of(tmp_path, frame, "y", models=models, split={"time": "day"})[0]
    assert "too narrow for rows later than" in " ".join(metrics.warnings)


def grouped(sizes, group_effect, seed):
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    x = rng.uniform(0, 10, len(group))
    noise = rng.standard_t(2, len(group)) + group_effect * rng.normal(size=len(sizes))[group]
    return pd.DataFrame({"site": group, "x": x, "y": x + noise})


def range_on_groups(folder, sizes, group_effect, seed):
    """Its coverage of new groups, and its width over that of their errors' middle 90%."""
    new = grouped([1] * 4000, group_effect, 99).assign(site=lambda rows: rows["site"] + 1000)
    new.to_csv(folder / "new.csv", index=False)
    settings = {"split": {"group": "site"}, "test": str(folder / "new.csv")}
    model, found = model_of(folder, grouped(sizes, group_effect, seed), **settings)
    middle = np.ptp(np.quantile(new["y"] - model.predict(new), [0.05, 0.95]))
    return found.range.coverage.value, found.range.mean_width / middle


def test_one_large_group_does_not_widen_a_range(tmp_path):
    found = [range_on_groups(tmp_path, [850] + [20] * 99, 0, seed) for seed in range(3)]
    assert np.mean(found, axis=0) == pytest.approx([0.9, 1], rel=0.1)


@pytest.mark.parametrize("sizes", [[400] + [20] * 40, [60] * 12])
def test_ranges_hold_new_groups_where_groups_differ(tmp_path, sizes):
    found = [range_on_groups(tmp_path, sizes, 4, seed)[0] for seed in range(6)]
    assert np.mean(found) > 0.88
